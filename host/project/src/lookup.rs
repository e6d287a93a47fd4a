//! Which `capiwasm.yaml` applies to a path. Every offline command finds it here.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) use capiwasm_inputs::repository_of;
use capiwasm_manifest::{Diagnostic, Error, absolute, real_path};

use crate::CONFIG_FILE;

/// Marks a folder such as `/tmp`, where anyone could have left a config.
const STICKY_BIT: u32 = 0o1000;

/// The nearest config at or above `path`, or else at or above the working directory.
pub fn find_config(path: &Path) -> Option<PathBuf> {
    let found = nearest_config(path).or_else(|| nearest_config(Path::new(".")));
    found.map(|file| from_working_directory(&file))
}

/// [The same](find_config) for paths that are read together. If they lead to different configs, the
/// working directory's decides, and it is an error if there is none.
pub fn find_common_config(paths: &[PathBuf]) -> Result<Option<PathBuf>, Error> {
    let found = paths.iter().filter_map(|path| nearest_config(path));
    let found: BTreeSet<_> = found.map(|file| from_working_directory(&file)).collect();
    if found.len() == 1 {
        return Ok(found.into_iter().next());
    }
    let here = find_config(Path::new("."));
    if here.is_some() || found.is_empty() {
        return Ok(here);
    }
    let names: Vec<_> = found.iter().map(|file| file.to_string_lossy()).collect();
    let problem = format!("the inputs have different configs: {}", names.join(", "));
    Err(Error::unreadable(Diagnostic::error(problem).help(
        "give the inputs of one management cluster at a time, or choose a config with --config",
    )))
}

/// The config at or above `path`, up to its repository's root, as an absolute path.
///
/// A link that leads nowhere counts, so that reading it fails and no other config takes its place.
pub(crate) fn nearest_config(path: &Path) -> Option<PathBuf> {
    if path.as_os_str() == "-" {
        return None;
    }
    let path = absolute(path);
    let start = if path.is_dir() { &path } else { path.parent()? };
    for folder in start.ancestors() {
        if folder != start && is_open_to_all(folder) {
            break;
        }
        let file = folder.join(CONFIG_FILE);
        if file.symlink_metadata().is_ok() {
            return Some(file);
        }
        if is_repository(folder) {
            break;
        }
    }
    None
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

fn is_open_to_all(folder: &Path) -> bool {
    let found = folder.metadata();
    found.is_ok_and(|found| found.permissions().mode() & STICKY_BIT != 0)
}

/// An absolute path as messages should show it: relative, unless it shares only the root with here.
fn from_working_directory(file: &Path) -> PathBuf {
    let here = real_path(".");
    let mut way_up = PathBuf::new();
    for folder in here.ancestors().filter(|folder| folder.parent().is_some()) {
        if let Ok(rest) = file.strip_prefix(folder) {
            return way_up.join(rest);
        }
        way_up.push("..");
    }
    file.to_owned()
}
