//! Checks a plugin's patches before Cluster API sees them: its own error would name no plugin.

use std::collections::HashMap;

use capiwasm_protocol::{
    CapiVersion, Json, Operation, Patch, PatchError, PatchType, Patcher, Role,
};
use capiwasm_sandbox::{self as sandbox, Report, Template};
use serde_json::Value;

use crate::input::Items;
use crate::survival::{DROPPED_CHANGE, always_survives, dropped_changes};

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
    templates: &[Template],
    mut patches: Vec<sandbox::Patch>,
    reports: &mut Vec<Report>,
) -> Result<Vec<Patch>, String> {
    patches.sort_by_key(|patch| patch.template);
    let mut patcher = Patcher::default();
    // The pools of a class share their specs, and mostly get the same patch.
    let mut tried: HashMap<_, Trial> = HashMap::new();
    for patches in patches.chunk_by(|a, b| a.template == b.template) {
        let position = patches[0].template;
        let (role, item) = &items.0[position];
        let key = match (role, patches) {
            (Role::Worker(..), [only]) => Some((
                item.object.spec.as_ref().map(Json::text),
                only.patch_type,
                only.text.as_str(),
            )),
            _ => None,
        };
        let trial = match key.and_then(|key| tried.get(&key)) {
            Some(trial) => trial.clone(),
            None => {
                let trial = try_out(&mut patcher, version, role, &templates[position], patches)
                    .map_err(|error| format!("gave {role} a patch that does not apply: {error}"))?;
                tried.extend(
                    key.filter(|_| trial.only_needs_spec)
                        .map(|key| (key, trial.clone())),
                );
                trial
            }
        };
        reports.extend(trial.dropped.into_iter().map(|field| Report {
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
    template: &Template,
    patches: &[sandbox::Patch],
) -> Result<Trial, PatchError> {
    let parse = || {
        serde_json::from_str::<Value>(&template.object)
            .map_err(|error| PatchError::Malformed(format!("its template has a {error}")))
    };
    let mut patched = parse()?;
    let (mut all_survive, mut only_needs_spec) = (true, true);
    for patch in patches {
        if patch.patch_type == PatchType::Merge {
            (all_survive, only_needs_spec) = (false, false);
            patcher.apply(&mut patched, PatchType::Merge, &patch.text)?;
            continue;
        }
        for operation in Operation::parse_all(&patch.text)? {
            let (path, has_source) = (&*operation.path, operation.from.is_some());
            all_survive &= !has_source && always_survives(role, path);
            only_needs_spec &= !has_source && (path == "/spec" || path.starts_with("/spec/"));
            patcher.apply_operation(&mut patched, operation)?;
        }
    }
    let dropped = if all_survive {
        Vec::new()
    } else {
        dropped_changes(version, role, &template.builtin, &parse()?, &patched)
    };
    Ok(Trial {
        dropped,
        only_needs_spec,
    })
}
