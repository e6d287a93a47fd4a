//! `capiwasm.yaml`.

mod admission;
mod checks;
mod inputs;
mod policies;
mod profiles;
mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Error, Placed, parse_own_format, read_text};
use capiwasm_plugins::{Bundled, Exception, NamedSource, PluginConfig, RuleLevel, Source};
use capiwasm_policy::Selector;
use capiwasm_profile::{Profiles, Release};
use capiwasm_protocol::CapiVersion;
use schemars::JsonSchema;
use serde::Deserialize;

pub use admission::{AdmissionConfig, AdmissionMode};
pub use inputs::{HelmInput, InputConfig, TypedInput};
pub use policies::PolicyConfig;

/// The name under which commands look for a config.
pub const CONFIG_FILE: &str = "capiwasm.yaml";

/// One management cluster: its plugins, and what offline commands read. Paths are relative to the file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// The format's version: 1.
    #[schemars(range(min = 1, max = 1))]
    version: Placed<u32>,
    /// The release of Cluster API to imitate.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["v1.13", "v1.14"]))]
    pub capi_version: CapiVersion,
    /// The plugins. Each has the handlers NAME-generate, NAME-validate and NAME-variables.
    #[serde(default)]
    pub plugins: Vec<PluginConfig>,
    /// Your own rules on what is rendered and on what a change costs. `serve` never runs them.
    #[serde(default)]
    pub policies: Vec<PolicyConfig>,
    /// Levels of capiwasm's own rules, such as no-value, by id. Each is a warning by default.
    #[serde(default)]
    pub rules: BTreeMap<String, Placed<RuleLevel>>,
    /// Those of capiwasm's own rules that are off for some Clusters.
    #[serde(default)]
    pub exceptions: Vec<Exception>,
    /// What to read when no PATH is given, and for a side of a diff that holds this file.
    #[serde(default)]
    pub inputs: Vec<InputConfig>,
    /// Paths that are never read, as the lines of a .gitignore in this folder.
    #[serde(default)]
    pub ignore: Vec<Placed<String>>,
    /// The URLs by which Flux or Argo CD knows this repository. Other sources are not built.
    #[serde(default)]
    pub repository: Vec<String>,
    /// Check each class that no Cluster uses with a Cluster made from its schema. Inputs that have no
    /// Cluster at all are always checked so.
    #[serde(default)]
    pub sample_clusters: bool,
    /// Other Runtime Extensions that classes name.
    #[serde(default)]
    pub extensions: Vec<ExtensionConfig>,
    /// As `--cluster`, for `render` and `test`. A diff is narrowed only by the flag.
    pub cluster: Option<String>,
    /// As `--selector`, in the same way.
    pub selector: Option<Selector>,
    /// As `--namespace`.
    pub namespace: Option<String>,
    /// As `--env-file`.
    pub env_file: Option<PathBuf>,
    /// As `--crds`: a path, or a list of them.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub crds: Vec<PathBuf>,
    /// Profiles of your own. Each of their entries replaces the bundled one for its kind.
    #[serde(default)]
    pub profiles: Vec<PathBuf>,
    /// The release of each provider that the management cluster runs, such as `aws: v2.11.1`.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub providers: BTreeMap<String, Placed<Release>>,
    /// As `--assume-defaults`.
    #[serde(default)]
    pub assume_defaults: bool,
    /// As `--as-written`.
    #[serde(default)]
    pub as_written: bool,
    /// The admission webhook. With this key, `manifests` prints it too.
    #[serde(default, deserialize_with = "admission::even_if_empty")]
    pub admission: Option<AdmissionConfig>,
    /// The file that this was read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// Where its paths and patterns start.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    /// In a diff, the new side's profiles and pins, which both sides use.
    #[serde(skip)]
    pub(crate) shared_profiles: Option<Profiles>,
}

/// Another Runtime Extension, for offline commands.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtensionConfig {
    /// The name of its ExtensionConfig.
    pub name: Placed<String>,
    /// Its `https` address. Give either this or `skip`.
    pub url: Option<String>,
    /// A PEM file with the CA of its certificate. Without it, the system's are trusted.
    pub ca: Option<PathBuf>,
    /// The `settings` of its ExtensionConfig.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// Do not call it. Its Clusters are then "unknown", never "unchanged".
    #[serde(default)]
    pub skip: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum OneOrMany {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<PathBuf>, D::Error> {
    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::One(path) => vec![path],
        OneOrMany::Many(paths) => paths,
    })
}

