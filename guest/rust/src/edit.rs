//! The methods that change a template.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::{Error, Result, Template, path};

/// Edits create missing parents, and fail on a parent of the wrong type. `list[N]` may add the
/// next entry of a list; `list[key=value]` never adds one.
///
/// `None` means "leave it alone", as a whole value or as a field of one, so an optional variable
/// can be passed as it is.
impl Template {
    /// Replaces the value at `path`. An empty string, list or object is written like any other.
    pub fn set(&mut self, path: &str, value: impl Serialize) -> Result {
        self.write(path, plain(serde_json::to_value(value)?), replace)
    }

    /// Merges an object into the one at `path`, at every depth; lists and scalars are replaced.
    /// Empty objects write nothing.
    pub fn merge(&mut self, path: &str, value: impl Serialize) -> Result {
        let mut value = plain(serde_json::to_value(value)?);
        drop_empty_objects(&mut value);
        self.write(path, value, merge)
    }

    /// Puts each of `entries` in the list at `path`, in place of the one whose string field `key`
    /// is the same, or else at the end. With no entries, nothing is written.
    pub fn set_entries(
        &mut self,
        path: &str,
        key: &str,
        entries: impl IntoIterator<Item: Serialize>,
    ) -> Result {
        self.write_entries(path, key, plain_list(entries)?, replace)
    }

    /// Like [`set_entries`](Self::set_entries), but an entry that exists keeps its other fields.
    pub fn merge_entries(
        &mut self,
        path: &str,
        key: &str,
        entries: impl IntoIterator<Item: Serialize>,
    ) -> Result {
        self.write_entries(path, key, plain_list(entries)?, merge)
    }

    /// Removes the field or list entry at `path`, if there is one. Its parents stay.
    pub fn remove(&mut self, path: &str) -> Result {
        let removed = self.body.edit(path, path::remove);
        removed.map_err(|error| self.error(path, error))
    }

    /// Runs `change` on the value at `path`, which is null if it is new, and blames `path` for its
    /// error.
    pub(crate) fn edit(&mut self, path: &str, change: impl FnOnce(&mut Value) -> Result) -> Result {
        let edited = self
            .body
            .edit(path, |root, path| path::edit(root, path, change));
        edited.map_err(|error| self.error(path, error))
    }

    fn write(&mut self, path: &str, value: Value, combine: Combine) -> Result {
        if value.is_null() {
            return Ok(());
        }
        self.edit(path, |place| combine(place, value))
    }

    fn write_entries(
        &mut self,
        path: &str,
        key: &str,
        entries: Vec<Value>,
        combine: Combine,
    ) -> Result {
        if entries.is_empty() {
            return Ok(());
        }
        self.edit(path, |place| put_entries(place, key, entries, combine))
    }
}

/// Combines each of `entries` with the one in the list at `place` that has its key, or appends it.
pub(crate) fn put_entries(
    place: &mut Value,
    key: &str,
    entries: Vec<Value>,
    combine: Combine,
) -> Result {
    match place {
        Value::Null => {
            positions(&[], key, &entries)?;
            *place = Value::Array(entries);
        }
        Value::Array(list) => {
            let positions = positions(list, key, &entries)?;
            for (entry, position) in entries.into_iter().zip(positions) {
                match position {
                    Some(index) => combine(&mut list[index], entry)?,
                    None => list.push(entry),
                }
            }
        }
        other => return Err(path::wrong_type("a list", other)),
    }
    Ok(())
}

type Combine = fn(&mut Value, Value) -> Result;

pub(crate) fn replace(old: &mut Value, new: Value) -> Result {
    *old = new;
    Ok(())
}

fn merge(old: &mut Value, new: Value) -> Result {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            new.into_iter()
                .try_for_each(|(key, value)| match old.get_mut(&key) {
                    Some(old) => merge(old, value).map_err(|error| error.within(&key)),
                    None => replace(old.entry(key).or_insert(Value::Null), value),
                })
        }
        (old, Value::Object(_)) if !old.is_null() => Err(path::wrong_type("an object", old)),
        (old, new) => replace(old, new),
    }
}

/// For each of `entries`, the index of the entry of `existing` that has its key.
fn positions(existing: &[Value], key: &str, entries: &[Value]) -> Result<Vec<Option<usize>>> {
    let mut wanted = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let name = entry[key].as_str();
        let name =
            name.ok_or_else(|| Error::new(format_args!("a new entry has no string {key}")))?;
        if wanted.insert(name, index).is_some() {
            return Err(Error::new(format_args!("{key} {name:?} is given twice")));
        }
    }
    let mut positions = vec![None; entries.len()];
    for (position, entry) in existing.iter().enumerate() {
        if let Some(name) = entry[key].as_str()
            && let Some(&index) = wanted.get(name)
            && positions[index].replace(position).is_some()
        {
            return Err(Error::new(format_args!(
                "several entries have {key} {name:?}"
            )));
        }
    }
    Ok(positions)
}

fn plain_list(entries: impl IntoIterator<Item: Serialize>) -> Result<Vec<Value>> {
    entries
        .into_iter()
        .map(|entry| Ok(plain(serde_json::to_value(entry)?)))
        .collect()
}

/// `value` without its null fields.
pub(crate) fn plain(mut value: Value) -> Value {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(list) => list.iter_mut().for_each(drop_nulls),
            Value::Object(object) => object.retain(|_, field| {
                drop_nulls(field);
                !field.is_null()
            }),
            _ => {}
        }
    }
    drop_nulls(&mut value);
    value
}

/// Removes objects that hold nothing, and leaves null if that is all there was.
fn drop_empty_objects(value: &mut Value) {
    if let Value::Object(object) = value {
        object.retain(|_, field| {
            drop_empty_objects(field);
            !field.is_null()
        });
        if object.is_empty() {
            *value = Value::Null;
        }
    }
}
