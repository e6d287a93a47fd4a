//! What a component was built from, in a file beside it.
//!
//! It holds digests and not times, since a checkout or a copy gives every file a new time.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use capiwasm_manifest::{Diagnostic, Error, real_path, relative, without_dots, write_atomically};
use capiwasm_sandbox::digest;
use serde::{Deserialize, Serialize};

use crate::Config;

/// The sources of one build. In its file, paths start at the component's folder.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildRecord {
    /// The digest of the component that this is about.
    component: String,
    /// The digest of each source file.
    files: BTreeMap<PathBuf, String>,
    /// Folders in which a new Go file would be a source too.
    go_packages: Vec<PathBuf>,
}

/// Refuses each component of the config whose sources have changed since `build` wrote it.
pub fn check_builds(config: &Config) -> Result<(), Error> {
    for plugin in &config.plugins {
        if let Some(component) = plugin.source.path()
            && let Some(changed) = changed_source(component)
        {
            let problem = Diagnostic::error(format!(
                "plugin {} ({}) is older than its source: {} has changed",
                *plugin.name,
                plugin.source,
                relative(&real_path("."), &changed).display()
            ));
            let problem = problem.at(plugin.name.location());
            return Err(Error::refused(problem.help("run `capiwasm build`")));
        }
    }
    Ok(())
}

impl BuildRecord {
    /// Reads these files, and the Go files of these folders, as they are now.
    pub fn of_sources(files: &[PathBuf], go_packages: &[PathBuf]) -> Self {
        let go_files = go_packages.iter().flat_map(|folder| go_files(folder));
        let files = files.iter().cloned().chain(go_files);
        Self {
            component: String::new(),
            files: files
                .filter_map(|file| Some((real_path(&file), digest_of(&file)?)))
                .collect(),
            go_packages: go_packages.iter().map(real_path).collect(),
        }
    }

    /// Writes the record beside the component, which has this digest.
    pub fn write(self, component: &Path, digest: &str) -> io::Result<()> {
        // Such as /dev/null, beside which nothing belongs.
        if !component.is_file() {
            return Ok(());
        }
        let (folder, file) = place(component);
        let record = Self {
            component: digest.into(),
            ..self.with_paths(|path| relative(&folder, path))
        };
        write_atomically(file, serde_json::to_vec_pretty(&record)?)
    }

    fn with_paths(self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let files = self.files.into_iter();
        Self {
            component: self.component,
            files: files
                .map(|(file, digest)| (change(&file), digest))
                .collect(),
            go_packages: self.go_packages.iter().map(|path| change(path)).collect(),
        }
    }

    fn first_change(&self) -> Option<PathBuf> {
        let mut files = self.files.iter();
        let edited = files.find(|(file, digest)| digest_of(file).as_ref() != Some(digest));
        edited.map(|(file, _)| file.clone()).or_else(|| {
            let mut present = self.go_packages.iter().flat_map(|folder| go_files(folder));
            present.find(|file| !self.files.contains_key(&real_path(file)))
        })
    }
}

/// None also if nothing is known: there is no record, it is of another component, or the component
/// has been copied away from all its sources.
fn changed_source(component: &Path) -> Option<PathBuf> {
    let (folder, file) = place(component);
    let record: BuildRecord = serde_json::from_slice(&read_file(&file)?).ok()?;
    let record = record.with_paths(|path| without_dots(&folder.join(path)));
    let changed = record.first_change()?;
    let has_sources = record.files.keys().any(|file| file.exists());
    (has_sources && digest_of(component)? == record.component).then_some(changed)
}

/// The folder of a component, and the file of its record: `.NAME.wasm.sources`.
fn place(component: &Path) -> (PathBuf, PathBuf) {
    let mut folder = real_path(component);
    let mut name = OsString::from(".");
    name.push(folder.file_name().unwrap_or_default());
    name.push(".sources");
    folder.pop();
    let file = folder.join(name);
    (folder, file)
}

/// The files of a package that `go build` considers.
fn go_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let sources = entries.filter(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        name.ends_with(".go") && !name.ends_with("_test.go") && !name.starts_with(['.', '_'])
    });
    let files = sources.map(|entry| entry.path());
    files.filter(|file| file.is_file()).collect()
}

fn digest_of(file: &Path) -> Option<String> {
    read_file(file).map(|bytes| digest(&bytes))
}

/// Only a regular file, since reading a pipe or a device may never end.
fn read_file(file: &Path) -> Option<Vec<u8>> {
    file.is_file().then(|| fs::read(file).ok())?
}
