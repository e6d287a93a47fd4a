use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use capiwasm_protocol::wire::{self, Reply};
use capiwasm_protocol::{Cause, Extension, Hook, PluginInfo, Request, patch_digest_key};
use tracing::{error, info, warn};

use crate::outcome::Outcome;

/// One configuration with every plugin's loading behind it. A call sees one set from start to end.
///
/// What a set answers follows from the files alone, plugin by plugin. An older version never stands
/// in for a plugin that cannot load: a replica that started later would not have that version.
pub(crate) struct PluginSet {
    pub extension: Arc<dyn Extension>,
    pub discovery: Bytes,
    pub plugins: BTreeMap<Arc<str>, PluginInfo>,
    /// What last answered for each plugin before this set, even if it has been broken since.
    earlier: BTreeMap<Arc<str>, PluginInfo>,
}

impl PluginSet {
    /// Blocks until each plugin has loaded or failed to.
    pub fn load(extension: Arc<dyn Extension>, previous: Option<&Self>) -> Self {
        let plugins: BTreeMap<Arc<str>, _> = extension
            .plugin_names()
            .into_iter()
            .filter_map(|name| Some((name.into(), extension.plugin(name)?)))
            .collect();
        let earlier = plugins
            .keys()
            .filter_map(|name| Some((name.clone(), previous?.last_working(name)?.clone())))
            .collect();
        Self {
            discovery: wire::discovery(&*extension).into(),
            plugins,
            earlier,
            extension,
        }
    }

    /// Runs a call, and returns the response's body with all else that came of it.
    pub fn answer(
        &self,
        hook: Hook,
        handler: &str,
        body: &[u8],
        deadline: Instant,
    ) -> (Vec<u8>, Outcome) {
        let mut request = match wire::parse_request(hook, body) {
            Ok(request) => request,
            Err(failure) => {
                return Outcome::split(Reply::failed(hook, failure.cause, failure.message));
            }
        };
        request.deadline = Some(deadline);
        let differing = self
            .owner(hook, handler)
            .map(|name| &self.plugins[name])
            .filter(|plugin| differs_from_what_is_asked(plugin, &request));
        let reply = match differing {
            Some(plugin) if plugin.error.is_none() => Reply {
                cluster: request.cluster(),
                ..Reply::failed(hook, Cause::DigestMismatch, mismatch_message(&plugin.name))
            },
            // A plugin that cannot load fails with its own reason.
            _ => wire::answer_request(&*self.extension, hook, handler, &request),
        };
        let (body, mut outcome) = Outcome::split(reply);
        outcome.is_for_another_replica = differing.is_some();
        (body, outcome)
    }

    /// The plugin that answers to a handler of this hook.
    pub fn owner(&self, hook: Hook, handler: &str) -> Option<&Arc<str>> {
        let (plugin, _) = Hook::of_handler(handler).filter(|(_, its_hook)| *its_hook == hook)?;
        self.plugins.get_key_value(plugin).map(|(name, _)| name)
    }

    /// Whether any plugin could not load.
    pub fn has_broken_plugin(&self) -> bool {
        self.plugins.values().any(|plugin| plugin.error.is_some())
    }

    /// What last answered for a plugin, if this set puts other code or settings in its place.
    pub fn replaced(&self, name: &str) -> Option<&PluginInfo> {
        let (old, new) = (self.earlier.get(name)?, self.working(name)?);
        (old.patch_digest != new.patch_digest).then_some(old)
    }

    fn working(&self, name: &str) -> Option<&PluginInfo> {
        self.plugins
            .get(name)
            .filter(|plugin| plugin.error.is_none())
    }

    fn last_working(&self, name: &str) -> Option<&PluginInfo> {
        self.working(name).or_else(|| self.earlier.get(name))
    }

    /// Logs how this set differs from the one that it replaces.
    pub fn announce(&self, previous: Option<&Self>) {
        for (name, info) in &self.plugins {
            let (plugin, digest, version) = (&**name, &*info.digest, &*info.version);
            let patch_digest = &*info.patch_digest;
            match (&info.error, self.replaced(name)) {
                (Some(error), _) => {
                    error!(
                        plugin,
                        digest, error, "plugin cannot load, so its handlers fail"
                    );
                }
                (None, Some(old)) if old.digest != info.digest => warn!(
                    plugin,
                    digest,
                    patchDigest = patch_digest,
                    previousDigest = old.digest,
                    "PLUGIN CHANGED BEHIND ITS HANDLERS: every Cluster that uses it gets the new \
                     code within about ten minutes, and a different patch replaces machines; to \
                     stage a change, serve it under a new name beside the old"
                ),
                (None, Some(_)) => warn!(
                    plugin,
                    digest,
                    patchDigest = patch_digest,
                    "PLUGIN'S SETTINGS CHANGED: every Cluster that uses it gets them within about \
                     ten minutes, and a different patch replaces machines"
                ),
                (None, None) if previous.and_then(|set| set.working(name)).is_some() => {}
                (None, None) => info!(
                    plugin,
                    digest,
                    patchDigest = patch_digest,
                    version,
                    "plugin loaded"
                ),
            }
        }
        for name in previous.iter().flat_map(|set| set.plugins.keys()) {
            if !self.plugins.contains_key(name) {
                warn!(plugin = &**name, "plugin removed, so its handlers fail");
            }
        }
    }
}

/// A plugin that cannot load has no digest, and so differs from any that is asked for.
fn differs_from_what_is_asked(plugin: &PluginInfo, request: &Request) -> bool {
    request
        .patch_digest(&plugin.name)
        .is_some_and(|asked| asked != plugin.patch_digest)
}

/// It names no digest, so that it is the same from every replica that differs.
fn mismatch_message(plugin: &str) -> String {
    format!(
        "this replica has other code or settings for plugin {plugin} than the setting {} asks \
         for; this passes once an update has reached every replica, and if it lasts, apply all \
         that `capiwasm manifests` prints",
        patch_digest_key(plugin)
    )
}
