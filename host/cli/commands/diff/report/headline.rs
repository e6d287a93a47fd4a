//! The first line of a report.

use std::collections::BTreeMap;

use capiwasm_review::diff::{Machines, Verdict};

use super::super::outcome::{Review, tally};
use super::joined;
use crate::offline::count;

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
    let classes = review.classes().count();
    if classes > 0 {
        sentences.push(format!(
            "Classes that are refused and have no Cluster: {classes}."
        ));
    }
    if review.documents().next().is_some() {
        let others = tally(review.documents().map(|diff| diff.verdict));
        sentences.push(format!("Other objects: {}.", verdicts(others)));
    }
    if !review.is_exact() {
        sentences.push("The result is not exact.".into());
    } else if review.gravest() < Verdict::Unknown && totals.deleted == Machines::NONE {
        sentences.push("No machine is replaced.".into());
    }
    if review.not_reviewed() > 0 {
        let documents = count(review.not_reviewed(), "other changed document");
        sentences.push(format!("{documents} not reviewed."));
    }
    sentences.join(" ")
}

/// Such as `3 replaced, 1 changed`.
fn verdicts(counts: BTreeMap<Verdict, usize>) -> String {
    let present = counts.into_iter().rev().filter(|(_, number)| *number > 0);
    joined(present.map(|(verdict, number)| format!("{number} {verdict}")))
}
