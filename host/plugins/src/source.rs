use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use capiwasm_manifest::Diagnostic;
use capiwasm_oci::Reference;
use capiwasm_sandbox::Exceeded;
use serde::{Deserialize, Serialize};

use crate::config::MAX_NAME_LENGTH;
use crate::{Environment, PluginConfig};

/// A plugin that is embedded in the binary.
#[derive(Clone, Copy, Debug)]
pub struct Bundled {
    /// What follows `builtin:`.
    pub name: &'static str,
    /// What follows the `@`. A version's patches never change.
    pub version: u32,
    /// Its bytes.
    pub component: &'static [u8],
}

/// Where a plugin's bytes come from.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Source {
    /// `builtin:NAME@VERSION`. Without a version it means the first, for ever.
    Builtin {
        /// The bundled plugin's name.
        name: String,
        /// Its version.
        version: u32,
    },
    /// `oci://REFERENCE`.
    Oci(Reference),
    /// A component on disk.
    File(PathBuf),
}

impl Source {
    /// Its path, if it is a file.
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// The name of a plugin that is given none.
    pub fn default_name(&self) -> String {
        match self {
            Self::Builtin { name, .. } => name.clone(),
            Self::Oci(reference) => config_name(reference.name()),
            // Cargo writes a crate's hyphens as underscores.
            Self::File(path) => path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .replace('_', "-"),
        }
    }
}

/// The nearest name that a config allows.
pub fn config_name(name: &str) -> String {
    let allowed = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_ascii_lowercase(),
        _ => '-',
    };
    let name: String = name.chars().map(allowed).take(MAX_NAME_LENGTH).collect();
    name.trim_matches('-').to_owned()
}

impl PluginConfig {
    /// The component, checked against the pin and the signature that the entry requires.
    pub fn read_component(
        &self,
        environment: &Environment,
    ) -> Result<Cow<'static, [u8]>, Diagnostic> {
        let component = match &self.source {
            Source::Builtin { name, version } => {
                let found = environment
                    .bundled
                    .iter()
                    .find(|plugin| plugin.name == name && plugin.version == *version);
                let known = environment
                    .bundled
                    .iter()
                    .map(|plugin| format!("builtin:{}@{}", plugin.name, plugin.version));
                let unknown = || {
                    self.problem("is not bundled").help(format!(
                        "there are {}",
                        known.collect::<Vec<_>>().join(", ")
                    ))
                };
                Cow::Borrowed(found.ok_or_else(unknown)?.component)
            }
            Source::Oci(reference) => Cow::Owned(self.pull(reference, environment)?),
            Source::File(path) => {
                // One byte past the limit is enough for the sandbox to refuse it.
                let most = (self.limits.component_size.0 as u64).saturating_add(1);
                let component = read_at_most(path, most).map_err(|error| {
                    let mut problem = self.problem(format_args!("cannot be read: {error}"));
                    problem.help = what_was_meant(path, error.kind(), environment);
                    problem
                })?;
                Cow::Owned(component)
            }
        };
        if let Some(pin) = self.pinned_digest() {
            let digest = capiwasm_sandbox::digest(&component);
            if pin != digest {
                return Err(self.problem(format_args!(
                    "has the digest {digest}, but is pinned to {pin}"
                )));
            }
        }
        Ok(component)
    }

    fn pull(
        &self,
        reference: &Reference,
        environment: &Environment,
    ) -> Result<Vec<u8>, Diagnostic> {
        let pin = self.pinned_digest().map(|pin| pin.parse()).transpose();
        let pin = pin.map_err(|problem| self.problem(format_args!("has a bad pin: {problem}")))?;
        let most = self.limits.component_size;
        let mut registries = environment.registries.clone();
        if self.without_login {
            registries.docker_config = None;
        }
        let pulled = registries.pull(reference, pin, self.signed_by.as_ref(), most.0);
        pulled.map_err(|error| {
            let mut problem = match error {
                capiwasm_oci::Error::TooLarge => self.problem(Exceeded::ComponentSize(most)),
                _ => self.problem(format_args!("cannot be pulled: {error}")),
            };
            problem.help = error.help();
            if self.without_login {
                let why = "its registry is sent no login without --allow-exec, since only the new side names it";
                problem = problem.note(why);
            }
            problem
        })
    }

    /// An error about this plugin, at its place in the config. `problem` follows its name.
    pub fn problem(&self, problem: impl fmt::Display) -> Diagnostic {
        let diagnostic =
            Diagnostic::error(format!("plugin {} ({}) {problem}", *self.name, self.source));
        diagnostic.at(self.name.location())
    }
}

fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    // A buffer that grows would be copied, and a Go plugin has up to 100 MB.
    bytes.try_reserve_exact(file.metadata()?.len().min(most) as usize)?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn what_was_meant(path: &Path, fault: ErrorKind, environment: &Environment) -> Option<String> {
    let mut bundled = environment.bundled.iter();
    let bundled = bundled.rfind(|plugin| path.ends_with(plugin.name));
    Some(match (fault, bundled) {
        (ErrorKind::IsADirectory, _) => {
            "name the component, which `capiwasm build` writes into dist/".into()
        }
        (ErrorKind::NotFound, Some(Bundled { name, version, .. })) => {
            format!("the bundled plugin is builtin:{name}@{version}")
        }
        (ErrorKind::NotFound, None) => {
            "if it is not built yet, run `capiwasm build` in its project".into()
        }
        _ => return None,
    })
}

impl FromStr for Source {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(builtin) = text.strip_prefix("builtin:") {
            let (name, version) = builtin.split_once('@').unwrap_or((builtin, "1"));
            let version = version.parse().map_err(
                |_| "a bundled plugin's version is a whole number, as in builtin:kubeadm@1",
            )?;
            Ok(Self::Builtin {
                name: name.to_owned(),
                version,
            })
        } else if text.starts_with("oci://") {
            text.parse().map(Self::Oci)
        } else if text.is_empty() || text.contains("://") {
            Err("a source is builtin:NAME@VERSION, oci://REFERENCE or a path")
        } else if text
            .split_once('/')
            .is_some_and(|(first, _)| first.contains(':') && first.contains('@'))
        {
            // It would pass for a file, and the message that there is none would repeat it.
            Err("a source holds no login: that comes from `docker login`")
        } else {
            Ok(Self::File(text.into()))
        }
    }
}

/// `[NAME=]SOURCE`, as a flag gives it.
#[derive(Clone, Debug)]
pub struct NamedSource {
    /// The name that the flag gives, or else the source's own.
    pub name: String,
    /// Where its bytes come from.
    pub source: Source,
}

impl FromStr for NamedSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, source) = match text.split_once('=') {
            Some((name, source)) if !name.contains(['/', ':']) => (Some(name), source),
            _ => (None, text),
        };
        let source: Source = source.parse()?;
        let name = name.map_or_else(|| source.default_name(), str::to_owned);
        Ok(Self { name, source })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin { name, version } => write!(f, "builtin:{name}@{version}"),
            Self::Oci(reference) => reference.fmt(f),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl TryFrom<String> for Source {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.to_string()
    }
}
