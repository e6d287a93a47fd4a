//! Stored objects that do not say which of their fields came from a file.

use std::collections::BTreeSet;

use capiwasm_protocol::Role;

use crate::diff::{ClusterDiff, Finding, Severity, Verdict};

/// `diff` holds if each doubtful field is a default and stays, and `other` if it is the file's and
/// goes. Only what holds either way is left certain.
pub fn combine(diff: &mut ClusterDiff, other: ClusterDiff) {
    diff.exposed = diff.exposed.or(other.exposed);
    if is_alike(diff, &other) {
        return;
    }
    // The readings differ, so only this one is refused.
    if diff.verdict == Verdict::Refused {
        let errors = diff
            .findings
            .iter_mut()
            .filter(|found| found.level == Severity::Error);
        errors.for_each(|found| found.level = Severity::Unknown);
    }
    let doubtful = &at_risk(diff) | &at_risk(&other);
    diff.replaced = &diff.replaced & &other.replaced;
    diff.removed = &diff.removed & &other.removed;
    diff.unknown = &doubtful - &(&diff.replaced | &diff.removed);
    diff.replacements
        .retain(|role, _| diff.replaced.contains(role));
    diff.deleted
        .retain(|role, _| other.deleted.contains_key(role));
    diff.machines.extend(other.machines);
    diff.verdict = if !diff.replaced.is_empty() {
        Verdict::Replaced
    } else if !diff.removed.is_empty() {
        Verdict::Removed
    } else {
        Verdict::Unknown
    };
    let why = Finding::unknown(format!(
        "the stored objects have values that the files lack, and do not say whether an apply keeps them. If it does not, the verdict is {}",
        other.verdict
    ));
    let help = "use `live:`, `capiwasm export` or `kubectl get --show-managed-fields`. If you already do, write the stored values into the files, or pass --apply";
    diff.findings.insert(0, why.help(help));
}

/// A label more or less is no reason for doubt.
fn is_alike(one: &ClusterDiff, other: &ClusterDiff) -> bool {
    one.verdict.max(Verdict::Changed) == other.verdict.max(Verdict::Changed)
        && one.replaced == other.replaced
        && one.removed == other.removed
        && one.unknown == other.unknown
        && one.deleted == other.deleted
}

/// The control plane and pools that lose machines, or may.
fn at_risk(diff: &ClusterDiff) -> BTreeSet<Role> {
    &(&diff.replaced | &diff.removed) | &diff.unknown
}
