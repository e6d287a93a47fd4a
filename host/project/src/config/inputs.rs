//! The entries of `inputs`, and `ignore`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Entry, Input, Patterns, Release};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Config, OneOrMany, one_or_many};

const ONE_KIND: &str =
    "an input needs exactly one of `path`, `kustomize`, `helm`, `flux`, `argocd` and `command`";

/// Somewhere to read manifests from.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum InputConfig {
    /// A file or a folder.
    Path(PathBuf),
    /// An input that says what it is.
    Typed(Box<TypedInput>),
}

/// It has exactly one of `path`, `kustomize`, `helm`, `flux`, `argocd` and `command`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TypedInput {
    /// A file or a folder.
    pub path: Option<PathBuf>,
    /// The folder of a kustomization.
    pub kustomize: Option<PathBuf>,
    /// A release of a chart in this repository.
    pub helm: Option<HelmInput>,
    /// The folder or file with which Flux starts. Its Kustomizations and HelmReleases are followed.
    pub flux: Option<PathBuf>,
    /// The folder or file with which Argo CD starts. Its Applications and ApplicationSets are followed.
    pub argocd: Option<PathBuf>,
    /// A program and its arguments. It runs only with `--allow-exec`, in this file's folder, without a shell.
    pub command: Option<Vec<String>>,
    /// Values for `${VAR}` in this input alone.
    pub env_file: Option<PathBuf>,
    /// For `flux` and `argocd`: the management cluster, unless they run in it. It is the name or server
    /// of an Application's destination, or the Secret of a `kubeConfig`.
    pub destination: Option<String>,
    /// The config's folder.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// A chart, and how it is installed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelmInput {
    /// The chart's folder.
    pub chart: PathBuf,
    /// A file of values, or a list of them. Later ones win.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub values: Vec<PathBuf>,
    /// The release's name. The default is the chart's.
    pub release: Option<String>,
    /// The release's namespace. The default is the config's `namespace`.
    pub namespace: Option<String>,
}

/// Not derived, since an untagged enum cannot say which key is wrong.
impl<'de> Deserialize<'de> for InputConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PathOrTyped)
    }
}

struct PathOrTyped;

