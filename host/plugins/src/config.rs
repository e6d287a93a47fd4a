//! A plugin's entry in `capiwasm.yaml`.

mod checks;

use std::collections::BTreeMap;

use capiwasm_manifest::Placed;
use capiwasm_oci::{PublicKey, PublicKeys};
use capiwasm_sandbox::Limits;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

pub(crate) use self::checks::MAX_NAME_LENGTH;
pub use self::checks::{check_exceptions, check_plugins};
use crate::Source;

/// One plugin.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PluginConfig {
    /// What its handlers' names start with.
    pub name: Placed<String>,
    /// `builtin:NAME@VERSION`, `oci://REFERENCE` or a path.
    #[schemars(with = "String")]
    pub source: Source,
    /// The hash that the component must have. `serve` requires it for an OCI source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Placed<String>>,
    /// Public keys in PEM, of which one must have signed an OCI source with cosign.
    #[serde(
        rename = "signedBy",
        default,
        deserialize_with = "keys_even_if_null",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Vec<String>")]
    pub signed_by: Option<PublicKeys>,
    /// Wins, key by key, over the settings that Cluster API sends.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
    /// Levels by rule id. An id such as KUB01 also stands for KUB01a, KUB01b and so on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Placed<RuleLevel>>,
    /// Rules that are off for some Clusters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
    /// The sandbox's bounds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// Whether its registry is sent no login, because the entry is not trusted.
    #[serde(skip)]
    pub without_login: bool,
}

/// What a rule's findings do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleLevel {
    /// They fail the hook.
    Error,
    /// They are only reported.
    Warning,
    /// They are dropped.
    Off,
}

/// Turns one rule off for some Clusters.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The rule's id.
    pub rule: Placed<String>,
    /// Each `NAMESPACE/NAME`, or `NAMESPACE/*`.
    pub clusters: Vec<Placed<String>>,
    /// Why, for whoever reads this file next.
    pub reason: String,
}

/// Reads `signedBy`. With nothing after it, as when its keys are commented out, it is an error.
/// serde would take that for no `signedBy` at all, and no signature would be required.
pub fn keys_even_if_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<PublicKeys>, D::Error> {
    let keys: Option<Vec<PublicKey>> = Deserialize::deserialize(deserializer)?;
    let keys = PublicKeys::try_from(keys.unwrap_or_default());
    keys.map(Some).map_err(de::Error::custom)
}

fn is_default(limits: &Limits) -> bool {
    *limits == Limits::default()
}

impl PluginConfig {
    /// A plugin with default settings, rules and limits.
    pub fn new(name: &str, source: Source) -> Self {
        Self {
            name: name.to_owned().into(),
            source,
            sha256: None,
            signed_by: None,
            settings: Map::new(),
            rules: BTreeMap::new(),
            exceptions: Vec::new(),
            limits: Limits::default(),
            without_login: false,
        }
    }

    /// The pin as a digest: `sha256:` and lower-case digits.
    pub fn pinned_digest(&self) -> Option<String> {
        let pin = self.sha256.as_ref()?;
        Some(format!(
            "sha256:{}",
            pin.strip_prefix("sha256:")
                .unwrap_or(pin)
                .to_ascii_lowercase()
        ))
    }
}
