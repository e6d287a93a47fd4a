use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Answer, Cause, ClusterName, Level, Patch, Request, Role, UpgradePlan, UpgradeRequest};

/// A Runtime Extension. Calls block, and may come from many threads at once.
///
/// `handler` is the name that discovery advertises, without the ExtensionConfig's name.
pub trait Extension: Send + Sync {
    /// The patches for the request's items, to be applied in order.
    fn generate_patches(&self, handler: &str, request: &Request) -> Answer<Vec<Patch>>;

    /// Accepts or refuses the patched items.
    fn validate_topology(&self, handler: &str, request: &Request) -> Answer<()>;

    /// Variable definitions, each `{name, required, schema: {openAPIV3Schema}}`.
    fn discover_variables(&self, handler: &str, request: &Request) -> Answer<Vec<Value>>;

    /// Offline only: whether the provider would accept the update from one set of patched items to
    /// the other, and what that does to machines. `handler` is any of the plugin's. `None` means that
    /// it has no such check.
    fn compare(
        &self,
        _handler: &str,
        _before: &Request,
        _after: &Request,
    ) -> Option<Answer<Vec<Consequence>>> {
        None
    }

    /// Offline only: the versions that an upgrade goes through. [`Cause::Skipped`] if it cannot be asked.
    fn generate_upgrade_plan(
        &self,
        _handler: &str,
        _request: UpgradeRequest,
    ) -> Answer<UpgradePlan> {
        Answer::failed(Cause::Skipped, "the extension is not called")
    }

    /// The names of its plugins, in the config's order, without loading any.
    fn plugin_names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Loads a plugin, or fails to, unless that would take minutes. After `false`, it is
    /// [`plugin`](Self::plugin) that takes them.
    fn load_quickly(&self, _name: &str) -> bool {
        true
    }

    /// What is known of a plugin, loading it if need be.
    fn plugin(&self, _name: &str) -> Option<PluginInfo> {
        None
    }

    /// What the config makes of a plugin's rule for one Cluster. `None` if the plugin does not declare it.
    fn rule_setting(
        &self,
        _plugin: &str,
        _rule: &str,
        _cluster: &ClusterName,
    ) -> Option<RuleSetting> {
        None
    }
}

/// What a config's levels and exceptions make of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSetting {
    /// Its findings have this level.
    At(Level),
    /// Its findings are dropped.
    Silenced,
}

/// What is known of a configured plugin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PluginInfo {
    /// Its name in the config.
    pub name: String,
    /// `sha256:` and the hash of its component. Empty if that could not be read.
    pub digest: String,
    /// `sha256:` and a hash of what decides its patches: its code and its settings. Empty if it
    /// could not be loaded.
    pub patch_digest: String,
    /// The version that it gives itself.
    pub version: String,
    /// The config's settings for it, which may hold secrets.
    pub settings: Map<String, Value>,
    /// The rules that it declares and the config leaves on, at their configured levels.
    pub rules: Vec<Rule>,
    /// Template kinds whose provider updates them in place, once [`Extension::compare`] accepts.
    pub updated_in_place: Vec<String>,
    /// Whether any rule that it declares has an effect, even one that is turned off.
    pub has_effects: bool,
    /// Why it could not be loaded. Its handlers then answer `Failure`.
    pub error: Option<String>,
}

/// A check that a plugin may report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// Such as `AKS20`.
    pub id: String,
    /// What a finding does to its hook.
    pub level: Level,
    /// What must hold.
    #[serde(default)]
    pub summary: String,
    /// What a finding of [`Extension::compare`] says the update does to machines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<RuleEffect>,
}

/// What a rule says an update does to machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleEffect {
    /// They are replaced.
    Replaced,
    /// The plugin cannot tell. An effect that a later release adds is read as this one.
    #[serde(other)]
    Unknown,
}

/// A finding of a rule that has an effect. It holds whatever the rule's level, since silencing a
/// message does not keep a machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Consequence {
    /// The rule's effect.
    pub effect: RuleEffect,
    /// The plugin's name in the config.
    pub plugin: String,
    /// The rule's id.
    pub rule: String,
    /// The template that the finding is about, if any.
    pub role: Option<Role>,
    /// A path in that template. It may be empty.
    pub field: String,
}
