//! The parts of an object that no schema describes: `apiVersion`, `kind` and `metadata`.

use capiwasm_gostd::names::{self, MAX_ANNOTATION_BYTES};
use serde_json::Value;

use crate::path::Trail;
use crate::schema::Schema;
use crate::{Reason, Violation};

/// Checks an object and the resources embedded in it.
pub(crate) fn check(schema: &Schema, value: &Value, at: &Trail<'_>, found: &mut Vec<Violation>) {
    if schema.is_resource && value.is_object() {
        for key in ["apiVersion", "kind"] {
            let at = at.key(key);
            match value.get(key) {
                None => found.push(Violation::new(&at, Reason::Required, "")),
                Some(Value::String(text)) if text.is_empty() => {
                    found.push(Violation::invalid(&at, "", "must not be empty"))
                }
                Some(Value::String(_)) => {}
                Some(other) => {
                    found.push(Violation::invalid(&at, other.clone(), "must be a string"))
                }
            }
        }
        let (metadata, at) = (&value["metadata"], at.key("metadata"));
        check_labels(&metadata["labels"], &at.key("labels"), found);
        check_annotations(&metadata["annotations"], &at.key("annotations"), found);
    }
    schema.each_child(value, at, |schema, child, at| {
        check(schema, child, at, found)
    });
}

pub(crate) fn check_labels(labels: &Value, at: &Trail<'_>, found: &mut Vec<Violation>) {
    for (key, text) in entries(labels, at, found) {
        found.extend(
            names::qualified_name(key)
                .into_iter()
                .map(|fault| Violation::invalid(at, key, fault)),
        );
        found.extend(
            names::label_value(text)
                .into_iter()
                .map(|fault| Violation::invalid(at, text, fault)),
        );
    }
}

pub(crate) fn check_annotations(annotations: &Value, at: &Trail<'_>, found: &mut Vec<Violation>) {
    let mut bytes = 0;
    for (key, text) in entries(annotations, at, found) {
        let faults = names::qualified_name(&key.to_lowercase());
        found.extend(
            faults
                .into_iter()
                .map(|fault| Violation::invalid(at, key, fault)),
        );
        bytes += key.len() + text.len();
    }
    if bytes > MAX_ANNOTATION_BYTES {
        found.push(Violation::too_long(at, MAX_ANNOTATION_BYTES as i64));
    }
}

fn entries<'a>(
    map: &'a Value,
    at: &Trail<'_>,
    found: &mut Vec<Violation>,
) -> Vec<(&'a str, &'a str)> {
    let mut entries = Vec::new();
    for (key, value) in map.as_object().into_iter().flatten() {
        if !value.is_string() && !value.is_null() {
            found.push(Violation::invalid(
                &at.key(key),
                value.clone(),
                "must be a string",
            ));
        }
        entries.push((key.as_str(), value.as_str().unwrap_or_default()));
    }
    entries
}
