//! The three places in a repository where cosign leaves a manifest's signatures.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{PublicKey, PublicKeys, SIGN_PREDICATE, Signature};
use crate::repository::Repository;
use crate::{Digest, Error, Peer};

/// A bundle with an entry of a transparency log has about 10 KiB.
const MAX_SIGNATURE_BYTES: usize = 1 << 20;
/// Of signatures, their manifests and further pages of referrers together. A bundle takes two.
const MAX_DOWNLOADS: usize = 200;

/// A version follows, in one of two spellings.
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
const SIMPLE_SIGNING_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
/// What a list of referrers calls a signature. cosign 3 itself writes the last into the fallback
/// tag: it is the type of the manifest's config.
const REFERRER_TYPES: [&str; 3] = [
    BUNDLE_TYPE,
    "application/vnd.dev.cosign.artifact.sig",
    "application/vnd.oci.empty.",
];
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const PREDICATE_ANNOTATION: &str = "dev.sigstore.bundle.predicateType";

/// An entry of an index's `manifests`, or of a manifest's `layers`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: Digest,
    size: usize,
    artifact_type: Option<String>,
    annotations: Option<BTreeMap<String, String>>,
}

/// A signature, and the key with which it has been verified.
pub(crate) type Proof<'k> = (Signature, &'k PublicKey);

struct Search<'r, 'a, 'k> {
    repository: &'r mut Repository<'a>,
    manifest: Digest,
    keys: &'k PublicKeys,
    downloads: usize,
    has_other_signatures: bool,
    /// The first thing that could not be read. It may have been the signature.
    failure: Option<Error>,
}

/// A signature of `manifest` by one of `keys`. One is enough, whatever else is broken or foreign.
pub(crate) fn find<'k>(
    repository: &mut Repository,
    manifest: Digest,
    keys: &'k PublicKeys,
) -> Result<Proof<'k>, Error> {
    let mut search = Search {
        repository,
        manifest,
        keys,
        downloads: 0,
        has_other_signatures: false,
        failure: None,
    };
    let proof = search
        .among_referrers()
        .or_else(|| search.in_fallback_tag())
        .or_else(|| search.in_sig_tag());
    match (proof, search.failure) {
        (Some(proof), _) => Ok(proof),
        (None, Some(failure)) => Err(Error::SignatureUnreadable(Box::new(failure))),
        (None, None) if search.has_other_signatures => Err(Error::WrongSigner(manifest)),
        (None, None) => Err(Error::Unsigned(manifest)),
    }
}

impl<'k> Search<'_, '_, 'k> {
    /// Where cosign 3 writes, if the registry has the referrers API of OCI 1.1.
    fn among_referrers(&mut self) -> Option<Proof<'k>> {
        let first = self.repository.referrers(self.manifest);
        let mut page = self.unless_failed(first)?;
        loop {
            if let Some(proof) = self.in_index(&page.index) {
                return Some(proof);
            }
            let next = page.next?;
            page = self.download(|repository| repository.page(next))?;
        }
    }

    /// Where cosign 3 writes otherwise. It stays there when the registry gains that API.
    fn in_fallback_tag(&mut self) -> Option<Proof<'k>> {
        let index = self.tagged("")?;
        self.in_index(&index)
    }

    /// Where cosign 2 writes.
    fn in_sig_tag(&mut self) -> Option<Proof<'k>> {
        let manifest = self.tagged(".sig")?;
        self.in_manifest(&manifest)
    }

    fn tagged(&mut self, suffix: &str) -> Option<Vec<u8>> {
        let tag = format!("sha256-{}{suffix}", self.manifest.hex());
        let found = self.repository.tagged_manifest(&tag);
        self.unless_failed(found)
    }

    fn in_index(&mut self, index: &[u8]) -> Option<Proof<'k>> {
        let referrers = self.newest_first(index, "manifests");
        let mut candidates = referrers
            .iter()
            .filter(|referrer| referrer.may_be_signature());
        candidates.find_map(|referrer| {
            let manifest =
                self.download(|repository| repository.manifest(Some(referrer.digest)))?;
            self.in_manifest(&manifest)
        })
    }

    fn in_manifest(&mut self, manifest: &[u8]) -> Option<Proof<'k>> {
        let layers = self.newest_first(manifest, "layers");
        layers.iter().find_map(|layer| {
            let signature = self.signature_in(layer)?;
            self.verified(signature)
        })
    }

    fn signature_in(&mut self, layer: &Descriptor) -> Option<Signature> {
        if layer.media_type.starts_with(BUNDLE_TYPE) {
            Signature::of_bundle(&self.blob(layer)?)
        } else if layer.media_type == SIMPLE_SIGNING_TYPE {
            let signature = layer.annotation(SIGNATURE_ANNOTATION)?;
            Signature::of_simple_signing(&self.blob(layer)?, signature)
        } else {
            None
        }
    }

    fn verified(&mut self, signature: Signature) -> Option<Proof<'k>> {
        self.has_other_signatures |= signature.is_about(self.manifest);
        let keys: &'k PublicKeys = self.keys;
        let key = keys
            .iter()
            .find(|key| signature.proves(self.manifest, key))?;
        Some((signature, key))
    }

    /// A larger one is no signature, but an attestation such as an SBOM.
    fn blob(&mut self, layer: &Descriptor) -> Option<Vec<u8>> {
        if layer.size > MAX_SIGNATURE_BYTES {
            return None;
        }
        self.download(|repository| {
            repository.blob(layer.digest, Some(layer.size), MAX_SIGNATURE_BYTES)
        })
    }

    /// cosign appends, and a key that is still in use has most likely signed last. An entry that
    /// cannot be read is another tool's.
    fn newest_first(&mut self, document: &[u8], list: &str) -> Vec<Descriptor> {
        let document = serde_json::from_slice::<Value>(document)
            .map_err(|_| Error::Malformed(Peer::Registry, "a list of signatures that is not JSON"));
        let document = self.unless_failed(document).unwrap_or_default();
        let entries = document[list].as_array().into_iter().flatten().rev();
        entries
            .filter_map(|entry| Descriptor::deserialize(entry).ok())
            .collect()
    }

    fn download<T>(&mut self, get: impl FnOnce(&mut Repository) -> Result<T, Error>) -> Option<T> {
        self.downloads += 1;
        let result = if self.downloads > MAX_DOWNLOADS {
            Err(Error::TooManySignatures(MAX_DOWNLOADS))
        } else {
            get(self.repository)
        };
        self.unless_failed(result)
    }

    fn unless_failed<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        let failure = match result {
            Ok(found) => return Some(found),
            Err(Error::NotFound) => return None,
            Err(Error::TooLarge) => Error::Malformed(Peer::Registry, "more bytes than it stated"),
            Err(failure) => failure,
        };
        self.failure.get_or_insert(failure);
        None
    }
}

impl Descriptor {
    fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.annotations.as_ref()?.get(key)?)
    }

    /// This only saves downloads: what a list says of its entries is not signed.
    fn may_be_signature(&self) -> bool {
        let predicate = self.annotation(PREDICATE_ANNOTATION);
        let kind = self.artifact_type.as_deref();
        predicate.is_none_or(|predicate| predicate == SIGN_PREDICATE)
            && kind.is_none_or(|kind| REFERRER_TYPES.iter().any(|known| kind.starts_with(known)))
    }
}
