//! Temporary folders that are private, and that a signal does not leave behind.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How often a removal starts again because git is still writing to the folder.
const REMOVAL_ATTEMPTS: usize = 1000;

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A folder that only this user can enter. It is removed when it is dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes one in the folder for temporary files.
    pub fn new() -> io::Result<Self> {
        let mut folders = folders();
        let path = tempfile::Builder::new()
            .prefix("capiwasm-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?
            .keep();
        folders.push(path.clone());
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = folders();
        remove(&self.0);
        folders.retain(|folder| *folder != self.0);
    }
}

/// Removes every copy of a revision or of a build's files, and then calls `end`, which should end the process.
///
/// Meanwhile, dropping a [`Scratch`] blocks. So whoever drops
/// it before printing never prints what was read from half a copy.
pub fn remove_copies_and(end: impl FnOnce()) {
    let folders = folders();
    folders.iter().for_each(|folder| remove(folder));
    end();
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(folder: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        let result = fs::remove_dir_all(folder);
        if !result.is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty) {
            return;
        }
    }
}
