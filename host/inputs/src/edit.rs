//! Edits of objects that nothing has validated.

use serde_json::{Map, Value};

/// A scalar as it is printed.
pub fn printed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A map of those of these members that are there.
pub fn only(object: &Value, keys: &[&str]) -> Value {
    let members = object.as_object().into_iter().flatten();
    let kept = members.filter(|(key, member)| keys.contains(&key.as_str()) && !member.is_null());
    let kept = kept.map(|(key, member)| (key.clone(), member.clone()));
    Value::Object(kept.collect())
}

/// A map of the other members.
pub fn without(object: &Value, keys: &[&str]) -> Value {
    let mut rest = object.as_object().cloned().unwrap_or_default();
    rest.retain(|key, _| !keys.contains(&key.as_str()));
    Value::Object(rest)
}

/// Maps merge, and all else in `later` replaces, as in Helm's values.
pub fn merge(earlier: &mut Value, later: &Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            for (key, member) in later {
                merge(earlier.entry(key).or_insert(Value::Null), member);
            }
        }
        (earlier, later) => *earlier = later.clone(),
    }
}

/// Adds items to the list under `key`, which need not be there.
pub fn append(object: &mut Map<String, Value>, key: &str, more: impl IntoIterator<Item = Value>) {
    let mut list = object
        .get(key)
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    list.extend(more);
    if !list.is_empty() {
        object.insert(key.into(), list.into());
    }
}
