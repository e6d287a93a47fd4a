//! Compiled code on disk, in the cache or precompiled. It only saves time: any error is a miss.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use wasmtime::Engine;

/// Entries of replaced plugins, and of earlier releases, go after this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const EXTENSION: &str = "cwasm";
const LOCK_EXTENSION: &str = "lock";

const LOCK_POLL: Duration = Duration::from_millis(100);

/// The place of one component's code. The file holds the code, then a checksum.
pub(crate) struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    /// The name covers wasmtime's version, its settings and the CPU features that `engine` compiles for.
    pub fn new(folder: &Path, digest: &str, engine: &Engine) -> Self {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!(
            "{}-{:016x}.{EXTENSION}",
            file_stem(digest),
            settings.finish()
        );
        Self {
            folder: folder.to_owned(),
            name,
        }
    }

    /// The code, if it is whole and no other user could have written it: it is run unchecked.
    pub fn read(&self) -> Option<Vec<u8>> {
        let mut file = File::open(self.folder.join(&self.name)).ok()?;
        let metadata = file.metadata().ok()?;
        if ![0, rustix::process::geteuid().as_raw()].contains(&metadata.uid())
            || metadata.mode() & 0o022 != 0
        {
            return None;
        }
        let mut code = Vec::new();
        file.read_to_end(&mut code).ok()?;
        let checksum = code.split_off(code.len().checked_sub(Sha256::output_size())?);
        (checksum == self.checksum(&code)).then_some(code)
    }

    /// Adds it to this user's cache.
    pub fn cache(&self, code: &[u8]) -> io::Result<()> {
        create_folder(&self.folder, 0o700)?;
        self.write(code, 0o600)?;
        remove_old_entries(&self.folder)
    }

    /// Writes it for every user to read, since an image is built by one and run by another.
    pub fn publish(&self, code: &[u8]) -> io::Result<()> {
        create_folder(&self.folder, 0o755)?;
        self.write(code, 0o644)
    }

    fn write(&self, code: &[u8], mode: u32) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&self.checksum(code))?;
        file.as_file()
            .set_permissions(Permissions::from_mode(mode))?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }

    /// Covers the name too, so that one plugin's code cannot stand in for another's.
    fn checksum(&self, code: &[u8]) -> Vec<u8> {
        Sha256::new()
            .chain_update(&self.name)
            .chain_update(code)
            .finalize()
            .to_vec()
    }
}

/// Waits, for at most `patience`, until no other process is compiling this component into the cache.
/// The others then wait until the file is dropped, so replicas that share a volume compile once.
pub(crate) fn lock(folder: &Path, digest: &str, patience: Duration) -> Option<File> {
    create_folder(folder, 0o700).ok()?;
    let path = folder.join(format!("{}.{LOCK_EXTENSION}", file_stem(digest)));
    let file = File::create(path).ok()?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Some(file),
            Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                thread::sleep(LOCK_POLL);
            }
            Err(_) => return None,
        }
    }
}

fn file_stem(digest: &str) -> String {
    digest.replace(':', "-")
}

fn create_folder(folder: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(mode).create(folder)
}

fn remove_old_entries(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let extension = path.extension().unwrap_or_default();
        let age = path.metadata()?.modified()?.elapsed().unwrap_or_default();
        if (extension == EXTENSION || extension == LOCK_EXTENSION) && age > KEPT_FOR {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
