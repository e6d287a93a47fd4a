//! The arguments of every command that runs plugins.

use std::env;
use std::path::{Path, PathBuf};

use capiwasm_manifest::Error;
use capiwasm_plugins::{Bundled, CONFIG_FILE, Config, Environment};
use capiwasm_sandbox::{Compiler, Sandbox};
use etcetera::base_strategy::{BaseStrategy, Xdg};

use crate::registry_args::RegistryArgs;

/// The hidden command under which this binary compiles for itself.
pub const COMPILE_SUBCOMMAND: &str = "internal-compile";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginArgs {
    /// The config file [default: ./capiwasm.yaml if it exists]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Add a plugin, or give a configured one another source: builtin:NAME@VERSION, oci://REFERENCE
    /// or a file. With neither this nor a config, the bundled plugins are there under their own names
    #[arg(long = "plugin", value_name = "[NAME=]SOURCE")]
    pub plugins: Vec<String>,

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

    /// The same, with this file in place of `--config` and its default.
    pub fn config_from(&self, file: Option<&Path>) -> Result<Config, Error> {
        let config = match file {
            Some(file) => Config::read(file)?,
            None if self.plugins.is_empty() => Config::of_bundled(&bundled()),
            None => Config::default(),
        };
        self.plugins
            .iter()
            .try_fold(config, |config, plugin| config.with_plugin(plugin))
    }

    /// What loading those plugins needs.
    pub fn environment(&self) -> Environment {
        environment_with(&self.registries)
    }
}

/// What loading a plugin needs, in a command that has no flags for registries.
pub fn environment() -> Environment {
    environment_with(&RegistryArgs::default())
}

/// What loading any plugin needs.
pub fn environment_with(registries: &RegistryArgs) -> Environment {
    Environment {
        sandbox: sandbox(),
        bundled: bundled(),
        registries: registries.client(),
    }
}

/// Compiles with this binary, and caches in [`cache_folder`].
fn sandbox() -> Sandbox {
    // On Linux this stays the running build even after an upgrade has replaced the file.
    let running = Path::new("/proc/self/exe");
    let program = if running.exists() {
        running.into()
    } else {
        env::current_exe().unwrap_or_default()
    };
    Sandbox {
        compiler: Compiler {
            program,
            subcommand: COMPILE_SUBCOMMAND,
            // What the allocator reserves counts against `compileMemory`, and its default is 1 GiB.
            environment: &[("MIMALLOC_ARENA_RESERVE", "32MiB")],
        },
        cache: cache_folder().map(|folder| folder.join("compiled")),
    }
}

/// `$CAPIWASM_CACHE_DIR`, else `capiwasm` in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = env::var_os("CAPIWASM_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(Xdg::new().ok()?.cache_dir().join("capiwasm")))
}

fn bundled() -> Vec<Bundled> {
    capiwasm_bundled::PLUGINS
        .iter()
        .map(|&(name, version, component)| Bundled {
            name,
            version,
            component,
        })
        .collect()
}
