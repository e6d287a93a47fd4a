//! The way from a config and the flags to a fleet.

use std::path::PathBuf;
use std::sync::Arc;

use capiwasm_inputs::{Builders, Downloads};
use capiwasm_manifest::{Diagnostic, Error, Input, Loader, Variables, read_text, real_path};
use capiwasm_plugins::Plugins;
use capiwasm_policy::Policies;
use capiwasm_protocol::{ClusterName, Extension};
use capiwasm_remote::{Remote, Skipped};
use capiwasm_topology::{Crds, Environment, Extensions, Fleet};

use crate::revision::downloaded_chart;
use crate::{Config, ExtensionConfig, Leftovers, Options, Selection, policies};

/// One management cluster, as a config and the flags describe it. A flag wins over its config key.
pub struct Session {
    /// The config that it was made from.
    pub config: Config,
    /// Reads its inputs.
    pub loader: Loader,
    /// What its fleets are made with.
    pub environment: Environment,
    selection: Selection,
    plugins: Arc<Plugins>,
    plugin_environment: capiwasm_plugins::Environment,
}

impl Session {
    /// Compiles no plugin and calls no extension yet. `loader` says where files may be and what they
    /// are called; the session gives it the variables.
    pub fn new(mut config: Config, options: &Options, mut loader: Loader) -> Result<Self, Error> {
        config.capi_version = options.capi_version.unwrap_or(config.capi_version);
        let plugins = Arc::new(Plugins::new(
            &config.plugins,
            config.capi_version,
            options.plugin_environment.clone(),
        ));
        let others = config
            .extensions
            .iter()
            .map(|other| Ok((other.name.to_string(), connect(other)?)));
        let mut environment = Environment {
            capi_version: config.capi_version,
            crds: Arc::new(read_crds(flag_or(&options.crds, &config.crds), &loader)?),
            profiles: config.all_profiles(&loader, &plugins)?,
            assume_defaults: options.assume_defaults || config.assume_defaults,
            as_written: options.as_written || config.as_written,
            extensions: Extensions {
                plugins: Some(plugins.clone()),
                others: others.collect::<Result<_, Error>>()?,
            },
            rules: config.own_rules(),
            sample_clusters: config.sample_clusters,
            ..Environment::default()
        };
        if let Some(namespace) = options.namespace.as_ref().or(config.namespace.as_ref()) {
            environment.namespace.clone_from(namespace);
        }
        loader.allow_exec = options.allow_exec;
        loader.ignored = config.ignored();
        // Only the loader of a revision shows its files under other names.
        let is_revision = loader.shown_as.is_some();
        loader.builder = Some(Arc::new(Builders {
            runs: Arc::clone(&options.runs),
            urls: config.repository.clone(),
            namespace: environment.namespace.clone(),
            downloads: is_revision.then_some(downloaded_chart as Downloads),
        }));
        for file in flag_or(&options.env_files, config.env_file.as_slice()) {
            let mut variables = Variables::read(file)?;
            // The config's file is as public as the repository. The flag's may be a CI job's secrets.
            if !options.env_files.is_empty() {
                variables = variables.private();
            }
            loader.variables.get_or_insert_default().extend(variables);
        }
        // Either flag takes the place of both keys, which would otherwise narrow what it asks for.
        let selection = if options.clusters.is_empty() && options.selector.is_none() {
            Selection::new(config.cluster.as_slice(), config.selector.clone())
        } else {
            Selection::new(&options.clusters, options.selector.clone())
        };
        Ok(Self {
            config,
            loader,
            environment,
            selection,
            plugins,
            plugin_environment: options.plugin_environment.clone(),
        })
    }

    /// Fails if a configured plugin cannot be read, whether or not a class names it.
    pub fn check_sources(&self) -> Result<(), Error> {
        self.plugins.check_sources()
    }

    /// Reads and compiles the config's policies.
    pub fn policies(&self) -> Result<Arc<Policies>, Error> {
        policies::load(&self.config, &self.loader, &self.plugin_environment, &[])
    }

    /// The text of each profile that a plugin carries.
    pub(crate) fn carried_profiles(&self) -> Vec<String> {
        let carried = self.plugins.profiles();
        carried.map(|carried| carried.text.clone()).collect()
    }

    /// The inputs that PATH arguments name, or without any those of the config.
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Vec<Input>, Error> {
        let inputs = if paths.is_empty() || self.is_own_folder(paths) {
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

    /// The folder of a config with typed inputs stands for them, as it does in a diff.
    fn is_own_folder(&self, paths: &[PathBuf]) -> bool {
        let mut own = self.config.file.iter().chain([&self.config.folder]);
        self.config.has_typed_inputs()
            && matches!(paths, [only] if own.any(|path| real_path(path) == real_path(only)))
    }

    /// The fleet, and what else the inputs hold.
    pub fn load(&self, inputs: &[Input]) -> Result<(Fleet, Leftovers), Error> {
        let _task = capiwasm_progress::Task::start("Reading the inputs");
        let loaded = self.loader.load(inputs)?;
        let leftovers = Leftovers::of(&loaded);
        let fleet = Fleet::new(loaded.documents, self.environment.clone());
        Ok((fleet, leftovers))
    }

    /// The Clusters that `--cluster` and `--selector` ask for. It is an error if one is missing, or there is none.
    pub fn select<'a>(&self, fleet: &'a Fleet) -> Result<Vec<&'a ClusterName>, Error> {
        let mut names: Vec<_> = fleet.cluster_names().collect();
        self.selection.check(&names, &[fleet])?;
        names.retain(|name| self.selection.includes(name, &[fleet]));
        if names.is_empty() {
            return Err(Selection::nothing_to_select());
        }
        Ok(names)
    }
}

fn flag_or<'a, T>(flag: &'a [T], config: &'a [T]) -> &'a [T] {
    if flag.is_empty() { config } else { flag }
}

fn read_crds(paths: &[PathBuf], loader: &Loader) -> Result<Crds, Error> {
    if paths.is_empty() {
        return Ok(Crds::default());
    }
    let inputs: Vec<_> = paths.iter().map(Input::from_argument).collect();
    let crds = Crds::new(loader.load(&inputs)?.documents)?;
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
