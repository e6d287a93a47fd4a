//! A diff for people: each cause once, with its lines and the Clusters and machines that it reaches.

mod causes;
mod documents;
mod field;
mod findings;
mod headline;
mod live;
mod upgrades;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::words::{abridged, count, joined};
use capiwasm_project::{ProjectReview, Review};
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{Machines, Verdict};
use capiwasm_topology::Apply;

/// How many of a field's different values, or of a rule's different messages, are shown.
const VARIANTS: usize = 2;
/// How many Clusters or roles are named.
const NAMED: usize = 5;

/// Only `headline` and each entry's `outcome` are free of users' text.
pub struct Report {
    pub headline: String,
    /// What qualifies the headline.
    pub notes: Vec<String>,
    /// The most serious first.
    pub entries: Vec<Entry>,
    pub configs: Vec<String>,
}

pub struct Entry {
    /// How serious it is.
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
    pub fn of(review: &Review) -> Self {
        let has_several = review.projects.len() > 1;
        let mut entries = Vec::new();
        for outcome in &review.projects {
            for mut entry in entries_of(outcome, review.apply) {
                if has_several {
                    entry.subject = in_project(&outcome.name, &entry.subject);
                }
                entries.push(entry);
            }
        }
        entries.sort_by_key(|entry| Reverse(entry.verdict));
        let notes = review
            .all_notes()
            .into_iter()
            .map(|(project, note)| match project {
                Some(project) if has_several => in_project(project, &note.message),
                _ => note.message.clone(),
            });
        Self {
            headline: headline::of(review),
            notes: notes.collect(),
            entries,
            configs: review.configs().into_iter().map(str::to_owned).collect(),
        }
    }
}

fn entries_of(outcome: &ProjectReview, apply: Apply) -> Vec<Entry> {
    let mut entries = findings::entries(outcome);
    entries.extend(whole_clusters(outcome, Verdict::Removed));
    entries.extend(whole_clusters(outcome, Verdict::Added));
    entries.extend(upgrades::entries(outcome));
    entries.extend(causes::entries(outcome));
    entries.extend(documents::entries(outcome));
    entries.extend(other_apply(outcome, apply));
    entries.extend(live::entries(outcome));
    entries
}

fn in_project(project: &str, words: &str) -> String {
    match words {
        "" => format!("project {project}"),
        _ => format!("project {project}, {words}"),
    }
}

fn named<T: ToString>(items: impl ExactSizeIterator<Item = T>) -> String {
    abridged(items, NAMED)
}

fn within(clusters: &BTreeSet<&ClusterName>) -> (Line, String) {
    let line = match clusters.len() {
        1 => format!("in {}", joined(clusters)),
        number => format!("in {number} Clusters: {}", named(clusters.iter())),
    };
    (Line::Note, line)
}

fn whole_clusters(outcome: &ProjectReview, verdict: Verdict) -> Option<Entry> {
    let clusters = outcome.clusters.iter();
    let clusters: Vec<_> = clusters
        .filter(|diff| diff.verdict == verdict && diff.comes_or_goes())
        .collect();
    let machines: Machines = clusters
        .iter()
        .map(|diff| diff.machines_of(diff.machines.keys()))
        .sum();
    let (verb, line) = match verdict {
        Verdict::Added => ("adds", Line::After),
        _ => ("removes", Line::Before),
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

/// Where the other kind of apply would give another result: one entry for each verdict.
fn other_apply(outcome: &ProjectReview, apply: Apply) -> Vec<Entry> {
    const WHY: &str = "server-side apply keeps the defaults that a Cluster was given; client-side apply gives it the new ones";
    let mut groups: BTreeMap<_, (BTreeSet<_>, BTreeSet<_>)> = BTreeMap::new();
    for diff in &outcome.clusters {
        if let Some(other) = &diff.other_apply {
            let (roles, clusters) = groups.entry(other.verdict).or_default();
            roles.extend(&other.replaced);
            clusters.insert(&diff.name);
        }
    }
    let how = match apply {
        Apply::Server => "client",
        Apply::Client => "server",
    };
    let mut entries = Vec::new();
    for (verdict, (roles, clusters)) in groups.into_iter().rev() {
        let mut lines = vec![(Line::Note, WHY.to_owned())];
        if !roles.is_empty() {
            lines.push((Line::Note, format!("replaces {}", named(roles.iter()))));
        }
        lines.push(within(&clusters));
        entries.push(Entry {
            verdict: Verdict::Unchanged,
            outcome: format!("with --apply {how} the result differs: {verdict}"),
            subject: String::new(),
            lines,
        });
    }
    entries
}
