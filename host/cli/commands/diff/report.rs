//! A diff for people: each cause once, with its lines and the Clusters and machines that it reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use capiwasm_manifest::to_yaml;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_review::diff::{
    Cause, Change, ClusterDiff, Effect, Finding, Machines, Path, Severity, Verdict,
};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{ApplyArg, Outcome};
use crate::offline::count;

/// How many of a field's different values, or of a rule's different messages, are shown.
const VARIANTS: usize = 2;
/// How many Clusters or roles are named.
const NAMED: usize = 5;
const CONTEXT_LINES: usize = 2;
/// After this the lines of a long text are aligned less well, and still correctly.
const ALIGNING_TIME: Duration = Duration::from_secs(1);

/// Only `headline` and each entry's `outcome` are free of users' text.
pub struct Report {
    pub headline: String,
    /// The gravest first.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    /// How grave it is.
    pub verdict: Verdict,
    /// Such as `replaces 7 machines`.
    pub outcome: String,
    /// Its cause, if it has one.
    pub subject: String,
    pub lines: Vec<(Line, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Note,
    Field,
    Before,
    After,
    Context,
}

impl Report {
    pub fn of(outcome: &Outcome) -> Self {
        let mut entries = findings(outcome);
        entries.extend(
            [Verdict::Removed, Verdict::Added]
                .into_iter()
                .filter_map(|verdict| whole_clusters(outcome, verdict)),
        );
        entries.extend(causes(outcome));
        entries.sort_by_key(|entry| Reverse(entry.verdict));
        entries.extend(other_apply(outcome));
        Self {
            headline: headline(outcome),
            entries,
        }
    }
}

fn headline(outcome: &Outcome) -> String {
    let verdicts = outcome
        .summary
        .iter()
        .rev()
        .map(|(verdict, number)| format!("{number} {verdict}"));
    let mut line = format!(
        "{}: {}.",
        count(outcome.clusters.len(), "Cluster"),
        joined(verdicts)
    );
    let total = |roles: fn(&ClusterDiff) -> &BTreeSet<Role>| -> Machines {
        outcome
            .clusters
            .iter()
            .map(|diff| diff.machines_of(roles(diff)))
            .sum()
    };
    for (words, machines) in [
        ("Replaces", total(|diff| &diff.replaced)),
        ("Removes", total(|diff| &diff.removed)),
        ("May replace", total(|diff| &diff.unknown)),
    ] {
        if machines != Machines::NONE {
            line += &format!(" {words} {machines}.");
        }
    }
    if !outcome.classes.is_empty() {
        line += &format!(
            " Classes that are refused and have no Cluster: {}.",
            outcome.classes.len()
        );
    } else if outcome
        .summary
        .keys()
        .all(|verdict| *verdict < Verdict::Unknown)
    {
        line += " No machine is replaced.";
    }
    line
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(", ")
}

fn named<T: ToString>(items: impl ExactSizeIterator<Item = T>) -> String {
    match items.len().saturating_sub(NAMED) {
        0 => joined(items),
        more => format!("{} and {more} more", joined(items.take(NAMED))),
    }
}

fn within(clusters: &BTreeSet<&ClusterName>) -> (Line, String) {
    let line = match clusters.len() {
        1 => format!("in {}", joined(clusters)),
        number => format!("in {number} Clusters: {}", named(clusters.iter())),
    };
    (Line::Note, line)
}

/// Findings that share a rule, or else a message, are one entry. Warnings that the old side has too are left out.
fn findings(outcome: &Outcome) -> Vec<Entry> {
    type Group<'a> = (BTreeMap<&'a str, &'a Finding>, BTreeSet<&'a ClusterName>);
    let mut groups: BTreeMap<_, Group> = BTreeMap::new();
    let clusters = outcome
        .clusters
        .iter()
        .map(|diff| (Some(&diff.name), &diff.findings));
    let classes = outcome.classes.iter().map(|diff| (None, &diff.findings));
    for (cluster, findings) in clusters.chain(classes) {
        for finding in findings.iter().filter(|finding| !finding.existing) {
            let key = (
                finding.level,
                &finding.plugin,
                finding.rule.as_ref().unwrap_or(&finding.message),
            );
            let (messages, clusters) = groups.entry(key).or_default();
            messages.entry(&finding.message).or_insert(finding);
            clusters.extend(cluster);
        }
    }
    let entry = |((level, ..), (messages, clusters)): ((Severity, _, _), Group)| {
        let mut lines = Vec::new();
        for finding in messages.values().take(VARIANTS) {
            lines.extend(finding.message.lines().map(str::to_owned));
            lines.extend(
                finding
                    .location
                    .iter()
                    .map(|location| format!("at {location}")),
            );
            lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
        }
        if messages.len() > VARIANTS {
            lines.push(format!("and {} more like these", messages.len() - VARIANTS));
        }
        let (verdict, outcome) = match level {
            Severity::Error => (Verdict::Refused, "refused"),
            Severity::Unknown => (Verdict::Unknown, "unknown"),
            Severity::Warning => (Verdict::Unchanged, "warning"),
        };
        let reach = (!clusters.is_empty()).then(|| within(&clusters));
        Entry {
            verdict,
            outcome: outcome.into(),
            subject: String::new(),
            lines: lines
                .into_iter()
                .map(|line| (Line::Note, line))
                .chain(reach)
                .collect(),
        }
    };
    groups.into_iter().map(entry).collect()
}

