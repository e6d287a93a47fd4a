use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{BuildError, GoModule, go, python, rust};

/// The language of a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Built by cargo.
    Rust,
    /// Built by the stock Go toolchain.
    Go,
    /// Built by componentize-py.
    Python,
}

impl Language {
    /// The language of the plugin in `project`.
    pub fn of(project: &Path) -> Result<Self, BuildError> {
        project.read_dir().map_err(BuildError::io(project))?;
        let has_cargo_toml = project.join("Cargo.toml").is_file();
        let has_go_mod = project.join("go.mod").is_file();
        match (has_cargo_toml, has_go_mod) {
            (true, false) => Ok(Self::Rust),
            (false, true) => Ok(Self::Go),
            (true, true) => Err(BuildError::TwoLanguages(project.into())),
            (false, false) if go::is_package(project) => Ok(Self::Go),
            (false, false) if project.join(python::MAIN).is_file() => Ok(Self::Python),
            (false, false) => Err(BuildError::NoProject(project.into())),
        }
    }
}

/// A compiled plugin.
pub struct Built {
    /// What the compiler made.
    pub code: Code,
    /// What it read.
    pub sources: Sources,
}

/// What a compiler made.
pub enum Code {
    /// A finished component.
    Component(Vec<u8>),
    /// A module that is yet to be initialised, which takes a sandbox, and wrapped.
    Go(GoModule),
}

/// The author's own inputs to a build, by absolute paths. Downloaded modules and crates are left out.
#[derive(Debug, Default)]
pub struct Sources {
    /// Files that the compiler read.
    pub files: Vec<PathBuf>,
    /// Folders of which it would read every Go file but tests, even one that nothing names.
    pub go_packages: Vec<PathBuf>,
}

/// Compiles the plugin in `project` to bytes that do not depend on where the folder is. The Rust
/// or Go compiler writes to this process's standard error, and may leave files in `scratch`.
pub fn build(project: &Path, scratch: &Path) -> Result<Built, BuildError> {
    let language = Language::of(project)?;
    let project = project.canonicalize().map_err(BuildError::io(project))?;
    let scratch = scratch.canonicalize().map_err(BuildError::io(scratch))?;
    match language {
        Language::Rust => rust::build(&project),
        Language::Go => go::build(&project, &scratch),
        Language::Python => python::build(&project, &scratch),
    }
}

/// Runs a compiler's command, and returns its standard output.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>, BuildError> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(BuildError::io(command.get_program()))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let name = Path::new(command.get_program()).file_name();
    let words: Vec<_> = name.into_iter().chain(command.get_args().next()).collect();
    Err(BuildError::Compiler(
        words.join(OsStr::new(" ")).display().to_string(),
    ))
}
