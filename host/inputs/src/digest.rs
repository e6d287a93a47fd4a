//! Fingerprints of things that come in parts.

use capiwasm_manifest::Fingerprint;
use sha2::{Digest as _, Sha256};

#[derive(Clone, Default)]
pub struct Digest(Sha256);

impl Digest {
    /// Each part has its length before it, so that no other parts give the same bytes.
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.0.clone().finalize().into())
    }
}

/// The fingerprint of these parts, in this order.
pub fn fingerprint_of(parts: &[&[u8]]) -> Fingerprint {
    let mut digest = Digest::default();
    parts.iter().for_each(|part| digest.add(part));
    digest.fingerprint()
}
