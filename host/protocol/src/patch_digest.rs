//! The settings by which an ExtensionConfig says what must answer for each plugin.
//!
//! Cluster API sends an ExtensionConfig's settings with every call, overlaid key by key with the
//! class's (`cloneAndAddSettings` in its runtime client, v1.14). Whichever of the two a value comes
//! from, it is one value, so replicas that differ cannot both accept a call. Each plugin has a key
//! of its own, so that a change of one plugin holds up no other.

use crate::Request;

const PREFIX: &str = "capiwasm/patch-digest.";

/// The setting that has a plugin's [patch digest](crate::PluginInfo::patch_digest).
pub fn patch_digest_key(plugin: &str) -> String {
    format!("{PREFIX}{plugin}")
}

impl Request<'_> {
    /// The patch digest that the caller asks of this plugin, if it asks for one.
    pub fn patch_digest(&self, plugin: &str) -> Option<&str> {
        self.settings
            .iter()
            .find(|(key, _)| key.strip_prefix(PREFIX) == Some(plugin))
            .map(|(_, digest)| digest.as_str())
    }

    /// The settings that a plugin may see. With a digest among them, its patches could change
    /// whenever another plugin did, and would differ from those of offline commands.
    pub fn plugin_settings(&self) -> impl Iterator<Item = (&String, &String)> {
        self.settings
            .iter()
            .filter(|(key, _)| !key.starts_with(PREFIX))
    }
}
