//! `--watch`. It polls, which works on every file system and for folders that do not exist yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use capiwasm_manifest::has_manifest_ending;
use capiwasm_review::suite::walk;

const POLL: Duration = Duration::from_millis(250);

/// A file's time and size.
type Stamp = (SystemTime, u64);

/// The files at or below a path.
type State = Vec<(Option<Stamp>, PathBuf)>;

/// What a run has read.
pub struct Watch(Option<BTreeMap<PathBuf, State>>);

impl Watch {
    pub fn new(enabled: bool) -> Self {
        Self(enabled.then(BTreeMap::new))
    }

    /// Call this before reading them, so that no change is missed.
    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        let Some(watched) = &mut self.0 else { return };
        for path in paths {
            watched.entry(path.clone()).or_insert_with(|| state(path));
        }
    }

    /// Returns once something has changed and then held still, as an editor saves in steps.
    pub fn wait(self) {
        let (paths, before): (Vec<_>, Vec<_>) = self.0.into_iter().flatten().unzip();
        let mut last = before.clone();
        loop {
            thread::sleep(POLL);
            let now: Vec<_> = paths.iter().map(|path| state(path)).collect();
            if now != before && now == last {
                return;
            }
            last = now;
        }
    }
}

fn state(path: &Path) -> State {
    let files = walk(path).flatten().map(|entry| entry.into_path());
    let read = files.filter(|file| file == path || may_be_read(file));
    read.map(|file| (stamp(&file), file)).collect()
}

/// A log that is written beside the files of a run must not start another run.
fn may_be_read(file: &Path) -> bool {
    has_manifest_ending(file) || file.extension().is_some_and(|end| end == "snap")
}

fn stamp(file: &Path) -> Option<Stamp> {
    let found = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    Some((found.modified().ok()?, found.len()))
}
