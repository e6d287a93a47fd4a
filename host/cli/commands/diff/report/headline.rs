//! The first line of a report.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::words::{count, joined};
use capiwasm_project::Review;
use capiwasm_review::diff::{Finding, Machines, Verdict};

use super::live;

pub fn of(review: &Review) -> String {
    let mut sentences = vec![match review.clusters().count() {
        0 => "No Cluster with a topology.".to_owned(),
        clusters => format!(
            "{}: {}.",
            count(clusters, "Cluster"),
            verdicts(review.summary())
        ),
    }];
    let totals = review.machines();
    for (words, machines) in [
        ("Replaces", totals.replaced),
        ("Removes", totals.deleted),
        ("May replace", totals.unknown),
    ] {
        if machines != Machines::NONE {
            sentences.push(format!("{words} {machines}."));
        }
    }
    let classes = review
        .classes()
        .filter(|diff| diff.verdict == Verdict::Refused)
        .count();
    if classes > 0 {
        sentences.push(format!(
            "Classes that are refused and have no Cluster: {classes}."
        ));
    }
    if review.documents().next().is_some() {
        let others = Verdict::tally(review.documents().map(|diff| diff.verdict));
        sentences.push(format!("Other objects: {}.", verdicts(others)));
    }
    if !review.is_exact() {
        sentences.push("The result is not exact.".into());
    } else if review.most_serious() < Verdict::Unknown
        && totals.deleted == Machines::NONE
        && !live::replaces_anyway(review)
    {
        // Readers stop at this sentence, so no doubt, deletion or drift may stand against it.
        sentences.push("No machine is replaced.".into());
    }
    sentences.extend(live::summary(review));
    if review.not_reviewed() > 0 {
        let documents = count(review.not_reviewed(), "other changed document");
        sentences.push(format!("{documents} not reviewed."));
    }
    sentences.extend(of_gate(review));
    sentences.join(" ")
}

/// What blocks the update beside its verdicts, and what would have.
fn of_gate(review: &Review) -> Vec<String> {
    let stuck = review
        .clusters()
        .filter(|diff| diff.findings.iter().any(|found| found.is_old_refusal));
    let counts = [
        (
            "Policies violated",
            count_policies(review, Finding::is_violation),
        ),
        (
            "Rules overridden",
            count_policies(review, |finding| finding.overridden.is_some()),
        ),
        ("Clusters that were refused already", stuck.count()),
    ];
    let present = counts.into_iter().filter(|(_, number)| *number > 0);
    present
        .map(|(words, number)| format!("{words}: {number}."))
        .collect()
}

/// How many policies have such a finding, in any number of Clusters.
fn count_policies(review: &Review, is_counted: fn(&Finding) -> bool) -> usize {
    let findings = review.findings().filter(|finding| is_counted(finding));
    let policies: BTreeSet<_> = findings.map(|finding| &finding.policy).collect();
    policies.len()
}

/// Such as `3 replaced, 1 changed`.
fn verdicts(counts: BTreeMap<Verdict, usize>) -> String {
    let present = counts.into_iter().rev().filter(|(_, number)| *number > 0);
    joined(present.map(|(verdict, number)| format!("{number} {verdict}")))
}
