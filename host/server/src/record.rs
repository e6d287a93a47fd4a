//! Keeps the requests of failed calls, for `capiwasm call` to replay.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use capiwasm_protocol::ClusterName;
use tempfile::NamedTempFile;

use crate::Error;

const MAX_FILES: usize = 100;
const MAX_BYTES: u64 = 64 << 20;

/// Only files with this ending are counted or removed.
const SUFFIX: &str = ".failed-request.json";

/// A folder with the latest failed request of each handler and Cluster, so that one Cluster's
/// retries do not push out the others. Requests hold variables, so only the owner may read them.
pub(crate) struct Recorder(PathBuf);

impl Recorder {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .and_then(|()| NamedTempFile::new_in(folder))
            .map(|_| Self(folder.to_owned()))
            .map_err(|error| Error::file(folder, error))
    }

    pub fn save(
        &self,
        handler: &str,
        cluster: Option<&ClusterName>,
        request: &[u8],
    ) -> io::Result<PathBuf> {
        let name = match cluster {
            Some(ClusterName { namespace, name }) => format!("{handler}_{namespace}_{name}"),
            None => handler.to_owned(),
        };
        let name = name.replace(
            |c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c),
            "-",
        );
        let path = self.0.join(format!("{name:.200}{SUFFIX}"));
        self.make_room(&path, request.len() as u64)?;
        let mut file = NamedTempFile::new_in(&self.0)?;
        file.write_all(request)?;
        file.persist(&path)?;
        Ok(path)
    }

    /// Removes the oldest files, those of earlier runs too.
    fn make_room(&self, replaced: &Path, mut bytes: u64) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let path = entry?.path();
            if path != replaced
                && path.to_string_lossy().ends_with(SUFFIX)
                && let Ok(file) = path.symlink_metadata()
            {
                files.push((file.modified()?, file.len(), path));
            }
        }
        files.sort();
        for (newer, (_, size, path)) in files.into_iter().rev().enumerate() {
            bytes += size;
            if newer + 1 >= MAX_FILES || bytes > MAX_BYTES {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(recorder: &Recorder, name: &str, size: usize) -> PathBuf {
        let cluster = ClusterName {
            namespace: "shop".into(),
            name: name.into(),
        };
        recorder
            .save("a-generate", Some(&cluster), &vec![b' '; size])
            .unwrap()
    }

    #[test]
    fn the_folder_is_bounded_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let recorder = Recorder::open(folder.path()).unwrap();
        let count = || fs::read_dir(folder.path()).unwrap().count();
        let notes = folder.path().join("notes.json");
        fs::write(&notes, "").unwrap();
        for cluster in 0..MAX_FILES + 5 {
            assert!(save(&recorder, &cluster.to_string(), 1).exists());
        }
        assert_eq!(count(), MAX_FILES + 1);

        let large = ["a", "b", "c", "d"].map(|name| save(&recorder, name, 20 << 20));
        assert_eq!(large.iter().filter(|path| path.exists()).count(), 3);
        assert!(notes.exists());
    }

    #[test]
    fn a_cluster_name_cannot_leave_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let recorder = Recorder::open(folder.path()).unwrap();
        let path = save(&recorder, &"/../é".repeat(200), 1);
        assert_eq!(path.parent(), Some(folder.path()));
    }
}
