//! What of a patched template reaches its object.

use capiwasm_manifest::FieldPath;
use capiwasm_protocol::{CapiVersion, Role};
use serde_json::Value;

use super::items::Item;
use crate::desired::draft::Draft;
use crate::provenance::{Action, Write};
use crate::{Outcome, PatchReport, Source, api, json};

/// Fields of a template, and of the object made from it. Up to v1.13, only the first is copied.
const TO_OBJECT: &[(&str, &str)] = &[
    ("spec.template.spec", "spec"),
    ("spec.template.metadata.labels", "metadata.labels"),
    ("spec.template.metadata.annotations", "metadata.annotations"),
];

/// Likewise for the Cluster's copy of a template.
const TO_TEMPLATE: &[(&str, &str)] = &[
    ("spec.template.spec", "spec.template.spec"),
    (
        "spec.template.metadata.labels",
        "spec.template.metadata.labels",
    ),
    (
        "spec.template.metadata.annotations",
        "spec.template.metadata.annotations",
    ),
    ("metadata.labels", "metadata.labels"),
    ("metadata.annotations", "metadata.annotations"),
];

/// Fields of the control plane that get back the value that they had before the patches, if any.
const CONTROL_PLANE_KEEPS: [&str; 16] = [
    "spec.version",
    "spec.replicas",
    "spec.rollout.after",
    "spec.machineTemplate.metadata",
    "spec.machineTemplate.infrastructureRef",
    "spec.machineTemplate.readinessGates",
    "spec.machineTemplate.nodeDrainTimeout",
    "spec.machineTemplate.nodeVolumeDetachTimeout",
    "spec.machineTemplate.nodeDeletionTimeout",
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.machineTemplate.spec.readinessGates",
    "spec.machineTemplate.spec.taints",
    "spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds",
    "spec.machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds",
    "spec.machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds",
    // From v1.14.
    "spec.machineTemplate.taints",
];

pub fn copy_back(item: &Item, draft: &mut Draft, capi: CapiVersion, patches: &mut [PatchReport]) {
    let mut fields = if item.role.stays_a_template() {
        TO_TEMPLATE
    } else {
        TO_OBJECT
    };
    let mut keeps: &[&str] = if item.role == Role::ControlPlane(None) {
        &CONTROL_PLANE_KEEPS
    } else {
        &[]
    };
    if capi == CapiVersion::V1_13 {
        fields = &fields[..1];
        keeps = &keeps[..keeps.len().saturating_sub(1)];
    }
    let labels = [api::CLUSTER_NAME_LABEL, api::OWNED_LABEL]
        .into_iter()
        .chain(api::WORKER_KINDS.map(api::pool_label));
    let annotations = [api::CLONED_FROM_NAME, api::CLONED_FROM_GROUP_KIND]
        .map(|key| ("metadata.annotations", key));
    let keeps = keeps
        .iter()
        .filter_map(|field| field.rsplit_once('.'))
        .chain(labels.map(|key| ("metadata.labels", key)))
        .chain(annotations);
    let kept: Vec<_> = keeps
        .filter_map(|(parent, key)| {
            Some((
                parent,
                key,
                json::get(&draft.value, parent)?.get(key)?.clone(),
            ))
        })
        .collect();

    let copied: Vec<(&str, &str, &Value)> = fields
        .iter()
        .filter_map(|(from, to)| Some((*from, *to, json::get(&item.template, from)?)))
        .collect();
    for (_, to, value) in &copied {
        draft.put(to, (*value).clone());
    }
    if let Some(writes) = &mut draft.writes {
        let copied: Vec<_> = copied
            .iter()
            .map(|(from, to, _)| (json::field_path(from), json::field_path(to)))
            .collect();
        let kept: Vec<_> = kept
            .iter()
            .map(|(parent, key, _)| json::field_path(parent).key(*key))
            .collect();
        trace(item, &copied, &kept, writes, patches);
    }
    for (parent, key, value) in kept {
        draft.put_entry(parent, key, value);
    }
}

/// Adds the patches' writes to the object's, and settles the outcome of each effect.
fn trace(
    item: &Item,
    copied: &[(FieldPath, FieldPath)],
    kept: &[FieldPath],
    writes: &mut Vec<Write>,
    patches: &mut [PatchReport],
) {
    for (position, change) in item.changes.iter().enumerate() {
        let write = &change.write;
        let paths = copied.iter().filter_map(|(from, to)| {
            json::rebase(&write.path, from, to).or_else(|| write.covers(from).then(|| to.clone()))
        });
        let mut survives = false;
        for path in paths {
            survives |= !kept
                .iter()
                .any(|kept| path.segments().starts_with(kept.segments()));
            writes.push(Write {
                path,
                ..write.clone()
            });
        }
        let mut later = item.changes[position + 1..]
            .iter()
            .filter(|later| later.changed && !later.write.shifts());
        let replaced_by = later
            .find(|later| later.write.covers(&write.path))
            .and_then(|later| later.write.source.patch());
        let outcome = &mut patches[change.effect.0].effects[change.effect.1].outcome;
        if change.changed && *outcome != Outcome::Changed {
            *outcome = match replaced_by {
                _ if !survives => Outcome::Dropped,
                Some(patch) => Outcome::Overwritten {
                    by: patch.to_owned(),
                },
                None => Outcome::Changed,
            };
        }
    }
    writes.extend(kept.iter().map(|path| Write {
        path: path.clone(),
        action: Action::Restore,
        source: Source::Controller,
    }));
}
