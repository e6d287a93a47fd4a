//! Refusals that come from a value in the live Cluster which no file has.

use std::collections::HashSet;

use capiwasm_topology::{Refusal, Rendered};

use super::{Finding, Severity};

/// Explains each error that the Cluster does not have `as_written`, without its stored defaults.
pub fn explain(
    findings: &mut [Finding],
    refusal: &Refusal,
    as_written: &Result<Rendered, Refusal>,
) {
    let mut stored: HashSet<_> = refusal
        .report
        .errors()
        .map(|error| &error.message)
        .collect();
    if let Err(own) = as_written {
        for error in own.report.errors() {
            stored.remove(&error.message);
        }
    }
    for finding in findings {
        if finding.level == Severity::Error && stored.contains(&finding.message) {
            finding.notes.push(
                "the value is a default that Cluster API stored in the live Cluster, and server-side apply leaves it there"
                    .into(),
            );
            finding.help = Some(
                "first remove the default from the class, then remove or change the value in the live Cluster, and make this change last"
                    .into(),
            );
        }
    }
}
