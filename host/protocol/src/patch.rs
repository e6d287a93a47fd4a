//! Applies patches as Cluster API's library (evanphx/json-patch 5) does, which departs from the
//! RFCs: negative indexes, `test` of a missing key, and nulls inside a merge patch's arrays.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// The deepest that a patch may make a template. With this, the result can always be parsed again.
pub const MAX_TEMPLATE_DEPTH: usize = 120;

/// How many values one [`Patcher`] may copy, move or shift. Thirty `copy` operations can double a
/// template thirty times.
const MAX_WORK: usize = 1 << 20;

/// One item of a GeneratePatches response.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    /// The request item that it applies to.
    pub uid: String,
    /// Its format.
    pub patch_type: PatchType,
    /// JSON text, which is base64 on the wire.
    #[serde(default, deserialize_with = "crate::go_json::base64_text")]
    pub patch: String,
}

/// The format of a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PatchType {
    /// RFC 6902.
    #[serde(rename = "JSONPatch")]
    Json,
    /// RFC 7386.
    #[serde(rename = "JSONMergePatch")]
    Merge,
}

/// One operation of a JSON patch.
#[derive(Clone, Debug, Deserialize)]
pub struct Operation<'a> {
    /// `add`, `remove`, `replace`, `move`, `copy` or `test`.
    #[serde(borrow)]
    pub op: Cow<'a, str>,
    /// A JSON pointer.
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    /// The source of `move` and `copy`.
    pub from: Option<String>,
    /// The operand; an explicit `null` is one.
    #[serde(default, deserialize_with = "present")]
    pub value: Option<Value>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Why a patch does not apply. No message quotes a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    /// It is no patch of its type.
    #[error("the patch is malformed: {0}")]
    Malformed(String),
    /// The object or array that should hold the target is absent.
    #[error("{op} operation does not apply: doc is missing path: {path}")]
    MissingParent {
        /// The operation.
        op: String,
        /// Its path.
        path: String,
    },
    /// The target is absent, or is no index of its array.
    #[error("{op} operation does not apply: doc is missing key: {path}")]
    MissingTarget {
        /// The operation.
        op: String,
        /// Its path.
        path: String,
    },
    /// A `test` operation found another value.
    #[error("test operation failed: {0} has another value")]
    TestFailed(String),
    /// The library fails these tests, although the values are equal.
    #[error(
        "test operation on {0}: Cluster API cannot test a null that a patch wrote, or one in a list"
    )]
    TestOfNull(String),
    /// The library gives such a path a meaning that nobody intends.
    #[error("the path {0:?} has an empty segment, which Cluster API does not read as the key \"\"")]
    EmptySegment(String),
    /// The result would be too deep.
    #[error("{0} would nest the template more than {MAX_TEMPLATE_DEPTH} levels deep")]
    TooDeep(String),
    /// The patches copy, move or shift too much.
    #[error("the patches copy or move more than {MAX_WORK} values")]
    TooMuchWork,
}

/// Applies the patches of one response, under one bound on their work.
#[derive(Debug, Default)]
pub struct Patcher {
    work: usize,
    wrote_null: bool,
}

impl Patcher {
    /// Applies a patch's text. After an error, the document is partly patched.
    pub fn apply(
        &mut self,
        document: &mut Value,
        patch_type: PatchType,
        patch: &str,
    ) -> Result<(), PatchError> {
        match patch_type {
            PatchType::Json => Operation::parse_all(patch)?
                .into_iter()
                .try_for_each(|operation| self.apply_operation(document, operation)),
            PatchType::Merge if patch.is_empty() => Ok(()),
            PatchType::Merge => match serde_json::from_str(patch).map_err(malformed)? {
                patch @ Value::Object(_) => {
                    check_depth("", &patch)?;
                    merge(document, patch);
                    Ok(())
                }
                _ => Err(PatchError::Malformed(
                    "a merge patch must be an object".into(),
                )),
            },
        }
    }

