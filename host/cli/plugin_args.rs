//! The arguments of every command that runs plugins.

use std::path::{Path, PathBuf};

use capiwasm_manifest::Error;
use capiwasm_plugins::{Environment, NamedSource};
use capiwasm_project::{CONFIG_FILE, Config};

use crate::environment;
use crate::registry_args::RegistryArgs;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginArgs {
    /// The config file [default: ./capiwasm.yaml if it exists]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Add a plugin, or give a configured one another source: builtin:NAME@VERSION, oci://REFERENCE
    /// or a file. May be repeated. Without this flag or a config, the bundled plugins are available
    /// under their own names
    #[arg(long = "plugin", value_name = "[NAME=]SOURCE")]
    pub plugins: Vec<NamedSource>,

    #[command(flatten)]
    pub registries: RegistryArgs,
}

impl PluginArgs {
    /// The config that the flags describe, read anew on each call.
    pub fn config(&self) -> Result<Config, Error> {
        let default = Path::new(CONFIG_FILE);
        self.config_from(
            self.config
                .as_deref()
                .or(default.exists().then_some(default)),
        )
    }

    /// For a server. Were the default looked for again, a config that vanished would be reloaded as
    /// the bundled plugins.
    pub fn with_config_settled(mut self) -> Self {
        let default = Some(PathBuf::from(CONFIG_FILE)).filter(|file| file.exists());
        self.config = self.config.or(default);
        self
    }

    /// The [config](Self::config), with this file in place of `--config` and its default.
    pub fn config_from(&self, file: Option<&Path>) -> Result<Config, Error> {
        Config::of(file, &self.plugins, &environment::bundled())
    }

    /// What loading those plugins needs.
    pub fn environment(&self) -> Environment {
        environment::with(self.registries.client())
    }
}
