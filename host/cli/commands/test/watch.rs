//! `--watch`. It polls, which works on every file system and for folders that do not exist yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use capiwasm_manifest::has_manifest_ending;
use capiwasm_review::suite::walk;

const POLL: Duration = Duration::from_millis(250);

/// The files at or below a path, with their times and sizes.
type State = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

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
    // A log that is written beside the files of a run starts no other.
    let is_read = |file: &PathBuf| {
        file == path
            || has_manifest_ending(file)
            || file.extension().is_some_and(|end| end == "snap")
    };
    let stamped = |file: PathBuf| {
        let found = fs::metadata(&file).ok().filter(fs::Metadata::is_file);
        (
            file,
            found.and_then(|found| Some((found.modified().ok()?, found.len()))),
        )
    };
    walk(path)
        .flatten()
        .map(|entry| entry.into_path())
        .filter(is_read)
        .map(stamped)
        .collect()
}
