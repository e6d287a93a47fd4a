//! Reads files that are older than their config, as that config says.
//!
//! The change that adds a config has none on its old side, and neither has the history before it.
//! Read as a plain folder, such a side would be charts, bases and patches instead of a fleet.

use std::path::{Path, PathBuf};

use capiwasm_manifest::{Error, absolute, real_path, relative, without_dots};

use crate::side::{Age, Project, Side};
use crate::{CONFIG_FILE, Config, InputConfig};

/// The config of a later side, and that side's root.
#[derive(Clone)]
pub struct Later {
    config: Config,
    root: PathBuf,
}

impl Later {
    /// `None` unless the project has inputs that another side can be read with.
    pub fn of(side: &Side, project: Option<&Project>) -> Option<Self> {
        let config = &project?.config;
        let is_usable = side.options.config.is_none()
            && side.root.is_dir()
            && !config.inputs.is_empty()
            && !config.inputs.iter().any(InputConfig::is_command);
        is_usable.then(|| Self {
            config: config.clone(),
            root: absolute(&side.root),
        })
    }

    /// Gives the project in `folder` these inputs, if it has no config. Says whether it did.
    pub fn lend(
        &self,
        side: &mut Side,
        folder: &Path,
        project: &mut Option<Project>,
    ) -> Result<bool, Error> {
        if !side.root.is_dir()
            || side
                .path(folder)
                .join(CONFIG_FILE)
                .symlink_metadata()
                .is_ok()
        {
            return Ok(false);
        }
        let root = real_path(&side.root);
        let mut inputs = self.config.inputs.clone();
        inputs.retain(|input| {
            input
                .sources()
                .iter()
                .all(|path| self.moved(path, &root).exists())
        });
        // With plain paths, the folder's own files are the better guess if any has moved.
        let has_config = project
            .as_ref()
            .is_some_and(|own| own.config.file.is_some());
        let is_plain_match =
            inputs.len() == self.config.inputs.len() && !has_config && project.is_some();
        if inputs.is_empty() || !self.config.has_typed_inputs() && !is_plain_match {
            return Ok(false);
        }
        if project.is_none() {
            *project = side.project(Path::new(""), Age::Old)?;
        }
        let Some(project) = project else {
            return Ok(false);
        };
        project.path = side.path(folder);
        let config = &mut project.config;
        config.inputs = inputs;
        config.env_file.clone_from(&self.config.env_file);
        config.crds.clone_from(&self.config.crds);
        let own_paths = config.inputs.iter_mut().flat_map(InputConfig::paths_mut);
        for path in own_paths
            .chain(&mut config.env_file)
            .chain(&mut config.crds)
        {
            // An env file or CRDs may come with the config. The later side has checked those.
            let is_folder = absolute(path) == absolute(&self.config.folder);
            if is_folder
                || self.moved(path, &root).exists() && self.moved(path, &root) != absolute(path)
            {
                project.loader.check_bounds(&self.moved(path, &root))?;
                *path = self.moved(path, &root);
            }
        }
        for path in &config.crds {
            project.loader.bounds = project.loader.bounds.take().map(|bounds| bounds.with(path));
        }
        config.folder = self.moved(&self.config.folder, &root);
        self.lend_settings(config);
        Ok(true)
    }

    /// The same place in the side at `root` as `path` is in the later side.
    fn moved(&self, path: &Path, root: &Path) -> PathBuf {
        without_dots(&root.join(relative(&self.root, &absolute(path))))
    }

    /// What a fleet cannot be rendered without. Rules and exceptions stay as they were.
    fn lend_settings(&self, config: &mut Config) {
        let later = &self.config;
        config.ignore.clone_from(&later.ignore);
        config.repository.clone_from(&later.repository);
        config.namespace.clone_from(&later.namespace);
        config.extensions.clone_from(&later.extensions);
        // A plugin that the old side has stays its own, so that a change of it shows.
        for plugin in &later.plugins {
            if config.plugins.iter().all(|own| *own.name != *plugin.name) {
                config.plugins.push(plugin.clone());
            }
        }
    }
}
