//! The sizes that the `ClusterClass` CRD allows. It describes only the top level of a variable's
//! schema. They bind discovered variables too, as those are stored in the class's status.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::schema::Schema;
use crate::{Violation, lists, openapi};

static SIZES: LazyLock<Schema> = LazyLock::new(|| {
    let rule = json!({"properties": {
        "rule": text(4096), "message": text(512), "messageExpression": text(1024), "fieldPath": text(512),
    }});
    let schema = json!({"properties": {
        "description": text(4096),
        "format": text(32),
        "pattern": text(512),
        "enum": {"maxItems": 100},
        "required": {"maxItems": 1000, "items": {"minLength": 1, "maxLength": 256}},
        "x-kubernetes-validations": {
            "maxItems": 100, "items": rule, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["rule"],
        },
    }});
    let definition = json!({"properties": {"name": text(256), "schema": {"properties": {"openAPIV3Schema": schema}}}});
    Schema::deserialize(definition).expect("the literal above is a schema")
});

/// The schema of a string of at most this many characters.
fn text(max: usize) -> Value {
    json!({"maxLength": max})
}

pub(super) fn check(definition: &Value) -> Vec<Violation> {
    let mut found = openapi::validate(&SIZES, definition, None);
    found.extend(lists::duplicates(&SIZES, definition));
    found
}
