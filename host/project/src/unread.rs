//! Files with Cluster API objects that a change edits, and that no input reads.
//!
//! A list of overlays and releases goes out of date when someone adds one and forgets the config.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use capiwasm_inputs::{fingerprint_of, signs};
use capiwasm_manifest::{
    Fingerprint, Gap, GapKind, Patterns, Subject, has_manifest_ending, read_text, real_path, words,
};

use crate::listing::files_below;
use crate::side::Side;
use crate::{Note, NoteKind, ProjectUpdate, State};

/// How many files a note names.
const NAMED: usize = 3;

/// By their paths within the side.
type Unread = BTreeMap<PathBuf, Fingerprint>;

/// Those that differ. A file that one side reads is reviewed, as added or as removed.
pub fn changed_files(
    old: &Side,
    new: &Side,
    projects: &[ProjectUpdate],
    ignored: &[Patterns],
) -> Vec<PathBuf> {
    let before = unread(old, projects.iter().map(|project| &project.old));
    let after = unread(new, projects.iter().map(|project| &project.new));
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let mut changed: Vec<_> = paths.into_iter().cloned().collect();
    changed.retain(|path| {
        before.get(path) != after.get(path)
            && !is_read_on(old, &before, path)
            && !is_read_on(new, &after, path)
            && !ignored
                .iter()
                .any(|patterns| patterns.covers(&new.path(path)))
    });
    changed
}

fn unread<'a>(side: &Side, states: impl Iterator<Item = &'a State>) -> Unread {
    let read: HashSet<_> = states.flat_map(|state| &state.files).collect();
    let mut unread = Unread::new();
    for file in files_below(&side.root) {
        let is_left_out = side.left_out.iter().any(|folder| file.starts_with(folder));
        if !has_manifest_ending(&file) || is_left_out || read.contains(&real_path(&file)) {
            continue;
        }
        let text = read_text(&file).unwrap_or_default();
        if signs::mentions_cluster_api(text.as_bytes()) {
            let path = file.strip_prefix(&side.root).unwrap_or(&file);
            unread.insert(path.to_owned(), fingerprint_of(&[text.as_bytes()]));
        }
    }
    unread
}

/// Whether the side has the file with Cluster API objects in it, and an input reads it.
fn is_read_on(side: &Side, unread: &Unread, path: &Path) -> bool {
    !unread.contains_key(path) && mentions(&side.path(path))
}

fn mentions(file: &Path) -> bool {
    let is_regular = file.symlink_metadata().is_ok_and(|found| found.is_file());
    is_regular && read_text(file).is_ok_and(|text| signs::mentions_cluster_api(text.as_bytes()))
}

pub fn note(files: &[PathBuf]) -> Option<Note> {
    let names = words::abridged(files.iter().map(|file| file.display()), NAMED);
    let message = format!(
        "this change edits Cluster API objects that no input reads, in {names}; list them under `inputs` or `ignore`"
    );
    (!files.is_empty()).then(|| Note::new(NoteKind::NotExact, message))
}

/// For the change that adds the config, which chooses by itself what is reviewed.
pub fn gap(file: &Path) -> Gap {
    let name = file.display().to_string();
    Gap {
        fingerprint: fingerprint_of(&[name.as_bytes()]),
        subject: Subject {
            group: String::new(),
            kind: "file".into(),
            namespace: String::new(),
            file: name.clone(),
            name,
        },
        kind: GapKind::Unread,
        reason: "it changes, and the config that this change adds leaves it out".into(),
        detail: None,
        is_related: true,
    }
}
