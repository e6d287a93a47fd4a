//! The files that a path stands for.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Loader, Reached, generators, real_path};
use crate::Error;
use crate::file::cannot_read;

/// Finds files, each once however many paths and links lead to it.
pub(super) struct Walk<'a> {
    loader: &'a Loader,
    seen: HashSet<PathBuf>,
    /// Those of them that the last root led to.
    latest: Vec<PathBuf>,
    /// The kustomization files that it has come upon.
    kustomizations: Vec<PathBuf>,
    /// The files that kustomizations read. They count only as a part of those.
    parts: HashSet<PathBuf>,
}

/// Something to read.
pub(super) enum Item {
    File(PathBuf),
    /// The folder of a kustomization that does more than list local files.
    Kustomization(PathBuf, Reached),
}

enum Found {
    Item(Item),
    Next(Vec<Step>),
}

struct Step {
    path: PathBuf,
    reached: Reached,
    via: Via,
}

#[derive(Clone, Copy, PartialEq)]
enum Via {
    Input,
    Folder,
    Kustomization,
}

impl<'a> Walk<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            seen: HashSet::new(),
            latest: Vec::new(),
            kustomizations: Vec::new(),
            parts: HashSet::new(),
        }
    }

    /// What is at or below `root` and was not found before, in order, with errors in their places.
    pub fn items(&mut self, root: &Path) -> Vec<Result<Item, Error>> {
        self.kustomizations.clear();
        let items = self.walk(root);
        let has_overlay = items
            .iter()
            .any(|item| matches!(item, Ok(Item::Kustomization(_, Reached::Found))));
        let Some(builder) = self.loader.builder.as_ref().filter(|_| has_overlay) else {
            return items;
        };
        // An overlay's bases and patches may be below the root too, and are not applied as they are.
        for file in std::mem::take(&mut self.kustomizations) {
            let sources = builder.sources(file.parent().unwrap_or(&file), self.loader);
            let own = real_path(&file);
            self.parts
                .extend(sources.into_iter().filter(|source| *source != own));
        }
        // Now that those parts are known, the walk starts over without them.
        for path in std::mem::take(&mut self.latest) {
            self.seen.remove(&path);
        }
        self.walk(root)
    }

    fn walk(&mut self, root: &Path) -> Vec<Result<Item, Error>> {
        self.latest.clear();
        let mut items = Vec::new();
        let mut pending = vec![Step {
            path: root.to_owned(),
            reached: Reached::Named,
            via: Via::Input,
        }];
        while let Some(step) = pending.pop() {
            match self.visit(step) {
                Ok(Found::Item(item)) => items.push(Ok(item)),
                Ok(Found::Next(steps)) => pending.extend(steps.into_iter().rev()),
                Err(error) => items.push(Err(error)),
            }
        }
        items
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

    fn visit(&mut self, step: Step) -> Result<Found, Error> {
        let path = step.path.as_path();
        if step.via != Via::Input && self.loader.ignored.covers(path) {
            return Ok(Found::Next(Vec::new()));
        }
        self.loader.check_bounds(path)?;

        let is_folder = fs::metadata(path)
            .map_err(|error| self.unreadable(path, &error))?
            .is_dir();
        // A pipe from the shell's `<(...)` has no canonical path.
        let canonical = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let paths = if is_folder {
            entries(path).map_err(|error| self.unreadable(path, &error))?
        } else {
            Vec::new()
        };
        let kustomization = paths.iter().find(|path| generators::is_kustomization(path));
        let is_part = step.via == Via::Folder
            && self
                .parts
                .contains(&kustomization.map_or(canonical.clone(), real_path));
        let is_left_out = step.via != Via::Input && self.loader.left_out.contains(&canonical);
        if is_part || is_left_out || !self.seen.insert(canonical.clone()) {
            return Ok(Found::Next(Vec::new()));
        }
        self.latest.push(canonical.clone());
        if step.via == Via::Folder && is_folder && self.is_others_chart(path) {
            return Ok(Found::Next(Vec::new()));
        }
        generators::refuse_helm_chart(self.loader, path, &canonical, is_folder)?;
        // A kustomization decides which of its folder's files count.
        if let Some(file) = kustomization {
            return Ok(Found::Next(vec![Step {
                path: file.clone(),
                reached: step.reached,
                via: Via::Kustomization,
            }]));
        }
        if is_folder {
            let wanted = paths.into_iter().filter(|path| is_wanted(path));
            return Ok(steps(wanted, Reached::Found, Via::Folder));
        }
        if generators::is_kustomization(path) {
            return self.visit_kustomization(path, step.reached);
        }
        Ok(Found::Item(Item::File(step.path)))
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> Error {
        cannot_read(&self.loader.name(path), error)
    }

    /// Whether it is a chart that another input builds, or one that has nothing to do with Cluster API.
    fn is_others_chart(&self, folder: &Path) -> bool {
        let file = folder.join("Chart.yaml");
        let builder = self.loader.builder.as_ref();
        file.is_file()
            && (self.loader.left_out.contains(&real_path(file))
                || builder.is_some_and(|builder| !builder.is_related_chart(folder, self.loader)))
    }

    /// One that only lists local files needs no program.
    fn visit_kustomization(&mut self, file: &Path, reached: Reached) -> Result<Found, Error> {
        self.kustomizations.push(file.to_owned());
        let listed = generators::kustomization_resources(self.loader, file);
        let is_plain = listed
            .as_ref()
            .is_ok_and(|paths| reached == Reached::Named || paths.iter().all(|path| path.exists()));
        if is_plain || self.loader.builder.is_none() {
            return Ok(steps(listed?, reached, Via::Kustomization));
        }
        let folder = file.parent().unwrap_or(file).to_owned();
        Ok(Found::Item(Item::Kustomization(folder, reached)))
    }
}

fn steps(paths: impl IntoIterator<Item = PathBuf>, reached: Reached, via: Via) -> Found {
    let steps = paths.into_iter().map(|path| Step { path, reached, via });
    Found::Next(steps.collect())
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
