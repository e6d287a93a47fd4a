//! Objects that lose their last field in a server-side apply.
//!
//! The API server takes away the fields that an applier no longer sends, and its `RemoveItems`
//! (structured-merge-diff) leaves null in place of an object from which it has taken them all.

use capiwasm_cel::ListType;
use capiwasm_manifest::FieldPath;
use serde_json::{Map, Value};

use crate::CrdSchema;
use crate::correlate::OldItems;
use crate::path::Trail;
use crate::schema::Schema;

/// An object that is applied as `{}`, and becomes null.
#[derive(Debug, PartialEq, Eq)]
pub struct Emptied {
    /// Where it is in the new object.
    pub path: FieldPath,
    /// Whether a schema says that it cannot be null.
    pub is_refused: bool,
}

/// The objects in `spec` that become null when `new` is applied by the manager that applied `old`.
pub fn emptied_objects(schema: Option<&CrdSchema>, old: &Value, new: &Value) -> Vec<Emptied> {
    let schema = schema.and_then(|schema| schema.0.member("spec"));
    let mut found = Vec::new();
    let at = Trail::Root.key("spec");
    find(schema, &old["spec"], &new["spec"], &at, &mut found);
    found
}

/// Where there is no schema, objects are merged by key and lists are replaced whole.
fn find(
    schema: Option<&Schema>,
    old: &Value,
    new: &Value,
    at: &Trail<'_>,
    found: &mut Vec<Emptied>,
) {
    match (old, new) {
        (Value::Object(_), _) if schema.is_some_and(|schema| schema.map_type == "atomic") => {}
        (Value::Object(before), Value::Object(members)) => {
            if members.is_empty() && loses_all(schema, before) {
                found.push(Emptied {
                    path: at.path(),
                    is_refused: schema.is_some_and(refuses_null),
                });
            }
            for (key, member) in members {
                let schema = schema.and_then(|schema| schema.member(key));
                find(schema, &old[key], member, &at.key(key), found);
            }
        }
        (Value::Array(_), Value::Array(items)) => {
            let Some(list) = schema.filter(|list| list.list_type == ListType::Map) else {
                return;
            };
            let before = OldItems::new(list, Some(old));
            for (index, item) in items.iter().enumerate() {
                if let Some(old) = before.get(item) {
                    find(list.items.as_deref(), old, item, &at.index(index), found);
                }
            }
        }
        _ => {}
    }
}

/// A default that the API server filled in is not the applier's, so it stays.
fn loses_all(schema: Option<&Schema>, applied: &Map<String, Value>) -> bool {
    let mut properties = schema.iter().flat_map(|schema| &schema.properties);
    !applied.is_empty()
        && properties.all(|(name, field)| field.default.is_none() || applied.contains_key(name))
}

fn refuses_null(schema: &Schema) -> bool {
    !schema.r#type.is_empty() && !schema.nullable && schema.default.is_none()
}
