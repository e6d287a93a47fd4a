//! The config and the inputs that a suite runs against.

mod shared;

use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, Input};
use capiwasm_review::suite::Suite;

pub use self::shared::SharedInputs;
use crate::{CONFIG_FILE, Config, Options, find_config};

/// That of `--config`, else the suite's own `config`, else the nearest.
pub fn config_file(suite: &Suite, options: &Options) -> Option<PathBuf> {
    let chosen = options.config.clone().or_else(|| suite.config.clone());
    chosen.or_else(|| find_config(suite.folder()))
}

/// The config in `file`, with the suite's own keys over it. Its `cluster` or `selector` becomes the
/// suite's default.
pub fn config_of(
    suite: &mut Suite,
    file: Option<&Path>,
    options: &Options,
) -> Result<Config, Error> {
    let mut config = Config::of(file, &options.plugins, &options.plugin_environment.bundled)?;
    config.capi_version = suite.capi_version.unwrap_or(config.capi_version);
    config.namespace = suite.namespace.take().or(config.namespace);
    config.env_file = suite.env_file.take().or(config.env_file);
    config.crds = suite.crds.take().unwrap_or(config.crds);
    config.assume_defaults = suite.assume_defaults.unwrap_or(config.assume_defaults);
    config.as_written = suite.as_written.unwrap_or(config.as_written);
    let is_narrowed = !options.clusters.is_empty() || options.selector.is_some();
    if suite.cluster.is_none() && suite.selector.is_none() && !is_narrowed {
        suite.cluster = config.cluster.take().map(Into::into);
        suite.selector = config.selector.take().map(Into::into);
    }
    Ok(config)
}

/// The suite's own `inputs`, or else its config's.
pub fn inputs_of(suite: &Suite, config: &Config) -> Result<Vec<Input>, Error> {
    let mut inputs = suite.inputs();
    if inputs.is_empty() {
        inputs = config.loader_inputs();
    }
    if inputs.is_empty() {
        let problem = Diagnostic::error(format!("{} has no inputs", suite.file.display()));
        let help = format!("list `inputs` in the suite or in its {CONFIG_FILE}");
        return Err(Error::unreadable(problem.help(help)));
    }
    Ok(inputs)
}
