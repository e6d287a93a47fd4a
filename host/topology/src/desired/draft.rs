//! An object while it is being made.

use capiwasm_manifest::FieldPath;
use serde_json::{Value, json};

use crate::Source;
use crate::api::{SECTIONS, split_api_version};
use crate::json::{self, NotAnObject};
use crate::provenance::{Action, Write};

#[derive(Debug)]
pub struct Draft {
    pub value: Value,
    /// How it came to be, if that is recorded.
    pub writes: Option<Vec<Write>>,
    /// The first field that could not be set.
    pub fault: Option<NotAnObject>,
}

impl Draft {
    pub fn new(value: Value, source: impl FnOnce() -> Source, traced: bool) -> Self {
        let writes = traced.then(|| {
            vec![Write {
                path: FieldPath::root(),
                action: Action::Set,
                source: source(),
            }]
        });
        Self {
            value,
            writes,
            fault: None,
        }
    }

    pub fn record(&mut self, path: impl FnOnce() -> FieldPath, action: Action, source: Source) {
        if let Some(writes) = &mut self.writes {
            writes.push(Write {
                path: path(),
                action,
                source,
            });
        }
    }

    pub fn set(&mut self, path: &str, value: impl Into<Value>, source: Source) {
        self.put(path, value.into());
        self.record(|| json::field_path(path), Action::Set, source);
    }

    /// Sets a field without recording it.
    pub fn put(&mut self, path: &str, value: Value) {
        if let Err(fault) = json::set(&mut self.value, path, value) {
            self.fault.get_or_insert(fault);
        }
    }

    /// Sets one key, which may hold dots, in the map at `map`.
    pub fn set_entry(&mut self, map: &str, key: &str, value: impl Into<Value>, source: Source) {
        self.put_entry(map, key, value.into());
        self.record(|| json::field_path(map).key(key), Action::Set, source);
    }

    /// Like [`set_entry`](Self::set_entry), without recording it.
    pub fn put_entry(&mut self, map: &str, key: &str, value: Value) {
        match json::object(&mut self.value, map) {
            Ok(entries) => _ = entries.insert(key.to_owned(), value),
            Err(fault) => _ = self.fault.get_or_insert(fault),
        }
    }

    /// Lays the labels and annotations of `metadata` over those at `at`.
    pub fn overlay_metadata(&mut self, at: &str, metadata: &Value, source: &Source) {
        for section in SECTIONS {
            for (key, value) in metadata[section].as_object().into_iter().flatten() {
                self.set_entry(
                    &format!("{at}.{section}"),
                    key,
                    value.clone(),
                    source.clone(),
                );
            }
        }
    }

    pub fn name(&self) -> &str {
        json::text(&self.value, "metadata.name")
    }

    /// How a v1beta2 object refers to this one.
    pub fn reference(&self) -> Value {
        let group = split_api_version(json::text(&self.value, "apiVersion")).0;
        json!({"apiGroup": group, "kind": self.value["kind"], "name": self.name()})
    }
}