    /// Applies one operation of a JSON patch.
    pub fn apply_operation(
        &mut self,
        document: &mut Value,
        operation: Operation,
    ) -> Result<(), PatchError> {
        let Operation {
            op,
            path,
            from,
            value,
        } = operation;
        let lacks =
            |member| PatchError::Malformed(format!("the {op} operation on {path} has no {member}"));
        let at = Place {
            op: &op,
            path: &path,
        };
        self.wrote_null |= op != "test" && value == Some(Value::Null);
        match op.as_ref() {
            "add" => self.add(document, at, value.ok_or_else(|| lacks("value"))?),
            "remove" => self.remove(document, at).map(drop),
            "replace" => {
                let value = value.ok_or_else(|| lacks("value"))?;
                check_depth(&path, &value)?;
                *at.target(document)? = value;
                Ok(())
            }
            "move" | "copy" => {
                let from = from.ok_or_else(|| lacks("from"))?;
                let source = Place {
                    op: &op,
                    path: &from,
                };
                self.charge(weight(source.target(document)?))?;
                let value = if op == "move" {
                    self.remove(document, source)?
                } else {
                    source.target(document)?.clone()
                };
                // For these two, the library reads an empty path as the key "".
                let path = if path.is_empty() { "/" } else { &path };
                self.add(document, Place { path, ..at }, value)
            }
            "test" => {
                let in_object = !path.is_empty() && at.parent(document)?.0.is_object();
                let expected = value.unwrap_or_default();
                match at.target(document) {
                    Err(PatchError::MissingTarget { .. }) if in_object && expected.is_null() => {
                        Ok(())
                    }
                    Err(error) => Err(error),
                    Ok(found) if *found != expected => {
                        Err(PatchError::TestFailed(path.into_owned()))
                    }
                    Ok(found) if found.is_null() && self.wrote_null || has_null_item(found) => {
                        Err(PatchError::TestOfNull(path.into_owned()))
                    }
                    Ok(_) => Ok(()),
                }
            }
            _ => Err(PatchError::Malformed(format!("{op:?} is not an operation"))),
        }
    }

    fn add(&mut self, document: &mut Value, at: Place, value: Value) -> Result<(), PatchError> {
        check_depth(at.path, &value)?;
        if at.path.is_empty() {
            *document = value;
            return Ok(());
        }
        match at.parent(document)? {
            (Value::Object(members), key) => _ = members.insert(key.into_owned(), value),
            (Value::Array(items), key) if key == "-" => items.push(value),
            (Value::Array(items), key) => {
                let index = index(&key, items.len() + 1).ok_or_else(|| at.missing_target())?;
                self.charge_shift(items.len() - index)?;
                items.insert(index, value);
            }
            _ => return Err(at.missing_parent()),
        }
        Ok(())
    }

    fn remove(&mut self, document: &mut Value, at: Place) -> Result<Value, PatchError> {
        match at.parent(document)? {
            (Value::Object(members), key) => members
                .remove(key.as_ref())
                .ok_or_else(|| at.missing_target()),
            (Value::Array(items), key) => {
                let index = index(&key, items.len()).ok_or_else(|| at.missing_target())?;
                self.charge_shift(items.len() - index)?;
                Ok(items.remove(index))
            }
            _ => Err(at.missing_parent()),
        }
    }

    /// Shifting an item is far cheaper than copying one.
    fn charge_shift(&mut self, items: usize) -> Result<(), PatchError> {
        self.charge(items / 64)
    }

    fn charge(&mut self, work: usize) -> Result<(), PatchError> {
        self.work += work;
        if self.work > MAX_WORK {
            Err(PatchError::TooMuchWork)
        } else {
            Ok(())
        }
    }
}

impl<'a> Operation<'a> {
    /// The operations of a JSON patch.
    pub fn parse_all(patch: &'a str) -> Result<Vec<Self>, PatchError> {
        Ok(serde_json::from_str::<Option<_>>(patch)
            .map_err(malformed)?
            .unwrap_or_default())
    }
}

