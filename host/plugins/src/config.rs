//! `capiwasm.yaml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, Input, Location, Placed, parse_own_format, read_text};
use capiwasm_protocol::{CapiVersion, Hook};
use capiwasm_sandbox::Limits;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Bundled, Source};

/// The name under which commands look for a config.
pub const CONFIG_FILE: &str = "capiwasm.yaml";

const VERSION: u32 = 1;

/// An ExtensionConfig's status has room for 512 handlers.
const MAX_PLUGINS: usize = 512 / Hook::ALL.len();

/// A handler's name is a DNS label, and the longest ends in `-variables`.
pub(crate) const MAX_NAME_LENGTH: usize = 63 - "-variables".len();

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
    /// What to read when no PATH is given, and for a side of a diff that holds this file.
    #[serde(default)]
    pub inputs: Vec<InputConfig>,
    /// Other Runtime Extensions that classes name.
    #[serde(default)]
    pub extensions: Vec<ExtensionConfig>,
    /// As `--cluster`.
    pub cluster: Option<String>,
    /// As `--namespace`.
    pub namespace: Option<String>,
    /// As `--env-file`.
    pub env_file: Option<PathBuf>,
    /// As `--crds`: a path, or a list of them.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub crds: Vec<PathBuf>,
    /// As `--assume-defaults`.
    #[serde(default)]
    pub assume_defaults: bool,
    /// The file that this was read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

/// One plugin.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PluginConfig {
    /// What its handlers' names start with.
    pub name: Placed<String>,
    /// `builtin:NAME@VERSION`, `oci://REFERENCE` or a path.
    #[schemars(with = "String")]
    pub source: Source,
    /// The hash that the component must have. `serve` requires it for an OCI source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Placed<String>>,
    /// Wins, key by key, over the settings that Cluster API sends.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
    /// Levels by rule id. An id such as KUB01 also stands for KUB01a, KUB01b and so on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Placed<RuleLevel>>,
    /// Rules that are off for some Clusters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
    /// The sandbox's bounds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
}

/// What a rule's findings do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleLevel {
    /// They fail the hook.
    Error,
    /// They are only reported.
    Warning,
    /// They are dropped.
    Off,
}

/// Turns one rule off for some Clusters.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The rule's id.
    pub rule: Placed<String>,
    /// Each `NAMESPACE/NAME`, or `NAMESPACE/*`.
    pub clusters: Vec<Placed<String>>,
    /// Why, for whoever reads this file next.
    pub reason: String,
}

/// Somewhere to read manifests from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a path, or `command: [PROGRAM, ARGUMENT...]`"
)]
pub enum InputConfig {
    /// A file or a folder.
    Path(PathBuf),
    /// A program's output.
    Command(CommandInput),
}

/// A program whose output is read. It runs only with `--allow-exec`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandInput {
    /// The program and its arguments. It runs in this file's folder, without a shell.
    pub command: Vec<String>,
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

fn is_default(limits: &Limits) -> bool {
    *limits == Limits::default()
}

impl Config {
    /// Reads and checks a file. In the result, paths are ready to open.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let mut config: Self = parse_own_format(&file.display().to_string(), &read_text(file)?)?;
        config.file = Some(file.to_owned());
        config.resolve_paths();
        config.checked()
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

    /// Adds a plugin given as `[NAME=]SOURCE`. One of the same name keeps its settings, rules and
    /// limits, and takes the new source.
    pub fn with_plugin(mut self, argument: &str) -> Result<Self, Error> {
        let (name, source) = match argument.split_once('=') {
            Some((name, source)) if !name.contains(['/', ':']) => (Some(name), source),
            _ => (None, argument),
        };
        let source: Source = source.parse().map_err(|problem| {
            Error::unreadable(Diagnostic::error(format!("--plugin {argument}: {problem}")))
        })?;
        let name = name.map_or_else(|| source.default_name(), str::to_owned);
        match self.plugins.iter_mut().find(|plugin| *plugin.name == name) {
            Some(plugin) if plugin.name.location().is_some() => {
                (plugin.source, plugin.sha256) = (source, None)
            }
            _ => self.plugins.push(PluginConfig::new(&name, source)),
        }
        self.checked()
    }

    /// The `inputs`, for a loader.
    pub fn loader_inputs(&self) -> Vec<Input> {
        let input = |input: &InputConfig| match input {
            InputConfig::Path(path) => Input::Path(path.clone()),
            InputConfig::Command(input) => Input::Command {
                argv: input.command.clone(),
                folder: Path::new(".").join(self.folder()),
            },
        };
        self.inputs.iter().map(input).collect()
    }

    /// The config file and every plugin file.
    pub fn files(&self) -> Vec<PathBuf> {
        self.file
            .iter()
            .chain(
                self.plugins
                    .iter()
                    .filter_map(|plugin| plugin.source.path()),
            )
            .cloned()
            .collect()
    }

