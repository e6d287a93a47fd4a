//! Rollouts that never end, because a template holds a name that each rotation changes.
//!
//! `reconcileReferencedTemplate` names the new template after the patches ran with the old name.
//! If its spec depends on that name, the next reconcile finds a difference and rotates it again.

use std::collections::BTreeSet;

use capiwasm_manifest::json;
use capiwasm_protocol::Role;
use capiwasm_topology::{Cluster, Fleet, RenderOptions, Rendered};
use serde_json::Value;

use super::Finding;

/// A pool has two templates, so a chain of rotations that is longer than that is a circle.
const LONGEST_CHAIN: usize = 2;

/// The fields of `builtin` that hold templates' names.
const NAME_FIELDS: [&str; 2] = ["infrastructureRef", "configRef"];

/// Does what the controller does after `rotated` got new names, until no template differs.
pub fn check(
    fleet: &Fleet,
    applied: &Cluster,
    after: &Rendered,
    mut rotated: BTreeSet<Role>,
) -> Vec<Finding> {
    if !may_hold_names(after, &rotated) {
        return Vec::new();
    }
    // Each round is one reconcile: rename what rotated, render again, and see what rotates next.
    let mut state = after.clone();
    for _ in 0..LONGEST_CHAIN {
        for role in &rotated {
            rename(state.objects.get_mut(role).expect("it was rotated"));
        }
        let options = RenderOptions {
            previous: Some(&state),
            explain: false,
        };
        let Ok(next) = fleet.render(applied, options) else {
            return Vec::new();
        };
        rotated = changed_templates(&state, &next);
        state = next;
    }
    rotated.iter().map(never_ends).collect()
}

/// Saves two renders for the many classes that never read such a name.
fn may_hold_names(after: &Rendered, rotated: &BTreeSet<Role>) -> bool {
    if rotated.is_empty() {
        return false;
    }
    let patches = json::at(after.class().value(), "spec.patches");
    json::any_text(patches, &mut |text| {
        NAME_FIELDS.iter().any(|field| text.contains(field))
    }) || rotated.iter().any(|role| is_named_in_a_spec(after, role))
}

/// Whether a template of the same control plane or pool contains this template's name. That finds
/// what a plugin wrote, whose code cannot be searched as an inline patch can.
fn is_named_in_a_spec(after: &Rendered, role: &Role) -> bool {
    let name = json::text(&after.objects[role], "metadata.name");
    after
        .objects
        .iter()
        .filter(|(other, _)| other.stays_a_template() && other.owner() == role.owner())
        .any(|(_, template)| json::any_text(&template["spec"], &mut |text| text.contains(name)))
}

/// Changes the whole of the random suffix, as a patch may keep only a part of the name.
fn rename(template: &mut Value) {
    let name = json::text(template, "metadata.name");
    let (prefix, suffix) = name.rsplit_once('-').unwrap_or((name, ""));
    let other: String = suffix
        .chars()
        .map(|c| if c == 'x' { 'z' } else { 'x' })
        .collect();
    template["metadata"]["name"] = format!("{prefix}-{other}").into();
}

fn changed_templates(state: &Rendered, next: &Rendered) -> BTreeSet<Role> {
    next.objects
        .iter()
        .filter(|(role, _)| role.stays_a_template())
        .filter(|(role, template)| template["spec"] != state.objects[*role]["spec"])
        .map(|(role, _)| role.clone())
        .collect()
}

fn never_ends(role: &Role) -> Finding {
    Finding::error(format!(
        "{role}: the rollout never ends. The template's spec depends on a generated name, and each rotation changes that name"
    ))
    .help("do not patch builtin's infrastructureRef.name or configRef.name into a template; use the name of the pool or control plane")
}
