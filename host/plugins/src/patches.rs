//! Checks a plugin's patches before Cluster API sees them: its own error would name no plugin.

use std::collections::HashMap;

use capiwasm_protocol::{
    CapiVersion, Item, Json, Operation, Patch, PatchError, PatchType, Patcher, Role,
};
use capiwasm_sandbox::{self as sandbox, Report};
use foldhash::fast::RandomState;
use serde_json::Value;

use crate::input::Items;
use crate::survival::{DROPPED_CHANGE, dropped_changes};
use crate::{quick_check, tree_size};

/// The memory for trying out one template's patches: its tree before and after, theirs, and that
/// of its builtin variables.
const MAX_TRIAL_BYTES: usize = 64 << 20;

/// Dropped changes are reported only while a call has fewer findings than this, and a template's
/// first one always is.
const MAX_REPORTS: usize = 10_000;

/// What trying out one template's patches showed.
#[derive(Clone)]
struct Trial {
    /// The fields whose change would be dropped.
    dropped: Vec<String>,
    /// Whether the same patches would do the same to any worker's template with this spec.
    only_needs_spec: bool,
}

/// The patches in the order of their roles, and for each role in the plugin's order. Changes that
/// Cluster API would drop go to `reports`.
pub(crate) fn checked(
    version: CapiVersion,
    items: &Items,
    mut patches: Vec<sandbox::Patch>,
    reports: &mut Vec<Report>,
) -> Result<Vec<Patch>, String> {
    patches.sort_by_key(|patch| patch.template);
    let mut patcher = Patcher::default();
    // The pools of a class share their specs, and mostly get the same patch.
    let mut tried: HashMap<_, Trial, RandomState> = HashMap::default();
    for patches in patches.chunk_by(|a, b| a.template == b.template) {
        let position = patches[0].template;
        let (role, item) = &items.0[position];
        let spec = item.object.spec.as_ref().map(Json::text);
        let only_patch = match patches {
            [only] if only.patch_type == PatchType::Json => Some(only.text.as_str()),
            _ => None,
        };
        let key = only_patch
            .filter(|_| matches!(role, Role::Worker(..)))
            .map(|patch| (spec, patch));
        let room = MAX_REPORTS.saturating_sub(reports.len()).max(1);
        let trial = if let Some(trial) = key.and_then(|key| tried.get(&key)) {
            trial.clone()
        } else {
            let mut trial = match only_patch {
                Some(patch) if quick_check::passes(role, spec, patch) => Trial {
                    dropped: Vec::new(),
                    only_needs_spec: true,
                },
                _ => try_out(&mut patcher, version, role, item, patches)?,
            };
            trial.dropped.truncate(room);
            trial.dropped.shrink_to_fit();
            tried.extend(
                key.filter(|_| trial.only_needs_spec)
                    .map(|key| (key, trial.clone())),
            );
            trial
        };
        reports.extend(trial.dropped.into_iter().take(room).map(|field| Report {
            rule: DROPPED_CHANGE.into(),
            template: Some(position),
            field,
            message: format!("Cluster API {version} drops this change"),
        }));
    }
    let for_the_wire = |patch: sandbox::Patch| Patch {
        uid: items.0[patch.template].1.uid.to_string(),
        patch_type: patch.patch_type,
        patch: patch.text,
    };
    Ok(patches.into_iter().map(for_the_wire).collect())
}

fn try_out(
    patcher: &mut Patcher,
    version: CapiVersion,
    role: &Role,
    item: &Item,
    patches: &[sandbox::Patch],
) -> Result<Trial, String> {
    let json = item.object.to_json();
    let builtin = item.builtin().unwrap_or("{}");
    let patch_texts = patches.iter().map(|patch| patch.text.as_str());
    if !tree_size::fit(
        [json.as_str(), &json, builtin]
            .into_iter()
            .chain(patch_texts),
        MAX_TRIAL_BYTES,
    ) {
        return Err(format!(
            "patched {role}, which with its patches has too many values to check in {} MiB",
            MAX_TRIAL_BYTES >> 20
        ));
    }
    let does_not_apply = |error| format!("gave {role} a patch that does not apply: {error}");
    let before = serde_json::from_str::<Value>(&json).map_err(|error| {
        does_not_apply(PatchError::Malformed(format!("its template has a {error}")))
    })?;
    drop(json);
    let mut patched = before.clone();
    let only_needs_spec = apply(patcher, &mut patched, patches).map_err(does_not_apply)?;
    Ok(Trial {
        dropped: dropped_changes(version, role, builtin, &before, &patched),
        only_needs_spec,
    })
}