impl<'de> Visitor<'de> for PathOrTyped {
    type Value = InputConfig;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a path, or a map such as `kustomize: FOLDER`")
    }

    fn visit_str<E: de::Error>(self, path: &str) -> Result<InputConfig, E> {
        Ok(InputConfig::Path(path.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<InputConfig, A::Error> {
        let mut input = TypedInput::deserialize(MapAccessDeserializer::new(map))?;
        input.folder = ".".into();
        let paths = [&input.path, &input.kustomize, &input.flux, &input.argocd];
        let kinds = paths.into_iter().flatten().count()
            + usize::from(input.helm.is_some())
            + usize::from(input.command.is_some());
        if kinds != 1 {
            return Err(de::Error::custom(ONE_KIND));
        }
        if input.destination.is_some() && input.entry().is_none() {
            return Err(de::Error::custom(
                "`destination` is only for `flux` and `argocd`",
            ));
        }
        Ok(InputConfig::Typed(Box::new(input)))
    }
}

impl TypedInput {
    fn entry(&self) -> Option<&PathBuf> {
        self.flux.as_ref().or(self.argocd.as_ref())
    }

    pub(crate) fn to_input(&self) -> Input {
        let input = if let Some(path) = self.entry() {
            return Input::Delivery(Entry {
                path: path.clone(),
                config_folder: self.folder.clone(),
                destination: self.destination.clone(),
                env_file: self.env_file.clone(),
            });
        } else if let Some(folder) = &self.kustomize {
            Input::Kustomize(folder.clone())
        } else if let Some(helm) = &self.helm {
            Input::Helm(Release {
                chart: helm.chart.clone(),
                values: helm.values.clone(),
                name: helm.release.clone(),
                namespace: helm.namespace.clone(),
            })
        } else if let Some(argv) = &self.command {
            Input::Command {
                argv: argv.clone(),
                folder: self.folder.clone(),
            }
        } else {
            Input::Path(self.path.clone().unwrap_or_default())
        };
        match &self.env_file {
            Some(file) => Input::WithEnvFile(Box::new(input), file.clone()),
            None => input,
        }
    }
}

impl InputConfig {
    fn to_input(&self) -> Input {
        match self {
            Self::Path(path) => Input::Path(path.clone()),
            Self::Typed(input) => input.to_input(),
        }
    }

    /// The files and folders that hold its manifests, templates and values.
    pub(crate) fn sources(&self) -> Vec<&PathBuf> {
        let input = match self {
            Self::Path(path) => return vec![path],
            Self::Typed(input) => input,
        };
        let helm = input.helm.iter();
        let paths = [&input.path, &input.kustomize, &input.flux, &input.argocd];
        let charts = helm.flat_map(|helm| [&helm.chart].into_iter().chain(&helm.values));
        paths.into_iter().flatten().chain(charts).collect()
    }

    pub(crate) fn env_file(&self) -> Option<&PathBuf> {
        match self {
            Self::Path(_) => None,
            Self::Typed(input) => input.env_file.as_ref(),
        }
    }

    /// Its sources, its env file and the config's folder.
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let input = match self {
            Self::Path(path) => return vec![path],
            Self::Typed(input) => &mut **input,
        };
        let helm = input.helm.iter_mut();
        let charts = helm.flat_map(|helm| [&mut helm.chart].into_iter().chain(&mut helm.values));
        let paths = [
            &mut input.path,
            &mut input.kustomize,
            &mut input.flux,
            &mut input.argocd,
            &mut input.env_file,
        ];
        let paths = paths.into_iter().flatten().chain(charts);
        paths.chain([&mut input.folder]).collect()
    }

    pub(crate) fn is_command(&self) -> bool {
        matches!(self, Self::Typed(input) if input.command.is_some())
    }

    /// Words that tell it from another input, and do not depend on where the config is.
    fn written(&self, folder: &Path) -> Vec<String> {
        let paths = self.sources().into_iter().map(|path| {
            let written = path.strip_prefix(folder).unwrap_or(path);
            let parts = written.iter().filter(|part| *part != ".");
            parts.collect::<PathBuf>().display().to_string()
        });
        let mut words: Vec<_> = paths.collect();
        if let Self::Typed(input) = self {
            words.extend(input.command.iter().flatten().cloned());
            words.extend(input.destination.clone());
            words.extend(input.entry().map(|_| "followed".into()));
        }
        words
    }
}

impl Config {
    /// The `inputs`, for a loader.
    pub fn loader_inputs(&self) -> Vec<Input> {
        self.inputs.iter().map(InputConfig::to_input).collect()
    }

    /// Those of them that can be read without `--allow-exec`.
    pub fn inputs_without_commands(&self) -> Vec<Input> {
        let inputs = self.inputs.iter().filter(|input| !input.is_command());
        inputs.map(InputConfig::to_input).collect()
    }

    /// Whether its inputs say how the repository is read, so that its folder's files alone would mislead.
    pub(crate) fn has_typed_inputs(&self) -> bool {
        let mut inputs = self.inputs.iter();
        inputs.any(|input| matches!(input, InputConfig::Typed(_)) && !input.is_command())
    }

    pub(crate) fn written_inputs(&self) -> BTreeSet<Vec<String>> {
        let inputs = self.inputs.iter();
        inputs.map(|input| input.written(&self.folder)).collect()
    }

    /// What `ignore` leaves out.
    pub(crate) fn ignored(&self) -> Patterns {
        let mut patterns = Patterns::default();
        for line in &self.ignore {
            patterns.add_lines(&self.folder, line);
        }
        patterns
    }

    pub(super) fn check_ignore(&self) -> Vec<Diagnostic> {
        let problems = self.ignore.iter().filter_map(|line| {
            let problem = Patterns::default().add(&self.folder, line).err()?;
            let problem = Diagnostic::error(format!("this is not a valid pattern: {problem}"));
            Some(
                problem
                    .at(line.location())
                    .help("write it as in a .gitignore"),
            )
        });
        problems.collect()
    }
}
