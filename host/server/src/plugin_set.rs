use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use capiwasm_protocol::wire::{self, Reply};
use capiwasm_protocol::{Cause, Extension, Hook, PluginInfo, Request, patch_digest_key};
use tracing::{error, info, warn};

use crate::compiling::Compilation;
use crate::outcome::Outcome;

/// One configuration and its plugins. A call sees one set from start to end.
///
/// What a set answers follows from the files alone, plugin by plugin. An older version never stands
/// in for a plugin that cannot load: a replica that started later would not have that version.
#[derive(Clone)]
pub(crate) struct PluginSet {
    pub extension: Arc<dyn Extension>,
    pub discovery: Bytes,
    /// Every configured plugin. One that is still compiling has that as its error.
    pub plugins: BTreeMap<Arc<str>, PluginInfo>,
    pub compiling: BTreeMap<Arc<str>, Arc<Compilation>>,
    /// What last answered for each plugin before this set, even if it has been broken since.
    earlier: BTreeMap<Arc<str>, PluginInfo>,
}

impl PluginSet {
    /// Blocks until each plugin has loaded or failed to.
    pub fn load_all(extension: Arc<dyn Extension>) -> Self {
        Self::load_all_but(extension, BTreeMap::new())
    }

    /// Leaves the plugins that take long to compile for later.
    pub fn load_quickly(extension: Arc<dyn Extension>) -> Self {
        let compiling = extension
            .plugin_names()
            .into_iter()
            .filter(|name| !extension.load_quickly(name))
            .map(|name| (name.into(), Compilation::new(name, extension.clone())))
            .collect();
        Self::load_all_but(extension, compiling)
    }

    fn load_all_but(
        extension: Arc<dyn Extension>,
        compiling: BTreeMap<Arc<str>, Arc<Compilation>>,
    ) -> Self {
        let plugins = extension.plugin_names().into_iter().filter_map(|name| {
            let info = match compiling.get(name) {
                Some(compilation) => compilation.stand_in(),
                None => extension.plugin(name)?,
            };
            Some((name.into(), info))
        });
        Self {
            discovery: wire::discovery(&*extension).into(),
            plugins: plugins.collect(),
            compiling,
            earlier: BTreeMap::new(),
            extension,
        }
    }

    /// This set with the plugins whose compilation has ended, if any has.
    pub fn with_compiled(&self) -> Option<Self> {
        let mut next = None;
        for (name, compilation) in &self.compiling {
            if let Some(info) = compilation.result() {
                let next = next.get_or_insert_with(|| self.clone());
                next.compiling.remove(name);
                next.plugins.insert(name.clone(), info.clone());
            }
        }
        next
    }

    /// Whether this set is still compiling a plugin for which `serving` can answer.
    pub fn would_interrupt(&self, serving: &Self) -> bool {
        let mut names = self.compiling.keys();
        names.any(|name| serving.working(name).is_some())
    }

    /// Remembers what answered before, as this set takes the place of `previous`.
    pub fn succeed(&mut self, previous: &Self) {
        self.earlier = self
            .plugins
            .keys()
            .filter_map(|name| Some((name.clone(), previous.last_working(name)?.clone())))
            .collect();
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
        let plugin = self.owner(hook, handler).map(|name| &self.plugins[name]);
        let reply = match plugin.and_then(|plugin| refusal(plugin, &request)) {
            Some((cause, message)) => Reply {
                cluster: request.cluster(),
                ..Reply::failed(hook, cause, message)
            },
            None => wire::answer_request(&*self.extension, hook, handler, &request),
        };
        let (body, mut outcome) = Outcome::split(reply);
        outcome.is_for_another_replica = plugin.is_some_and(|plugin| {
            self.compiling.contains_key(&*plugin.name)
                || differs_from_what_is_asked(plugin, &request)
        });
        (body, outcome)
    }

    /// The plugin that answers to a handler of this hook.
    pub fn owner(&self, hook: Hook, handler: &str) -> Option<&Arc<str>> {
        let (plugin, _) = Hook::of_handler(handler).filter(|(_, its_hook)| *its_hook == hook)?;
        self.plugins.get_key_value(plugin).map(|(name, _)| name)
    }

    /// Whether any plugin has not loaded.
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

    /// Two sets of one load differ only in the compilations that ended between them.
    fn has_announced(&self, name: &str, previous: &Self) -> bool {
        Arc::ptr_eq(&self.extension, &previous.extension)
            && self.plugins.get(name) == previous.plugins.get(name)
    }

    /// Logs how this set differs from the one that it replaces.
    pub fn announce(&self, previous: Option<&Self>) {
        for (name, info) in &self.plugins {
            if previous.is_some_and(|previous| self.has_announced(name, previous)) {
                continue;
            }
            let (plugin, digest, version) = (&**name, &*info.digest, &*info.version);
            let patch_digest = &*info.patch_digest;
            match (&info.error, self.replaced(name)) {
                _ if self.compiling.contains_key(name) => {
                    info!(plugin, "plugin is compiling, so its handlers fail for now");
                }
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

/// Why a call must fail without reaching its plugin. One that has not loaded gives its own reason.
fn refusal(plugin: &PluginInfo, request: &Request) -> Option<(Cause, String)> {
    if let Some(error) = &plugin.error {
        return Some((Cause::NotLoaded, error.clone()));
    }
    differs_from_what_is_asked(plugin, request)
        .then(|| (Cause::DigestMismatch, mismatch_message(&plugin.name)))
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
