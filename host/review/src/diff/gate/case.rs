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
pub struct Case<'a> {
    gate: &'a Gate<'a>,
    name: &'a ClusterName,
    written: Written<'a>,
    renders: Sides<Option<&'a Rendered>>,
    /// The Cluster as it is written, on each side that has no render and yet goes ahead.
    unrendered: Sides<Option<Cluster>>,
    /// `None` if there is no update.
    diff: Option<&'a ClusterDiff>,
}

impl<'a> Case<'a> {
    pub fn of_creation(gate: &'a Gate<'a>, side: Side<'a>, rendered: &'a Rendered) -> Self {
        Self {
            gate,
            name: rendered.cluster().name(),
            written: Sides {
                old: None,
                new: Some(side),
            },
            renders: Sides {
                old: None,
                new: Some(rendered),
            },
            unrendered: Sides::default(),
            diff: None,
        }
    }

    pub fn of_update(gate: &'a Gate<'a>, compared: &'a Compared, written: Written<'a>) -> Self {
        let Compared { diff, renders } = compared;
        let renders = borrowed(renders);
        let mut unrendered = Sides::default();
        if matches!(diff.verdict, Verdict::Unknown | Verdict::Removed) {
            unrendered.old = unless_rendered(written.old, renders.old);
            unrendered.new = unless_rendered(written.new, renders.new);
        }
        Self {
            gate,
            name: &diff.name,
            written,
            renders,
            unrendered,
            diff: Some(diff),
        }
    }

    fn is_touched(&self) -> bool {
        self.diff
            .is_none_or(|diff| diff.verdict != Verdict::Unchanged)
    }

    /// What a report says of the violations that `find` sees in the Cluster's scene.
    pub fn findings<'p>(&self, find: impl FnOnce(&Scene) -> Vec<Violation<'p>>) -> Vec<Finding> {
        let Sides { old, new } = &self.objects();
        let sides = Sides { old, new };
        let rotated = rotated(sides);
        let change = self.change(self.written.map(|side| Some(&side?.cluster.value)));
        let scene = Scene::new(sides, &rotated, change.as_ref());

        let mut violations = find(&scene);
        violations
            .iter_mut()
            .for_each(|violation| self.name_if_unlisted(violation));
        self.forgive(&mut violations, &scene);
        violations.retain(Violation::is_reported);

        let mut findings = self.report(&violations, &scene);
        if let Some(rendered) = self.renders.new {
            findings.extend(
                self.gate
                    .findings_of_class(rendered.class().name(), Some(self.name)),
            );
        }
        drop_repeats(&mut findings);
        findings
    }

    fn objects(&self) -> Sides<Objects<'_>> {
        let mut old = objects_of(self.renders.old, self.unrendered.old.as_ref());
        let new = objects_of(self.renders.new, self.unrendered.new.as_ref());
        if self.written.new.is_some() && new.get(&Role::Cluster).is_none() {
            // With no new objects to judge, the old ones must not look deleted.
            old = Objects::default();
        }
        Sides { old, new }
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
    fn forgive(&self, violations: &mut [Violation], scene: &Scene) {
        if self.diff.is_none() || violations.is_empty() {
            return;
        }
        let Sides { old, new } = scene.sides;
        let earlier: HashSet<_> = if old.is_same_as(new) {
            violations.iter().map(Violation::message).collect()
        } else {
            let scene = Scene::new(Sides { old, new: old }, scene.rotated, None);
            let found = scene.violations(self.among(violations));
            found.iter().map(Violation::message).collect()
        };
        for violation in violations {
            violation.forgive(&earlier, self.is_touched());
        }
    }

    /// The policies that have one of these violations.
    fn among(&self, violations: &[Violation]) -> impl Iterator<Item = Applied<'a>> {
        self.gate.applied().filter(|applied| {
            let mut found = violations.iter();
            found.any(|violation| std::ptr::eq(violation.applied.policy, applied.policy))
        })
    }

    fn report(&self, violations: &[Violation], scene: &Scene) -> Vec<Finding> {
        let messages = self.shown_messages(violations, scene.rotated);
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

pub fn borrowed(renders: &Sides<Option<Rendered>>) -> Sides<Option<&Rendered>> {
    Sides {
        old: renders.old.as_ref(),
        new: renders.new.as_ref(),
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
