//! What a user can name as an input.

use std::path::PathBuf;

use super::{Entry, Release};

/// Somewhere to read manifests from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A file, or a folder with all below it.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// Text that is already in memory.
    Text {
        /// What messages call it.
        name: String,
        /// YAML or JSON.
        text: String,
    },
    /// The standard output of a program, run without a shell.
    Command {
        /// The program and its arguments.
        argv: Vec<String>,
        /// Where it runs.
        folder: PathBuf,
    },
    /// The folder of a kustomization.
    Kustomize(PathBuf),
    /// A Helm chart.
    Helm(Release),
    /// What Flux or Argo CD applies.
    Delivery(Entry),
    /// An input with variables of its own.
    WithEnvFile(Box<Self>, PathBuf),
}

impl Input {
    /// A `PATH` of the command line, where `-` is standard input.
    pub fn from_argument(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        if path.as_os_str() == "-" {
            Self::Stdin
        } else {
            Self::Path(path)
        }
    }

    /// The files and folders that it names.
    pub fn paths(&self) -> Vec<&PathBuf> {
        match self {
            Self::Stdin | Self::Text { .. } => Vec::new(),
            Self::Path(path) | Self::Kustomize(path) | Self::Command { folder: path, .. } => {
                vec![path]
            }
            Self::Helm(release) => release.values.iter().chain([&release.chart]).collect(),
            Self::Delivery(entry) => entry.env_file.iter().chain([&entry.path]).collect(),
            Self::WithEnvFile(input, file) => [input.paths(), vec![file]].concat(),
        }
    }

    /// Whether its files mean something else than they would as a part of a folder.
    pub(super) fn has_own_reading(&self) -> bool {
        match self {
            Self::Path(_) | Self::Stdin | Self::Text { .. } | Self::Command { .. } => false,
            Self::WithEnvFile(input, _) => !matches!(**input, Self::Command { .. }),
            Self::Kustomize(_) | Self::Helm(_) | Self::Delivery(_) => true,
        }
    }
}
