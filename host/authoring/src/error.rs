use std::io;
use std::path::PathBuf;

use crate::{ComponentError, MissingRust};

/// Why a plugin was not built.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The folder holds no plugin.
    #[error(
        "{} has no Cargo.toml, go.mod or plugin.py, and is no package of a Go module; `capiwasm new NAME` starts a plugin", .0.display()
    )]
    NoProject(PathBuf),
    /// The folder could hold a plugin in either language.
    #[error("{} has both a Cargo.toml and a go.mod; give each plugin its own folder", .0.display())]
    TwoLanguages(PathBuf),
    /// The manifest is of a workspace, or of a package that gives no WebAssembly module.
    #[error(
        "{} is no plugin: it needs a [package] whose [lib] has crate-type = [\"cdylib\"]", .0.display()
    )]
    NoLibrary(PathBuf),
    /// Rust or its target is not installed.
    #[error(transparent)]
    MissingRust(#[from] MissingRust),
    /// Go is not installed.
    #[error(
        "go is not on PATH; get Go 1.26 or later from https://go.dev/dl, or run `brew install go` or `conda install -c conda-forge go`"
    )]
    MissingGo,
    /// componentize-py is not installed.
    #[error(
        "componentize-py is not on PATH; activate the plugin's virtual environment, or run `pip install componentize-py==0.25.1`"
    )]
    MissingComponentizePy,
    /// A Python plugin has no copy of the SDK.
    #[error("{folder} has no Python SDK; run `capiwasm new --update-sdk {folder}`", folder = .0.display())]
    NoPythonSdk(PathBuf),
    /// componentize-py failed. The text is what it said, without its own traceback.
    #[error("componentize-py cannot build the plugin:\n{0}")]
    Python(String),
    /// The compiler refused, and has said why on standard error.
    #[error("`{0}` failed")]
    Compiler(String),
    /// The Rust crate compiles, but names no type as its plugin.
    #[error(
        "the crate exports nothing; write `export!(TYPE);` for the type that implements `Plugin`"
    )]
    NoExport,
    /// What the compiler made does not fit the contract.
    #[error("{0}; a plugin must use the SDK and export itself")]
    Component(#[from] ComponentError),
    /// A file or a program could not be used.
    #[error("cannot use {}: {cause}", .path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl BuildError {
    /// Whether the plugin's code is at fault, and not the machine or the command line.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Compiler(_) | Self::Python(_) | Self::NoExport | Self::Component(_)
        )
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }
}
