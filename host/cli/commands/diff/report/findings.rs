//! Refusals, doubts and warnings.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{Finding, Severity, Verdict};

use super::{Entry, Line, Outcome, VARIANTS, within};

/// Findings that share a rule, or else a message, are one entry. Warnings that the old side has too are left out.
pub fn entries(outcome: &Outcome) -> Vec<Entry> {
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
            lines.extend(finding.locations.iter().map(|place| format!("at {place}")));
            lines.extend(finding.notes.iter().map(|note| format!("note: {note}")));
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
