//! What a diff says of the parts of its sides that could not be built.
//!
//! A fleet has many remote charts. One that the change does not touch gives both sides the same
//! objects, so it is only noted. One that it touches may hold anything.

use std::collections::{BTreeSet, HashSet};

use capiwasm_manifest::{Fingerprint, Gap, GapKind, Subject};

use super::{DocumentDiff, Edit, ObjectName, Remark, Review, Sides};
use crate::diff::Verdict;

/// The gaps of one management cluster's two sides.
pub struct Gaps<'a> {
    pub(crate) sides: Sides<'a>,
    /// Those of the new side that the old side does not have alike.
    changed: Vec<&'a Gap>,
    /// Those of the old side that the new side does not have alike.
    former: Vec<&'a Gap>,
    same: Vec<&'a Gap>,
    old_subjects: BTreeSet<ObjectName>,
    new_subjects: BTreeSet<ObjectName>,
}

impl<'a> Gaps<'a> {
    /// Pairs them by what they depend on.
    pub fn new(sides: Sides<'a>) -> Self {
        let (old, new) = (
            sides.old.gaps.unwrap_or_default(),
            sides.new.gaps.unwrap_or_default(),
        );
        let (before, after) = (fingerprints(old), fingerprints(new));
        let (same, changed) = new.iter().partition(|gap| match sides.old.gaps {
            // An input that the user named is never passed over for being broken.
            Some(_) => before.contains(&gap.fingerprint) && gap.kind != GapKind::FailedInput,
            // A live cluster does not tell what the files were.
            None => !gap.is_related && gap.kind != GapKind::FailedInput,
        });
        Self {
            sides,
            changed,
            former: old
                .iter()
                .filter(|gap| !after.contains(&gap.fingerprint))
                .collect(),
            same,
            old_subjects: old.iter().map(|gap| name_of(&gap.subject)).collect(),
            new_subjects: new.iter().map(|gap| name_of(&gap.subject)).collect(),
        }
    }

    /// Whether both sides have the same gaps.
    pub(crate) fn are_unchanged(&self) -> bool {
        self.changed.is_empty() && self.former.is_empty()
    }

    /// A gap into which an object that only the old side has may have gone.
    pub(crate) fn hiding_removal(&self) -> Option<&'a Gap> {
        hiding(&self.changed, &self.old_subjects)
    }

    /// A gap from which an object that only the new side has may have come.
    pub(crate) fn hiding_addition(&self) -> Option<&'a Gap> {
        hiding(&self.former, &self.new_subjects)
    }

    /// A gap that may have a class or a template that the new side lacks. If the old side lacked it
    /// too, it evidently comes from somewhere.
    pub(crate) fn supplier(&self, was_missing: bool) -> Option<&'a Gap> {
        let related = self.same.iter().find(|gap| gap.is_related);
        let any = self.changed.iter().chain(&self.same).find(|_| was_missing);
        self.hiding_removal().or(related.or(any).copied())
    }

    /// Adds them to the review of the other documents.
    pub(super) fn add_to(&self, review: &mut Review, has_changed_class: bool) {
        let reported: BTreeSet<_> = self
            .changed
            .iter()
            .map(|gap| name_of(&gap.subject))
            .collect();
        // A gap's own entry, which is added below, says more than that of its Flux or Argo CD object.
        review
            .documents
            .retain(|diff| !reported.contains(&diff.name));
        for diff in &mut review.documents {
            let gap = match diff.change {
                Edit::Removed => self.hiding_removal(),
                Edit::Added => self.hiding_addition(),
                Edit::Changed | Edit::Unchanged => None,
            };
            if let Some(gap) = gap {
                diff.verdict = Verdict::Unknown;
                diff.reason = format!("it may come from {}, which is not built", gap.subject);
            }
        }
        for gap in &self.changed {
            let is_known = self.old_subjects.contains(&name_of(&gap.subject));
            let change = if is_known { Edit::Changed } else { Edit::Added };
            let is_broken = matches!(gap.kind, GapKind::Failed | GapKind::FailedInput);
            let verdict = if is_broken {
                Verdict::Refused
            } else {
                Verdict::Unknown
            };
            let reason = match gap.kind {
                GapKind::Unread => gap.reason.clone(),
                _ => format!("it is not built: {}", gap.reason),
            };
            review.documents.push(diff_of(gap, change, verdict, reason));
        }
        for gap in self
            .former
            .iter()
            .filter(|gap| !reported.contains(&name_of(&gap.subject)))
        {
            let reason = format!("it is not built on the old side: {}", gap.reason);
            review
                .documents
                .push(diff_of(gap, Edit::Removed, Verdict::Unknown, reason));
        }
        for gap in &self.same {
            // The part itself is the same, but its Clusters would get the changed class unseen.
            if gap.is_related && has_changed_class {
                let reason = format!(
                    "it may have Clusters of a class that changes, and is not built: {}",
                    gap.reason
                );
                review
                    .documents
                    .push(diff_of(gap, Edit::Unchanged, Verdict::Unknown, reason));
                continue;
            }
            review.remarks.push(Remark {
                object: name_of(&gap.subject),
                message: match gap.is_related {
                    true => format!("is not built: {}", gap.reason),
                    false => "is not built, and shows no sign of Cluster API".into(),
                },
                is_not_exact: gap.is_related,
            });
        }
    }
}

fn fingerprints(gaps: &[Gap]) -> HashSet<Fingerprint> {
    gaps.iter().map(|gap| gap.fingerprint).collect()
}

/// A new version of an unrelated chart is not where a Cluster went. A part that was built before is.
fn hiding<'g>(gaps: &[&'g Gap], on_other_side: &BTreeSet<ObjectName>) -> Option<&'g Gap> {
    let candidates = gaps
        .iter()
        .copied()
        .filter(|gap| gap.kind != GapKind::Unread);
    let related = candidates.clone().find(|gap| gap.is_related);
    related.or_else(|| {
        candidates
            .clone()
            .find(|gap| !on_other_side.contains(&name_of(&gap.subject)))
    })
}

fn name_of(subject: &Subject) -> ObjectName {
    ObjectName {
        group: subject.group.clone(),
        kind: subject.kind.clone(),
        namespace: subject.namespace.clone(),
        name: subject.name.clone(),
    }
}

fn diff_of(gap: &Gap, change: Edit, verdict: Verdict, reason: String) -> DocumentDiff {
    DocumentDiff {
        name: name_of(&gap.subject),
        file: gap.subject.file.clone(),
        change,
        verdict,
        reason,
        detail: gap.detail.clone(),
        clusters: BTreeSet::new(),
        old: None,
        new: None,
    }
}
