//! All that a plugin says of itself, for people and for programs.

mod fields;
mod markdown;
mod profile;
mod text;

use capiwasm_manifest::Error;
use capiwasm_plugins::{CarriedProfile, Description, LoadedPlugin};
use capiwasm_protocol::{Rule, RuleEffect};
use capiwasm_sandbox::Interface;
use serde::Serialize;
use serde_json::Value;

use self::profile::ProfileSummary;
use crate::single_plugin;

/// Its JSON is the output of `inspect -o json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    #[serde(flatten)]
    description: Description,
    digest: String,
    size: usize,
    contract_version: String,
    hooks: Vec<&'static str>,
    variables: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<ProfileSummary>,
}

impl Inspection {
    pub fn of(loaded: &LoadedPlugin, carried: Option<&CarriedProfile>) -> Result<Self, Error> {
        let hooks = [
            Interface::Variables,
            Interface::Patches,
            Interface::Validation,
            Interface::Changes,
        ];
        Ok(Self {
            description: loaded.description.clone(),
            digest: loaded.digest.clone(),
            size: loaded.size,
            contract_version: loaded.plugin.contract_version().to_string(),
            hooks: hooks
                .into_iter()
                .filter(|hook| loaded.plugin.exports(*hook))
                .map(Interface::name)
                .collect(),
            variables: single_plugin::variables(loaded)?,
            profile: carried.map(ProfileSummary::of),
        })
    }
}

/// A rule's summary, and what its findings say of machines.
fn summary_with_effect(rule: &Rule) -> String {
    let effect = match rule.effect {
        None => return rule.summary.clone(),
        Some(RuleEffect::Replaced) => "Otherwise machines are replaced.",
        Some(RuleEffect::Unknown) => "Otherwise the effect is unknown.",
    };
    format!("{} {effect}", rule.summary).trim_start().to_owned()
}
