//! Nulls, which the API server drops from any request but a server-side apply.

use capiwasm_manifest::FieldPath;
use capiwasm_schema::CrdSchema;
use serde_json::Value;

use crate::json;

/// The fields below `spec` that are null, though they are not nullable and have no default.
///
/// Few objects have a null, so `schema` is called only for those.
pub fn not_allowed<'a>(object: &Value, schema: impl FnOnce() -> &'a CrdSchema) -> Vec<FieldPath> {
    let mut nulls = Vec::new();
    if let Some(spec) = object.get("spec") {
        collect(spec, &json::field_path("spec"), &mut nulls);
    }
    if nulls.is_empty() {
        return nulls;
    }
    let mut pruned = object.clone();
    let unknown = schema().prune(&mut pruned);

    nulls.retain(|path| {
        // Pruning removes unknown fields too, but those are refused for another reason.
        let is_unknown = unknown
            .iter()
            .any(|field| path.segments().starts_with(field.segments()));
        path.get(&pruned).is_none() && !is_unknown
    });
    nulls
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(members) => members.values().any(has_null),
        _ => false,
    }
}

fn collect(value: &Value, at: &FieldPath, nulls: &mut Vec<FieldPath>) {
    match value {
        Value::Null => nulls.push(at.clone()),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| has_null(item)) {
                collect(item, &at.index(index), nulls);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(_, member)| has_null(member)) {
                collect(member, &at.key(key), nulls);
            }
        }
        _ => {}
    }
}
