//! For build scripts: our own YAML data as JSON, which is far quicker to read at start.
//!
//! It reads only files of this repository. Anchors and merge keys work, and an unquoted scalar has
//! the type that it has in JSON.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use granit_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

/// What a build script fails with.
pub type Failure = Box<dyn Error>;

/// The first document of a file. The build script runs again when the file changes.
pub fn read_yaml(file: &Path) -> Result<Value, Failure> {
    println!("cargo::rerun-if-changed={}", file.display());
    let read = || parse(&fs::read_to_string(file)?);
    read().map_err(|error| format!("{}: {error}", file.display()).into())
}

fn parse(text: &str) -> Result<Value, Failure> {
    let events = Parser::new_from_str(text).map(|event| event.map(|(event, _)| event));
    let mut reader = Reader {
        events: events.collect::<Result<Vec<_>, _>>()?.into_iter(),
        anchors: HashMap::new(),
    };
    reader.node()?.ok_or_else(|| "it has no document".into())
}

struct Reader<'a> {
    events: std::vec::IntoIter<Event<'a>>,
    anchors: HashMap<usize, Value>,
}

impl Reader<'_> {
    /// `None` at the end of a list or map.
    fn node(&mut self) -> Result<Option<Value>, Failure> {
        let (anchor, value) = match self.events.next() {
            None | Some(Event::SequenceEnd { .. } | Event::MappingEnd { .. }) => return Ok(None),
            Some(Event::Alias { anchor_id, .. }) => {
                let value = self.anchors.get(&anchor_id);
                return Ok(Some(value.ok_or("an alias is inside its anchor")?.clone()));
            }
            Some(Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            }) => (anchor_id, scalar(&value, style)),
            Some(Event::SequenceStart { anchor_id, .. }) => (anchor_id, self.list()?),
            Some(Event::MappingStart { anchor_id, .. }) => (anchor_id, self.map()?),
            Some(_) => return self.node(),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(Some(value))
    }

    fn list(&mut self) -> Result<Value, Failure> {
        std::iter::from_fn(|| self.node().transpose()).collect()
    }

    fn map(&mut self) -> Result<Value, Failure> {
        let mut members = Map::new();
        while let Some(key) = self.node()? {
            let key = key.as_str().ok_or("a key is not a string")?;
            match (key, self.node()?.unwrap_or_default()) {
                ("<<", Value::Array(maps)) => {
                    maps.into_iter()
                        .try_for_each(|map| merge(&mut members, map))?;
                }
                ("<<", map) => merge(&mut members, map)?,
                (_, member) => _ = members.insert(key.to_owned(), member),
            }
        }
        Ok(members.into())
    }
}

/// A key that is written, or was merged earlier, wins.
fn merge(members: &mut Map<String, Value>, map: Value) -> Result<(), Failure> {
    let Value::Object(merged) = map else {
        return Err("`<<` must be given maps".into());
    };
    for (key, member) in merged {
        members.entry(key).or_insert(member);
    }
    Ok(())
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    match (style, text) {
        (ScalarStyle::Plain { .. }, "" | "~") => Value::Null,
        (ScalarStyle::Plain { .. }, _) => {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        }
        _ => text.into(),
    }
}
