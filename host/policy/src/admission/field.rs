//! Reads a manifest strictly, with the file and line of each mistake.

use std::fmt::Display;

use capiwasm_manifest::{Diagnostic, Document, FieldPath, Location};
use serde_json::Value;

pub type Read<T> = Result<T, Diagnostic>;

/// A field of a document. One that is absent has the value null.
#[derive(Clone)]
pub struct Field<'a> {
    document: &'a Document,
    path: FieldPath,
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn root(document: &'a Document) -> Self {
        Self {
            document,
            path: FieldPath::root(),
            value: &document.value,
        }
    }

    pub fn get(&self, key: &str) -> Self {
        Self {
            document: self.document,
            path: self.path.key(key),
            value: &self.value[key],
        }
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    pub fn location(&self) -> Location {
        self.document.locate(&self.path)
    }

    pub fn error(&self, problem: impl Display) -> Diagnostic {
        Diagnostic::error(format!("{}: {problem}", self.path)).at(self.location())
    }

    /// Refuses any other key. A mistyped one would silently leave out a check.
    pub fn allow_keys(&self, known: &[&str]) -> Read<()> {
        let members = match self.value {
            Value::Null => return Ok(()),
            Value::Object(members) => members,
            _ => return Err(self.error("this must be a map")),
        };
        match members.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(self.get(key).error("unknown field").suggest(key, known)),
            None => Ok(()),
        }
    }

    /// The string here, or `""` if there is none.
    pub fn text(&self) -> Read<&'a str> {
        match self.value {
            Value::Null => Ok(""),
            Value::String(text) => Ok(text),
            _ => Err(self.error("this must be a string").help("put it in quotes")),
        }
    }

    pub fn required_text(&self) -> Read<&'a str> {
        let text = self.text()?;
        if text.trim().is_empty() {
            return Err(self.error("this is required"));
        }
        Ok(text)
    }

    /// The string here, which must be one of `choices`, or `None` if there is none.
    pub fn choice(&self, choices: &[&str]) -> Read<Option<&'a str>> {
        let text = self.text()?;
        if self.is_set() && !choices.contains(&text) {
            return Err(self.error(format_args!("this must be one of {}", choices.join(", "))));
        }
        Ok(self.is_set().then_some(text))
    }

    pub fn items(&self) -> Read<Vec<Self>> {
        let items = match self.value {
            Value::Null => return Ok(Vec::new()),
            Value::Array(items) => items.iter().enumerate(),
            _ => return Err(self.error("this must be a list")),
        };
        let fields = items.map(|(index, value)| Self {
            document: self.document,
            path: self.path.index(index),
            value,
        });
        Ok(fields.collect())
    }

    pub fn required_items(&self) -> Read<Vec<Self>> {
        let items = self.items()?;
        if items.is_empty() {
            return Err(self.error("this needs at least one item"));
        }
        Ok(items)
    }
}

/// The refusal of a field that only a live API server can give a meaning.
pub fn needs_a_server(field: &Field, what: &str) -> Diagnostic {
    field.error(format_args!(
        "capiwasm cannot supply {what}, since files do not have it"
    ))
}
