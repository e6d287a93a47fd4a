//! What `push` and `pull` say of a plugin in a registry.

use capiwasm_manifest::to_yaml;
use capiwasm_oci::Reference;
use capiwasm_plugins::{LoadedPlugin, config_name};
use serde::Serialize;
use serde_json::json;

/// Its JSON is that of `push`, and of each plugin of `pull`.
#[derive(Serialize)]
pub struct Pinned {
    name: String,
    version: String,
    source: String,
    digest: String,
    size: usize,
}

impl Pinned {
    pub fn new(name: &str, plugin: &LoadedPlugin, reference: &Reference) -> Self {
        Self {
            name: config_name(name),
            version: plugin.description.version.clone(),
            source: reference.to_string(),
            digest: plugin.digest.clone(),
            size: plugin.size,
        }
    }

    /// Ready to paste into a config.
    pub fn entry(&self) -> String {
        // Key by key, since `to_yaml` would sort them.
        format!(
            "- {}  {}  {}",
            line("name", &self.name),
            line("source", &self.source),
            line("sha256", self.digest.trim_start_matches("sha256:"))
        )
    }
}

fn line(key: &str, value: &str) -> String {
    to_yaml(&json!({key: value}))
}
