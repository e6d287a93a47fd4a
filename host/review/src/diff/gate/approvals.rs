//! The overrides that count for an update.

use capiwasm_fields::Sides;
use capiwasm_manifest::{Document, FieldPath, Location, json};
use capiwasm_policy::{Body, OVERRIDABLE, OVERRIDE, OVERRIDE_DELETE, Override, Policy, REFUSED};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{ClassName, Fleet};

use super::{Gate, Written};
use crate::diff::{Finding, Severity};
use crate::documents::DocumentDiff;
use crate::secrets::Side;

/// The override annotations of some objects.
#[derive(Default)]
pub struct Approvals {
    found: Vec<Approval>,
    /// Whether an object is deleted, so that only an annotation that is already merged can count.
    is_deletion: bool,
}

struct Approval {
    value: Result<Override, &'static str>,
    /// Whether an earlier update brought it, and used it up.
    is_spent: bool,
    location: Location,
}

impl Gate<'_> {
    /// Those of a Cluster, its class and the class's templates.
    pub(super) fn approvals(&self, name: &ClusterName, written: Written) -> Approvals {
        let mut approvals = Approvals::default();
        let old_cluster = written.old.map(|side| side.cluster);
        match written.new {
            Some(side) => approvals.add_written(side.cluster, old_cluster.as_slice()),
            None if self.new.has_topology(name).is_none() => {
                approvals.is_deletion = true;
                approvals.add_deleted(old_cluster);
            }
            None => {}
        }
        let classes = written.map(|side| side.map(|side| side.fleet.class_name_of(side.cluster)));
        if let (Some(old), Some(class)) = (self.old, &classes.new) {
            // A class or template is often replaced by a copy under another name, annotations and all.
            let names = [class].into_iter().chain(&classes.old);
            let earlier: Vec<_> = names.flat_map(|name| old.class_documents(name)).collect();
            for document in self.new.class_documents(class) {
                let namesake = template_in(old, document, &class.namespace);
                approvals.add_written(document, &[&earlier, namesake.as_slice()].concat());
            }
            approvals.add_deleted(
                earlier
                    .into_iter()
                    .filter(|document| self.lacks(document, &class.namespace)),
            );
        }
        approvals.show_reasons(|reason| self.shown(written, reason));
        approvals
    }

    /// Those of a class itself. `None` if there is no update.
    pub(super) fn class_approvals(
        &self,
        name: &ClassName,
        shown: impl Fn(&str) -> String,
    ) -> Option<Approvals> {
        let old = self.old?;
        let mut approvals = Approvals::default();
        match class_in(self.new, name) {
            Some(document) => {
                let earlier = match class_in(old, name) {
                    Some(earlier) => vec![earlier],
                    None => old
                        .class_names()
                        .filter_map(|other| class_in(old, other))
                        .collect(),
                };
                approvals.add_written(document, &earlier);
            }
            None => {
                approvals.is_deletion = true;
                approvals.add_deleted(class_in(old, name));
            }
        }
        approvals.show_reasons(shown);
        Some(approvals)
    }

    /// Those of an object that is not rendered.
    pub(super) fn document_approvals(&self, document: &DocumentDiff) -> Approvals {
        let mut approvals = Approvals::default();
        match &document.new {
            Some(new) => approvals.add_written(new, document.old.as_ref().as_slice()),
            None => approvals.add_deleted(&document.old),
        }
        // It has no class, so a mask for it hides just what is sensitive in the object itself.
        let objects = Sides {
            old: &document.old,
            new: &document.new,
        };
        let written = objects.map(|object| {
            Some(Side {
                fleet: self.new,
                cluster: object.as_ref()?,
            })
        });
        approvals.show_reasons(|reason| self.shown(written, reason));
        approvals
    }

    /// Whether the update deletes a class or a template of the old side.
    fn lacks(&self, document: &Document, namespace: &str) -> bool {
        if document.kind() != "ClusterClass" {
            return template_in(self.new, document, namespace).is_none();
        }
        let name = ClassName {
            namespace: document.namespace().unwrap_or(namespace).to_owned(),
            name: document.name().unwrap_or_default().to_owned(),
        };
        class_in(self.new, &name).is_none()
    }
}

fn class_in<'f>(fleet: &'f Fleet, name: &ClassName) -> Option<&'f Document> {
    fleet.class_documents(name).first().copied()
}

fn template_in<'f>(fleet: &'f Fleet, like: &Document, namespace: &str) -> Option<&'f Document> {
    fleet.template_like(&serde_json::json!({
        "apiVersion": like.api_version(),
        "kind": like.kind(),
        "metadata": {"namespace": like.namespace().unwrap_or(namespace), "name": like.name()},
    }))
}

