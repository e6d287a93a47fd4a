//! Which objects a server-side apply turns into null, by the markers of their schema.

use capiwasm_schema::{CrdSchema, emptied_objects};
use serde_json::{Value, json};

/// For each object that becomes null when `spec.a` changes: its path, and whether that is refused.
fn emptied(schema: &Value, old: Value, new: Value) -> Vec<(String, bool)> {
    let spec = json!({"type": "object", "properties": {"a": schema}});
    let schema = CrdSchema::compile(&json!({"type": "object", "properties": {"spec": spec}}));
    let [old, new] = [old, new].map(|value| json!({"spec": {"a": value}}));
    let found = emptied_objects(Some(&schema.unwrap()), &old, &new).into_iter();
    found
        .map(|found| (found.path.to_string(), found.is_refused))
        .collect()
}

#[test]
fn a_map_becomes_null_unless_it_is_atomic_or_keeps_a_default() {
    let text = json!({"type": "string"});
    for (markers, is_refused) in [
        (json!({}), Some(true)),
        (json!({"nullable": true}), Some(false)),
        (json!({"default": {}}), Some(false)),
        (json!({"x-kubernetes-map-type": "atomic"}), None),
        (
            json!({"properties": {"b": text, "c": {"default": "x"}}}),
            None,
        ),
    ] {
        let mut schema = json!({"type": "object", "properties": {"b": text}});
        for (keyword, value) in markers.as_object().unwrap() {
            schema[keyword] = value.clone();
        }
        let expected = Vec::from_iter(is_refused.map(|flag| ("spec.a".to_owned(), flag)));
        assert_eq!(emptied(&schema, json!({"b": "x"}), json!({})), expected);
        assert_eq!(emptied(&schema, json!({}), json!({})), []);
    }
}

#[test]
fn only_the_items_of_a_map_list_are_merged() {
    let fields = json!({"id": {"type": "string"}, "tags": {"type": "object"}});
    let mut list = json!({"type": "array", "items": {"type": "object", "properties": fields}});
    let old = json!([{"id": "one", "tags": {"b": "x"}}]);
    let new = json!([{"id": "two", "tags": {}}, {"id": "one", "tags": {}}]);
    assert_eq!(emptied(&list, old.clone(), new.clone()), []);
    list["x-kubernetes-list-type"] = "map".into();
    list["x-kubernetes-list-map-keys"] = json!(["id"]);
    assert_eq!(emptied(&list, old, new), [("spec.a[1].tags".into(), true)]);
}