/// Serde's own message could quote a value.
fn malformed(error: serde_json::Error) -> PatchError {
    let problem = if error.is_data() {
        "not a list of operations with op and path"
    } else {
        "not JSON, or too deep"
    };
    PatchError::Malformed(format!(
        "it is {problem} (line {}, column {})",
        error.line(),
        error.column()
    ))
}

#[derive(Clone, Copy)]
struct Place<'a> {
    op: &'a str,
    path: &'a str,
}

impl<'a> Place<'a> {
    /// The container that holds the target, and the target's key in it.
    fn parent<'d>(
        self,
        document: &'d mut Value,
    ) -> Result<(&'d mut Value, Cow<'a, str>), PatchError> {
        // The library drops whatever precedes the first slash.
        let (parents, key) = self
            .path
            .rsplit_once('/')
            .ok_or_else(|| self.missing_parent())?;
        if self.path.contains("//") {
            return Err(PatchError::EmptySegment(self.path.to_owned()));
        }
        parents
            .split('/')
            .skip(1)
            .try_fold(document, |parent, segment| {
                child(parent, &unescape(segment))
            })
            .filter(|parent| parent.is_object() || parent.is_array())
            .map(|parent| (parent, unescape(key)))
            .ok_or_else(|| self.missing_parent())
    }

    fn target(self, document: &mut Value) -> Result<&mut Value, PatchError> {
        if self.path.is_empty() {
            return Ok(document);
        }
        if self.path.ends_with('/') {
            return Err(PatchError::EmptySegment(self.path.to_owned()));
        }
        let (parent, key) = self.parent(document)?;
        child(parent, &key).ok_or_else(|| self.missing_target())
    }

    fn missing_parent(self) -> PatchError {
        PatchError::MissingParent {
            op: self.op.to_owned(),
            path: self.path.to_owned(),
        }
    }

    fn missing_target(self) -> PatchError {
        PatchError::MissingTarget {
            op: self.op.to_owned(),
            path: self.path.to_owned(),
        }
    }
}

fn child<'d>(parent: &'d mut Value, key: &str) -> Option<&'d mut Value> {
    match parent {
        Value::Object(members) => members.get_mut(key),
        Value::Array(items) => index(key, items.len()).map(|index| &mut items[index]),
        _ => None,
    }
}

fn unescape(segment: &str) -> Cow<'_, str> {
    if segment.contains('~') {
        segment.replace("~1", "/").replace("~0", "~").into()
    } else {
        segment.into()
    }
}

/// An index below `length`. A negative one counts from the end.
fn index(key: &str, length: usize) -> Option<usize> {
    let index: isize = key.parse().ok()?;
    let start = if index < 0 { length } else { 0 };
    start
        .checked_add_signed(index)
        .filter(|index| *index < length)
}

fn check_depth(path: &str, value: &Value) -> Result<(), PatchError> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if path.matches('/').count() + depth(value) > MAX_TEMPLATE_DEPTH {
        return Err(PatchError::TooDeep(format!("the value at {path:?}")));
    }
    Ok(())
}

fn has_null_item(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.values().any(has_null_item),
        Value::Array(items) => items
            .iter()
            .any(|item| item.is_null() || has_null_item(item)),
        _ => false,
    }
}

/// A value's memory, in units of about one scalar's.
fn weight(value: &Value) -> usize {
    match value {
        Value::Object(members) => {
            16 + members
                .iter()
                .map(|(key, value)| key.len() / 32 + weight(value))
                .sum::<usize>()
        }
        Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::String(text) => 1 + text.len() / 32,
        _ => 1,
    }
}

fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(members), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    members.remove(&key);
                } else {
                    merge(members.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (target @ Value::Object(_), patch) => *target = patch,
        (target, patch) => {
            *target = patch;
            prune_nulls(target);
        }
    }
}

fn prune_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(prune_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(prune_nulls),
        _ => {}
    }
}