fn whole_clusters(outcome: &Outcome, verdict: Verdict) -> Option<Entry> {
    let is_whole = |diff: &&ClusterDiff| diff.verdict == verdict && diff.changes.is_empty();
    let clusters: Vec<_> = outcome.clusters.iter().filter(is_whole).collect();
    let machines: Machines = clusters
        .iter()
        .map(|diff| diff.machines_of(diff.machines.keys()))
        .sum();
    let verb = if verdict == Verdict::Added {
        "adds"
    } else {
        "removes"
    };
    let line = if verdict == Verdict::Added {
        Line::After
    } else {
        Line::Before
    };
    let with = if machines == Machines::NONE {
        String::new()
    } else {
        format!(" with {machines}")
    };
    (!clusters.is_empty()).then(|| Entry {
        verdict,
        outcome: format!("{verb} {}{with}", count(clusters.len(), "Cluster")),
        subject: String::new(),
        lines: clusters
            .iter()
            .map(|diff| (line, diff.name.to_string()))
            .collect(),
    })
}

fn other_apply(outcome: &Outcome) -> impl Iterator<Item = Entry> {
    let mut groups: BTreeMap<_, (BTreeSet<_>, BTreeSet<_>)> = BTreeMap::new();
    for diff in &outcome.clusters {
        if let Some(other) = &diff.other_apply {
            let (roles, clusters) = groups.entry(other.verdict).or_default();
            roles.extend(&other.replaced);
            clusters.insert(&diff.name);
        }
    }
    let how = match outcome.apply {
        ApplyArg::Server => "client",
        ApplyArg::Client => "server",
    };
    groups.into_iter().rev().map(move |(verdict, (roles, clusters))| {
        let why = "server-side apply keeps the defaults that a Cluster was given; client-side apply gives it the new ones";
        let replaced = (!roles.is_empty()).then(|| format!("replaces {}", named(roles.iter())));
        let notes = [why.to_owned()].into_iter().chain(replaced).map(|note| (Line::Note, note));
        Entry {
            verdict: Verdict::Unchanged,
            outcome: format!("with --apply {how} the result differs: {verdict}"),
            subject: String::new(),
            lines: notes.chain([within(&clusters)]).collect(),
        }
    })
}

