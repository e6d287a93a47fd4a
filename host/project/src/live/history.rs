//! Which objects the new side's files have ever had.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{
    Input, Loaded, Loader, has_manifest_ending, read_stream, read_text, real_path,
};
use capiwasm_progress::Task;
use capiwasm_topology::{Deliverer, ObjectKey};

use crate::CONFIG_FILE;
use crate::history::log::Log;
use crate::lookup::repository_of;
use crate::side::Side;

/// The most that is read of earlier files, the newest first.
const MAX_BYTES: usize = 256 << 20;

/// The objects with certain names in a project's first-parent history.
#[derive(Default)]
pub struct Past {
    /// Those of any version of a file. One that names no namespace has an empty one.
    ever: HashSet<ObjectKey>,
    /// Those that the same files have now.
    now: HashSet<ObjectKey>,
    /// Why the history may have had more.
    pub gap: Option<String>,
}

/// A project's place in its repository.
pub struct Place {
    pub working_tree: PathBuf,
    revision: String,
    /// The project's file or folder, from the repository's root.
    pub path: PathBuf,
    /// The same in the side.
    in_side: PathBuf,
}

impl Past {
    pub fn search(side: &Side, folder: &Path, names: &BTreeSet<&str>) -> Self {
        let mut past = Self::default();
        if names.is_empty() {
            return past;
        }
        let Some(place) = Place::of(side, folder) else {
            past.gap = Some("the new side is in no git repository".into());
            return past;
        };
        let _task = Task::start("Searching the history");
        if let Err(error) = past.read(&place, side.loader(), names) {
            past.gap = Some(format!("git cannot read the history: {error}"));
        }
        past
    }

    pub fn had(&self, key: &ObjectKey) -> bool {
        self.ever.contains(key)
    }

    pub fn has_lost(&self, deliverer: &Deliverer) -> bool {
        has_deliverer(&self.ever, deliverer) && !has_deliverer(&self.now, deliverer)
    }

    fn read(&mut self, place: &Place, loader: &Loader, names: &BTreeSet<&str>) -> io::Result<()> {
        let Some(log) = Log::open(&place.working_tree, &place.revision)? else {
            return Err(io::Error::other("the revision is not a commit"));
        };
        if log.shallow_end()?.is_some() {
            self.gap = Some("the clone is shallow; `git fetch --unshallow` gets the rest".into());
        }
        let commits = log.commits(std::slice::from_ref(&place.path))?;
        let files = commits.iter().rev().flat_map(|commit| &commit.files);
        let mut blobs = log.blobs()?;
        let mut seen = HashSet::new();
        let mut telling = BTreeSet::new();
        let mut left = MAX_BYTES;
        for file in files.filter(|file| !file.is_submodule && has_manifest_ending(&file.path)) {
            // A revert brings back a blob that was searched already.
            let Some(blob) = file.after.as_ref().filter(|blob| seen.insert(*blob)) else {
                continue;
            };
            let content = blobs.read(blob, left as u64)?;
            left -= content.len();
            if left == 0 {
                self.gap = Some(format!(
                    "only the newest {} MiB of the history are searched",
                    MAX_BYTES >> 20
                ));
                break;
            }
            let text = read_stream(blob, content.as_slice())
                .unwrap_or_else(|_| String::from_utf8_lossy(&content).into_owned());
            let found = objects_in(&text, names);
            if !found.is_empty() {
                telling.insert(&file.path);
            }
            self.ever.extend(found);
        }
        for path in telling.into_iter().filter_map(|path| place.in_side(path)) {
            // The loader passes over a link that leads out of the side.
            for file in loader.files(&[Input::Path(path)]) {
                self.now
                    .extend(objects_in(&read_text(file).unwrap_or_default(), names));
            }
        }
        Ok(())
    }
}

fn has_deliverer(keys: &HashSet<ObjectKey>, deliverer: &Deliverer) -> bool {
    keys.iter()
        .any(|key| key.kind == deliverer.kind && key.name == deliverer.name)
}

impl Place {
    pub fn of(side: &Side, folder: &Path) -> Option<Self> {
        if folder.as_os_str() == "-" {
            return None;
        }
        let in_side = match folder.ends_with(CONFIG_FILE) {
            true => folder.with_file_name("."),
            false => folder.to_owned(),
        };
        if let Some(revision) = &side.revision {
            return Some(Self {
                working_tree: revision.working_tree().to_owned(),
                revision: revision.name().strip_prefix("git:")?.to_owned(),
                path: revision.in_repository(&in_side)?,
                in_side,
            });
        }
        let real = real_path(&in_side);
        let working_tree = repository_of(&real)?;
        Some(Self {
            path: real.strip_prefix(&working_tree).ok()?.to_owned(),
            working_tree,
            revision: "HEAD".into(),
            in_side,
        })
    }

    fn in_side(&self, path: &Path) -> Option<PathBuf> {
        let below = path.strip_prefix(&self.path).ok()?;
        Some(self.in_side.iter().chain(below).collect())
    }
}

/// The objects of a text that have one of these names. Each YAML document is parsed alone, so that
/// a template's syntax in one does not hide the others.
fn objects_in(text: &str, names: &BTreeSet<&str>) -> Vec<ObjectKey> {
    let mut found = Vec::new();
    for document in text
        .split("\n---")
        .filter(|document| mentions(document, names))
    {
        let objects = Loaded::of_text("", document).unwrap_or_default().documents;
        let keys = objects.iter().map(|object| ObjectKey::of(object, ""));
        found.extend(keys.filter(|key| names.contains(key.name.as_str())));
    }
    found
}

/// Whether one of the names follows a key `name`. It saves parsing most documents.
fn mentions(text: &str, names: &BTreeSet<&str>) -> bool {
    text.match_indices("name").any(|(at, key)| {
        let rest = &text[at + key.len()..];
        let value = rest.trim_start_matches([':', '"', '\'', ' ', '\t', '\r', '\n']);
        value.len() < rest.len()
            && names.contains(value.split(|c| !is_in_a_name(c)).next().unwrap_or_default())
    })
}

fn is_in_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '.'
}
