//! The findings of one Cluster's policies.

use std::collections::{BTreeSet, HashSet};

use capiwasm_fields::Sides;
use capiwasm_manifest::Location;
use capiwasm_policy::Body;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::{Cluster, Rendered, Report};
use serde_json::Value;

use super::blame::Blame;
use super::evaluate::{Objects, Scene, rotated};
use super::violation::{About, Violation, drop_repeats};
use super::{Applied, Compared, Gate, Written, change};
use crate::diff::{ClusterDiff, Finding, Verdict};
use crate::secrets::{Mask, Outcome, Side};

/// One Cluster before the gate.
struct Case<'a> {
    gate: &'a Gate<'a>,
    name: &'a ClusterName,
    written: Written<'a>,
    renders: Sides<Option<&'a Rendered>>,
    /// `None` if there is no update.
    diff: Option<&'a ClusterDiff>,
}

impl Gate<'_> {
    /// The violations of a Cluster that is created.
    pub fn creation(&self, side: Side, rendered: &Rendered) -> Vec<Finding> {
        if self.applied.is_empty() {
            return Vec::new();
        }
        let case = Case {
            gate: self,
            name: rendered.cluster().name(),
            written: Sides {
                old: None,
                new: Some(side),
            },
            renders: Sides {
                old: None,
                new: Some(rendered),
            },
            diff: None,
        };
        case.findings()
    }

    /// Like [`cluster`](Self::cluster), for a Cluster that the fleets need not have as it is `written`.
    pub(crate) fn judge(&self, compared: Compared, written: Written) -> ClusterDiff {
        let Compared { mut diff, renders } = compared;
        if diff.verdict == Verdict::Refused {
            self.reconsider(&mut diff, written, renders.old.as_ref());
        }
        if self.applied.is_empty() {
            return diff;
        }
        let renders = Sides {
            old: renders.old.as_ref(),
            new: renders.new.as_ref(),
        };
        self.weigh_repricing(&mut diff, renders);
        let case = Case {
            gate: self,
            name: &diff.name,
            written,
            renders,
            diff: Some(&diff),
        };
        let findings = case.findings();
        diff.findings.extend(findings);
        diff.findings.sort_by_key(|finding| finding.level);
        diff
    }

    /// A text from the Cluster's or its class's files, as it may be shown.
    pub(super) fn shown(&self, written: Written, text: &str) -> String {
        let report = Report::default();
        let outcome = Outcome::Refused(&report);
        let masks = self.masks(
            written,
            Sides {
                old: outcome,
                new: outcome,
            },
        );
        masks.old.message(&masks.new.message(text))
    }

    fn masks<'m>(&'m self, written: Written, outcomes: Sides<Outcome<'m>>) -> Sides<Mask<'m>> {
        let Some(secrets) = self.secrets else {
            return Sides::default();
        };
        secrets.masks(written, outcomes)
    }
}

