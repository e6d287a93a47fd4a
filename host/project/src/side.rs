//! One side of a diff: where its files are, and the configs among them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Bounds, Document, Error, Input, Loader, absolute, real_path};
use capiwasm_plugins::{NamedSource, Source};

use crate::lookup::{nearest_config, repository_of};
use crate::revision::Revision;
use crate::trust::files;
use crate::{CONFIG_FILE, Config, InputConfig, Note, NoteKind, Options, find_config};

/// Files of the working tree or of a revision.
pub struct Side {
    /// The file or folder that the argument names, or its copy.
    pub root: PathBuf,
    /// The flags, with each file in the revision's version.
    pub options: Options,
    /// Plugins are read from it when they are first needed.
    pub revision: Option<Revision>,
    pub notes: BTreeSet<Note>,
    /// Reads the side's files, and no others.
    loader: Loader,
    /// The folders below the root that have a config, relative to the root.
    pub project_folders: BTreeSet<PathBuf>,
    /// The folders below the root that belong to no project.
    pub left_out: Vec<PathBuf>,
    /// What to read instead: a stream that was read already, or nothing if the side is a snapshot.
    pub in_place_of_files: Option<Input>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    Old,
    New,
}

/// One project of one side, before anything but its config is read.
pub struct Project {
    /// Its folder, or the side itself.
    pub path: PathBuf,
    pub config: Config,
    /// Reads the side's files, and those that the config and the flags may name.
    pub loader: Loader,
}

impl Side {
    /// `argument` is a PATH or `git:REV[:PATH]`.
    pub fn open(argument: &Path, options: &Options) -> Result<Self, Error> {
        if let Some(git) = argument.to_str().and_then(|text| text.strip_prefix("git:")) {
            let (name, path) = git.split_once(':').unwrap_or((git, "."));
            return Self::of_revision(Revision::check_out(name)?, Path::new(path), options);
        }
        let mut side = Self::at(argument, options);
        if !options.allow_exec {
            files::check_named(argument)?;
            side.loader.bounds = Some(files::bounds_of(argument, options));
        }
        side.find_projects();
        Ok(side)
    }

    /// The side `git:REV:PATH`.
    pub fn of_revision(revision: Revision, path: &Path, options: &Options) -> Result<Self, Error> {
        let mut side = Self::at(path, options);
        side.move_to(revision, path)?;
        side.find_projects();
        Ok(side)
    }

    fn at(root: &Path, options: &Options) -> Self {
        Self {
            root: root.to_owned(),
            options: options.clone(),
            revision: None,
            notes: BTreeSet::new(),
            loader: Loader::default(),
            project_folders: BTreeSet::new(),
            left_out: Vec::new(),
            in_place_of_files: None,
        }
    }

    fn move_to(&mut self, revision: Revision, path: &Path) -> Result<(), Error> {
        self.root = revision
            .path(path)
            .map_err(|error| revision.explain(error))?;
        self.loader.shown_as = Some(revision.shown_as());
        self.loader.bounds = Some(revision.bounds());
        for path in self.options.paths_mut() {
            self.notes.extend(prefer_revision(path, &revision));
        }
        self.revision = Some(revision);
        Ok(())
    }

    fn find_projects(&mut self) {
        for folder in self.loader.folders_with(&self.root, CONFIG_FILE) {
            if self.is_plugin_source(&folder) {
                self.left_out.push(folder);
            } else if let Ok(relative) = folder.strip_prefix(&self.root) {
                self.project_folders.insert(relative.to_owned());
            }
        }
    }

    /// `capiwasm new` writes a config for the plugin's example. That is no management cluster, and it
    /// names a build that no revision has.
    fn is_plugin_source(&self, folder: &Path) -> bool {
        let mut build_files = ["Cargo.toml", "go.mod"].into_iter();
        if !build_files.any(|name| folder.join(name).exists()) {
            return false;
        }
        let file = folder.join(CONFIG_FILE);
        let config = self.check(&file).and_then(|()| Config::read(&file));
        config.is_ok_and(|config| {
            matches!(&config.inputs[..], [InputConfig::Path(only)] if *only == folder.join("example"))
        })
    }

