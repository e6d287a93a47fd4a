//! Finds the changes of a plugin's patch that Cluster API silently drops. See [`carried`].

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use capiwasm_manifest::FieldPath;
use capiwasm_protocol::carried::{self, Restored};
use capiwasm_protocol::{CapiVersion, Role};
use serde_json::Value;

/// The host's own rule. Its level can be set like any of the plugin's.
pub(crate) const DROPPED_CHANGE: &str = "dropped-change";

pub(crate) const SPEC: &str = "/spec/template/spec";

/// The restored fields that a change at this pointer into the spec may touch, and for each whether
/// the topology may give it a value.
pub(crate) fn restored_near(changed: &str) -> impl Iterator<Item = (&'static str, bool)> {
    static FIELDS: LazyLock<Vec<(String, bool)>> = LazyLock::new(|| {
        let fields = carried::OF_CONTROL_PLANE.iter().map(|field| {
            let parent = field.parent["spec".len()..].replace('.', "/");
            (format!("{parent}/{}", field.key), field.builtin.is_some())
        });
        fields.collect()
    });
    FIELDS
        .iter()
        .map(|(pointer, has_source)| (pointer.as_str(), *has_source))
        .filter(move |(pointer, _)| pointer.starts_with(changed) || changed.starts_with(pointer))
}

/// The fields, as dotted paths, whose change will not reach the Cluster's objects.
pub(crate) fn dropped_changes(
    version: CapiVersion,
    role: &Role,
    builtin: &str,
    before: &Value,
    after: &Value,
) -> Vec<String> {
    let copied: Vec<_> = carried::copied(role, version)
        .map(|field| format!("/{}", field.from.replace('.', "/")))
        .collect();
    let mut pointers = Vec::new();
    changes_outside(&copied, String::new(), before, after, &mut pointers);
    let not_copied = pointers
        .iter()
        .map(|pointer| pointer.trim_start_matches('/').replace('/', "."));
    not_copied
        .chain(undone_changes(version, role, builtin, before, after))
        .collect()
}

/// The changed fields that the controller copies to the object, and then restores.
fn undone_changes(
    version: CapiVersion,
    role: &Role,
    builtin: &str,
    before: &Value,
    after: &Value,
) -> Vec<String> {
    let builtin = LazyCell::new(|| serde_json::from_str::<Value>(builtin).unwrap_or_default());
    let object: &[&str] = if role.stays_a_template() {
        &[]
    } else {
        &["spec", "template"]
    };
    let mut undone = Vec::new();
    for field in carried::restored(role, version) {
        let keys = object
            .iter()
            .copied()
            .chain(field.parent.split('.'))
            .chain([field.key]);
        let old = at(before, keys.clone());
        let new = at(after, keys.clone());
        if old == new || is_left_out_of_metadata(&field, new) {
            continue;
        }
        // A control plane's template does not show the values that the topology gives its object.
        let had_a_value = !old.is_null()
            || field
                .builtin
                .is_some_and(|path| !at(&builtin, path.split('.')).is_null());
        if had_a_value {
            undone.push(FieldPath::keys(keys).to_string());
        }
    }
    undone
}

/// A patch that sets all labels or annotations at once does not mean to remove the controller's.
fn is_left_out_of_metadata(field: &Restored, new: &Value) -> bool {
    field.parent.starts_with("metadata.") && new.is_null()
}

/// What is at these keys, or null.
fn at<'v, 'k>(value: &'v Value, keys: impl Iterator<Item = &'k str>) -> &'v Value {
    keys.fold(value, |parent, key| &parent[key])
}

/// Adds the pointer of each change at or below `pointer` that is not within one of `kept`.
fn changes_outside(
    kept: &[String],
    pointer: String,
    before: &Value,
    after: &Value,
    dropped: &mut Vec<String>,
) {
    let leads_to_kept = kept.iter().any(|path| {
        path.strip_prefix(&pointer)
            .is_some_and(|rest| rest.starts_with('/'))
    });
    if kept.contains(&pointer) {
        // Removing a kept field whole leaves the unpatched value.
        if after.is_null() && !before.is_null() {
            dropped.push(pointer);
        }
    } else if leads_to_kept && (after.is_object() || after.is_null()) {
        let keys: BTreeSet<_> = [before, after]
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

    /// `updateDesiredState` lists only `spec.machineTemplate.spec.taints` in v1.13.4, and both paths in v1.14.2.
    #[test]
    fn taints_of_contract_v1beta1_are_restored_from_v1_14() {
        let with = |key| json!({"spec": {"template": {"spec": {"machineTemplate": {"taints": [{"key": key}]}}}}});
        let check = |version| dropped(version, "control-plane", with("a"), with("b"));
        assert_eq!(check(CapiVersion::V1_13), [""; 0]);
        assert_eq!(
            check(CapiVersion::V1_14),
            ["spec.template.spec.machineTemplate.taints"]
        );
    }

    /// See `alwaysPreserveLabelsAndAnnotations` in v1.14.2.
    #[test]
    fn the_controllers_own_labels_are_restored() {
        let with = |labels| json!({"metadata": {"labels": labels}});
        let before = with(json!({"cluster.x-k8s.io/cluster-name": "shop"}));
        let check = |labels| {
            dropped(
                CapiVersion::V1_14,
                "MachineDeployment/a/machine",
                before.clone(),
                with(labels),
            )
        };
        assert_eq!(
            check(json!({"cluster.x-k8s.io/cluster-name": "other"})),
            [r#"metadata.labels["cluster.x-k8s.io/cluster-name"]"#]
        );
        assert_eq!(check(json!({"team": "a"})), [""; 0]);
    }
}
