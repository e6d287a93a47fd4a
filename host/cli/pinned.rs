//! What `push` and `pull` say of a plugin in a registry.

use std::borrow::Cow;

use capiwasm_manifest::{Error, to_yaml};
use capiwasm_oci::Reference;
use capiwasm_plugins::{Environment, LoadedPlugin, PluginConfig, config_name};
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Entries for the `plugins` of a config
    Text,
    Json,
}

/// Its keys are those of `inspect -o json`.
#[derive(Serialize)]
pub struct Pinned {
    name: String,
    version: String,
    source: String,
    digest: String,
    size: usize,
}

/// A plugin's bytes, once they have proved to be a plugin that this capiwasm can run.
pub fn load(
    config: &PluginConfig,
    environment: &Environment,
) -> Result<(Cow<'static, [u8]>, LoadedPlugin), Error> {
    let component = config
        .read_component(environment)
        .map_err(Error::unreadable)?;
    let plugin = LoadedPlugin::of_component(config, &component, &environment.sandbox)
        .map_err(Error::refused)?;
    Ok((component, plugin))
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
        let line = |key: &str, value: &str| to_yaml(&json!({key: value}));
        format!(
            "- {}  {}  {}",
            line("name", &self.name),
            line("source", &self.source),
            line("sha256", self.digest.trim_start_matches("sha256:"))
        )
    }
}
