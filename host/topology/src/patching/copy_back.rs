//! What of a patched template reaches its object.

use std::collections::BTreeMap;

use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::carried::{self, Copied, Restored};
use capiwasm_protocol::{CapiVersion, Role};
use serde_json::Value;

use super::items::Item;
use super::recording::Change;
use crate::desired::draft::Draft;
use crate::provenance::{Action, Write};
use crate::{Outcome, PatchReport, Source, json};

/// What the controller takes from one patched template.
pub struct Carried {
    /// The fields that it copies.
    pub copied: Vec<Copied>,
    /// The fields of the object that it puts back afterwards.
    pub kept: Vec<Kept>,
}

/// A field of an object, with the value that it had before the patches.
pub struct Kept {
    /// Keys joined with dots.
    pub parent: &'static str,
    /// It may contain dots.
    pub key: &'static str,
    value: Value,
}

impl Carried {
    /// `draft` is the object before the patches.
    pub fn of(role: &Role, draft: &Draft, capi: CapiVersion) -> Self {
        let kept = carried::restored(role, capi).filter_map(|Restored { parent, key, .. }| {
            let value = json::get(&draft.value, parent)?.get(key)?.clone();
            Some(Kept { parent, key, value })
        });
        Self {
            copied: carried::copied(role, capi).collect(),
            kept: kept.collect(),
        }
    }

    /// A quick test that is false for nearly every operation, and never for one that is discarded.
    pub fn may_discard(role: &Role, pointer: &str) -> bool {
        let Some(in_spec) = pointer.strip_prefix("/spec/template/spec/") else {
            return true;
        };
        let key = in_spec.split_once('/').map_or(in_spec, |(key, _)| key);
        *role == Role::ControlPlane(None)
            && carried::OF_CONTROL_PLANE.iter().any(|field| {
                let outermost = field.parent.split('.').nth(1).unwrap_or(field.key);
                outermost == key
            })
    }

    pub fn copy_back(&self, item: &Item, draft: &mut Draft, patches: &mut [PatchReport]) {
        let copied: Vec<(&str, &str, &Value)> = self
            .copied
            .iter()
            .filter_map(|field| {
                Some((field.from, field.to, json::get(&item.template, field.from)?))
            })
            .collect();
        for (_, to, value) in &copied {
            draft.put(to, (*value).clone());
        }
        if let Some(writes) = &mut draft.writes {
            let copied: Vec<_> = copied
                .iter()
                .map(|(from, to, _)| (json::field_path(from), json::field_path(to)))
                .collect();
            let kept: Vec<_> = self
                .kept
                .iter()
                .map(|kept| json::field_path(kept.parent).key(kept.key))
                .collect();
            trace(item, &copied, &kept, writes, patches);
        }
        for Kept { parent, key, value } in &self.kept {
            draft.put_entry(parent, key, value.clone());
        }
    }
}

/// For each change, the patch of the next one that replaces its field or a field above it.
fn replacing_patches(changes: &[Change]) -> Vec<Option<&str>> {
    let mut next_at: BTreeMap<&[Segment], usize> = BTreeMap::new();
    let mut patches = vec![None; changes.len()];
    for (position, change) in changes.iter().enumerate().rev() {
        let path = change.write.path.segments();
        let next = (0..=path.len()).filter_map(|length| next_at.get(&path[..length]));
        patches[position] = next
            .min()
            .and_then(|next| changes[*next].write.source.patch());
        if change.changed && !change.write.shifts() {
            next_at.insert(path, position);
        }
    }
    patches
}

/// Adds the patches' writes to the object's, and settles the outcome of each effect.
fn trace(
    item: &Item,
    copied: &[(FieldPath, FieldPath)],
    kept: &[FieldPath],
    writes: &mut Vec<Write>,
    patches: &mut [PatchReport],
) {
    for (change, replaced_by) in item.changes.iter().zip(replacing_patches(&item.changes)) {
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
        let outcome = &mut patches[change.effect.patch].effects[change.effect.position].outcome;
        // One write that reaches the object is enough for the whole effect to count as a change.
        if change.changed && *outcome != Outcome::Changed {
            *outcome = outcome_of(survives, replaced_by);
        }
    }
    writes.extend(kept.iter().map(|path| Write {
        path: path.clone(),
        action: Action::Restore,
        source: Source::Controller,
    }));
}

/// What came of one write. `replaced_by` is the patch that wrote over it, if any.
fn outcome_of(survives: bool, replaced_by: Option<&str>) -> Outcome {
    if !survives {
        return Outcome::Dropped;
    }
    replaced_by.map_or(Outcome::Changed, |patch| Outcome::Overwritten {
        by: patch.to_owned(),
    })
}
