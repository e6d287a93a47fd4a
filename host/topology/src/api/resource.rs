//! An object as the API server would hold it, which can still point into its file.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use capiwasm_manifest::{
    Diagnostic, Document, FieldPath, Level, Location, Origin, SUBSTITUTION_NOTE,
};
use serde_json::{Map, Value};

use super::{SECTIONS, conversion, shape, split_api_version, syntax};
use crate::{Report, json};

/// Each place costs a pass over the object's text. Past this many, messages point at the object.
const MAX_PLACES: usize = 1024;

#[derive(Clone, Debug)]
pub struct Resource {
    pub value: Value,
    written: Arc<Written>,
}

#[derive(Debug)]
struct Written {
    origin: Origin,
    /// What conversion moved, in order: from, to.
    moves: Vec<(FieldPath, FieldPath)>,
    places: Mutex<HashMap<FieldPath, Location>>,
}

impl Resource {
    /// A Cluster or ClusterClass as it is before the webhooks run, in v1beta2 form.
    pub fn read(document: &Document, namespace: &str, report: &mut Report) -> Option<Self> {
        let mut resource = Self::new(document.value.clone(), &document.origin, Vec::new());
        shape::admit(&mut resource, report);
        if report.has_errors() {
            return None;
        }
        resource.store_metadata(document.namespace().unwrap_or(namespace), report);
        if split_api_version(document.api_version()).1 == "v1beta1" {
            let mut value = resource.value.take();
            let converted = conversion::to_v1beta2(&mut value);
            for path in &converted.bad_durations {
                let problem = resource.at(path.clone()).error("this is not a duration");
                report.add(problem.help("write it as Go does, such as `90s` or `1h30m`"));
            }
            resource = Self::new(value, &document.origin, converted.moves);
        }
        (!report.has_errors()).then_some(resource)
    }

    /// A template in `namespace`. Only its metadata is checked.
    pub fn template(document: &Document, namespace: &str, report: &mut Report) -> Self {
        let mut template = Self::new(document.value.clone(), &document.origin, Vec::new());
        json::take(&mut template.value, "status");
        json::take(&mut template.value, "metadata.uid");
        template.store_metadata(namespace, report);
        template
    }

    /// The API server decodes `metadata` into Go's types, so whatever the CRD, no null stays there.
    fn store_metadata(&mut self, namespace: &str, report: &mut Report) {
        let metadata = &mut self.value["metadata"];
        if metadata["namespace"].is_null() || metadata["namespace"] == "" {
            metadata["namespace"] = namespace.into();
        }
        json::retain_keys(
            metadata,
            &["name", "namespace", "uid", "labels", "annotations"],
        );
        for section in SECTIONS {
            json::remove_if(metadata, section, |map| {
                map.is_null() || map.as_object().is_some_and(Map::is_empty)
            });
            if let Some(Value::Object(entries)) = metadata.get_mut(section) {
                let nulls = entries.values_mut().filter(|value| value.is_null());
                nulls.for_each(|value| *value = "".into());
            }
        }
        syntax::check_identity(&self.field("metadata"), report);
    }

    fn new(value: Value, origin: &Origin, moves: Vec<(FieldPath, FieldPath)>) -> Self {
        let written = Written {
            origin: origin.clone(),
            moves,
            places: Mutex::default(),
        };
        Self {
            value,
            written: Arc::new(written),
        }
    }

    pub fn at(&self, path: FieldPath) -> Field<'_> {
        Field {
            resource: self,
            value: path.get(&self.value).unwrap_or(&Value::Null),
            path,
        }
    }

    pub fn field(&self, path: &str) -> Field<'_> {
        self.at(json::field_path(path))
    }
}

/// A field of a [`Resource`]. One that is absent has the value null.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    resource: &'a Resource,
    pub path: FieldPath,
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    /// The field below this one at keys joined with dots.
    pub fn get(&self, path: &str) -> Self {
        self.below(&json::field_path(path))
    }

    /// Like [`get`](Self::get), if that field is set.
    pub fn find(&self, path: &str) -> Option<Self> {
        json::get(self.value, path).map(|_| self.get(path))
    }

    pub fn below(&self, path: &FieldPath) -> Self {
        let value = path.get(self.value).unwrap_or(&Value::Null);
        Self {
            resource: self.resource,
            path: self.path.join(path),
            value,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let Self {
            resource,
            path,
            value,
        } = self.clone();
        let items = value.as_array().into_iter().flatten().enumerate();
        items.map(move |(index, value)| Self {
            resource,
            path: path.index(index),
            value,
        })
    }

    /// The string here, or `""`.
    pub fn as_str(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    /// The string below this field, or `""`.
    pub fn text(&self, path: &str) -> &'a str {
        json::text(self.value, path)
    }

    /// The path in the API version that the file uses.
    fn written_path(&self) -> FieldPath {
        conversion::original_path(&self.resource.written.moves, self.path.clone())
    }

    pub fn location(&self) -> Location {
        let written = &self.resource.written;
        let mut places = written
            .places
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut path = self.written_path();
        if places.len() >= MAX_PLACES && !places.contains_key(&path) {
            path = FieldPath::root();
        }
        places
            .entry(path)
            .or_insert_with_key(|path| written.origin.locate(path))
            .clone()
    }

    /// An error that points at this field and names it.
    pub fn error(&self, message: impl Display) -> Diagnostic {
        self.diagnostic(Level::Error, message)
    }

    pub fn warning(&self, message: impl Display) -> Diagnostic {
        self.diagnostic(Level::Warning, message)
    }

    pub fn diagnostic(&self, level: Level, message: impl Display) -> Diagnostic {
        let message = format!("{}: {message}", self.written_path());
        let diagnostic = Diagnostic::new(level, message).at(self.location());
        // In a Go template, such text is more likely a shell script's.
        if self.as_str().contains("${") && !self.as_str().contains("{{") {
            return diagnostic.note(SUBSTITUTION_NOTE);
        }
        diagnostic
    }
}
