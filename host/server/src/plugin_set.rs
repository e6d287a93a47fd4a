use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use capiwasm_protocol::{Extension, Hook, PluginInfo, wire};
use tracing::{error, info, warn};

/// One configuration with every plugin's loading behind it. A call sees one set from start to end.
pub(crate) struct PluginSet {
    pub extension: Arc<dyn Extension>,
    pub discovery: Bytes,
    pub plugins: BTreeMap<Arc<str>, PluginInfo>,
}

impl PluginSet {
    /// Blocks until each plugin has loaded or failed to.
    pub fn load(extension: Arc<dyn Extension>) -> Self {
        let plugins = extension
            .plugin_names()
            .into_iter()
            .filter_map(|name| Some((name.into(), extension.plugin(name)?)))
            .collect();
        Self {
            discovery: wire::discovery(&*extension).into(),
            plugins,
            extension,
        }
    }

    /// The plugin that answers to a handler of this hook.
    pub fn owner(&self, hook: Hook, handler: &str) -> Option<&Arc<str>> {
        let (plugin, _) = Hook::of_handler(handler).filter(|(_, its_hook)| *its_hook == hook)?;
        self.plugins.get_key_value(plugin).map(|(name, _)| name)
    }

    /// The plugins that could not load, each with the reason.
    pub fn broken(&self) -> impl Iterator<Item = (&str, &str)> {
        self.plugins
            .iter()
            .filter_map(|(name, plugin)| Some((&**name, plugin.error.as_deref()?)))
    }

    /// A plugin that was broken already must not hold back changes to the others.
    pub fn check_replaces(&self, serving: &Self) -> Result<(), String> {
        let problems: Vec<_> = self
            .broken()
            .filter(|(name, _)| serving.broken().all(|(other, _)| other != *name))
            .map(|(name, problem)| format!("plugin {name}: {problem}"))
            .collect();
        if problems.is_empty() {
            Ok(())
        } else {
            Err(problems.join("; "))
        }
    }

    /// Logs how this set differs from the one that it replaces.
    pub fn announce(&self, previous: Option<&Self>) {
        let none = BTreeMap::new();
        let previous = previous.map_or(&none, |set| &set.plugins);
        for (name, info) in &self.plugins {
            let (plugin, digest, version) = (&**name, &*info.digest, &*info.version);
            match (&info.error, previous.get(name)) {
                (Some(error), _) => {
                    error!(
                        plugin,
                        digest, error, "plugin cannot load, so its handlers fail"
                    );
                }
                (None, Some(old)) if replaces_code(old, info) => warn!(
                    plugin,
                    digest,
                    previousDigest = old.digest,
                    "PLUGIN CHANGED BEHIND ITS HANDLERS: every Cluster that uses it gets the new \
                     code within about ten minutes, and a different patch replaces machines; to \
                     stage a change, serve it under a new name beside the old"
                ),
                (None, Some(old)) if old.error.is_none() && old.settings != info.settings => warn!(
                    plugin,
                    digest,
                    "PLUGIN'S SETTINGS CHANGED: every Cluster that uses it gets them within about \
                     ten minutes, and a different patch replaces machines"
                ),
                (None, Some(old)) if old.error.is_none() => {}
                (None, _) => info!(plugin, digest, version, "plugin loaded"),
            }
        }
        for name in previous.keys() {
            if !self.plugins.contains_key(name) {
                warn!(plugin = &**name, "plugin removed, so its handlers fail");
            }
        }
    }
}

/// Whether other code now answers where working code did.
pub(crate) fn replaces_code(old: &PluginInfo, new: &PluginInfo) -> bool {
    old.error.is_none() && new.error.is_none() && old.digest != new.digest
}