impl Config {
    /// Reads and checks a file. In the result, paths are ready to open.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let mut config: Self = parse_own_format(&file.display().to_string(), &read_text(file)?)?;
        config.file = Some(file.to_owned());
        config.folder = file.parent().unwrap_or(file).to_owned();
        config.resolve_paths();
        config.checked()
    }

    /// The config in `file`, with the plugins that flags add. With neither, it has the bundled ones.
    pub fn of(
        file: Option<&Path>,
        flags: &[NamedSource],
        bundled: &[Bundled],
    ) -> Result<Self, Error> {
        let config = match file {
            Some(file) => Self::read(file)?,
            None if flags.is_empty() => Self::of_bundled(bundled),
            None => Self::default(),
        };
        flags.iter().cloned().try_fold(config, Self::with_plugin)
    }

    /// What there is with no file: each bundled plugin's first version, under its own name.
    pub fn of_bundled(bundled: &[Bundled]) -> Self {
        let firsts = bundled.iter().filter(|plugin| plugin.version == 1);
        let plugins = firsts.map(|plugin| {
            PluginConfig::new(
                plugin.name,
                Source::Builtin {
                    name: plugin.name.into(),
                    version: 1,
                },
            )
        });
        Self {
            plugins: plugins.collect(),
            ..Self::default()
        }
    }

    /// Adds a plugin. One of the same name keeps its settings, rules and
    /// limits, and takes the new source.
    pub fn with_plugin(mut self, NamedSource { name, source }: NamedSource) -> Result<Self, Error> {
        match self.plugins.iter_mut().find(|plugin| *plugin.name == name) {
            Some(plugin) if plugin.name.location().is_some() => {
                // Whoever names a file on the command line trusts it. A registry's content is another's.
                if !matches!(source, Source::Oci(_)) {
                    plugin.signed_by = None;
                }
                (plugin.source, plugin.sha256) = (source, None)
            }
            _ => self.plugins.push(PluginConfig::new(&name, source)),
        }
        self.checked()
    }

    /// The config file, and every file of a plugin, a policy or a profile.
    pub fn files(&self) -> Vec<PathBuf> {
        let sources = self.sources().filter_map(|entry| entry.source.path());
        self.file
            .iter()
            .chain(sources)
            .chain(&self.profiles)
            .cloned()
            .collect()
    }

    /// The entries that have a source: the plugins, and then the policies.
    pub fn sources(&self) -> impl Iterator<Item = &PluginConfig> {
        let policies = self.policies.iter().map(|policy| &policy.entry);
        self.plugins.iter().chain(policies)
    }

    /// The plugins, and the policies that are plugins.
    pub fn all_plugins(&self) -> impl Iterator<Item = &PluginConfig> {
        let policies = self.policies.iter().filter(|policy| policy.is_plugin());
        self.plugins
            .iter()
            .chain(policies.map(|policy| &policy.entry))
    }

    /// The files and folders that are read as manifests: the inputs and the CRDs.
    pub(crate) fn manifest_paths(&self) -> impl Iterator<Item = &PathBuf> {
        let inputs = self.inputs.iter().flat_map(InputConfig::sources);
        inputs.chain(&self.crds)
    }

    /// The files and folders on which its results depend.
    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let sources = self
            .plugins
            .iter_mut()
            .chain(self.policies.iter_mut().map(|policy| &mut policy.entry))
            .filter_map(|plugin| match &mut plugin.source {
                Source::File(path) => Some(path),
                _ => None,
            });
        let inputs = self.inputs.iter_mut().flat_map(InputConfig::paths_mut);
        sources
            .chain(inputs)
            .chain(&mut self.env_file)
            .chain(&mut self.crds)
            .chain(&mut self.profiles)
    }

    fn resolve_paths(&mut self) {
        let folder = self.folder.clone();
        for path in self.paths_mut() {
            *path = folder.join(&path);
        }
        for ca in self
            .extensions
            .iter_mut()
            .flat_map(|extension| &mut extension.ca)
        {
            *ca = folder.join(&ca);
        }
    }
}
