//! Policies on `clusterclasses`. A class is judged once, for all of its Clusters.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use capiwasm_fields::Sides;
use capiwasm_manifest::FieldPath;
use capiwasm_policy::{Body, Object, Write};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Class, ClassName, Fleet, Report};

use super::blame::most_telling;
use super::violation::{About, Violation, drop_repeats};
use super::{Applied, Gate};
use crate::diff::{ClassDiff, Finding, Verdict};
use crate::secrets::Mask;

pub struct ClassFinding {
    /// The position of its policy among the gate's.
    policy: usize,
    finding: Finding,
}

impl Gate<'_> {
    /// Adds to `broken` the violations of the classes that no Cluster of the new side uses.
    pub fn unused_classes(&self, mut broken: Vec<ClassDiff>) -> Vec<ClassDiff> {
        if self.applied.is_empty() {
            return broken;
        }
        let used = self.new.used_classes();
        let old_names = self.old.into_iter().flat_map(Fleet::class_names);
        let names: BTreeSet<_> = self.new.class_names().chain(old_names).collect();
        for name in names.into_iter().filter(|name| !used.contains(name)) {
            let mut findings = self.findings_of_class(name, None);
            drop_repeats(&mut findings);
            if let Some(listed) = broken.iter_mut().find(|listed| listed.name == *name) {
                listed.findings.extend(findings);
            } else if !findings.is_empty() {
                let is_touched = differ(&self.class_sides(name));
                broken.push(ClassDiff {
                    name: name.clone(),
                    verdict: if is_touched {
                        Verdict::Changed
                    } else {
                        Verdict::Unchanged
                    },
                    findings,
                });
            }
        }
        broken
    }

    /// Without those of the policies that except `cluster`.
    pub(super) fn findings_of_class(
        &self,
        name: &ClassName,
        cluster: Option<&ClusterName>,
    ) -> Vec<Finding> {
        let deleted;
        let found = match self.classes.get(name) {
            Some(known) => known.get_or_init(|| self.judge_class(name)),
            None => {
                deleted = self.judge_class(name);
                &deleted
            }
        };
        let holding = found.iter().filter(|found| !self.excepts(found, cluster));
        holding.map(|found| found.finding.clone()).collect()
    }

    /// Whether the policy of a class's finding is off for this Cluster of the class.
    fn excepts(&self, found: &ClassFinding, cluster: Option<&ClusterName>) -> bool {
        let applied = self.applied().nth(found.policy);
        applied
            .zip(cluster)
            .is_some_and(|(applied, cluster)| applied.policy.excepts(cluster))
    }

    fn class_sides(&self, name: &ClassName) -> Sides<Option<Arc<Class>>> {
        let fleets = Sides {
            old: self.old,
            new: Some(self.new),
        };
        fleets.map(|fleet| fleet?.class(name)?.ok())
    }

    fn judge_class(&self, name: &ClassName) -> Vec<ClassFinding> {
        // One that is refused has no object to judge, and is not deleted either.
        if let Some(Err(_)) = self.new.class(name) {
            return Vec::new();
        }
        let classes = self.class_sides(name);
        let old = classes.old.as_ref().map(|class| Object::new(class.value()));
        let new = classes.new.as_ref().map(|class| Object::new(class.value()));
        let Some(write) = Write::between(old.as_ref(), new.as_ref()) else {
            return Vec::new();
        };
        let rewrite = Write::between(old.as_ref(), old.as_ref()).filter(|_| new.is_some());
        let mut found = Vec::new();
        for (position, applied) in self.applied().enumerate() {
            let mut violations = violations_of(applied, name, &write);
            if violations.is_empty() {
                continue;
            }
            let earlier = rewrite
                .iter()
                .flat_map(|rewrite| violations_of(applied, name, rewrite));
            let earlier: HashSet<_> = earlier.map(|violation| violation.message()).collect();
            for violation in &mut violations {
                violation.forgive(&earlier, differ(&classes));
            }
            found.extend(
                violations
                    .iter()
                    .filter(|one| one.is_reported())
                    .map(|violation| ClassFinding {
                        policy: position,
                        finding: self.class_finding(name, violation, &write, &classes),
                    }),
            );
        }
        found
    }

    fn class_finding(
        &self,
        name: &ClassName,
        violation: &Violation,
        write: &Write,
        classes: &Sides<Option<Arc<Class>>>,
    ) -> Finding {
        let report = Report::default();
        let fleets = self.old.into_iter().chain([self.new]);
        let masks: Vec<Mask> = match self.secrets {
            Some(secrets) => fleets
                .map(|fleet| secrets.class_mask(fleet, name, &report))
                .collect(),
            None => Vec::new(),
        };
        // No class without secrets is at hand to vouch for a computed message.
        let message = if masks.iter().any(Mask::has_secrets) {
            violation.withheld()
        } else {
            shown(&masks, &violation.message())
        };
        let fields = match (&violation.about, &violation.applied.policy.body) {
            (About::Class(breach), Body::Admission { policy, .. }) => {
                policy.fields_behind(write, breach)
            }
            _ => Vec::new(),
        };
        let values = Sides {
            old: classes.old.as_deref().map(Class::value),
            new: classes.new.as_deref().map(Class::value),
        };
        let whole = FieldPath::keys(["metadata", "name"]);
        let field = most_telling(&fields, values).unwrap_or(&whole);
        let class = classes.new.as_ref().or(classes.old.as_ref());
        let mut finding = violation.finding(message, class.map(|class| class.locate(field)));
        if let Some(approvals) = self.class_approvals(name, |reason| shown(&masks, reason)) {
            approvals.apply(&mut finding, violation.applied.policy);
        }
        finding
    }
}

/// A text with the secrets of both sides hidden.
fn shown(masks: &[Mask], text: &str) -> String {
    masks
        .iter()
        .fold(text.to_owned(), |text, mask| mask.message(&text))
}

fn differ(classes: &Sides<Option<Arc<Class>>>) -> bool {
    classes.old.as_deref().map(Class::value) != classes.new.as_deref().map(Class::value)
}

fn violations_of<'p>(applied: Applied<'p>, name: &ClassName, write: &Write) -> Vec<Violation<'p>> {
    let Body::Admission { policy, .. } = &applied.policy.body else {
        return Vec::new();
    };
    let breaches = policy.check(write).into_iter();
    breaches
        .map(|breach| {
            Violation::of_breach(
                applied,
                format_args!("ClusterClass {name}"),
                &breach,
                About::Class(breach.clone()),
            )
        })
        .collect()
}
