//! All that a plugin says of itself, for people and for programs.

mod fields;
mod markdown;
mod text;

use capiwasm_manifest::Error;
use capiwasm_plugins::{Description, LoadedPlugin};
use capiwasm_sandbox::Interface;
use serde::Serialize;
use serde_json::Value;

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
}

impl Inspection {
    pub fn of(loaded: &LoadedPlugin) -> Result<Self, Error> {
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
        })
    }
}
