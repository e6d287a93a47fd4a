//! What `render`, `test` and `diff` share: their flags, their messages and their work on many Clusters.

mod interrupt;
mod messages;
mod parallel;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use capiwasm_manifest::{Error, Loader};
use capiwasm_policy::Selector;
use capiwasm_project::{Config, Options, Session, find_common_config};
use capiwasm_protocol::CapiVersion;

pub use interrupt::remove_copies_first;
pub use messages::Messages;
pub use parallel::in_order;

use crate::plugin_args::PluginArgs;
use crate::print;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct OfflineArgs {
    /// The release of Cluster API to imitate: v1.13 or v1.14 [default: v1.14]
    #[arg(long, value_name = "VERSION")]
    capi_version: Option<CapiVersion>,

    /// Select only this Cluster. May be repeated
    #[arg(long = "cluster", value_name = "[NAMESPACE/]NAME")]
    clusters: Vec<String>,

    /// Select only Clusters with these labels, as kubectl selects them: tier=production,region in (eu,us)
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Vec<Selector>,

    /// The namespace of objects that have none [default: default]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,

    /// Substitute ${VAR} from this file, as clusterctl does. May be repeated; later files win
    #[arg(long = "env-file", value_name = "FILE")]
    env_files: Vec<PathBuf>,

    /// Apply these CRDs' defaults, pruning and contract labels, and validate the result against
    /// them. May be repeated
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,

    /// Warn instead of failing when a patch needs a field that a provider's webhook may have
    /// filled in
    #[arg(long)]
    assume_defaults: bool,

    /// Ignore providers' profiles, and the built-in schemas, defaults, conversion and webhook
    /// rules of the kubeadm kinds
    #[arg(long)]
    as_written: bool,

    /// Let the config's `command` inputs run
    #[arg(long)]
    allow_exec: bool,

    #[command(flatten)]
    pub plugins: PluginArgs,
}

impl OfflineArgs {
    /// For a command that has none of the other flags.
    pub fn with_plugins(plugins: PluginArgs) -> Self {
        Self {
            plugins,
            ..Self::default()
        }
    }

    /// What `--cluster` asks for.
    pub fn clusters(&self) -> &[String] {
        &self.clusters
    }

    /// What `--selector` asks for. If it is repeated, all must hold.
    pub fn selector(&self) -> Option<Selector> {
        self.selector.iter().cloned().reduce(Selector::and)
    }

    /// The files and folders that the flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.env_files.iter().chain(&self.crds)
    }

    /// All of the flags.
    pub fn options(&self) -> Options {
        Options {
            config: self.plugins.config.clone(),
            plugins: self.plugins.plugins.clone(),
            capi_version: self.capi_version,
            clusters: self.clusters.clone(),
            selector: self.selector(),
            namespace: self.namespace.clone(),
            env_files: self.env_files.clone(),
            crds: self.crds.clone(),
            assume_defaults: self.assume_defaults,
            as_written: self.as_written,
            allow_exec: self.allow_exec,
            plugin_environment: self.plugins.environment(),
            runs: Arc::default(),
        }
    }

    /// The config of `--config`, or else the one that is found for these inputs.
    pub fn config_for(&self, inputs: &[PathBuf]) -> Result<Config, Error> {
        let file = match &self.plugins.config {
            Some(chosen) => Some(chosen.clone()),
            None => find_common_config(inputs)?,
        };
        file.iter().for_each(|file| announce_config(file.display()));
        self.plugins.config_from(file.as_deref())
    }

    /// Loads no plugin and calls no extension yet.
    pub fn session(&self, config: Config) -> Result<Session, Error> {
        Session::new(config, &self.options(), Loader::default())
    }
}

/// Says which config a command uses, since it may be far from where the command was run.
pub fn announce_config(file: impl Display) {
    print::line(&format!("config: {file}"));
}
