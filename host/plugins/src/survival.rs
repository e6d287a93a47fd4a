//! Which changes to a template Cluster API drops without a word.

use capiwasm_protocol::{CapiVersion, Role};
use serde_json::Value;

/// The host's own rule. Its level can be set like any of the plugin's.
pub(crate) const DROPPED_CHANGE: &str = "dropped-change";

pub(crate) const SPEC: &str = "/spec/template/spec";

/// The topology controller restores these on the control plane, if they had a value. Beside each
/// is the builtin variable that shows that the topology gives it one.
const RESTORED: [(&str, Option<&str>); 16] = [
    ("/version", Some("/controlPlane/version")),
    ("/replicas", Some("/controlPlane/replicas")),
    ("/rollout/after", None),
    (
        "/machineTemplate/metadata",
        Some("/controlPlane/machineTemplate"),
    ),
    (
        "/machineTemplate/infrastructureRef",
        Some("/controlPlane/machineTemplate"),
    ),
    (
        "/machineTemplate/spec/infrastructureRef",
        Some("/controlPlane/machineTemplate"),
    ),
    ("/machineTemplate/readinessGates", None),
    ("/machineTemplate/spec/readinessGates", None),
    ("/machineTemplate/taints", None),
    ("/machineTemplate/spec/taints", None),
    ("/machineTemplate/nodeDrainTimeout", None),
    ("/machineTemplate/nodeVolumeDetachTimeout", None),
    ("/machineTemplate/nodeDeletionTimeout", None),
    (
        "/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds",
        None,
    ),
    (
        "/machineTemplate/spec/deletion/nodeVolumeDetachTimeoutSeconds",
        None,
    ),
    (
        "/machineTemplate/spec/deletion/nodeDeletionTimeoutSeconds",
        None,
    ),
];

/// The restored fields that a change at this pointer into the spec may touch, and for each whether
/// the topology may give it a value.
pub(crate) fn restored_near(changed: &str) -> impl Iterator<Item = (&'static str, bool)> {
    let near = RESTORED
        .iter()
        .filter(move |(field, _)| field.starts_with(changed) || changed.starts_with(field));
    near.map(|(field, source)| (*field, source.is_some()))
}

/// The fields, as dotted paths, whose change will not reach the Cluster's objects.
pub(crate) fn dropped_changes(
    version: CapiVersion,
    role: &Role,
    builtin: &str,
    before: &Value,
    after: &Value,
) -> Vec<String> {
    let mut kept = vec![SPEC];
    if version >= CapiVersion::V1_14 {
        kept.extend([
            "/spec/template/metadata/labels",
            "/spec/template/metadata/annotations",
        ]);
        if role.stays_a_template() {
            kept.extend(["/metadata/labels", "/metadata/annotations"]);
        }
    }
    let mut dropped = Vec::new();
    changes_outside(&kept, String::new(), before, after, &mut dropped);
    if *role == Role::ControlPlane(None) {
        let (before, after) = (at(before, SPEC), at(after, SPEC));
        let builtin = || serde_json::from_str::<Value>(builtin).unwrap_or_default();
        for (field, source) in RESTORED {
            let old = at(before, field);
            let had_a_value =
                || !old.is_null() || source.is_some_and(|source| !at(&builtin(), source).is_null());
            if old != at(after, field) && had_a_value() {
                dropped.push(format!("{SPEC}{field}"));
            }
        }
    }
    dropped
        .iter()
        .map(|pointer| pointer.trim_start_matches('/').replace('/', "."))
        .collect()
}

/// What is at a pointer that has no escapes, or null.
fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    pointer
        .split('/')
        .skip(1)
        .fold(value, |parent, key| &parent[key])
}

fn changes_outside(
    kept: &[&str],
    pointer: String,
    before: &Value,
    after: &Value,
    dropped: &mut Vec<String>,
) {
    let leads_to_kept = kept.iter().any(|path| {
        path.strip_prefix(&pointer)
            .is_some_and(|rest| rest.starts_with('/'))
    });
    if kept.contains(&pointer.as_str()) {
        // Removing a kept field whole leaves the unpatched value.
        if after.is_null() && !before.is_null() {
            dropped.push(pointer);
        }
    } else if leads_to_kept && (after.is_object() || after.is_null()) {
        let keys: std::collections::BTreeSet<_> = [before, after]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|object| object.keys())
            .collect();
        for key in keys {
            changes_outside(
                kept,
                format!("{pointer}/{key}"),
                &before[key],
                &after[key],
                dropped,
            );
        }
    } else if before != after && !adds_only_blanks(before, after) {
        dropped.push(pointer);
    }
}

/// Marshalling a Go struct adds such fields as `status: {}` and `creationTimestamp: null`, which are
/// no change that anyone meant.
fn adds_only_blanks(before: &Value, after: &Value) -> bool {
    let Some(fields) = after.as_object() else {
        return before == after;
    };
    let removes_none = match before.as_object() {
        Some(old) => old.keys().all(|key| fields.contains_key(key)),
        None => before.is_null(),
    };
    removes_none && (fields.iter()).all(|(key, field)| adds_only_blanks(&before[key], field))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn dropped(version: CapiVersion, role: &str, before: Value, after: Value) -> Vec<String> {
        let builtin = r#"{"controlPlane": {"version": "v1.33.1"}}"#;
        dropped_changes(version, &role.parse().unwrap(), builtin, &before, &after)
    }

    #[test]
    fn metadata_survives_by_version_and_role() {
        let labels = json!({"labels": {"a": "b"}});
        let after = json!({"metadata": labels, "spec": {"template": {"metadata": labels, "spec": {"x": 1}}}});
        let check = |version, role| dropped(version, role, json!({}), after.clone());
        assert_eq!(
            check(CapiVersion::V1_14, "MachineDeployment/a/machine"),
            [""; 0]
        );
        assert_eq!(
            check(CapiVersion::V1_14, "MachinePool/a/machine"),
            ["metadata"]
        );
        assert_eq!(
            check(CapiVersion::V1_13, "MachineDeployment/a/machine"),
            ["metadata", "spec.template.metadata"]
        );
    }

    #[test]
    fn the_blanks_of_a_go_struct_are_no_change() {
        let before = json!({"metadata": {"name": "a"}});
        let check = |after| dropped(CapiVersion::V1_13, "infrastructure", before.clone(), after);
        let metadata = json!({"name": "a", "creationTimestamp": null});
        assert_eq!(
            check(json!({"metadata": metadata, "status": {"nodeInfo": {}}})),
            [""; 0]
        );
        assert_eq!(
            check(json!({"metadata": {}, "status": {"ready": true}})),
            ["metadata", "status"]
        );
    }

    #[test]
    fn other_fields_and_a_removed_spec_are_dropped() {
        let before = json!({"kind": "A", "spec": {"template": {"spec": {"x": 1}}}});
        let after = json!({"kind": "B", "spec": {"other": 1}});
        assert_eq!(
            dropped(CapiVersion::V1_14, "infrastructure", before, after),
            ["kind", "spec.other", "spec.template.spec"]
        );
    }

    #[test]
    fn control_plane_fields_are_restored_only_if_they_had_a_value() {
        let after = json!({"spec": {"template": {"spec": {"version": "v1", "replicas": 3}}}});
        assert_eq!(
            dropped(CapiVersion::V1_14, "control-plane", json!({}), after),
            ["spec.template.spec.version"]
        );
    }
}
