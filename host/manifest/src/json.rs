//! Reads and edits the fields of a JSON value that nothing has validated.
//!
//! A path is keys joined with dots, such as `spec.topology.version`. Every crate writes a field that
//! it knows by name in this way. A key that contains a dot, as an annotation's does, cannot be part
//! of such a path: use [`annotation`] or a [`FieldPath`]. JSON pointers are only for JSON patches.

use serde_json::{Map, Value};

use crate::FieldPath;

/// A field that cannot be set, because something above it is not an object.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0} cannot be set, because a field above it is not an object")]
pub struct NotAnObject(String);

/// The field at `path`, if there is one.
pub fn get<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

/// As [`get`], for editing.
pub fn get_mut<'a>(value: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.')
        .try_fold(value, |value, key| value.get_mut(key))
}

/// The field at `path`, or null.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    get(value, path).unwrap_or(&Value::Null)
}

/// The string at `path`, or `""`.
pub fn text<'a>(value: &'a Value, path: &str) -> &'a str {
    at(value, path).as_str().unwrap_or_default()
}

/// The string at `path`, unless it is empty. To a Go program, an empty string is one that is not set.
pub fn some_text<'a>(value: &'a Value, path: &str) -> Option<&'a str> {
    at(value, path).as_str().filter(|text| !text.is_empty())
}

/// The strings in the list at `path`. An item of another type reads as `""`.
pub fn texts<'a>(value: &'a Value, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = items(value, path).iter();
    list.map(|item| item.as_str().unwrap_or_default())
}

/// The members of the object at `path`, or none.
pub fn members<'a>(
    value: &'a Value,
    path: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    at(value, path).as_object().into_iter().flatten()
}

/// The values directly inside an object or a list.
pub fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value.as_object().into_iter().flat_map(Map::values);
    members.chain(value.as_array().into_iter().flatten())
}

/// An annotation of an object, or of anything else that has `metadata`.
pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

/// The API group of an object, or of a reference to one. That of the core kinds is `""`.
pub fn group(object: &Value) -> &str {
    split_api_version(text(object, "apiVersion")).0
}

/// The group and the version of an `apiVersion`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// What tells an item of a list from the others: its `name`, else its `path`, else all of it.
pub fn identity(item: &Value) -> &Value {
    item.get("name").or(item.get("path")).unwrap_or(item)
}

/// The list at `path`, or an empty one.
pub fn items<'a>(value: &'a Value, path: &str) -> &'a [Value] {
    get(value, path)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

/// As [`items`], for editing.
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

/// Sets a field, and makes its parents if they are missing or null.
pub fn set(value: &mut Value, path: &str, new: Value) -> Result<(), NotAnObject> {
    let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
    let parent = object(value, parent).map_err(|_| NotAnObject(path.to_owned()))?;
    parent.insert(key.to_owned(), new);
    Ok(())
}

/// Removes a field and returns it. Its parents stay, even if they are empty now.
pub fn take(value: &mut Value, path: &str) -> Option<Value> {
    let (parent, key) = match path.rsplit_once('.') {
        Some((parent, key)) => (get_mut(value, parent)?, key),
        None => (value, path),
    };
    parent.as_object_mut()?.remove(key)
}

/// Removes the field, and then each parent that this leaves empty.
pub fn remove(value: &mut Value, path: &str) {
    remove_if(value, path, |_| true);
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

/// Whether it is an empty object, list or string.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}

/// Removes all other members of an object.
pub fn retain_keys(value: &mut Value, keys: &[&str]) {
    if let Some(members) = value.as_object_mut() {
        members.retain(|key, _| keys.contains(&key.as_str()));
    }
}

/// The same field as a [`FieldPath`].
pub fn field_path(path: &str) -> FieldPath {
    FieldPath::keys(path.split('.'))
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

/// Removes every member that is null, at any depth. A null item stays in its list.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// A string without its quotes, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
