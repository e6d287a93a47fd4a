//! Fields of a JSON value, addressed by keys joined with dots.

use capiwasm_manifest::FieldPath;
use serde_json::{Map, Value};

/// A field that cannot be set, because something above it is not an object.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0} cannot be set, because a field above it is not an object")]
pub struct NotAnObject(String);

pub fn get<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

pub fn get_mut<'a>(value: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.')
        .try_fold(value, |value, key| value.get_mut(key))
}

/// The string at `path`, or `""`.
pub fn text<'a>(value: &'a Value, path: &str) -> &'a str {
    get(value, path).and_then(Value::as_str).unwrap_or_default()
}

/// The list at `path`, or an empty one.
pub fn items<'a>(value: &'a Value, path: &str) -> &'a [Value] {
    get(value, path)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

pub fn items_mut<'a>(value: &'a mut Value, path: &str) -> &'a mut [Value] {
    get_mut(value, path)
        .and_then(Value::as_array_mut)
        .map_or(&mut [], Vec::as_mut_slice)
}

/// The object at `path`, made along with its parents if it is missing or null.
pub fn object<'a>(
    value: &'a mut Value,
    path: &str,
) -> Result<&'a mut Map<String, Value>, NotAnObject> {
    let mut members = value.as_object_mut();
    for key in path.split('.').filter(|key| !key.is_empty()) {
        members = members.and_then(|members| {
            let member = members.entry(key).or_insert(Value::Null);
            if member.is_null() {
                *member = Map::new().into();
            }
            member.as_object_mut()
        });
    }
    members.ok_or_else(|| NotAnObject(path.to_owned()))
}

pub fn set(value: &mut Value, path: &str, new: Value) -> Result<(), NotAnObject> {
    let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
    let parent = object(value, parent).map_err(|_| NotAnObject(path.to_owned()))?;
    parent.insert(key.to_owned(), new);
    Ok(())
}

pub fn take(value: &mut Value, path: &str) -> Option<Value> {
    let (parent, key) = match path.rsplit_once('.') {
        Some((parent, key)) => (get_mut(value, parent)?, key),
        None => (value, path),
    };
    parent.as_object_mut()?.remove(key)
}

/// Removes the field if `condition` holds, and then each parent that this leaves empty.
pub fn remove_if(value: &mut Value, path: &str, condition: impl Fn(&Value) -> bool) {
    if get(value, path).is_some_and(condition) {
        take(value, path);
        if let Some((parent, _)) = path.rsplit_once('.') {
            remove_if(value, parent, is_empty as fn(&Value) -> bool);
        }
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}

pub fn retain_keys(value: &mut Value, keys: &[&str]) {
    if let Some(members) = value.as_object_mut() {
        members.retain(|key, _| keys.contains(&key.as_str()));
    }
}

pub fn field_path(path: &str) -> FieldPath {
    FieldPath::keys(path.split('.'))
}

/// The path of a JSON pointer that has only plain keys.
pub fn pointer_path(pointer: &str) -> FieldPath {
    FieldPath::keys(pointer.split('/').skip(1))
}

/// `path` with `from` at its start replaced by `to`.
pub fn rebase(path: &FieldPath, from: &FieldPath, to: &FieldPath) -> Option<FieldPath> {
    let rest = path.segments().strip_prefix(from.segments())?;
    Some(to.segments().iter().chain(rest).cloned().collect())
}

/// Whether `test` holds for any string in a value, keys aside.
pub fn any_text(value: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(members) => members.values().any(|member| any_text(member, test)),
        _ => false,
    }
}
