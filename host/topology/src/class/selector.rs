//! Which templates a definition of an inline patch applies to.

use capiwasm_gostd::names;
use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{Role, WorkerKind};
use serde_json::Value;

use super::pools_of;
use crate::api::{self, Field};
use crate::{Report, json};

#[derive(Debug, PartialEq)]
pub struct Selector {
    api_version: String,
    kind: String,
    infrastructure: bool,
    control_plane: bool,
    /// Names of classes of pools, each of which may have a `*` at one end.
    pools: Vec<(WorkerKind, String)>,
}

impl Selector {
    /// Reads a selector, each of whose targets must match a template of the class.
    pub fn read(field: &Field, spec: &Field, report: &mut Report) -> Self {
        let resources = field.get("matchResources");
        let names = api::WORKER_KINDS.into_iter().flat_map(|kind| {
            resources
                .get(&format!("{}Class.names", api::pool_key(kind)))
                .items()
                .map(move |name| (kind, name))
        });
        let names: Vec<_> = names.collect();
        let selector = Self {
            api_version: field.text("apiVersion").into(),
            kind: field.text("kind").into(),
            infrastructure: resources.value["infrastructureCluster"] == true,
            control_plane: resources.value["controlPlane"] == true,
            pools: names
                .iter()
                .map(|(kind, name)| (*kind, name.as_str().into()))
                .collect(),
        };
        if !selector.infrastructure && !selector.control_plane && names.is_empty() {
            let problem = resources.error("the selector selects nothing");
            report.add(problem.help("set infrastructureCluster, controlPlane, machineDeploymentClass or machinePoolClass"));
        }
        let mut problems = Vec::new();
        if selector.infrastructure {
            let target = resources.get("infrastructureCluster");
            problems.extend(selector.mismatch(
                &target,
                "the infrastructure",
                vec![&spec.value["infrastructure"]],
            ));
        }
        if selector.control_plane {
            let control_plane = &spec.value["controlPlane"];
            let holders = vec![control_plane, &control_plane["machineInfrastructure"]];
            problems.extend(selector.mismatch(
                &resources.get("controlPlane"),
                "the control plane",
                holders,
            ));
        }
        problems.extend(
            names
                .iter()
                .filter_map(|(kind, name)| selector.pool_mismatch(*kind, name, spec)),
        );
        report.diagnostics.extend(problems);
        selector
    }

    fn pool_mismatch(&self, kind: WorkerKind, name: &Field, spec: &Field) -> Option<Diagnostic> {
        let pattern = name.as_str();
        if pattern.contains('*') && !is_valid_wildcard(pattern) {
            return Some(name.error("a selector's name may have one `*`, at its start or end, and must otherwise be a valid name"));
        }
        let classes: Vec<_> = pools_of(spec)
            .filter(|(other, _)| *other == kind)
            .map(|(_, pool)| pool)
            .collect();
        let matching = classes
            .iter()
            .filter(|pool| name_matches(pattern, pool.text("class")));
        let holders: Vec<_> = matching
            .flat_map(|pool| [&pool.value["bootstrap"], &pool.value["infrastructure"]])
            .collect();
        if holders.is_empty() {
            let problem = name.error(format_args!(
                "the selector matches no {} class",
                kind.name()
            ));
            return Some(problem.suggest(pattern, classes.iter().map(|pool| pool.text("class"))));
        }
        self.mismatch(
            name,
            &format!("the {} class {pattern:?}", kind.name()),
            holders,
        )
    }

    /// An error unless one of `holders`, the class's entries for a target, has a template of the selector's kind.
    fn mismatch(&self, target: &Field, what: &str, holders: Vec<&Value>) -> Option<Diagnostic> {
        let references: Vec<_> = holders
            .into_iter()
            .filter_map(|holder| holder.get("templateRef"))
            .collect();
        if references.iter().any(|reference| self.is_for(reference)) {
            return None;
        }
        let mut present: Vec<_> = references
            .iter()
            .map(|reference| {
                format!(
                    "{} of {}",
                    json::text(reference, "kind"),
                    json::text(reference, "apiVersion")
                )
            })
            .collect();
        present.sort();
        present.dedup();
        let problem = target.error(format_args!(
            "the selector is for {} of {}, which matches no template of {what}",
            self.kind, self.api_version
        ));
        let kinds = references
            .iter()
            .map(|reference| json::text(reference, "kind"));
        Some(
            problem
                .note(format!("{what} has {}", present.join(" and ")))
                .suggest(&self.kind, kinds),
        )
    }

    fn is_for(&self, template: &Value) -> bool {
        template["kind"] == self.kind && template["apiVersion"] == self.api_version
    }

    /// `pool_class` is the class of the pool that `role` belongs to, if any.
    pub fn matches(&self, template: &Value, role: &Role, pool_class: &str) -> bool {
        let is_target = match role {
            Role::Cluster => false,
            Role::Infrastructure => self.infrastructure,
            Role::ControlPlane(_) => self.control_plane,
            Role::Worker(kind, ..) => self
                .pools
                .iter()
                .any(|(other, pattern)| other == kind && name_matches(pattern, pool_class)),
        };
        is_target && self.is_for(template)
    }
}

/// See `matchesSelector` in the controller's generator of inline patches.
fn name_matches(pattern: &str, name: &str) -> bool {
    pattern == name
        || pattern
            .strip_prefix('*')
            .is_some_and(|suffix| name.ends_with(suffix))
        || pattern
            .strip_suffix('*')
            .is_some_and(|prefix| name.starts_with(prefix))
}

/// See `validateSelectorName`. It checks the rest of the name with a letter in the place of the `*`.
fn is_valid_wildcard(pattern: &str) -> bool {
    let stem = pattern.strip_prefix('*').or(pattern.strip_suffix('*'));
    stem.is_some_and(|stem| !stem.contains('*'))
        && names::is_qualified_name(&pattern.replace('*', "a"))
}
