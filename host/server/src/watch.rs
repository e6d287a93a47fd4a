//! Whether the files behind a load have changed, or are still being written.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The files that a load depends on.
#[derive(Debug, Default)]
pub struct Watch(Vec<(PathBuf, Option<Stamp>)>);

/// Differs after any write, and after Kubernetes swaps the link behind a mounted file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    inode: (u64, u64),
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// Only a regular file has one: to read a pipe changes it.
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            inode: (file.dev(), file.ino()),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

impl Watch {
    /// Names a file, which need not exist. Call this before reading it, so that no change is missed.
    pub fn add(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        let stamp = Stamp::of(&path);
        self.0.push((path, stamp));
    }

    /// The files' stamps, if any is not what it was.
    pub(crate) fn changes(&self) -> Option<Vec<Option<Stamp>>> {
        let now: Vec<_> = self.0.iter().map(|(path, _)| Stamp::of(path)).collect();
        now.iter()
            .ne(self.0.iter().map(|(_, stamp)| stamp))
            .then_some(now)
    }

    /// One of the files that a process has open for writing, as `generate >capiwasm.yaml` has for
    /// as long as it runs. Only Linux tells, and only of processes that this one may inspect.
    pub(crate) fn being_written(&self) -> Option<PathBuf> {
        let files: Vec<_> = self
            .0
            .iter()
            .filter(|(_, stamp)| stamp.is_some())
            .filter_map(|(path, _)| path.canonicalize().ok())
            .collect();
        if files.is_empty() {
            return None;
        }
        entries(Path::new("/proc"))
            .flat_map(|process| entries(&process.join("fd")))
            .find_map(|descriptor| {
                let file = descriptor.read_link().ok()?;
                (files.contains(&file) && is_for_writing(&descriptor)).then_some(file)
            })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// The permissions of a descriptor's link in `/proc` show how it was opened.
fn is_for_writing(descriptor: &Path) -> bool {
    const OWNER_MAY_WRITE: u32 = 0o200;
    descriptor
        .symlink_metadata()
        .is_ok_and(|link| link.mode() & OWNER_MAY_WRITE != 0)
}
