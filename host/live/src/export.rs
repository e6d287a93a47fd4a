//! A snapshot as files: one for each kind, and an index that shows whether any is missing.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use capiwasm_manifest::{Diagnostic, Document, Error, Loaded, groups, json, to_yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Coverage, Snapshot};

const INDEX_FILE: &str = "export.yaml";
const FORMAT: u32 = 1;

/// Objects are at most 1.5 MiB and mostly a few KiB, so a file stays below the limit of an input.
const FILE_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    /// The format's version.
    capiwasm_export: u32,
    #[serde(flatten)]
    coverage: Coverage,
    objects: usize,
    files: Vec<String>,
}

impl Snapshot {
    /// Writes a folder that only this user can enter, whole or not at all. It replaces an empty
    /// folder or an earlier export, and nothing else.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        Self::check_destination(folder)?;
        self.write_beside(folder).map_err(|error| {
            let problem = format!("cannot write {}: {error}", folder.display());
            Error::unreadable(Diagnostic::error(problem))
        })
    }

    /// Fails if [`write`](Self::write) would have to remove a file that is no part of an export.
    pub fn check_destination(folder: &Path) -> Result<(), Error> {
        if folder.symlink_metadata().is_err() || has_only_an_export(folder).unwrap_or(false) {
            return Ok(());
        }
        let problem = format!("{} exists, and is not just an export", folder.display());
        let help = "name a new or empty folder";
        Err(Error::unreadable(Diagnostic::error(problem).help(help)))
    }

    /// Whether a text may hold stored objects. It saves parsing the files that cannot.
    pub fn may_be_in(text: &str) -> bool {
        ["resourceVersion", "managedFields", "capiwasmExport"]
            .iter()
            .any(|word| text.contains(word))
    }

    /// The snapshot in files that [`write`](Self::write) or `kubectl get` wrote. `None` if they are
    /// ordinary manifests: they have no Cluster or class, or one that no API server has stored.
    pub fn of_files(name: &str, files: Loaded) -> Result<Option<Self>, Error> {
        let mut foreign = files.foreign.iter();
        let coverage = match foreign.find(|found| found.get("capiwasmExport").is_some()) {
            Some(index) => Some(check_index(name, index, files.documents.len())?),
            None if is_stored_fleet(&files.documents) => None,
            None => return Ok(None),
        };
        Ok(Some(Self {
            name: name.into(),
            objects: files.documents,
            coverage,
        }))
    }

    fn write_beside(&self, folder: &Path) -> io::Result<()> {
        let folder = fs::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let work = tempfile::Builder::new()
            .prefix(".capiwasm-export-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let new = work.path().join("new");
        fs::create_dir(&new)?;
        fs::set_permissions(&new, Permissions::from_mode(0o700))?;
        self.write_files(&new)?;
        if folder.exists() {
            fs::rename(&folder, work.path().join("old"))?;
        }
        fs::rename(new, folder)
    }

    fn write_files(&self, folder: &Path) -> io::Result<()> {
        let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for object in &self.objects {
            kinds.entry(file_stem(object)).or_default().push(object);
        }
        let mut files = Vec::new();
        for (stem, objects) in kinds {
            for (number, text) in (1..).zip(texts_of(&objects)) {
                let name = match number {
                    1 => format!("{stem}.yaml"),
                    _ => format!("{stem}.{number}.yaml"),
                };
                fs::write(folder.join(&name), text)?;
                files.push(name);
            }
        }
        let index = Index {
            capiwasm_export: FORMAT,
            coverage: self.coverage.clone().unwrap_or_default(),
            objects: self.objects.len(),
            files,
        };
        fs::write(
            folder.join(INDEX_FILE),
            to_yaml(&serde_json::to_value(index)?),
        )
    }
}

/// Such as `cluster.cluster.x-k8s.io`. The server chose these words, so they may not form a path.
fn file_stem(object: &Document) -> String {
    let group = json::group(&object.value);
    let stem = format!("{}.{group}", object.kind()).to_lowercase();
    stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
}

fn texts_of(objects: &[&Document]) -> Vec<String> {
    let mut texts = Vec::new();
    let mut text = String::new();
    for object in objects {
        if text.len() > FILE_BYTES {
            texts.push(std::mem::take(&mut text));
        }
        text += "---\n";
        text += &to_yaml(&object.value);
    }
    texts.push(text);
    texts
}

fn has_only_an_export(folder: &Path) -> io::Result<bool> {
    let index = fs::read_to_string(folder.join(INDEX_FILE)).ok();
    let index = index.and_then(|text| capiwasm_manifest::first_document(&text).ok());
    let index = index.and_then(|value| Index::deserialize(value).ok());
    let own = index.map_or_else(Vec::new, |index| {
        [index.files, vec![INDEX_FILE.into()]].concat()
    });
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !own.iter().any(|file| name == file.as_str()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn check_index(name: &str, index: &Value, objects: usize) -> Result<Coverage, Error> {
    let problem = match Index::deserialize(index) {
        Ok(index) if index.capiwasm_export == FORMAT && index.objects == objects => {
            return Ok(index.coverage);
        }
        Ok(index) if index.capiwasm_export == FORMAT => format!(
            "the export {name} has {objects} objects, but was written with {}",
            index.objects
        ),
        _ => format!("this capiwasm cannot read the {INDEX_FILE} of the export {name}"),
    };
    let help = "run `capiwasm export` again, and keep all of its files together";
    Err(Error::unreadable(Diagnostic::error(problem).help(help)))
}

/// Every Cluster must be a stored one. Where there is none, the first class decides.
fn is_stored_fleet(objects: &[Document]) -> bool {
    let mut clusters = objects
        .iter()
        .filter(|object| is_cluster(object))
        .peekable();
    if clusters.peek().is_some() {
        return clusters.all(Document::is_stored);
    }
    let class = objects.iter().find(|one| one.kind() == "ClusterClass");
    class.is_some_and(Document::is_stored)
}

/// Other projects have a kind of this name too.
fn is_cluster(object: &Document) -> bool {
    json::group(&object.value) == groups::CORE && object.kind() == "Cluster"
}
