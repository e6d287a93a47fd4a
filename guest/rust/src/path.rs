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

/// The steps of `path`, from the root of a template.
fn rooted(path: &str) -> Result<Vec<Step<'_>>> {
    match path.strip_prefix('.') {
        Some(path) => parse(&[], path),
        None => parse(&["spec", "template", "spec"].map(Step::Key), path),
    }
}

fn parse<'a>(start: &[Step<'a>], mut path: &'a str) -> Result<Vec<Step<'a>>> {
    let mut steps = Vec::with_capacity(start.len() + 5);
    steps.extend_from_slice(start);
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
            None => (Step::Index(inner.parse().ok()?), rest),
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

    /// The child, which is added as null if it is absent. The step has been checked.
    fn child_mut(self, parent: &mut Value) -> Result<&mut Value> {
        if parent.is_null() {
            *parent = match self {
                Step::Key(_) => Value::Object(Map::new()),
                _ => Value::Array(Vec::new()),
            };
        }
        match (self, parent) {
            (Step::Key(key), Value::Object(object)) => Ok(object.entry(key).or_insert(Value::Null)),
            (_, Value::Array(list)) => {
                let index = self.position(list)?.unwrap_or(list.len());
                if index == list.len() {
                    list.push(Value::Null);
                }
                Ok(&mut list[index])
            }
            (_, other) => Err(wrong_type("an object or a list", other)),
        }
    }
}

/// The last value that exists along `steps`, and the steps that remain.
fn descend<'v, 's, 'p>(
    mut value: &'v Value,
    steps: &'s [Step<'p>],
) -> Result<(&'v Value, &'s [Step<'p>])> {
    for (taken, step) in steps.iter().enumerate() {
        match step.child(value)? {
            Some(child) => value = child,
            None => return Ok((value, &steps[taken..])),
        }
    }
    Ok((value, &[]))
}

fn follow<'v>(value: &'v Value, steps: &[Step]) -> Result<Option<&'v Value>> {
    let (last, missing) = descend(value, steps)?;
    Ok(missing.is_empty().then_some(last))
}

fn follow_mut<'v>(value: &'v mut Value, steps: &[Step]) -> Result<&'v mut Value> {
    steps
        .iter()
        .try_fold(value, |value, step| step.child_mut(value))
}

/// The value at `path` below `parent`.
pub(crate) fn find_below<'v>(parent: Option<&'v Value>, path: &str) -> Result<Option<&'v Value>> {
    let steps = parse(&[], path)?;
    parent.map_or(Ok(None), |parent| follow(parent, &steps))
}

/// The value at a template's `path`.
pub(crate) fn find<'v>(root: &'v Value, path: &str) -> Result<Option<&'v Value>> {
    follow(root, &rooted(path)?)
}

/// The place for a template's `path`, null if it is new. After an error nothing has been created.
pub(crate) fn create<'v>(root: &'v mut Value, path: &str) -> Result<&'v mut Value> {
    let steps = rooted(path)?;
    let (last, missing) = descend(root, &steps)?;
    let mut length = last.as_array().map_or(0, Vec::len);
    for step in missing {
        step.check_creatable(std::mem::take(&mut length))?;
    }
    follow_mut(root, &steps)
}

/// Removes the value at a template's `path`, if there is one.
pub(crate) fn remove(root: &mut Value, path: &str) -> Result {
    let steps = rooted(path)?;
    let (Some(_), Some((&last, parents))) = (follow(root, &steps)?, steps.split_last()) else {
        return Ok(());
    };
    match (last, follow_mut(root, parents)?) {
        (Step::Key(key), Value::Object(object)) => drop(object.remove(key)),
        (_, Value::Array(list)) => drop(last.position(list)?.map(|index| list.remove(index))),
        _ => {}
    }
    Ok(())
}
