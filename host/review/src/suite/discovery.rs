//! Where suites are.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, real_path};
use walkdir::{DirEntry, WalkDir};

const ENDING: &str = ".test.yaml";

/// The suites at or below `paths`, in order and each once. It is an error if a path has none.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut suites = Vec::new();
    for path in paths {
        let before = suites.len();
        for entry in walk(path) {
            let entry = entry.map_err(|error| {
                let place = error.path().unwrap_or(path).display();
                let why = error
                    .io_error()
                    .map_or_else(|| error.to_string(), ToString::to_string);
                Error::unreadable(Diagnostic::error(format!("cannot read {place}: {why}")))
            })?;
            let name = entry.file_name().to_string_lossy();
            if entry.path().is_dir() {
                continue;
            } else if entry.depth() == 0 || name.ends_with(ENDING) {
                suites.push(
                    entry
                        .path()
                        .strip_prefix(".")
                        .unwrap_or(entry.path())
                        .to_owned(),
                );
            } else if name.ends_with(".test.yml") {
                let problem =
                    Diagnostic::error(format!("{} would not be run", entry.path().display()));
                return Err(Error::unreadable(
                    problem.help(format!("end a suite's name with {ENDING}")),
                ));
            }
        }
        if suites.len() == before {
            let problem = Diagnostic::error(format!("there is no suite in {}", path.display()));
            return Err(Error::refused(
                problem.help(format!("a suite's name ends with {ENDING}")),
            ));
        }
    }
    let mut seen = HashSet::new();
    suites.retain(|suite| seen.insert(real_path(suite)));
    Ok(suites)
}

/// All at or below `path`, in order. As for inputs, hidden entries and build folders are left out.
pub fn walk(path: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_left_out(entry))
}

/// Cargo and other tools mark their build folders with a `CACHEDIR.TAG`.
fn is_left_out(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    is_hidden || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists()
}