    /// A job may check the other side out into a folder of this one.
    pub fn leave_out_other(&mut self, other: &Path) {
        let other = real_path(other);
        let Ok(below) = other.strip_prefix(real_path(&self.root)) else {
            return;
        };
        if other.is_dir() && !below.as_os_str().is_empty() {
            self.project_folders
                .retain(|folder| !folder.starts_with(below));
            self.left_out.push(self.path(below));
        }
    }

    /// Fails if a path leads out of the side.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let mut bounds = self.loader.bounds.iter();
        bounds.try_for_each(|bounds| bounds.check(path))
    }

    /// The path of the project in `folder`, which is empty for the side itself.
    pub fn path(&self, folder: &Path) -> PathBuf {
        self.root.iter().chain(folder).collect()
    }

    /// Reads its files as they are written.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// What messages call one of its paths.
    pub fn name(&self, path: &Path) -> String {
        self.loader.name(path)
    }

    /// An error about a copy, as one about its revision.
    pub fn explain(&self, error: Error) -> Error {
        match &self.revision {
            Some(revision) => revision.explain(error),
            None => error,
        }
    }

    /// The objects, as written, at a path that starts at the side or at its repository's root.
    /// `None` if there is no such path, or if it holds anything but finished manifests.
    pub fn objects_at(&self, path: &str) -> Option<Vec<Document>> {
        let starts = [self.root.clone()]
            .into_iter()
            .chain(repository_of(&self.root));
        let paths = starts.map(|start| start.join(path.trim_start_matches('/')));
        let inputs: Vec<_> = paths
            .filter(|path| path.exists())
            .map(Input::Path)
            .collect();
        let loaded = self.loader.load(&inputs).ok()?;
        (!inputs.is_empty()).then_some(loaded.documents)
    }

    /// The project in `folder`, or `None` if this side has no such folder.
    pub fn project(&mut self, folder: &Path, age: Age) -> Result<Option<Project>, Error> {
        let path = self.path(folder);
        if path != self.root && !path.is_dir() {
            return Ok(None);
        }
        // The other side may have a project where this one has a link.
        self.check(&path).map_err(|error| self.explain(error))?;
        let file = self.config_file(&path);
        let project = self.read_project(path, file.as_deref(), age);
        project.map(Some).map_err(|error| self.explain(error))
    }

    fn config_file(&self, path: &Path) -> Option<PathBuf> {
        if self.options.config.is_some() {
            return self.options.config.clone();
        }
        match &self.revision {
            Some(revision) => nearest_config(path).or_else(|| nearest_config(revision.here())),
            None => find_config(path),
        }
    }

    fn read_project(
        &mut self,
        path: PathBuf,
        file: Option<&Path>,
        age: Age,
    ) -> Result<Project, Error> {
        let reach = file.and_then(|file| self.reach_of(file));
        if let (Some(file), Some(reach), None) = (file, &reach, &self.options.config) {
            reach.check(file)?;
        }
        let bundled = &self.options.plugin_environment.bundled;
        let mut config = Config::of(file, &[], bundled)?;
        self.drop_unused_keys(&mut config, &path);
        let flags = self.plugin_flags(&mut config, age);
        if let Some(reach) = &reach {
            self.check_paths(&config, &flags, reach)?;
        }
        if let Some(revision) = &self.revision
            && file.is_some_and(|file| !revision.holds(file))
        {
            for path in config.paths_mut() {
                self.notes.extend(prefer_revision(path, revision));
            }
            config.folder = revision
                .version_of(&absolute(&config.folder))
                .unwrap_or(config.folder);
        }
        for mut flag in flags {
            if let (Source::File(path), Some(revision)) = (&mut flag.source, &self.revision) {
                self.notes.extend(prefer_revision(path, revision));
            }
            config = config.with_plugin(flag)?;
        }
        let mut loader = self.loader.clone();
        let named = config.manifest_paths().chain(&self.options.crds);
        loader.bounds = loader
            .bounds
            .map(|bounds| named.fold(bounds, |bounds, path| bounds.with(path)));
        Ok(Project {
            path,
            config,
            loader,
        })
    }

    /// Where the paths in a config may lead, or `None` if anywhere.
    fn reach_of(&self, file: &Path) -> Option<Bounds> {
        let bounds = self.loader.bounds.clone()?;
        let folder = absolute(file.parent()?);
        if self
            .revision
            .as_ref()
            .is_some_and(|copy| copy.holds(&folder))
        {
            return Some(bounds);
        }
        let is_the_jobs = self.options.config.is_some()
            && !files::is_under_review(file, &self.root)
            && !repository_of(Path::new(".")).is_some_and(|here| files::is_within(file, &here));
        if is_the_jobs || self.options.allow_exec {
            return None;
        }
        // A config that was found above the side, or from the working directory, has its own files too.
        Some(bounds.with(&repository_of(&folder).unwrap_or(folder)))
    }

    /// Forgets what a flag replaces or the side does not use, so that it is neither checked nor read.
    fn drop_unused_keys(&self, config: &mut Config, path: &Path) {
        if !self.options.env_files.is_empty() {
            config.env_file = None;
        }
        if !self.options.crds.is_empty() {
            config.crds.clear();
        }
        // A config that was only found above the side lists other files than those that were asked for.
        let is_the_side = config.file.as_deref().is_some_and(|file| {
            let mut names = file.ancestors().take(2);
            names.any(|name| real_path(name) == real_path(path))
        });
        if !is_the_side {
            config.inputs.clear();
        }
    }

    /// The `--plugin` flags that apply. The old side keeps a plugin that it has, or no change of
    /// the plugin would show.
    fn plugin_flags(&mut self, config: &mut Config, age: Age) -> Vec<NamedSource> {
        let mut flags = self.options.plugins.clone();
        if config.file.is_none() && !flags.is_empty() {
            // Of the bundled plugins, only those that a flag names are there.
            let plugins = &mut config.plugins;
            plugins.retain(|plugin| {
                age == Age::Old && flags.iter().any(|flag| flag.name == *plugin.name)
            });
        }
        if age == Age::Old {
            flags.retain(|flag| {
                config
                    .plugins
                    .iter()
                    .all(|plugin| *plugin.name != flag.name)
            });
            for flag in &flags {
                let message = format!(
                    "the old side has no plugin {}, so --plugin gives it to both sides",
                    flag.name
                );
                self.notes.insert(Note::new(NoteKind::Flag, message));
            }
        }
        flags
    }

    fn check_paths(
        &self,
        config: &Config,
        flags: &[NamedSource],
        reach: &Bounds,
    ) -> Result<(), Error> {
        let plugins = config.plugins.iter();
        let plugins = plugins.filter(|plugin| flags.iter().all(|flag| flag.name != *plugin.name));
        // A CA decides no result, so a revision that is trusted may name this machine's.
        let authorities = config
            .extensions
            .iter()
            .filter(|_| !self.options.allow_exec);
        plugins
            .chain(config.policies.iter().map(|policy| &policy.entry))
            .filter_map(|plugin| plugin.source.path())
            .chain(authorities.filter_map(|extension| extension.ca.as_ref()))
            .chain(config.manifest_paths())
            .chain(&config.env_file)
            .chain(&config.profiles)
            .chain(config.inputs.iter().filter_map(InputConfig::env_file))
            .try_for_each(|path| reach.check(path))
    }
}

/// A file that a flag names comes from the revision too, unless it was never committed.
fn prefer_revision(path: &mut PathBuf, revision: &Revision) -> Option<Note> {
    if let Some(copy) = revision.version_of(path) {
        *path = copy;
        return None;
    }
    let message = format!(
        "{} is not in {}, so it is read as it is now",
        path.display(),
        revision.name()
    );
    Some(Note::new(NoteKind::WorkingTree, message))
}
