//! Finds the fields that a schema does not know.

use capiwasm_gostd::names::METADATA_FIELDS;
use capiwasm_manifest::{FieldPath, Segment};
use serde_json::Value;

use crate::path::Trail;
use crate::schema::Schema;

/// The paths of unknown fields, in key order.
pub(crate) fn unknown_fields(schema: &Schema, value: &Value) -> Vec<FieldPath> {
    let mut found = Vec::new();
    walk(Some(schema), false, value, &Trail::Root, &mut found);
    found
}

fn walk(
    schema: Option<&Schema>,
    in_preserved_list: bool,
    value: &Value,
    at: &Trail<'_>,
    found: &mut Vec<FieldPath>,
) {
    // `x-kubernetes-preserve-unknown-fields` reaches through lists, and stops at a field that has a schema.
    let preserves = in_preserved_list || schema.is_some_and(|schema| schema.preserves_unknown);
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                let at = at.key(key);
                match (schema, key.as_str()) {
                    (Some(schema), "apiVersion" | "kind") if schema.is_resource => {}
                    (Some(schema), "metadata") if schema.is_resource => {
                        let keys = member
                            .as_object()
                            .into_iter()
                            .flat_map(|fields| fields.keys());
                        found.extend(
                            keys.filter(|key| !METADATA_FIELDS.contains(&key.as_str()))
                                .map(|key| at.key(key).path()),
                        );
                    }
                    (Some(schema), _)
                        if schema.properties.contains_key(key)
                            || schema.additional_properties.is_some() =>
                    {
                        walk(schema.member(key), false, member, &at, found);
                    }
                    _ => found.extend((!preserves).then(|| at.path())),
                }
            }
        }
        Value::Array(items) => {
            let schema = schema.and_then(|schema| schema.items.as_deref());
            for (index, item) in items.iter().enumerate() {
                walk(schema, preserves, item, &at.index(index), found);
            }
        }
        _ => {}
    }
}

/// Removes a field that [`unknown_fields`] found in `value`.
pub(crate) fn remove(value: &mut Value, field: &FieldPath) {
    let Some((Segment::Key(name), way)) = field.split_last() else {
        return;
    };
    if let Some(Value::Object(members)) = way.get_mut(value) {
        members.remove(name);
    }
}
