//! Loads and checks one plugin, for the commands that are about a plugin and not about a class.

use std::borrow::Cow;

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_plugins::{Environment, LoadedPlugin, PluginConfig};
use capiwasm_protocol::Request;
use capiwasm_schema::Variable;
use serde_json::Value;

use crate::print;

/// A plugin's bytes, once they have proved to be a plugin that this capiwasm can run.
pub fn load(
    config: &PluginConfig,
    environment: &Environment,
) -> Result<(Cow<'static, [u8]>, LoadedPlugin), Error> {
    let component = config
        .read_component(environment)
        .map_err(Error::unreadable)?;
    let plugin = LoadedPlugin::of_component(config, &component, &environment.sandbox)
        .map_err(Error::refused)?;
    Ok((component, plugin))
}

/// The variables that it defines with no settings.
pub fn variables(plugin: &LoadedPlugin) -> Result<Vec<Value>, Error> {
    let answer = plugin.discover_variables(&Request::default());
    answer.result.map_err(|failure| refusal(failure.message))
}

/// A schema that Cluster API refuses halts every Cluster of the class.
pub fn check_variables(plugin: &LoadedPlugin) -> Result<(), Error> {
    let mut refusals = Vec::new();
    for definition in variables(plugin)? {
        let name = &definition["name"];
        match Variable::compile_discovered(&definition) {
            Ok(variable) => variable.ignored().iter().for_each(|path| {
                print::diagnostic(&Diagnostic::warning(format!(
                    "variable {name}: Cluster API does not know {path}, and would drop it"
                )));
            }),
            Err(violations) => refusals.extend(violations.iter().map(|violation| {
                refusal(format!(
                    "Cluster API would refuse the variable {name}: {violation}"
                ))
            })),
        }
    }
    refusals.into_iter().reduce(Error::and).map_or(Ok(()), Err)
}

fn refusal(message: String) -> Error {
    Error::refused(Diagnostic::error(message))
}
