//! What the command line says.

use std::path::PathBuf;
use std::sync::Arc;

use capiwasm_inputs::Runs;
use capiwasm_plugins::{Environment, NamedSource};
use capiwasm_policy::Selector;
use capiwasm_protocol::CapiVersion;

/// The flags of the offline commands. Each wins over its key in a config, and is trusted.
#[derive(Clone, Debug)]
pub struct Options {
    /// `--config`.
    pub config: Option<PathBuf>,
    /// `--plugin`.
    pub plugins: Vec<NamedSource>,
    /// `--capi-version`.
    pub capi_version: Option<CapiVersion>,
    /// `--cluster`.
    pub clusters: Vec<String>,
    /// `--selector`.
    pub selector: Option<Selector>,
    /// `--namespace`.
    pub namespace: Option<String>,
    /// `--env-file`.
    pub env_files: Vec<PathBuf>,
    /// `--crds`.
    pub crds: Vec<PathBuf>,
    /// `--assume-defaults`.
    pub assume_defaults: bool,
    /// `--as-written`.
    pub as_written: bool,
    /// `--allow-exec`. Files that may run programs can do anything, so it lifts all distrust of them.
    pub allow_exec: bool,
    /// What loading a plugin needs.
    pub plugin_environment: Environment,
    /// What kustomize, helm and flux have built so far.
    pub runs: Arc<Runs>,
}

impl Options {
    /// The files that `--plugin` names.
    pub(crate) fn plugin_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.plugins.iter().filter_map(|flag| flag.source.path())
    }

    /// The files that `--config`, `--env-file` and `--crds` name.
    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let inputs = self.env_files.iter_mut().chain(&mut self.crds);
        inputs.chain(&mut self.config)
    }
}