/// Returns whether the patches read and write nothing but the spec.
fn apply(
    patcher: &mut Patcher,
    template: &mut Value,
    patches: &[sandbox::Patch],
) -> Result<bool, PatchError> {
    let mut only_needs_spec = true;
    for patch in patches {
        if patch.patch_type == PatchType::Merge {
            only_needs_spec = false;
            patcher.apply(template, PatchType::Merge, &patch.text)?;
            continue;
        }
        for operation in Operation::parse_all(&patch.text)? {
            let path = &*operation.path;
            only_needs_spec &=
                operation.from.is_none() && (path == "/spec" || path.starts_with("/spec/"));
            patcher.apply_operation(template, operation)?;
        }
    }
    Ok(only_needs_spec)
}

#[cfg(test)]
mod tests {
    use capiwasm_protocol::{HolderReference, Object, Variable};
    use serde_json::json;

    use super::*;

    #[test]
    fn the_quick_way_passes_only_what_the_full_trial_passes() {
        let spec = json!({"template": {"spec": {"a": {"0": [1, {}]}, "rollout": {"after": 1}, "machineTemplate": {}}}});
        let template = json!({"spec": spec});
        let builtin = json!({"controlPlane": {"version": "v1", "machineTemplate": {}}});
        let item = Item {
            uid: "".into(),
            holder_reference: HolderReference::default(),
            object: Object::from(&template),
            variables: vec![Variable {
                name: "builtin".into(),
                value: Json::from(&builtin),
            }],
        };
        let keys = [
            "a",
            "0",
            "-",
            "-1",
            "b",
            "rollout",
            "after",
            "version",
            "machineTemplate",
            "metadata",
        ];
        let values = [
            json!(null),
            json!(1),
            json!([]),
            json!({"a": {}, "after": 2, "metadata": {}}),
        ];
        let (mut random, mut passed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut operation = || {
                let mut path = [
                    "/spec/template/spec",
                    "/spec/template/spec/a",
                    "/spec/template",
                ][random.usize(..3)]
                .to_owned();
                (0..random.usize(..3))
                    .for_each(|_| path += &format!("/{}", keys[random.usize(..keys.len())]));
                let op = ["add", "add", "add", "replace", "remove", "test"][random.usize(..6)];
                json!({"op": op, "path": path, "value": values[random.usize(..values.len())]})
            };
            let text = json!([operation(), operation()]).to_string();
            for role in [Role::Infrastructure, Role::ControlPlane(None)] {
                if quick_check::passes(&role, Some(&spec.to_string()), &text) {
                    let patch = sandbox::Patch {
                        template: 0,
                        patch_type: PatchType::Json,
                        text: text.clone(),
                    };
                    let trial = try_out(
                        &mut Patcher::default(),
                        CapiVersion::V1_13,
                        &role,
                        &item,
                        &[patch],
                    );
                    assert!(
                        trial.is_ok_and(|trial| trial.dropped.is_empty()),
                        "{role}: {text}"
                    );
                    passed += 1;
                }
            }
        }
        assert!(passed > 100, "{passed}");
    }

    #[test]
    fn a_whole_spec_passes_quickly_only_if_all_of_it_is_kept() {
        let passes = |role, spec| {
            let patch = json!([{"op": "add", "path": "/spec", "value": spec}]);
            quick_check::passes(&role, None, &patch.to_string())
        };
        assert!(passes(
            Role::Infrastructure,
            json!({"template": {"spec": {"version": 1}}})
        ));
        assert!(!passes(
            Role::ControlPlane(None),
            json!({"template": {"spec": {"version": 1}}})
        ));
        assert!(!passes(
            Role::Infrastructure,
            json!({"template": {"spec": {}, "status": {}}})
        ));
        assert!(!passes(
            Role::Infrastructure,
            json!({"template": {"spec": {}}, "zone": "a"})
        ));
    }
}
