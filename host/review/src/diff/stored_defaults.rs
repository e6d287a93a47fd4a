//! Results that come from a value in the live Cluster which no file has.

use std::collections::{BTreeSet, HashSet};

use capiwasm_topology::{Cluster, Refusal, Rendered, Stored};

use super::{Cause, ClusterDiff, Finding, Severity};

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

/// Explains the changes whose old value is in no file of the old side.
pub fn mention_earlier(diff: &mut ClusterDiff, written: &Cluster, live: &Rendered) {
    let earlier = Stored::earlier_variables(written, live);
    let causes = diff.changes.iter().flat_map(|change| &change.causes);
    let changed: BTreeSet<_> = causes
        .filter_map(|cause| match cause {
            Cause::Variable { name } if earlier.contains(name) => Some(name),
            _ => None,
        })
        .collect();
    let warnings = changed.into_iter().map(|name| {
        Finding::warning(format!(
            "according to the git history, the live Cluster has stored an earlier default of {name}"
        ))
    });
    diff.findings.extend(warnings);
}
