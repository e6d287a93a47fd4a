use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use capiwasm_manifest::{Diagnostic, Error, did_you_mean, terminal_safe};
use capiwasm_protocol::{
    Answer, CapiVersion, Cause, ClusterName, Consequence, Extension, Failure, Hook, Patch,
    PluginInfo, Request, RuleSetting,
};
use capiwasm_sandbox::Interface;
use serde_json::{Value, json};

use crate::answer::flatten;
use crate::{CarriedProfile, Environment, LoadedPlugin, PluginConfig, Source};

/// A config's plugins as one Runtime Extension.
///
/// Each is loaded when first needed, and only once. One that cannot load answers `Failure` and
/// affects no other.
pub struct Plugins {
    slots: Vec<Slot>,
    capi_version: CapiVersion,
    environment: Environment,
}

struct Slot {
    config: PluginConfig,
    loaded: Arc<OnceLock<Result<LoadedPlugin, Diagnostic>>>,
    /// A component that is read and still to compile. It is kept because its file may change, and
    /// must not be loaded with the config from before that.
    uncompiled: Mutex<Option<Cow<'static, [u8]>>>,
    /// What reading its source gave.
    carried: OnceLock<Result<Option<CarriedProfile>, Error>>,
}

impl Slot {
    fn load(&self, environment: &Environment) -> Result<LoadedPlugin, Diagnostic> {
        let uncompiled = self.uncompiled().take();
        match uncompiled {
            Some(bytes) => LoadedPlugin::of_component(&self.config, &bytes, &environment.sandbox),
            None => LoadedPlugin::load(&self.config, environment),
        }
    }

    fn load_quickly(&self, environment: &Environment) -> Result<Option<LoadedPlugin>, Diagnostic> {
        let component = self.config.read_component(environment)?;
        let loaded = LoadedPlugin::quickly(&self.config, &component, &environment.sandbox)?;
        if loaded.is_none() {
            *self.uncompiled() = Some(component);
        }
        Ok(loaded)
    }

    fn uncompiled(&self) -> MutexGuard<'_, Option<Cow<'static, [u8]>>> {
        self.uncompiled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it has the very plugin that loading `config` would give.
    fn has_loaded(&self, config: &PluginConfig) -> bool {
        let has_fixed_bytes = match config.source {
            Source::Builtin { .. } => true,
            Source::Oci(_) => config.sha256.is_some(),
            Source::File(_) => false,
        };
        has_fixed_bytes
            && matches!(self.loaded.get(), Some(Ok(_)))
            && json!(self.config) == json!(config)
    }
}

impl Plugins {
    /// Loads nothing yet.
    pub fn new(
        plugins: &[PluginConfig],
        capi_version: CapiVersion,
        environment: Environment,
    ) -> Self {
        let slots = plugins.iter().map(|config| Slot {
            config: config.clone(),
            loaded: Arc::default(),
            uncompiled: Mutex::default(),
            carried: OnceLock::new(),
        });
        Self {
            slots: slots.collect(),
            capi_version,
            environment,
        }
    }

    /// Shares with `previous` each plugin that cannot have changed, so that a registry which is
    /// down does not break a working plugin when another is edited.
    pub fn reusing(mut self, previous: &Self) -> Self {
        for slot in &mut self.slots {
            if let Some(old) = previous.slot(&slot.config.name)
                && old.has_loaded(&slot.config)
            {
                slot.loaded = old.loaded.clone();
            }
        }
        self
    }

    /// Checks that every source can be read, matches its pin and carries no bad profile, without
    /// compiling any. A server must carry on without a plugin; an offline command should stop.
    pub fn check_sources(&self) -> Result<(), Error> {
        let problems = self
            .slots
            .iter()
            .filter_map(|slot| self.read(slot).as_ref().err());
        problems.cloned().reduce(Error::and).map_or(Ok(()), Err)
    }

    /// The profiles that the plugins carry, in the config's order, whether or not a class names them.
    /// Only [`check_sources`](Self::check_sources) tells of one that cannot be read.
    pub fn profiles(&self) -> impl Iterator<Item = &CarriedProfile> {
        let read = self.slots.iter().map(|slot| self.read(slot));
        read.filter_map(|carried| carried.as_ref().ok()?.as_ref())
    }

