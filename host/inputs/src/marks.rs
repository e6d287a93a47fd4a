//! Finds where sensitive values end up in what a program builds.
//!
//! A build that is given such values is made a second time with a mark in the place of each. What
//! differs came from them, whatever a template did to them, and reports then hide it.

use std::collections::HashMap;

use capiwasm_manifest::{Document, Piece, mark, names_a_secret};
use serde_json::Value;

use crate::signs;

/// Every sensitive value passes through this on its way into a build.
#[derive(Default)]
pub struct Marks {
    /// Whether this is the second build.
    pub is_marking: bool,
    /// The name and the value for each mark.
    supplied: Vec<(String, String)>,
}

impl Marks {
    pub fn marking() -> Self {
        Self {
            is_marking: true,
            supplied: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.supplied.is_empty()
    }

    pub fn text(&mut self, name: &str, value: &str) -> String {
        if value.is_empty() {
            return String::new();
        }
        self.supplied.push((name.into(), value.into()));
        if self.is_marking {
            mark(self.supplied.len() - 1)
        } else {
            value.into()
        }
    }

    /// Of a chart's values: all of them if `is_secret`, and else those whose names say so.
    pub fn values(&mut self, name: &str, value: &mut Value, is_secret: bool) {
        match value {
            Value::Object(members) => {
                for (key, member) in members {
                    self.values(key, member, is_secret || names_a_secret(key));
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.values(name, item, is_secret);
                }
            }
            Value::String(text) if is_secret => *text = self.text(name, text),
            Value::Number(number) if is_secret => {
                // A template may compute with it, so it stays a number.
                self.supplied.push((name.into(), number.to_string()));
                if self.is_marking {
                    *value = Value::from(number.as_i64().unwrap_or_default() ^ 1);
                }
            }
            _ => {}
        }
    }

    /// An object into which an earlier build may have put sensitive values.
    pub fn object(&mut self, document: &Document) -> Value {
        let mut object = document.value.clone();
        let substitutions = document.origin.substitutions();
        for found in substitutions.into_iter().flat_map(|(_, found)| found) {
            match found.path.get_mut(&mut object).filter(|_| !found.in_key) {
                Some(Value::String(text)) => {
                    let marked = self.pieces(&found.pieces);
                    if self.is_marking {
                        *text = marked;
                    }
                }
                Some(other) => self.values("value", other, true),
                None => {}
            }
        }
        object
    }

    fn pieces(&mut self, pieces: &[Piece]) -> String {
        let texts = pieces.iter().map(|piece| match piece {
            Piece::Written(text) => text.clone(),
            Piece::Supplied { name, text } => self.text(name.as_deref().unwrap_or("value"), text),
        });
        texts.collect()
    }

    /// Records what differs between the builds. All of an object that the second lacks is sensitive.
    pub fn trace(&self, real: &mut [Document], marked: &[Document]) {
        let by_name: HashMap<_, _> = marked
            .iter()
            .map(|twin| ((twin.kind(), twin.namespace(), twin.name()), twin))
            .collect();
        let marked: Vec<_> = marked.iter().filter(|twin| signs::matters(twin)).collect();
        let real = real.iter_mut().filter(|document| signs::matters(document));
        for (position, document) in real.enumerate() {
            let name = (document.kind(), document.namespace(), document.name());
            // Its name may have a mark too.
            let twin = by_name.get(&name).or(marked.get(position));
            let twin = twin.map_or(Value::Null, |twin| twin.value.clone());
            document
                .origin
                .trace(&document.value, &twin, &self.supplied);
        }
    }
}
