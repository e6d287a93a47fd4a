//! What a project knows of the plugins that `build` makes for it.

mod record;

use std::path::Path;

use capiwasm_manifest::{Error, real_path};
use capiwasm_plugins::{PluginConfig, Source};
use capiwasm_sandbox::Limits;

pub use self::record::{BuildRecord, check_builds};
use crate::{Config, find_config};

/// The limits that the config of `folder` gives the plugin that is built from it, or the defaults.
///
/// The plugin's own name is known only once it runs. So its entry is the one whose source is
/// `file`, or else is in the folder's `dist`, or else the one that is named as the folder is.
pub fn limits_for_build(folder: &Path, file: Option<&Path>) -> Result<Limits, Error> {
    let Some(config) = find_config(folder) else {
        return Ok(Limits::default());
    };
    let plugins = Config::read(&config)?.plugins;
    let folder = real_path(folder);
    let name = Source::File(folder.clone()).default_name();
    let (file, dist) = (file.map(real_path), real_path(folder.join("dist")));
    let likeness = |plugin: &PluginConfig| {
        let source = plugin.source.path().map(real_path);
        let is_the_file = file.is_some() && source == file;
        let is_in_dist = source.is_some_and(|source| source.starts_with(&dist));
        [is_the_file, is_in_dist, *plugin.name == name]
    };
    let entry = plugins.into_iter().max_by_key(likeness);
    let entry = entry.filter(|plugin| likeness(plugin).contains(&true));
    Ok(entry.map(|plugin| plugin.limits).unwrap_or_default())
}
