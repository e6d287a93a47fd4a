//! The files that a build may read.

use std::path::{Path, PathBuf};

use capiwasm_manifest::{
    Bounds, Diagnostic, Entry, Error, Loader, Subject, absolute, real_path, without_dots,
};

use crate::Builders;

/// The root of the git repository that `path` is in, as it is written: a link is in the repository
/// that holds the link.
pub fn repository_of(path: &Path) -> Option<PathBuf> {
    let path = absolute(path);
    let root = path.ancestors().find(|folder| folder.join(".git").exists());
    root.map(Path::to_owned)
}

pub struct Repository<'a> {
    pub builders: &'a Builders,
    pub loader: &'a Loader,
    /// Its real path. Outside git, only the loader's bounds confine a kustomization or a chart.
    pub root: PathBuf,
    bounds: Bounds,
}

impl<'a> Repository<'a> {
    pub fn around(path: &Path, builders: &'a Builders, loader: &'a Loader) -> Self {
        let root = repository_of(path).unwrap_or_else(|| "/".into());
        Self::new(&root, builders, loader)
    }

    /// The one at whose root the paths of Flux and Argo CD start.
    pub fn of_entry(entry: &Entry, builders: &'a Builders, loader: &'a Loader) -> Self {
        let root = repository_of(&entry.path).unwrap_or_else(|| {
            let path = real_path(&entry.path);
            let mut root = real_path(&entry.config_folder);
            while !path.starts_with(&root) && root.pop() {}
            root
        });
        Self::new(&root, builders, loader)
    }

    fn new(root: &Path, builders: &'a Builders, loader: &'a Loader) -> Self {
        let help = "move it into the repository";
        Self {
            builders,
            loader,
            root: real_path(root),
            bounds: Bounds::new("leads outside the repository", help).with(root),
        }
    }

    pub fn check(&self, path: &Path) -> Result<(), Error> {
        self.bounds.check(path)?;
        self.loader.check_bounds(path)
    }

    /// A path that the user names must be there.
    pub fn require(&self, path: &Path) -> Result<(), Error> {
        self.check(path)?;
        Path::new(".")
            .join(path)
            .metadata()
            .map(drop)
            .map_err(|error| {
                let problem = format!("cannot read {}: {error}", self.name(path));
                Error::unreadable(Diagnostic::error(problem))
            })
    }

    /// What a path of a Flux or Argo CD object stands for.
    pub fn path(&self, written: &str) -> PathBuf {
        without_dots(&self.root.join(written.trim_start_matches('/')))
    }

    /// What messages call a path. Builds work with absolute ones, which are long to read.
    pub fn name(&self, path: &Path) -> String {
        let here = real_path(".");
        let path = without_dots(&here.join(path));
        let copy = self.loader.shown_as.as_ref();
        if copy.is_some_and(|(copy, _)| path.starts_with(copy)) {
            return self.loader.name(&path);
        }
        match path.strip_prefix(&here) {
            Ok(below) if below.as_os_str().is_empty() => ".".into(),
            Ok(below) => below.display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    /// An input, under a name that is the same in every revision.
    pub fn subject(&self, kind: &str, path: &Path) -> Subject {
        let file = self.name(path);
        let name = match real_path(path).strip_prefix(&self.root) {
            Ok(below) if self.root.parent().is_some() => Path::new(".").join(below),
            _ => PathBuf::from(&file),
        };
        Subject {
            group: String::new(),
            kind: kind.into(),
            namespace: String::new(),
            name: name.display().to_string(),
            file,
        }
    }
}
