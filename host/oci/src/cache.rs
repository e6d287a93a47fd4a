//! Downloads on disk. Nothing here expires: an old entry is what lets a server restart in an outage.

use std::fs;
use std::path::{Path, PathBuf};

use capiwasm_manifest::write_atomically;
use serde_json::json;

use crate::{Digest, PublicKey, Reference, Signature};

/// `sha256/DIGEST` holds a component or a manifest. `tags/` holds the manifest's digest that each tag
/// last had, and `signatures/MANIFEST/KEY` a signature. A fault here is a warning and a miss.
pub(crate) struct Cache<'a> {
    pub folder: Option<&'a Path>,
    pub warn: fn(&str),
}

impl Cache<'_> {
    pub fn blob(&self, digest: Digest) -> Option<Vec<u8>> {
        self.read(self.blob_path(digest)?, |bytes| {
            (Digest::of(&bytes) == digest).then_some(bytes)
        })
    }

    pub fn tag(&self, reference: &Reference) -> Option<Digest> {
        self.read(self.tag_path(reference)?, |bytes| {
            str::from_utf8(&bytes).ok()?.parse().ok()
        })
    }

    /// The entry is the signature itself and no verdict, so writing to the cache cannot forge one.
    pub fn has_signature(&self, manifest: Digest, key: &PublicKey) -> bool {
        let verified = self.signature_path(manifest, key).and_then(|path| {
            self.read(path, |bytes| {
                let signature: Signature = serde_json::from_slice(&bytes).ok()?;
                signature.proves(manifest, key).then_some(())
            })
        });
        verified.is_some()
    }

    pub fn put_signature(&self, manifest: Digest, key: &PublicKey, signature: &Signature) {
        let entry = json!(signature).to_string();
        self.write(self.signature_path(manifest, key), entry.as_bytes());
    }

    pub fn put_blob(&self, bytes: &[u8]) {
        self.write(self.blob_path(Digest::of(bytes)), bytes);
    }

    pub fn put_tag(&self, reference: &Reference, manifest: Digest) {
        self.write(self.tag_path(reference), manifest.to_string().as_bytes());
    }

    fn blob_path(&self, digest: Digest) -> Option<PathBuf> {
        Some(self.folder?.join("sha256").join(digest.hex()))
    }

    fn signature_path(&self, manifest: Digest, key: &PublicKey) -> Option<PathBuf> {
        let folder = self.folder?.join("signatures").join(manifest.hex());
        Some(folder.join(key.fingerprint().hex()))
    }

    fn tag_path(&self, reference: &Reference) -> Option<PathBuf> {
        Some(
            self.folder?
                .join("tags")
                .join(Digest::of(reference.tag_key().as_bytes()).hex()),
        )
    }

    fn read<T>(&self, path: PathBuf, check: impl FnOnce(Vec<u8>) -> Option<T>) -> Option<T> {
        let checked = check(fs::read(&path).ok()?);
        if checked.is_none() {
            (self.warn)(&format!(
                "the cache entry {} is corrupt, and is discarded",
                path.display()
            ));
            // Where it cannot be removed it is still never used.
            _ = fs::remove_file(path);
        }
        checked
    }

    fn write(&self, path: Option<PathBuf>, bytes: &[u8]) {
        let Some(path) = path else { return };
        if fs::read(&path).is_ok_and(|present| present == bytes) {
            return;
        }
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| write_atomically(&path, bytes));
        if let Err(error) = written {
            (self.warn)(&format!(
                "cannot write {}, so the next start needs the registry: {error}",
                path.display()
            ));
        }
    }
}