    fn folder(&self) -> &Path {
        self.file
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""))
    }

    fn resolve_paths(&mut self) {
        let folder = self.folder().to_owned();
        let sources = self
            .plugins
            .iter_mut()
            .filter_map(|plugin| match &mut plugin.source {
                Source::File(path) => Some(path),
                _ => None,
            });
        let inputs = self.inputs.iter_mut().filter_map(|input| match input {
            InputConfig::Path(path) => Some(path),
            InputConfig::Command(_) => None,
        });
        let authorities = self
            .extensions
            .iter_mut()
            .filter_map(|extension| extension.ca.as_mut());
        for path in sources
            .chain(inputs)
            .chain(authorities)
            .chain(&mut self.env_file)
            .chain(&mut self.crds)
        {
            *path = folder.join(&path);
        }
    }

    fn checked(self) -> Result<Self, Error> {
        let mut problems = Vec::new();
        let mut problem = |location: Option<Location>, message: String, help: &str| {
            problems.push(Diagnostic::error(message).help(help).at(location));
        };
        if self.file.is_some() && *self.version != VERSION {
            problem(
                self.version.location(),
                format!("config version {} is unknown", *self.version),
                "write `version: 1`, or upgrade capiwasm",
            );
        }
        if let Some(plugin) = self.plugins.get(MAX_PLUGINS) {
            problem(
                plugin.name.location(),
                format!("one ExtensionConfig holds at most {MAX_PLUGINS} plugins"),
                "run a second server",
            );
        }
        for name in repeated(self.plugins.iter().map(|plugin| &plugin.name)).chain(repeated(
            self.extensions.iter().map(|extension| &extension.name),
        )) {
            problem(
                name.location(),
                format!("the name {:?} is used twice", **name),
                "give each its own name",
            );
        }
        for plugin in &self.plugins {
            if !is_dns_label(&plugin.name) || plugin.name.len() > MAX_NAME_LENGTH {
                let help = format!(
                    "use at most {MAX_NAME_LENGTH} of a-z, 0-9 and inner hyphens; a flag takes the form --plugin NAME=SOURCE"
                );
                problem(
                    plugin.name.location(),
                    format!("{:?} cannot be a plugin's name", *plugin.name),
                    &help,
                );
            }
            if let Some((pin, hash)) = plugin.sha256.as_ref().zip(plugin.pinned_digest()) {
                let hex = &hash["sha256:".len()..];
                if hex.len() != 64 || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                    problem(
                        pin.location(),
                        "sha256 must be 64 hexadecimal digits".into(),
                        "`capiwasm inspect SOURCE` shows the digest",
                    );
                }
            }
            for cluster in plugin
                .exceptions
                .iter()
                .flat_map(|exception| &exception.clusters)
            {
                let valid = |(namespace, name): (&str, &str)| {
                    is_dns_label(namespace) && (name == "*" || name.split('.').all(is_dns_label))
                };
                if !cluster.split_once('/').is_some_and(valid) {
                    problem(
                        cluster.location(),
                        format!("{:?} names no Cluster", **cluster),
                        "write NAMESPACE/NAME, or NAMESPACE/*",
                    );
                }
            }
        }
        for extension in &self.extensions {
            if extension.url.is_some() == extension.skip {
                let message = format!(
                    "extension {:?} needs exactly one of `url` and `skip: true`",
                    *extension.name
                );
                problem(
                    extension.name.location(),
                    message,
                    "give its address to call it, or skip it",
                );
            }
        }
        problems
            .into_iter()
            .map(Error::unreadable)
            .reduce(Error::and)
            .map_or(Ok(self), Err)
    }
}

impl PluginConfig {
    /// A plugin with default settings, rules and limits.
    pub fn new(name: &str, source: Source) -> Self {
        Self {
            name: name.to_owned().into(),
            source,
            sha256: None,
            settings: Map::new(),
            rules: BTreeMap::new(),
            exceptions: Vec::new(),
            limits: Limits::default(),
        }
    }

    /// The pin as a digest: `sha256:` and lower-case digits.
    pub fn pinned_digest(&self) -> Option<String> {
        let pin = self.sha256.as_ref()?;
        Some(format!(
            "sha256:{}",
            pin.strip_prefix("sha256:")
                .unwrap_or(pin)
                .to_ascii_lowercase()
        ))
    }
}

fn repeated<'a>(
    names: impl Iterator<Item = &'a Placed<String>>,
) -> impl Iterator<Item = &'a Placed<String>> {
    let mut seen = std::collections::HashSet::new();
    names.filter(move |name| !seen.insert(name.as_str()))
}

fn is_dns_label(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&text.len())
        && text.bytes().all(allowed)
        && !text.starts_with('-')
        && !text.ends_with('-')
}