impl Approvals {
    /// `earlier` are the old side's objects from which `document` may have kept its annotation.
    fn add_written(&mut self, document: &Document, earlier: &[&Document]) {
        let Some(text) = json::annotation(&document.value, OVERRIDE) else {
            return;
        };
        // Values are compared as they are read, so that reformatting one does not renew it.
        let value = text.parse::<Override>();
        let mut earlier = earlier
            .iter()
            .filter_map(|old| json::annotation(&old.value, OVERRIDE));
        let is_spent = earlier.any(|old| old.parse() == value);
        self.add(document, OVERRIDE, value, is_spent);
    }

    fn add_deleted<'d>(&mut self, documents: impl IntoIterator<Item = &'d Document>) {
        for document in documents {
            if let Some(text) = json::annotation(&document.value, OVERRIDE_DELETE) {
                self.add(document, OVERRIDE_DELETE, text.parse(), false);
            }
        }
    }

    fn add(
        &mut self,
        document: &Document,
        key: &str,
        value: Result<Override, &'static str>,
        is_spent: bool,
    ) {
        self.found.push(Approval {
            value,
            is_spent,
            location: document.locate(&FieldPath::keys(["metadata", "annotations", key])),
        });
    }

    fn show_reasons(&mut self, shown: impl Fn(&str) -> String) {
        let fresh = self.found.iter_mut().filter(|approval| !approval.is_spent);
        for value in fresh.filter_map(|approval| approval.value.as_mut().ok()) {
            value.reason = shown(&value.reason);
        }
    }

    /// Adds those of another Cluster of the same update.
    pub fn extend(&mut self, other: Self) {
        self.found.extend(other.found);
    }

    /// The reason of an override of this update that names one of `ids`.
    fn reason_for(&self, ids: &[&str]) -> Option<&str> {
        let mut fresh = self.found.iter().filter(|approval| !approval.is_spent);
        fresh
            .find_map(|approval| approval.naming(ids))
            .map(|value| value.reason.as_str())
    }

    /// The reason for which capiwasm's own refusals are set aside, if they are.
    pub fn reason_for_refusals(&self) -> Option<&str> {
        self.reason_for(&[REFUSED])
    }

    /// Makes a policy's error a warning if it is approved. If not, says how it could be.
    pub fn apply(&self, finding: &mut Finding, policy: &Policy) {
        if finding.level != Severity::Error {
            return;
        }
        let rule = finding.rule.clone().unwrap_or_default();
        let in_full = format!("{}/{rule}", policy.name);
        let ids = [policy.name.as_str(), &rule, &in_full];
        match (self.reason_for(&ids), policy.is_overridable) {
            (Some(reason), true) => finding.override_with(reason),
            (Some(_), false) => finding.notes.push(match policy.body {
                Body::Admission { .. } => format!(
                    "the override does not count: the policy is not annotated {OVERRIDABLE}"
                ),
                Body::Plugin { .. } => {
                    "the override does not count: the policy's entry lacks `overridable: true`"
                        .to_owned()
                }
            }),
            (None, true) => {
                finding.notes.extend(self.why_not(&ids));
                finding.help = Some(self.advice(&policy.name));
            }
            (None, false) => {}
        }
    }

    /// Why an annotation that may have been meant for one of `ids` does not count.
    pub fn why_not(&self, ids: &[&str]) -> Option<String> {
        self.found.iter().find_map(|approval| {
            let why = approval.why_not(ids)?;
            Some(format!("the override at {} {why}", approval.location))
        })
    }

    fn advice(&self, id: &str) -> String {
        if self.is_deletion {
            return format!(
                "to approve the deletion, first apply the annotation {OVERRIDE_DELETE}: \"{id}: REASON\""
            );
        }
        format!(
            "to approve this change, give the object that you edit the annotation {OVERRIDE}: \"{id}: REASON\""
        )
    }

    /// For the update of a whole fleet: whether all that it does is to delete Clusters.
    pub fn of_deletions(is_deletion: bool) -> Self {
        Self {
            found: Vec::new(),
            is_deletion,
        }
    }
}

impl Approval {
    fn why_not(&self, ids: &[&str]) -> Option<String> {
        if let Err(problem) = &self.value
            && !self.is_spent
        {
            return Some(format!("{problem}: write \"RULE: REASON\""));
        }
        self.naming(ids)?;
        Some("approved an earlier change: give it a new reason".to_owned())
    }

    fn naming(&self, ids: &[&str]) -> Option<&Override> {
        let value = self.value.as_ref().ok()?;
        value
            .ids
            .iter()
            .any(|id| ids.contains(&id.as_str()))
            .then_some(value)
    }
}
