//! What a second render, with the templates taken as written, adds to the real one.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Class, ClassName, Cluster, Fleet, Refusal, RenderOptions, Rendered, provider};

impl Fleet {
    /// `rendered`, without what storage and profiles added to its templates or dropped from them,
    /// such as `etcd: {}` and `files: []`. `None` if that makes no difference.
    ///
    /// An object changes only if such fields are all that differs.
    /// This renders the Cluster again, so it calls the class's extensions again.
    pub fn as_spelled(&self, rendered: &Rendered) -> Option<Rendered> {
        let environment = self.environment();
        let mut objects = rendered.objects.values();
        let class = rendered.class();
        objects.find(|object| {
            environment.kubeadm_kind(object).is_some() || class.profile_of(object).is_ok()
        })?;
        let written = self
            .as_written()
            .render(rendered.cluster(), RenderOptions::default())
            .ok()?;
        let mut spelled = rendered.clone();
        for (role, object) in &mut spelled.objects {
            if let Some(written) = written.objects.get(role)
                && self.is_other_spelling(class, object, written)
            {
                object.clone_from(written);
            }
        }
        (spelled.objects != rendered.objects).then_some(spelled)
    }

    fn is_other_spelling(&self, class: &Class, object: &Value, written: &Value) -> bool {
        if let Ok(kind) = class.profile_of(object) {
            return object["metadata"] == written["metadata"]
                && kind.differ_only_in_defaults(
                    provider::spec_of(object),
                    provider::spec_of(written),
                );
        }
        let rules = self.environment().rules_for(object);
        matches!(rules, Some(Ok(rules)) if rules.stores_alike(object, written))
    }

    /// Whether a class is admitted, or would be without the built-in rules for its templates.
    pub fn admits_as_written(&self, class: &ClassName) -> bool {
        match self.class(class) {
            Some(Err(refusal)) if self.may_be_built_in(&refusal) => {
                matches!(self.as_written().class(class), Some(Ok(_)))
            }
            prepared => matches!(prepared, Some(Ok(_))),
        }
    }

    /// A class that has called an extension has had its templates admitted.
    fn may_be_built_in(&self, refusal: &Refusal) -> bool {
        !self.environment().as_written && refusal.report.calls.is_empty()
    }

    /// Adds what plugins find to the refusal of a class whose templates break a built-in rule.
    ///
    /// Plugins check some of the same things, and a suite expects those refusals by their rule ids.
    pub(crate) fn with_findings(&self, cluster: &Cluster, mut refusal: Refusal) -> Refusal {
        if !self.may_be_built_in(&refusal) {
            return refusal;
        }
        let written = match self.as_written().render(cluster, RenderOptions::default()) {
            Ok(rendered) => rendered.report,
            Err(refusal) => refusal.report,
        };
        let findings: HashSet<_> = written.findings().map(ToString::to_string).collect();
        let diagnostics = written.diagnostics.into_iter();
        let report = &mut refusal.report;
        report
            .diagnostics
            .extend(diagnostics.filter(|found| findings.contains(&found.message)));
        report.calls = written.calls;
        refusal
    }
}
