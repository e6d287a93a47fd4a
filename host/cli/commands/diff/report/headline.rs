//! The first line of a report.

use capiwasm_review::diff::{Machines, Verdict};

use super::{Outcome, joined};
use crate::offline::count;

pub fn of(outcome: &Outcome) -> String {
    let verdicts = outcome
        .summary
        .iter()
        .rev()
        .filter(|(_, number)| **number > 0)
        .map(|(verdict, number)| format!("{number} {verdict}"));
    let mut line = format!(
        "{}: {}.",
        count(outcome.clusters.len(), "Cluster"),
        joined(verdicts)
    );
    let totals = outcome.machines;
    for (words, machines) in [
        ("Replaces", totals.replaced),
        ("Removes", totals.deleted),
        ("May replace", totals.unknown),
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
    } else if outcome.gravest() < Verdict::Unknown && totals.deleted == Machines::NONE {
        line += " No machine is replaced.";
    }
    line
}