    fn read<'a>(&self, slot: &'a Slot) -> &'a Result<Option<CarriedProfile>, Error> {
        slot.carried.get_or_init(|| {
            let component = slot.config.read_component(&self.environment);
            CarriedProfile::of(&slot.config.name, &component.map_err(Error::unreadable)?)
        })
    }

    fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| *slot.config.name == name)
    }

    fn load<'a>(&self, slot: &'a Slot) -> Result<&'a LoadedPlugin, Failure> {
        slot.loaded
            .get_or_init(|| slot.load(&self.environment))
            .as_ref()
            .map_err(|problem| Failure {
                cause: Cause::NotLoaded,
                message: problem.to_string(),
            })
    }

    fn handler(&self, hook: Hook, handler: &str) -> Result<&LoadedPlugin, Failure> {
        let slot = Hook::of_handler(handler)
            .filter(|(_, its_hook)| *its_hook == hook)
            .and_then(|(name, _)| self.slot(name));
        self.load(slot.ok_or_else(|| self.unknown_handler(hook, handler))?)
    }

    fn unknown_handler(&self, hook: Hook, handler: &str) -> Failure {
        let known: Vec<_> = self
            .slots
            .iter()
            .map(|slot| hook.handler(&slot.config.name))
            .collect();
        let hint = match did_you_mean(handler, &known) {
            Some(meant) => format!("did you mean {meant}?"),
            None if known.is_empty() => "no plugin is configured".into(),
            None => format!("there are {}", known.join(", ")),
        };
        let message = format!(
            "there is no {} handler named {:.80}; {hint}",
            hook.name(),
            terminal_safe(handler)
        );
        Failure {
            cause: Cause::UnknownHandler,
            message,
        }
    }
}

impl Extension for Plugins {
    fn generate_patches(&self, handler: &str, request: &Request) -> Answer<Vec<Patch>> {
        flatten(
            self.handler(Hook::GeneratePatches, handler)
                .and_then(|plugin| plugin.generate_patches(self.capi_version, request)),
        )
    }

    fn validate_topology(&self, handler: &str, request: &Request) -> Answer<()> {
        flatten(
            self.handler(Hook::ValidateTopology, handler)
                .and_then(|plugin| plugin.validate_topology(request)),
        )
    }

    fn discover_variables(&self, handler: &str, request: &Request) -> Answer<Vec<Value>> {
        flatten(
            self.handler(Hook::DiscoverVariables, handler)
                .map(|plugin| plugin.discover_variables(request)),
        )
    }

    fn compare(
        &self,
        handler: &str,
        before: &Request,
        after: &Request,
    ) -> Option<Answer<Vec<Consequence>>> {
        let hook = Hook::of_handler(handler).map_or(Hook::GeneratePatches, |(_, hook)| hook);
        match self.handler(hook, handler) {
            Ok(loaded) if !loaded.plugin.exports(Interface::Changes) => None,
            loaded => Some(flatten(
                loaded.and_then(|plugin| plugin.compare(before, after)),
            )),
        }
    }

    fn plugin_names(&self) -> Vec<&str> {
        self.slots
            .iter()
            .map(|slot| slot.config.name.as_str())
            .collect()
    }

    fn load_quickly(&self, name: &str) -> bool {
        let Some(slot) = self.slot(name).filter(|slot| slot.loaded.get().is_none()) else {
            return true;
        };
        let Some(loaded) = slot.load_quickly(&self.environment).transpose() else {
            return false;
        };
        slot.loaded.get_or_init(|| loaded);
        true
    }

    fn plugin(&self, name: &str) -> Option<PluginInfo> {
        let info = PluginInfo {
            name: name.to_owned(),
            ..PluginInfo::default()
        };
        Some(match self.load(self.slot(name)?) {
            Ok(plugin) => PluginInfo {
                digest: plugin.digest.clone(),
                patch_digest: plugin.patch_digest.clone(),
                version: plugin.description.version.clone(),
                settings: plugin.settings.clone(),
                rules: plugin.active_rules(),
                updated_in_place: plugin.description.updated_in_place.clone(),
                has_effects: plugin
                    .description
                    .rules
                    .iter()
                    .any(|rule| rule.effect.is_some()),
                ..info
            },
            Err(failure) => PluginInfo {
                error: Some(failure.message),
                ..info
            },
        })
    }

    fn rule_setting(&self, plugin: &str, rule: &str, cluster: &ClusterName) -> Option<RuleSetting> {
        let plugin = self.load(self.slot(plugin)?).ok()?;
        let level = plugin.policy.treatment(rule)?.level(Some(cluster));
        Some(level.map_or(RuleSetting::Silenced, RuleSetting::At))
    }
}
