//! Paths such as `subnets[name=nodes].cidrBlocks[0]`, and walks along them.

use serde_json::{Map, Value};

use crate::{Error, Result};

/// Where a template's paths start, unless they begin with a dot.
pub(crate) const SPEC: &str = "spec.template.spec";

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
    Entry { key: &'a str, value: &'a str },
}

fn parse(mut path: &str) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::with_capacity(8);
    while !path.is_empty() {
        let (step, rest) = first_step(path).ok_or_else(|| {
            Error::new(r#"not a path: write a.b, list[0], list[name=x] or map["a.b"]"#)
        })?;
        steps.push(step);
        path = rest;
    }
    Ok(steps)
}

fn first_step(path: &str) -> Option<(Step<'_>, &str)> {
    let (step, rest) = if let Some(quoted) = path.strip_prefix("[\"") {
        let (key, rest) = quoted.split_once("\"]")?;
        (Step::Key(key), rest)
    } else if let Some(bracketed) = path.strip_prefix('[') {
        let (inner, rest) = bracketed.split_once(']')?;
        match inner.split_once('=') {
            Some((key, value)) => (Step::Entry { key, value }, rest),
            None if inner.starts_with('+') => return None,
            // A native test has a wider `usize` than the sandbox.
            None => (Step::Index(inner.parse::<u32>().ok()? as usize), rest),
        }
    } else {
        let end = path
            .bytes()
            .position(|byte| matches!(byte, b'.' | b'[' | b']'));
        let (key, rest) = path.split_at(end.unwrap_or(path.len()));
        if key.is_empty() {
            return None;
        }
        (Step::Key(key), rest)
    };
    match rest.as_bytes() {
        [] | [b'[', ..] => Some((step, rest)),
        [b'.', _, ..] => Some((step, &rest[1..])),
        _ => None,
    }
}

/// `path` below `parent`, as messages show it.
pub(crate) fn join(parent: &str, path: &str) -> String {
    let joined_as_is = parent.is_empty() || path.is_empty() || path.starts_with('[');
    [parent, if joined_as_is { "" } else { "." }, path].concat()
}

/// A template's `path` from its root, as messages show it.
pub(crate) fn absolute(path: &str) -> String {
    path.strip_prefix('.')
        .map_or_else(|| join(SPEC, path), str::to_owned)
}

pub(crate) fn wrong_type(expected: &str, found: &Value) -> Error {
    let found = match found {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    Error::new(format_args!("expected {expected}, found {found}"))
}

impl Step<'_> {
    /// The child of `parent` that this step names. Null counts as absent.
    fn child(self, parent: &Value) -> Result<Option<&Value>> {
        let child = match (self, parent) {
            (_, Value::Null) => None,
            (Step::Key(key), Value::Object(object)) => object.get(key),
            (Step::Key(key), _) => {
                return Err(wrong_type(&format!("an object that holds {key}"), parent));
            }
            (_, Value::Array(list)) => self.position(list)?.and_then(|index| list.get(index)),
            _ => return Err(wrong_type("a list", parent)),
        };
        Ok(child.filter(|child| !child.is_null()))
    }

    fn position(self, list: &[Value]) -> Result<Option<usize>> {
        match self {
            Step::Key(_) => Ok(None),
            Step::Index(index) => Ok(Some(index)),
            Step::Entry { key, value } => {
                let mut matches = (0..list.len()).filter(|&index| list[index][key] == value);
                match (matches.next(), matches.next()) {
                    (only, None) => Ok(only),
                    _ => Err(Error::new(format_args!(
                        "several entries have {key} {value:?}"
                    ))),
                }
            }
        }
    }

    /// Refuses to add what is not there to a list of `length` entries, unless it is the next one.
    fn check_creatable(self, length: usize) -> Result {
        match self {
            Step::Entry { key, value } => {
                Err(Error::new(format_args!("no entry has {key} {value:?}")))
            }
            Step::Index(index) if index > length => Err(Error::new(format_args!(
                "cannot add entry {index} to a list of {length}"
            ))),
            _ => Ok(()),
        }
    }

    /// Like [`child`](Self::child), to edit.
    fn child_mut(self, parent: &mut Value) -> Result<Option<&mut Value>> {
        let child = match (self, parent) {
            (Step::Key(key), Value::Object(object)) => object.get_mut(key),
            (Step::Index(_) | Step::Entry { .. }, Value::Array(list)) => {
                self.position(list)?.and_then(|index| list.get_mut(index))
            }
            (_, other) => return self.child(other).map(|_| None),
        };
        Ok(child.filter(|child| !child.is_null()))
    }

    /// Puts `child` where this step found nothing. The step has been checked.
    fn insert(self, parent: &mut Value, child: Value) {
        match (self, parent) {
            (Step::Key(key), Value::Object(object)) => drop(object.insert(key.into(), child)),
            (Step::Index(index), Value::Array(list)) if index < list.len() => list[index] = child,
            (_, Value::Array(list)) => list.push(child),
            (Step::Key(_), absent) => {
                *absent = Value::Object(Map::new());
                self.insert(absent, child);
            }
            (_, absent) => *absent = Value::Array(vec![child]),
        }
    }
}

fn follow<'v>(value: Option<&'v Value>, steps: &[Step]) -> Result<Option<&'v Value>> {
    let mut value = value.filter(|value| !value.is_null());
    for step in steps {
        let Some(parent) = value else { break };
        value = step.child(parent)?;
    }
    Ok(value)
}

/// The value at `path` below `parent`.
pub(crate) fn find<'v>(parent: Option<&'v Value>, path: &str) -> Result<Option<&'v Value>> {
    follow(parent, &parse(path)?)
}

/// Runs `change` on the value at `path` below `root`, which is null if there is none yet. Missing
/// parents are created only if it succeeds.
pub(crate) fn edit(
    root: &mut Value,
    path: &str,
    change: impl FnOnce(&mut Value) -> Result,
) -> Result {
    let mut change = Some(change);
    // Not generic from here on, which keeps plugins small.
    edit_at(root, &parse(path)?, &mut |place| {
        change.take().map_or(Ok(()), |change| change(place))
    })
}

fn edit_at(
    value: &mut Value,
    steps: &[Step],
    change: &mut dyn FnMut(&mut Value) -> Result,
) -> Result {
    let Some((step, rest)) = steps.split_first() else {
        return change(value);
    };
    if let Some(child) = step.child_mut(value)? {
        return edit_at(child, rest, change);
    }
    step.check_creatable(value.as_array().map_or(0, Vec::len))?;
    let mut child = Value::Null;
    edit_at(&mut child, rest, change)?;
    step.insert(value, child);
    Ok(())
}

/// Removes the value at `path` below `root`, if there is one.
pub(crate) fn remove(root: &mut Value, path: &str) -> Result {
    let steps = parse(path)?;
    let (Some(_), Some((&last, parents))) = (follow(Some(root), &steps)?, steps.split_last())
    else {
        return Ok(());
    };
    edit_at(root, parents, &mut |parent| {
        match (last, parent) {
            (Step::Key(key), Value::Object(object)) => drop(object.remove(key)),
            (_, Value::Array(list)) => drop(last.position(list)?.map(|index| list.remove(index))),
            _ => {}
        }
        Ok(())
    })
}
