//! What `render`, `test` and `diff` share: their flags, and the way from those to a fleet.

mod messages;
mod parallel;

use std::path::PathBuf;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Error, Input, Loader, Variables, read_text};
use capiwasm_plugins::{Config, ExtensionConfig, Plugins};
use capiwasm_protocol::{CapiVersion, ClusterName, Extension};
use capiwasm_remote::{Remote, Skipped};
use capiwasm_topology::{Crds, Environment, Extensions, Fleet};

pub use messages::{Messages, count};
pub use parallel::in_order;

use crate::plugin_args::PluginArgs;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct OfflineArgs {
    /// The release of Cluster API to imitate: v1.13 or v1.14 [default: v1.14]
    #[arg(long, value_name = "VERSION")]
    capi_version: Option<CapiVersion>,

    /// Only this Cluster. May be repeated
    #[arg(long = "cluster", value_name = "[NAMESPACE/]NAME")]
    clusters: Vec<String>,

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

    /// Let a patch pass, with a warning, where it needs a field that a provider's webhook may have
    /// filled in
    #[arg(long)]
    assume_defaults: bool,

    /// Let the config's `command` inputs run
    #[arg(long)]
    allow_exec: bool,

    #[command(flatten)]
    pub plugins: PluginArgs,
}

/// One management cluster, as a config and the flags describe it. A flag wins over its config key.
pub struct Session {
    pub config: Config,
    pub loader: Loader,
    pub environment: Environment,
    /// The Clusters that were asked for, or none for all.
    wanted: Vec<String>,
    plugins: Arc<Plugins>,
}

impl OfflineArgs {
    /// The files that `--config`, `--env-file` and `--crds` name.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let inputs = self.env_files.iter_mut().chain(&mut self.crds);
        inputs.chain(&mut self.plugins.config)
    }

    /// What `--cluster` asks for.
    pub fn clusters(&self) -> &[String] {
        &self.clusters
    }

    /// The files and folders that the flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.env_files.iter().chain(&self.crds)
    }

    /// Loads no plugin and calls no extension yet.
    pub fn session(&self, mut config: Config) -> Result<Session, Error> {
        config.capi_version = self.capi_version.unwrap_or(config.capi_version);
        let plugins = Arc::new(Plugins::new(&config, self.plugins.environment()));
        let others = config
            .extensions
            .iter()
            .map(|other| Ok((other.name.to_string(), connect(other)?)));
        let mut environment = Environment {
            capi_version: config.capi_version,
            crds: Arc::new(read_crds(flag_or(&self.crds, &config.crds))?),
            assume_defaults: self.assume_defaults || config.assume_defaults,
            extensions: Extensions {
                plugins: Some(plugins.clone()),
                others: others.collect::<Result<_, Error>>()?,
            },
            ..Environment::default()
        };
        if let Some(namespace) = self.namespace.as_ref().or(config.namespace.as_ref()) {
            environment.namespace.clone_from(namespace);
        }
        let mut loader = Loader {
            allow_exec: self.allow_exec,
            ..Loader::default()
        };
        for file in flag_or(&self.env_files, config.env_file.as_slice()) {
            loader
                .variables
                .get_or_insert_default()
                .extend(Variables::read(file)?);
        }
        let wanted = flag_or(&self.clusters, config.cluster.as_slice()).to_vec();
        Ok(Session {
            config,
            loader,
            environment,
            wanted,
            plugins,
        })
    }
}

impl Session {
    /// Fails if a configured plugin cannot be read, whether or not a class names it.
    pub fn check_sources(&self) -> Result<(), Error> {
        self.plugins.check_sources()
    }

    /// The inputs that PATH arguments name, or without any those of the config.
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Vec<Input>, Error> {
        let inputs = if paths.is_empty() {
            self.config.loader_inputs()
        } else {
            paths.iter().map(Input::from_argument).collect()
        };
        if inputs.is_empty() {
            let help =
                "give a file, a folder or - for standard input, or list `inputs` in capiwasm.yaml";
            return Err(Error::unreadable(
                Diagnostic::error("there are no inputs").help(help),
            ));
        }
        Ok(inputs)
    }

    /// The fleet, and how many documents were no Kubernetes objects.
    pub fn load(&self, inputs: &[Input]) -> Result<(Fleet, usize), Error> {
        let loaded = self.loader.load(inputs)?;
        Ok((
            Fleet::new(loaded.documents, self.environment.clone()),
            loaded.foreign,
        ))
    }

    /// The Clusters that `--cluster` asks for. It is an error if one is missing, or there is none.
    pub fn select<'a>(
        &self,
        names: impl Iterator<Item = &'a ClusterName>,
    ) -> Result<Vec<&'a ClusterName>, Error> {
        let is_named = |cluster: &ClusterName, wanted: &String| {
            cluster.name == *wanted || cluster.to_string() == *wanted
        };
        let mut names: Vec<_> = names.collect();
        if let Some(missing) = self
            .wanted
            .iter()
            .find(|wanted| !names.iter().any(|name| is_named(name, wanted)))
        {
            let known = names
                .iter()
                .flat_map(|name| [name.name.clone(), name.to_string()]);
            let problem = Diagnostic::error(format!(
                "the inputs hold no Cluster {missing:?} with a topology"
            ));
            return Err(Error::refused(problem.suggest(missing, known)));
        }
        names.retain(|name| {
            self.wanted.is_empty() || self.wanted.iter().any(|wanted| is_named(name, wanted))
        });
        if names.is_empty() {
            let problem = Diagnostic::error("the inputs hold no Cluster with a topology");
            return Err(Error::refused(
                problem.help("add a file with a Cluster that has spec.topology"),
            ));
        }
        Ok(names)
    }
}

fn flag_or<'a, T>(flag: &'a [T], config: &'a [T]) -> &'a [T] {
    if flag.is_empty() { config } else { flag }
}

fn read_crds(paths: &[PathBuf]) -> Result<Crds, Error> {
    if paths.is_empty() {
        return Ok(Crds::default());
    }
    let inputs: Vec<_> = paths.iter().map(Input::from_argument).collect();
    let crds = Crds::new(Loader::default().load(&inputs)?.documents)?;
    if crds.is_empty() {
        let problem = Diagnostic::error("--crds names no CustomResourceDefinition");
        return Err(Error::refused(
            problem.help("give a provider's CRDs, or its whole release manifest"),
        ));
    }
    Ok(crds)
}

fn connect(config: &ExtensionConfig) -> Result<Arc<dyn Extension>, Error> {
    let Some(url) = &config.url else {
        return Ok(Arc::new(Skipped));
    };
    let authority = config.ca.as_ref().map(read_text).transpose()?;
    let remote = Remote::new(
        url,
        authority.as_ref().map(String::as_bytes),
        config.settings.clone(),
    )
    .map_err(|error| {
        let problem = Diagnostic::error(format!("extension {:?}: {error}", *config.name));
        Error::unreadable(
            config
                .name
                .location()
                .into_iter()
                .fold(problem, Diagnostic::at),
        )
    })?;
    Ok(Arc::new(remote))
}
