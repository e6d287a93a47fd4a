//! Checks a plugin's patches before Cluster API sees them: its own error would name no plugin.

use capiwasm_protocol::{CapiVersion, Operation, Patch, PatchError, PatchType, Patcher, Role};
use capiwasm_sandbox::{self as sandbox, Report, Template};
use serde_json::Value;

use crate::input::Items;
use crate::survival::{DROPPED_CHANGE, always_survives, dropped_changes};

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
    for patches in patches.chunk_by(|a, b| a.template == b.template) {
        let position = patches[0].template;
        let role = &items.0[position].0;
        let dropped = try_out(&mut patcher, version, role, &templates[position], patches)
            .map_err(|error| format!("gave {role} a patch that does not apply: {error}"))?;
        reports.extend(dropped.into_iter().map(|field| Report {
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

/// Applies one template's patches, and gives the fields whose change would be dropped.
fn try_out(
    patcher: &mut Patcher,
    version: CapiVersion,
    role: &Role,
    template: &Template,
    patches: &[sandbox::Patch],
) -> Result<Vec<String>, PatchError> {
    let parse = || {
        serde_json::from_str::<Value>(&template.object)
            .map_err(|error| PatchError::Malformed(format!("its template has a {error}")))
    };
    let mut patched = parse()?;
    let mut all_survive = true;
    for patch in patches {
        if patch.patch_type == PatchType::Merge {
            all_survive = false;
            patcher.apply(&mut patched, PatchType::Merge, &patch.text)?;
            continue;
        }
        for operation in Operation::parse_all(&patch.text)? {
            all_survive &= operation.from.is_none() && always_survives(role, &operation.path);
            patcher.apply_operation(&mut patched, operation)?;
        }
    }
    Ok(if all_survive {
        Vec::new()
    } else {
        dropped_changes(version, role, &template.builtin, &parse()?, &patched)
    })
}
