//! The places from which files may be read.

use std::path::{Component, Path, PathBuf};

use crate::{Diagnostic, Error};

/// The files and folders that whoever wrote some inputs may make us read.
///
/// A path is judged by where it really leads. Git's own folder is never within bounds, since a CI
/// job's checkout keeps its token there.
#[derive(Clone, Debug)]
pub struct Bounds {
    roots: Vec<PathBuf>,
    withheld: Vec<PathBuf>,
    problem: &'static str,
    help: &'static str,
}

impl Bounds {
    /// Bounds that hold nothing. A refusal is the path, then `problem`.
    pub fn new(problem: &'static str, help: &'static str) -> Self {
        Self {
            roots: Vec::new(),
            withheld: Vec::new(),
            problem,
            help,
        }
    }

    /// With this file or folder too.
    #[must_use]
    pub fn with(mut self, root: &Path) -> Self {
        self.roots.push(real_path(root));
        self
    }

    /// Without this file, wherever it is.
    #[must_use]
    pub fn without(mut self, file: &Path) -> Self {
        self.withheld.push(real_path(file));
        self
    }

    /// Refuses a path that leads out of bounds, whether or not something is there.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let real = real_path(path);
        let below_roots = self.roots.iter().map(|root| real.strip_prefix(root));
        let below_roots: Vec<_> = below_roots.flatten().collect();
        let problem = if below_roots.is_empty() {
            self.problem
        } else if self.withheld.contains(&real) || below_roots.into_iter().all(is_gits_own) {
            "belongs to the CI job, and files under review may not read it"
        } else {
            return Ok(());
        };
        let message = format!("{} {problem}", path.display());
        Err(Error::unreadable(
            Diagnostic::error(message).help(self.help),
        ))
    }
}

fn is_gits_own(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

/// Where a path leads: absolute, and through every link, as far as it exists.
pub fn real_path(path: impl AsRef<Path>) -> PathBuf {
    let path = Path::new(".").join(path);
    let resolved = path.ancestors().find_map(|start| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.join(rest))
    });
    without_dots(&resolved.unwrap_or(path))
}

/// An absolute path without `.` and `..`, whether or not it exists.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
