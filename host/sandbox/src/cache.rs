//! Compiled code on disk. The cache only saves time: any fault in it is a miss.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use wasmtime::Engine;

/// Entries of replaced plugins, and of earlier releases, go after this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const EXTENSION: &str = "cwasm";

/// The place of one component's code. The file holds the code, then a checksum.
pub(crate) struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    pub fn new(folder: &Path, digest: &str, engine: &Engine) -> Self {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!(
            "{}-{:016x}.{EXTENSION}",
            digest.replace(':', "-"),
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

    pub fn write(&self, code: &[u8]) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&self.checksum(code))?;
        file.persist(self.folder.join(&self.name))?;
        self.remove_old_entries()
    }

    /// Covers the name too, so that one plugin's code cannot stand in for another's.
    fn checksum(&self, code: &[u8]) -> Vec<u8> {
        Sha256::new()
            .chain_update(&self.name)
            .chain_update(code)
            .finalize()
            .to_vec()
    }

    fn remove_old_entries(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let old = path
                .metadata()?
                .modified()?
                .elapsed()
                .is_ok_and(|age| age > KEPT_FOR);
            if old
                && path
                    .extension()
                    .is_some_and(|extension| extension == EXTENSION)
            {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
