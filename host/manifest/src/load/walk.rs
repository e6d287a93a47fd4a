//! The files that a path stands for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Loader, generators};
use crate::Error;
use crate::file::cannot_read;

/// Finds files, each once however many paths and links lead to it.
pub(super) struct Walk<'a> {
    loader: &'a Loader,
    seen: HashSet<PathBuf>,
}

enum Found {
    File,
    Paths(Vec<PathBuf>),
}

impl<'a> Walk<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            seen: HashSet::new(),
        }
    }

    /// The files at or below `root` that were not found before, in order, with errors in their places.
    pub fn files(&mut self, root: &Path) -> Vec<Result<PathBuf, Error>> {
        let mut files = Vec::new();
        let mut pending = vec![root.to_owned()];
        while let Some(path) = pending.pop() {
            match self.visit(&path) {
                Ok(Found::File) => files.push(Ok(path)),
                Ok(Found::Paths(paths)) => pending.extend(paths.into_iter().rev()),
                Err(error) => files.push(Err(error)),
            }
        }
        files
    }

    fn visit(&mut self, path: &Path) -> Result<Found, Error> {
        let unreadable = |error| cannot_read(&self.loader.name(path), &error);
        let is_folder = fs::metadata(path).map_err(unreadable)?.is_dir();
        // A pipe from the shell's `<(...)` has no canonical path.
        let canonical = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if !self.seen.insert(canonical.clone()) {
            return Ok(Found::Paths(Vec::new()));
        }
        generators::refuse_helm_chart(self.loader, path, &canonical, is_folder)?;
        if !is_folder {
            return match generators::is_kustomization(path) {
                true => generators::kustomization_resources(self.loader, path).map(Found::Paths),
                false => Ok(Found::File),
            };
        }
        let entries =
            fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(unreadable)?;
        paths.sort();
        match paths
            .iter()
            .position(|path| generators::is_kustomization(path))
        {
            Some(kustomization) => paths = vec![paths.swap_remove(kustomization)],
            None => paths.retain(|path| is_wanted(path)),
        }
        Ok(Found::Paths(paths))
    }
}

/// Whether an entry of a folder is read. A path that the user names always is.
fn is_wanted(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_manifest = [".yaml", ".yml", ".json"]
        .iter()
        .any(|ending| name.ends_with(ending))
        && name != "capiwasm.yaml"
        && !name.ends_with(".test.yaml");
    !name.starts_with('.')
        && match fs::metadata(path) {
            // Cargo marks its target folder so.
            Ok(found) if found.is_dir() => !path.join("CACHEDIR.TAG").exists(),
            Ok(found) => is_manifest && found.is_file(),
            // A broken link to a manifest is reported when it is visited.
            Err(_) => is_manifest,
        }
}