impl<'a> Case<'a> {
    fn policies(&self) -> impl Iterator<Item = Applied<'a>> {
        self.gate
            .applied()
            .filter(|applied| !applied.policy.excepts(self.name))
    }

    fn is_touched(&self) -> bool {
        self.diff
            .is_none_or(|diff| diff.verdict != Verdict::Unchanged)
    }

    fn findings(&self) -> Vec<Finding> {
        let unrendered = self.unrendered();
        let old = objects_of(self.renders.old, unrendered.old.as_ref());
        let new = objects_of(self.renders.new, unrendered.new.as_ref());
        let nothing = Objects::default();
        let mut sides = Sides {
            old: &old,
            new: &new,
        };
        if self.written.new.is_some() && new.get(&Role::Cluster).is_none() {
            // With no new objects to judge, the old ones must not look deleted.
            sides.old = &nothing;
        }
        let rotated = rotated(sides);
        let change = self.change(self.written.map(|side| Some(&side?.cluster.value)));
        let scene = Scene::new(sides, &rotated, change.as_ref());
        let mut violations = scene.violations(self.policies());
        violations
            .iter_mut()
            .for_each(|violation| self.name_if_unlisted(violation));
        self.forgive(&mut violations, sides, &rotated);
        violations.retain(Violation::is_reported);

        let mut findings = self.report(&violations, &scene, &rotated);
        if let Some(rendered) = self.renders.new {
            findings.extend(
                self.gate
                    .findings_of_class(rendered.class().name(), Some(self.name)),
            );
        }
        drop_repeats(&mut findings);
        findings
    }

    /// The Cluster as it is written, on each side that has no render and yet goes ahead.
    fn unrendered(&self) -> Sides<Option<Cluster>> {
        let verdict = self.diff.map(|diff| diff.verdict);
        if !matches!(verdict, Some(Verdict::Unknown | Verdict::Removed)) {
            return Sides::default();
        }
        Sides {
            old: unless_rendered(self.written.old, self.renders.old),
            new: unless_rendered(self.written.new, self.renders.new),
        }
    }

    /// A report lists no Cluster that lacks a topology, so the message must say which one it is about.
    fn name_if_unlisted(&self, violation: &mut Violation) {
        let mut sides = self.written.both().into_iter().flatten();
        if sides.any(|side| side.fleet.has_topology(self.name) == Some(false)) {
            violation.add_to_subject(&format!("Cluster {}", self.name));
        }
    }

    fn change(&self, clusters: Sides<Option<&Value>>) -> Option<Value> {
        let diff = self.diff.filter(|_| self.is_touched())?;
        Some(change::of_cluster(diff, clusters))
    }

    /// The old side's objects are judged as if they were written again.
    fn forgive(
        &self,
        violations: &mut [Violation],
        sides: Sides<&Objects>,
        rotated: &BTreeSet<Role>,
    ) {
        if self.diff.is_none() || violations.is_empty() {
            return;
        }
        let Sides { old, new } = sides;
        let earlier: HashSet<_> = if old.is_same_as(new) {
            violations.iter().map(Violation::message).collect()
        } else {
            let scene = Scene::new(Sides { old, new: old }, rotated, None);
            let found = scene.violations(self.among(violations));
            found.iter().map(Violation::message).collect()
        };
        for violation in violations {
            violation.forgive(&earlier, self.is_touched());
        }
    }

    /// The policies that have one of these violations.
    fn among(&self, violations: &[Violation]) -> impl Iterator<Item = Applied<'a>> {
        self.policies().filter(|applied| {
            let mut found = violations.iter();
            found.any(|violation| std::ptr::eq(violation.applied.policy, applied.policy))
        })
    }

    fn report(
        &self,
        violations: &[Violation],
        scene: &Scene,
        rotated: &BTreeSet<Role>,
    ) -> Vec<Finding> {
        let messages = self.shown_messages(violations, rotated);
        let is_news = violations.iter().any(|violation| !violation.is_existing);
        let blame = is_news.then(|| Blame::new(self.written, self.renders.new, self.diff));
        let approvals =
            (is_news && self.diff.is_some()).then(|| self.gate.approvals(self.name, self.written));
        let mut findings = Vec::new();
        for (violation, message) in violations.iter().zip(messages) {
            // Finding a line costs a pass over its file, and an old violation may be in every Cluster.
            let blame = blame.as_ref().filter(|_| !violation.is_existing);
            let cause = blame.and_then(|blame| cause_of(violation, scene, blame));
            let mut finding = violation.finding(message, cause);
            if let Some(approvals) = &approvals {
                approvals.apply(&mut finding, violation.applied.policy);
            }
            findings.push(finding);
        }
        findings
    }

    /// A computed message is shown only if its policy says the same of the Cluster without secrets.
    fn shown_messages(&self, violations: &[Violation], rotated: &BTreeSet<Role>) -> Vec<String> {
        if violations
            .iter()
            .all(|violation| violation.without_values.is_none())
        {
            return violations.iter().map(Violation::message).collect();
        }
        let report = Report::default();
        let outcomes = self
            .renders
            .map(|side| side.map_or(Outcome::Refused(&report), Outcome::Rendered));
        let masks = self.gate.masks(self.written, outcomes);
        let has_secrets = masks.old.has_secrets() || masks.new.has_secrets();
        let harmless = has_secrets.then(|| self.harmless_messages(violations, &masks, rotated));
        let mut shown = Vec::new();
        for violation in violations {
            let message = violation.message();
            shown.push(if violation.without_values.is_none() {
                message
            } else if harmless
                .as_ref()
                .is_none_or(|harmless| harmless.contains(&message))
            {
                masks.old.message(&masks.new.message(&message))
            } else {
                violation.withheld()
            });
        }
        shown
    }

    fn harmless_messages(
        &self,
        violations: &[Violation],
        masks: &Sides<Mask>,
        rotated: &BTreeSet<Role>,
    ) -> HashSet<String> {
        let old = objects_of(masks.old.harmless_render(), None);
        let new = objects_of(masks.new.harmless_render(), None);
        let sides = Sides {
            old: &old,
            new: &new,
        };
        let change = self.change(sides.map(|side| side.get(&Role::Cluster)));
        let found = Scene::new(sides, rotated, change.as_ref()).violations(self.among(violations));
        found.iter().map(Violation::message).collect()
    }
}

fn unless_rendered(side: Option<Side>, rendered: Option<&Rendered>) -> Option<Cluster> {
    let side = side.filter(|_| rendered.is_none())?;
    side.fleet.read(side.cluster).ok()
}

fn objects_of<'a>(rendered: Option<&'a Rendered>, written: Option<&'a Cluster>) -> Objects<'a> {
    match (rendered, written) {
        (Some(rendered), _) => Objects::of_render(rendered),
        (None, Some(cluster)) => Objects::of_cluster(cluster.value()),
        (None, None) => Objects::default(),
    }
}

fn cause_of(violation: &Violation, scene: &Scene, blame: &Blame) -> Option<Location> {
    match (&violation.about, &violation.applied.policy.body) {
        (About::Object(role, breach), Body::Admission { policy, .. }) => {
            let fields = policy.fields_behind(&scene.write(role, policy)?, breach);
            blame.of_object(role, &fields, scene.sides.map(|side| side.get(role)))
        }
        (About::Field(role, field), _) => blame.of_plugin_field(role.as_ref(), field),
        _ => blame.of_change(),
    }
}
