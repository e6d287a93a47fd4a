//! An entry of the config's `policies`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use capiwasm_manifest::{Diagnostic, Placed, has_manifest_ending};
use capiwasm_plugins::{
    Exception, PluginConfig, PublicKeys, RuleLevel, Source, check_exceptions, check_plugins,
    keys_even_if_null,
};
use capiwasm_policy::{OVERRIDABLE, Selector};
use capiwasm_sandbox::Limits;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// A file of ValidatingAdmissionPolicies, or a plugin that runs as a policy.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub struct PolicyConfig {
    /// Its source, levels and exceptions. The other fields are only for a plugin.
    pub entry: PluginConfig,
    /// The Clusters that a plugin runs on.
    pub selector: Option<Selector>,
    /// Whether an override may name a plugin.
    pub overridable: bool,
    /// Whether its name is written, and not taken from its source.
    is_named: bool,
}

/// A file of ValidatingAdmissionPolicies, or a plugin that runs as a policy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    /// A `.yaml`, `.yml` or `.json` file of policies and their Bindings. Or a plugin: a path, `oci://REFERENCE` or `builtin:NAME@VERSION`.
    #[schemars(with = "String")]
    source: Placed<Source>,
    /// Levels by rule id. A ValidatingAdmissionPolicy's id is its name.
    #[serde(default)]
    rules: BTreeMap<String, Placed<RuleLevel>>,
    /// Rules that are off for some Clusters.
    #[serde(default)]
    exceptions: Vec<Exception>,
    /// A plugin's name. The default is its source's.
    name: Option<Placed<String>>,
    /// The labels of the Clusters that a plugin runs on. The default is every Cluster.
    selector: Option<Selector>,
    /// Whether the annotation `capiwasm/override` may name a plugin or its rules.
    #[serde(default)]
    overridable: bool,
    /// The hash that a plugin must have.
    sha256: Option<Placed<String>>,
    /// Public keys in PEM, of which one must have signed a plugin's OCI source with cosign.
    #[serde(
        rename = "signedBy",
        default,
        deserialize_with = "keys_even_if_null",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Vec<String>")]
    signed_by: Option<PublicKeys>,
    /// A plugin's settings.
    #[serde(default)]
    settings: Map<String, Value>,
    /// The bounds of a plugin's sandbox.
    #[serde(default)]
    limits: Limits,
}

impl From<Written> for PolicyConfig {
    fn from(written: Written) -> Self {
        let source = written.source;
        Self {
            is_named: written.name.is_some(),
            entry: PluginConfig {
                name: written
                    .name
                    .unwrap_or_else(|| source.with(source.default_name())),
                sha256: written.sha256,
                signed_by: written.signed_by,
                settings: written.settings,
                rules: written.rules,
                exceptions: written.exceptions,
                limits: written.limits,
                ..PluginConfig::new("", (*source).clone())
            },
            selector: written.selector,
            overridable: written.overridable,
        }
    }
}

impl PolicyConfig {
    /// Whether it is a plugin, and not a file of ValidatingAdmissionPolicies.
    pub fn is_plugin(&self) -> bool {
        !self
            .entry
            .source
            .path()
            .is_some_and(|path| has_manifest_ending(path))
    }

    /// All that is wrong with it, as far as that shows without its source.
    pub(super) fn check(&self) -> Vec<Diagnostic> {
        let entry = &self.entry;
        if entry.source.path().is_some_and(|path| path.is_dir()) {
            let problem = Diagnostic::error("the source of a policy cannot be a folder");
            return vec![
                problem
                    .at(entry.name.location())
                    .help("give each file an entry of its own"),
            ];
        }
        if self.is_plugin() {
            return check_plugins(std::slice::from_ref(entry));
        }
        let for_plugins = [
            (
                "name",
                self.is_named,
                "a policy's name is its metadata.name".to_owned(),
            ),
            (
                "selector",
                self.selector.is_some(),
                "use the policy's objectSelector".to_owned(),
            ),
            (
                "overridable",
                self.overridable,
                format!("annotate the policy {OVERRIDABLE}: \"true\""),
            ),
            ("sha256", entry.sha256.is_some(), "remove it".to_owned()),
            (
                "signedBy",
                entry.signed_by.is_some(),
                "remove it".to_owned(),
            ),
            (
                "settings",
                !entry.settings.is_empty(),
                "use the policy's variables".to_owned(),
            ),
            (
                "limits",
                entry.limits != Limits::default(),
                "remove it".to_owned(),
            ),
        ];
        let misplaced = for_plugins
            .into_iter()
            .filter(|(_, is_set, _)| *is_set)
            .map(|(key, _, help)| {
                let problem = format!(
                    "`{key}` is only for a plugin, and {} is a file of policies",
                    entry.source
                );
                Diagnostic::error(problem)
                    .at(entry.name.location())
                    .help(help)
            });
        misplaced
            .chain(check_exceptions(&entry.exceptions))
            .collect()
    }
}

/// As a config writes it.
impl Serialize for PolicyConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entry = json!(self.entry);
        if let Some(members) = entry.as_object_mut().filter(|_| !self.is_plugin()) {
            members.remove("name");
        }
        if let Some(selector) = &self.selector {
            entry["selector"] = json!(selector);
        }
        if self.overridable {
            entry["overridable"] = true.into();
        }
        entry.serialize(serializer)
    }
}

impl JsonSchema for PolicyConfig {
    fn schema_name() -> Cow<'static, str> {
        "PolicyConfig".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}
