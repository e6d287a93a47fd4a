//! Reading and editing objects that nothing has validated.

use serde_json::{Map, Value};

/// A string, or nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string that is not empty.
pub fn some_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// The items of a list, or none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of a map, or none.
pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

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
    let kept =
        members(object).filter(|(key, member)| keys.contains(&key.as_str()) && !member.is_null());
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
    let mut list = object.get(key).map(items).unwrap_or_default().to_vec();
    list.extend(more);
    if !list.is_empty() {
        object.insert(key.into(), list.into());
    }
}
