//! One entry for each cause, with the machines that it reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use capiwasm_manifest::words::{count, joined};
use capiwasm_project::ProjectReview;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_review::diff::{Cause, Change, ClusterDiff, Effect, Machines, Path, Verdict};
use serde_json::Value;

use super::field::Field;
use super::{Entry, Line, named, within};

/// All that one cause changes.
#[derive(Default)]
struct Reach<'a> {
    clusters: BTreeSet<&'a ClusterName>,
    /// For each effect, the machines of each control plane or pool that it befalls.
    machines: BTreeMap<Effect, BTreeMap<(&'a ClusterName, Role), Machines>>,
    fields: BTreeMap<(Reverse<Effect>, Role, &'a Path), Field<'a>>,
}

pub fn entries(outcome: &ProjectReview) -> impl Iterator<Item = Entry> {
    let mut reaches: BTreeMap<&[Cause], Reach> = BTreeMap::new();
    for diff in outcome
        .clusters
        .iter()
        .filter(|diff| diff.verdict != Verdict::Refused)
    {
        for change in without_echoes(&diff.changes) {
            reaches.entry(&change.causes).or_default().add(diff, change);
        }
    }
    reaches
        .into_iter()
        .map(|(causes, reach)| reach.entry(causes))
}

/// Leaves out an edit of the Cluster whose values show in the object that it reaches.
fn without_echoes(changes: &[Change]) -> impl Iterator<Item = &Change> {
    fn gist(change: &Change) -> (&[Cause], [&Option<Value>; 2]) {
        (&change.causes, [&change.before, &change.after])
    }
    let of_objects = changes.iter().filter(|change| change.role != Role::Cluster);
    let shown: HashSet<_> = of_objects.map(gist).collect();
    changes.iter().filter(move |change| {
        let is_topology = change.path.is_under("spec.topology") && change.role == Role::Cluster;
        !(is_topology && shown.contains(&gist(change)))
    })
}

/// An upgrade replaces a machine once for each step. Any other change joins its first step.
fn machines_reached(diff: &ClusterDiff, owner: &Role, change: &Change) -> Machines {
    let size = diff.machines_of([owner]);
    let counted = match change.effect {
        Effect::Removed | Effect::ScaledDown => diff.deleted.get(owner),
        Effect::Replaced if diff.upgrade.is_none() || is_version(change) => {
            diff.replacements.get(owner)
        }
        _ => None,
    };
    counted.copied().unwrap_or(size)
}

fn is_version(change: &Change) -> bool {
    change.role.part().is_none()
        && (change.path.is_under("spec.version")
            || change.path.is_under("spec.template.spec.version"))
}

/// Such as `replaces 7 machines`. `groups` is the number of control planes and pools.
fn summary_of(effect: Effect, verb: &str, groups: usize, machines: Machines) -> String {
    match (effect, machines) {
        (Effect::Deferred, _) => format!("{verb} {}", count(groups, "pool")),
        (Effect::Restarted, _) => "restarts what is running".into(),
        (Effect::Ignored, _) => "does not reach what is running".into(),
        (Effect::ScaledDown, _) => format!("{verb} by {machines}"),
        (Effect::Unknown, Machines::NONE) => "has an unknown effect".into(),
        (_, Machines::NONE) => format!("{verb} a control plane or pool that has no machines"),
        _ => format!("{verb} {machines}"),
    }
}

/// The same role of any pool.
pub fn of_any_pool(role: &Role) -> Role {
    match role {
        Role::Worker(kind, _, part) => Role::Worker(*kind, "*".into(), *part),
        other => other.clone(),
    }
}

impl<'a> Reach<'a> {
    fn add(&mut self, diff: &'a ClusterDiff, change: &'a Change) {
        self.clusters.insert(&diff.name);
        let groups = self.machines.entry(change.effect).or_default();
        for owner in change.owners() {
            let machines = machines_reached(diff, &owner, change);
            let most = groups.entry((&diff.name, owner)).or_insert(machines);
            // Several fields of one pool replace its machines once.
            if machines.min > most.min {
                *most = machines;
            }
        }
        if change.before.is_some() || change.after.is_some() {
            let key = (
                Reverse(change.effect),
                of_any_pool(&change.role),
                &change.path,
            );
            self.fields.entry(key).or_default().add(&diff.name, change);
        }
    }

    fn entry(self, causes: &[Cause]) -> Entry {
        let mut lines = vec![within(&self.clusters)];
        let mut outcomes = Vec::new();
        for (effect, groups) in self.machines.iter().rev() {
            let machines: Machines = groups.values().copied().sum();
            let (verdict, verb) = match effect {
                Effect::Replaced => (Verdict::Replaced, "replaces"),
                Effect::Removed => (Verdict::Removed, "removes"),
                Effect::Unknown => (Verdict::Unknown, "may replace"),
                Effect::Added => (Verdict::Added, "adds"),
                Effect::ScaledDown => (Verdict::Changed, "scales down"),
                Effect::Deferred => (Verdict::Changed, "waits in"),
                Effect::Restarted => (Verdict::Changed, "restarts"),
                Effect::Ignored => (Verdict::Changed, "is ignored in"),
                Effect::InPlace | Effect::Refused => continue,
            };
            let roles: BTreeSet<_> = groups.keys().map(|(_, role)| role).collect();
            if roles
                .iter()
                .any(|role| !matches!(role, Role::Cluster | Role::Infrastructure))
            {
                lines.push((Line::Note, format!("{verb} {}", named(roles.iter()))));
            }
            outcomes.push((verdict, summary_of(*effect, verb, groups.len(), machines)));
        }
        let is_mixed = !outcomes.is_empty();
        let reaches_objects = self
            .fields
            .keys()
            .any(|(_, role, _)| *role != Role::Cluster);
        for ((Reverse(effect), any_role, path), field) in self.fields {
            let role = field.only_role().unwrap_or(&any_role);
            let place = if path.is_root() {
                role.to_string()
            } else {
                format!("{role} {path}")
            };
            let remark = if is_mixed && effect == Effect::InPlace && *role != Role::Cluster {
                " (in place)"
            } else {
                ""
            };
            lines.push((Line::Field, format!("{place}{remark}")));
            field.write(&mut lines);
        }
        Entry {
            verdict: outcomes
                .first()
                .map_or(Verdict::Changed, |(verdict, _)| *verdict),
            outcome: match is_mixed {
                true => joined(outcomes.into_iter().map(|(_, words)| words)),
                false if reaches_objects => "changes in place".into(),
                false => "changes the Cluster object".into(),
            },
            subject: joined(causes),
            lines,
        }
    }
}
