//! What a project knows of the plugins that `build` makes for it.

mod record;

use std::path::Path;

use capiwasm_manifest::{Error, real_path};
use capiwasm_plugins::{PluginConfig, Source};
use capiwasm_sandbox::Limits;

pub use self::record::{BuildRecord, check_builds};
use crate::{CONFIG_FILE, Config, find_config};

/// The limits that the config of `folder` gives the plugin that is built from it, or the defaults.
///
/// The plugin's own name is known only once it runs. So its entry is the one whose source is
/// `file`, or else is in the folder's `dist`, or else the one that is named as the folder is.
pub fn limits_for_build(folder: &Path, file: Option<&Path>) -> Result<Limits, Error> {
    let Some(config) = find_config(folder) else {
        return Ok(Limits::default());
    };
    let plugins = Config::read(&config)?.plugins;
    let candidates = plugins
        .into_iter()
        .filter_map(|plugin| Some((likeness(&plugin, folder, file)?, plugin)));
    let entry = candidates.max_by_key(|(likeness, _)| *likeness);
    Ok(entry.map(|(_, plugin)| plugin.limits).unwrap_or_default())
}

/// Why an entry may be that of the plugin that is being built. Fields are compared in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    is_the_file: bool,
    is_in_dist: bool,
    has_the_name: bool,
}

/// `None` if nothing links the entry to this build.
fn likeness(plugin: &PluginConfig, folder: &Path, file: Option<&Path>) -> Option<Likeness> {
    let source = plugin.source.path().map(real_path);
    let likeness = Likeness {
        is_the_file: file.is_some() && source == file.map(real_path),
        is_in_dist: source.is_some_and(|source| source.starts_with(real_path(folder.join("dist")))),
        has_the_name: *plugin.name == Source::File(real_path(folder)).default_name(),
    };
    (likeness != Likeness::default()).then_some(likeness)
}

/// Whether the config in `folder` names another file of its `dist` than the one that was `built`.
/// Once a plugin is renamed, `test` would go on testing the last build under the old name.
pub fn names_an_older_build(folder: &Path, built: &Path) -> bool {
    let Ok(config) = Config::read(&folder.join(CONFIG_FILE)) else {
        return false;
    };
    let files = config.files();
    let named: Vec<_> = files
        .iter()
        .filter(|file| file.exists())
        .map(real_path)
        .collect();
    let built = real_path(built);
    let dist = real_path(folder.join("dist"));
    built.starts_with(&dist)
        && !named.contains(&built)
        && named.iter().any(|file| file.starts_with(&dist))
}
