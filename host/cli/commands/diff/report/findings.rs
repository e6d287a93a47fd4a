//! Refusals, violations, doubts and warnings.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_project::ProjectReview;
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{Finding, Severity, Verdict};

use super::{Entry, Line, VARIANTS, within};

/// What a finding means for the update.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing<'a> {
    Refused,
    Violated,
    /// With the override's reason.
    Overridden(&'a str),
    Unknown,
    Warning,
    /// It would block the update, or warn of it, were it not on the old side too.
    Existing,
}

#[derive(Default)]
struct Group<'a> {
    by_message: BTreeMap<&'a str, &'a Finding>,
    clusters: BTreeSet<&'a ClusterName>,
}

/// Findings that share a rule, or else a message, are one entry.
pub fn entries(outcome: &ProjectReview) -> Vec<Entry> {
    let mut groups: BTreeMap<_, Group> = BTreeMap::new();
    let clusters = outcome
        .clusters
        .iter()
        .map(|diff| (Some(&diff.name), &diff.findings));
    let classes = outcome.classes.iter().map(|diff| (None, &diff.findings));
    for (cluster, findings) in clusters.chain(classes).chain([(None, &outcome.findings)]) {
        for finding in findings {
            let Some(standing) = Standing::of(finding) else {
                continue;
            };
            let rule = finding.rule.as_ref().unwrap_or(&finding.message);
            let group = groups
                .entry((standing, &finding.policy, &finding.plugin, rule))
                .or_default();
            group.by_message.entry(&finding.message).or_insert(finding);
            group.clusters.extend(cluster);
        }
    }
    let groups = groups.into_iter();
    groups
        .map(|((standing, policy, ..), group)| entry(standing, policy.as_deref(), &group))
        .collect()
}

impl<'a> Standing<'a> {
    /// `None` for an ordinary warning that the old side has too, which is left out.
    fn of(finding: &'a Finding) -> Option<Self> {
        if let Some(reason) = &finding.overridden {
            return Some(Self::Overridden(reason));
        }
        if finding.existing {
            return (finding.policy.is_some() || finding.is_old_refusal).then_some(Self::Existing);
        }
        Some(match finding.level {
            Severity::Error if finding.policy.is_some() => Self::Violated,
            Severity::Error => Self::Refused,
            Severity::Unknown => Self::Unknown,
            Severity::Warning => Self::Warning,
        })
    }

    /// Where its entry sorts, and its word. An override is among the first, since it is what a reviewer approves.
    fn rank_and_word(self) -> (Verdict, &'static str) {
        match self {
            Self::Refused => (Verdict::Refused, "refused"),
            Self::Violated => (Verdict::Refused, "violated"),
            Self::Overridden(_) => (Verdict::Refused, "overridden"),
            Self::Unknown => (Verdict::Unknown, "unknown"),
            Self::Warning => (Verdict::Unchanged, "warning"),
            Self::Existing => (Verdict::Unchanged, "existing"),
        }
    }
}

fn entry(standing: Standing, policy: Option<&str>, group: &Group) -> Entry {
    let mut lines = Vec::new();
    if let Standing::Overridden(reason) = standing {
        lines.push(format!("reason: {reason}"));
    }
    for finding in group.by_message.values().take(VARIANTS) {
        lines.extend(finding.message.lines().map(str::to_owned));
        lines.extend(finding.locations.iter().map(|place| format!("at {place}")));
        lines.extend(finding.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
    }
    if group.by_message.len() > VARIANTS {
        lines.push(format!(
            "and {} more like these",
            group.by_message.len() - VARIANTS
        ));
    }
    let (verdict, word) = standing.rank_and_word();
    let reach = (!group.clusters.is_empty()).then(|| within(&group.clusters));
    Entry {
        verdict,
        outcome: word.into(),
        subject: policy
            .map(|name| format!("policy {name}"))
            .unwrap_or_default(),
        lines: lines
            .into_iter()
            .map(|line| (Line::Note, line))
            .chain(reach)
            .collect(),
    }
}
