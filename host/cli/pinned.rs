//! What `push` and `pull` say of a plugin in a registry.

use capiwasm_manifest::to_yaml;
use capiwasm_oci::{PublicKeys, Reference};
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
    #[serde(rename = "signedBy", skip_serializing_if = "Option::is_none")]
    signed_by: Option<PublicKeys>,
}

impl Pinned {
    pub fn new(name: &str, plugin: &LoadedPlugin, reference: &Reference) -> Self {
        Self {
            name: config_name(name),
            version: plugin.description.version.clone(),
            source: reference.to_string(),
            digest: plugin.digest.clone(),
            size: plugin.size,
            signed_by: None,
        }
    }

    /// With the keys of which one has signed it.
    pub fn signed_by(mut self, keys: &PublicKeys) -> Self {
        self.signed_by = Some(keys.clone());
        self
    }

    /// Ready to paste into a config.
    pub fn entry(&self) -> String {
        // Key by key, since `to_yaml` would sort them.
        let mut entry = format!(
            "- {}  {}  {}",
            line("name", &self.name),
            line("source", &self.source),
            line("sha256", self.digest.trim_start_matches("sha256:"))
        );
        if let Some(keys) = &self.signed_by {
            let keys = to_yaml(&json!({"signedBy": keys}));
            entry.extend(keys.lines().map(|line| format!("  {line}\n")));
        }
        entry
    }
}

fn line(key: &str, value: &str) -> String {
    to_yaml(&json!({key: value}))
}
