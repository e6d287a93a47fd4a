//! The digest by which replicas, and the ExtensionConfig, agree on what a plugin is.

use capiwasm_sandbox::digest;
use serde_json::json;

use crate::{PluginConfig, Source};

impl PluginConfig {
    /// A hash of all that decides this plugin's patches, given the digest of its component.
    ///
    /// Rule levels, exceptions and limits can only make a call fail, so they are left out. Replicas
    /// of two releases compare this during an upgrade, so what is hashed must never change.
    pub fn patch_digest(&self, component_digest: &str) -> String {
        let code = match &self.source {
            // Its bytes differ from one release to the next, and its patches do not.
            Source::Builtin { name, version } => format!("builtin:{name}@{version}"),
            Source::Oci(_) | Source::File(_) => component_digest.to_owned(),
        };
        let decisive = json!({"code": code, "settings": self.settings});
        digest(decisive.to_string().as_bytes())
    }
}
