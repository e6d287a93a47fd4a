//! Edits of a JSON value, by JSON pointer.

use serde_json::Value;

/// The field, or null.
pub fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

/// The string there, or `""`.
pub fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    at(value, pointer).as_str().unwrap_or_default()
}

/// The list there, or an empty one.
pub fn items<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    at(value, pointer).as_array().map_or(&[], Vec::as_slice)
}

/// The API group of an object, or of a reference to one.
pub fn group(object: &Value) -> &str {
    let api_version = text(object, "/apiVersion");
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// An annotation of an object, or of the template of its machines.
pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

/// Removes a field, and each parent below `value` that this leaves empty.
pub fn take(value: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    let members = value.pointer_mut(parent)?.as_object_mut()?;
    let taken = members.remove(&key.replace("~1", "/"))?;
    if members.is_empty() {
        take(value, parent);
    }
    Some(taken)
}

/// [Takes](take) a field if it has this value.
pub fn drop_default(value: &mut Value, pointer: &str, default: impl Into<Value>) {
    if value.pointer(pointer) == Some(&default.into()) {
        take(value, pointer);
    }
}

/// Sets a field and makes its parents, unless one of those is something other than an object.
pub fn put(value: &mut Value, pointer: &str, new: Value) {
    let mut keys = pointer.split('/').skip(1);
    let slot = keys.try_fold(value, |value, key| {
        (value.is_object() || value.is_null()).then(|| &mut value[key])
    });
    if let Some(slot) = slot {
        *slot = new;
    }
}
