//! The refusals that do not block: those that an update leaves as they were, and those that it overrides.

use std::collections::{BTreeMap, HashSet};

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_policy::REFUSED;
use capiwasm_topology::{Fleet, RenderOptions, Rendered};
use serde_json::Value;

use super::{Gate, Written};
use crate::diff::{ClusterDiff, Finding, Machines, Severity, Verdict, plugins};
use crate::secrets::Side;

impl Gate<'_> {
    /// `diff` is refused. `live` has the old side's objects, if it has any.
    pub(super) fn reconsider(
        &self,
        diff: &mut ClusterDiff,
        written: Written,
        live: Option<&Rendered>,
    ) {
        if let Sides {
            old: Some(old),
            new: Some(new),
        } = written
            && is_untouched(old, new)
        {
            return excuse(diff);
        }
        let approvals = self.approvals(&diff.name, written);
        let Some(reason) = approvals.reason_for_refusals() else {
            let first = diff
                .findings
                .iter_mut()
                .find(|finding| finding.level == Severity::Error);
            if let Some(first) = first {
                first.notes.extend(approvals.why_not(&[REFUSED]));
            }
            return;
        };
        errors(diff).for_each(|finding| finding.override_with(reason));
        put_all_at_risk(diff, written, live);
    }
}

fn errors(diff: &mut ClusterDiff) -> impl Iterator<Item = &mut Finding> {
    diff.findings
        .iter_mut()
        .filter(|finding| finding.level == Severity::Error)
}

fn excuse(diff: &mut ClusterDiff) {
    for finding in errors(diff) {
        finding.level = Severity::Warning;
        finding.is_old_refusal = true;
    }
    diff.findings
        .iter_mut()
        .for_each(|finding| finding.existing = true);
    diff.verdict = Verdict::Unchanged;
    diff.changes.clear();
    diff.other_apply = None;
}

/// Whether the update changes nothing that the Cluster is made from, and refuses it for nothing new.
fn is_untouched(old: Side, new: Side) -> bool {
    let class = sources_of(new);
    old.cluster.value == new.cluster.value
        && sources_of(old) == class
        && plugins_of(old.fleet, &class) == plugins_of(new.fleet, &class)
        && errors_of(old).is_some_and(|old| errors_of(new).is_some_and(|new| new.is_subset(&old)))
}

/// The class and its templates, as they are written.
fn sources_of(side: Side<'_>) -> Vec<&Value> {
    let documents = side
        .fleet
        .class_documents(&side.fleet.class_name_of(side.cluster));
    documents
        .into_iter()
        .map(|document| &document.value)
        .collect()
}

/// The name and digest of each plugin that the class names. A class that is refused has no handlers to ask.
fn plugins_of(fleet: &Fleet, class: &[&Value]) -> BTreeMap<String, String> {
    let patches = class
        .iter()
        .flat_map(|document| json::items(document, "spec.patches"));
    let fields = patches
        .filter_map(|patch| patch["external"].as_object())
        .flatten();
    let handlers: Vec<_> = fields.filter_map(|(_, field)| field.as_str()).collect();
    plugins::digests(fleet, |name| {
        handlers.iter().any(|handler| handler.starts_with(name))
    })
}

/// Why one side by itself is refused, if it is.
fn errors_of(side: Side) -> Option<HashSet<String>> {
    let cluster = side.fleet.read(side.cluster);
    let rendered =
        cluster.and_then(|cluster| side.fleet.render(&cluster, RenderOptions::default()));
    let refusal = rendered.and_then(Rendered::enforce_rules).err()?;
    Some(
        refusal
            .report
            .errors()
            .map(|error| error.message.clone())
            .collect(),
    )
}

/// If the refusal is a mistake of ours, nothing is known of what Cluster API does instead.
fn put_all_at_risk(diff: &mut ClusterDiff, written: Written, live: Option<&Rendered>) {
    diff.verdict = Verdict::Unknown;
    diff.is_blind = written.old.is_some();
    if let Some(live) = live {
        for (role, _) in live.cluster().machine_groups() {
            diff.machines
                .insert(role.clone(), Machines::of(&role, live));
            diff.unknown.insert(role);
        }
    }
    let why = "a refusal is overridden, so what the update does is not known, and policies may not see all of its objects";
    diff.findings.insert(0, Finding::unknown(why));
}
