//! The files that a path stands for.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Loader, generators, real_path};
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
            match self.visit(&path, path == root) {
                Ok(Found::File) => files.push(Ok(path)),
                Ok(Found::Paths(paths)) => pending.extend(paths.into_iter().rev()),
                Err(error) => files.push(Err(error)),
            }
        }
        files
    }

    /// The folders at or below `root` that were not found before.
    pub fn folders(&mut self, root: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let mut pending = VecDeque::from([root.to_owned()]);
        while let Some(folder) = pending.pop_front() {
            if self.loader.check_bounds(&folder).is_err() || !self.seen.insert(real_path(&folder)) {
                continue;
            }
            let entries = entries(&folder).unwrap_or_default().into_iter();
            pending.extend(entries.filter(|path| path.is_dir() && is_wanted(path)));
            folders.push(folder);
        }
        folders
    }

    fn visit(&mut self, path: &Path, is_input: bool) -> Result<Found, Error> {
        self.loader.check_bounds(path)?;
        let unreadable = |error| cannot_read(&self.loader.name(path), &error);
        let is_folder = fs::metadata(path).map_err(unreadable)?.is_dir();
        // A pipe from the shell's `<(...)` has no canonical path.
        let canonical = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let is_left_out = !is_input && self.loader.left_out.contains(&canonical);
        if is_left_out || !self.seen.insert(canonical.clone()) {
            return Ok(Found::Paths(Vec::new()));
        }
        generators::refuse_helm_chart(self.loader, path, &canonical, is_folder)?;
        if !is_folder {
            return match generators::is_kustomization(path) {
                true => generators::kustomization_resources(self.loader, path).map(Found::Paths),
                false => Ok(Found::File),
            };
        }
        let mut paths = entries(path).map_err(unreadable)?;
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

/// What a folder holds, in order of name.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Whether a file of this name is read when its folder is an input.
pub fn has_manifest_ending(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
}

/// Whether an entry of a folder is read. A path that the user names always is.
fn is_wanted(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_manifest =
        has_manifest_ending(path) && name != "capiwasm.yaml" && !name.ends_with(".test.yaml");
    !name.starts_with('.')
        && match fs::metadata(path) {
            // Cargo marks its target folder so.
            Ok(found) if found.is_dir() => !path.join("CACHEDIR.TAG").exists(),
            Ok(found) => is_manifest && found.is_file(),
            // A broken link to a manifest is reported when it is visited.
            Err(_) => is_manifest,
        }
}