/// All that one cause changes.
#[derive(Default)]
struct Reach<'a> {
    clusters: BTreeSet<&'a ClusterName>,
    /// For each effect, the machines of each control plane or pool that it befalls.
    machines: BTreeMap<Effect, BTreeMap<(&'a ClusterName, Role), Machines>>,
    fields: BTreeMap<(Reverse<Effect>, Role, &'a Path), Field<'a>>,
}

/// One field, in every pool and Cluster where it changes.
#[derive(Default)]
struct Field<'a> {
    roles: BTreeSet<&'a Role>,
    /// For each pair of values, when it first came, and where.
    variants: HashMap<[&'a Option<Value>; 2], (usize, &'a ClusterName, &'a Role)>,
}

fn causes(outcome: &Outcome) -> impl Iterator<Item = Entry> {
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
    let is_object = |change: &&Change| change.role != Role::Cluster;
    let shown: HashSet<_> = changes.iter().filter(is_object).map(gist).collect();
    changes.iter().filter(move |change| {
        let is_topology = change.path.is_under("/spec/topology") && !is_object(change);
        !(is_topology && shown.contains(&gist(change)))
    })
}

/// The same role of any pool.
fn of_any_pool(role: &Role) -> Role {
    match role {
        Role::Worker(kind, _, part) => Role::Worker(*kind, "*".into(), *part),
        other => other.clone(),
    }
}

impl<'a> Reach<'a> {
    fn add(&mut self, diff: &'a ClusterDiff, change: &'a Change) {
        self.clusters.insert(&diff.name);
        let owner = change.role.owner();
        let machines = diff.machines_of([&owner]);
        self.machines
            .entry(change.effect)
            .or_default()
            .insert((&diff.name, owner), machines);
        if change.before.is_some() || change.after.is_some() {
            let key = (
                Reverse(change.effect),
                of_any_pool(&change.role),
                &change.path,
            );
            let field = self.fields.entry(key).or_default();
            let next = field.variants.len();
            field.roles.insert(&change.role);
            field
                .variants
                .entry([&change.before, &change.after])
                .or_insert((next, &diff.name, &change.role));
        }
    }

    fn entry(self, causes: &[Cause]) -> Entry {
        let mut lines = vec![within(&self.clusters)];
        let mut outcomes = Vec::new();
        for (effect, groups) in self.machines.iter().rev() {
            let machines: Machines = groups.values().copied().sum();
            let (verdict, verb) = match effect {
                Effect::Replace => (Verdict::Replaced, "replaces"),
                Effect::Remove => (Verdict::Removed, "removes"),
                Effect::Unknown => (Verdict::Unknown, "may replace"),
                Effect::Add => (Verdict::Added, "adds"),
                Effect::Deferred => (Verdict::Changed, "defers the upgrade of"),
                Effect::InPlace => continue,
            };
            let roles: BTreeSet<_> = groups.keys().map(|(_, role)| role).collect();
            lines.push((Line::Note, format!("{verb} {}", named(roles.iter()))));
            outcomes.push((
                verdict,
                match effect {
                    Effect::Deferred => format!("{verb} {}", count(groups.len(), "pool")),
                    _ if machines == Machines::NONE => format!("{verb} what has no machines"),
                    _ => format!("{verb} {machines}"),
                },
            ));
        }
        let is_mixed = !outcomes.is_empty();
        let reaches_objects = self
            .fields
            .keys()
            .any(|(_, role, _)| *role != Role::Cluster);
        for ((Reverse(effect), any_role, path), field) in self.fields {
            let role = field
                .roles
                .first()
                .filter(|_| field.roles.len() == 1)
                .map_or(&any_role, |role| role);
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

impl Field<'_> {
    fn write(&self, lines: &mut Vec<(Line, String)>) {
        let mut variants: Vec<_> = self.variants.iter().collect();
        variants.sort_by_key(|(_, (order, ..))| *order);
        for (values, (_, cluster, role)) in variants.iter().take(VARIANTS) {
            if variants.len() > 1 {
                lines.push((Line::Note, format!("as in {cluster} {role}:")));
            }
            write_values(
                values.map(|value| value.as_ref().map(to_yaml).unwrap_or_default()),
                lines,
            );
        }
        if variants.len() > VARIANTS {
            lines.push((
                Line::Note,
                format!("and {}", count(variants.len() - VARIANTS, "other value")),
            ));
        }
    }
}

fn write_values([before, after]: [String; 2], lines: &mut Vec<(Line, String)>) {
    let [before, after] = [&before, &after].map(|text| text.lines().collect::<Vec<_>>());
    // Two hidden values look alike.
    if before == after {
        lines.extend(before.iter().map(|line| (Line::Before, line.to_string())));
        return lines.extend(after.iter().map(|line| (Line::After, line.to_string())));
    }
    let diff = TextDiff::configure()
        .timeout(ALIGNING_TIME)
        .diff_slices(&before, &after);
    for (position, hunk) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        if position > 0 {
            lines.push((Line::Context, "...".into()));
        }
        for change in hunk.iter().flat_map(|run| diff.iter_changes(run)) {
            let line = match change.tag() {
                ChangeTag::Delete => Line::Before,
                ChangeTag::Insert => Line::After,
                ChangeTag::Equal => Line::Context,
            };
            lines.push((line, change.value().to_string()));
        }
    }
}
