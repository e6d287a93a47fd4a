//! A Kubernetes object, and where it came from.

use serde_json::Value;

use crate::{FieldPath, Location, Origin};

/// A Kubernetes object: a map whose `apiVersion` and `kind` are strings.
#[derive(Clone, Debug)]
pub struct Document {
    /// The object as the API server would receive it.
    pub value: Value,
    /// Where it was read.
    pub origin: Origin,
}

impl Document {
    /// An object that was not read from a text. Every field is located at the start of `name`.
    pub fn without_text(name: impl Into<String>, value: Value) -> Self {
        Self {
            value,
            origin: Origin::of_text(name, "").without_excerpts(),
        }
    }

    /// Its `apiVersion`.
    pub fn api_version(&self) -> &str {
        self.value["apiVersion"].as_str().unwrap_or_default()
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        self.value["kind"].as_str().unwrap_or_default()
    }

    /// Its `metadata.name`.
    pub fn name(&self) -> Option<&str> {
        self.value["metadata"]["name"].as_str()
    }

    /// Its `metadata.namespace`, unless that is missing or empty.
    pub fn namespace(&self) -> Option<&str> {
        self.value["metadata"]["namespace"]
            .as_str()
            .filter(|namespace| !namespace.is_empty())
    }

    /// Whether it comes from an API server. A `uid` alone does not say so, since a file may have one
    /// for `builtin.cluster.uid`.
    pub fn is_stored(&self) -> bool {
        let metadata = &self.value["metadata"];
        metadata["managedFields"].is_array()
            || metadata["resourceVersion"].is_string() && metadata["uid"].is_string()
    }

    /// See [`Origin::locate`].
    pub fn locate(&self, path: &FieldPath) -> Location {
        self.origin.locate(path)
    }
}
