//! cosign's signatures, made with a key. No transparency log or certificate is consulted.
//!
//! A signature names a manifest by digest, and the manifest names the component by digest. Neither
//! the registry nor the cache is trusted: both only offer signatures, which are verified on each use.

mod key;
pub(crate) mod search;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Digest;
pub use key::{PublicKey, PublicKeys};

const IN_TOTO_TYPE: &str = "application/vnd.in-toto+json";
/// What `cosign sign` states. With another predicate the key only attests, as to a scan's result.
const SIGN_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const SIMPLE_SIGNING_TYPE: &str = "cosign container image signature";

/// A claim that a key has signed a manifest. Only [`proves`](Self::proves) tells whether it is true.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Signature {
    format: Format,
    payload: String,
    /// In base64.
    signature: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
enum Format {
    /// cosign 3: an in-toto statement in the DSSE envelope of a Sigstore bundle.
    Bundle,
    /// cosign 2: a "simple signing" payload.
    Simple,
}

impl Signature {
    /// The signature in a Sigstore bundle, which by its specification has exactly one.
    pub fn of_bundle(bundle: &[u8]) -> Option<Self> {
        let bundle: Value = serde_json::from_slice(bundle).ok()?;
        let envelope = &bundle["dsseEnvelope"];
        let [signature] = envelope["signatures"].as_array()?.as_slice() else {
            return None;
        };
        if envelope["payloadType"] != IN_TOTO_TYPE {
            return None;
        }
        let payload = BASE64_STANDARD.decode(envelope["payload"].as_str()?).ok()?;
        Some(Self {
            format: Format::Bundle,
            payload: String::from_utf8(payload).ok()?,
            signature: signature["sig"].as_str()?.to_owned(),
        })
    }

    /// A "simple signing" payload, with the signature in base64 that its layer is annotated with.
    pub fn of_simple_signing(payload: &[u8], signature: &str) -> Option<Self> {
        Some(Self {
            format: Format::Simple,
            payload: str::from_utf8(payload).ok()?.to_owned(),
            signature: signature.to_owned(),
        })
    }

    /// Whether `key` made this signature, and made it for this manifest.
    pub fn proves(&self, manifest: Digest, key: &PublicKey) -> bool {
        let signature = BASE64_STANDARD.decode(&self.signature);
        self.is_about(manifest)
            && signature.is_ok_and(|signature| key.verifies(self.message().as_bytes(), &signature))
    }

    /// The repository in a payload is not compared, as `cosign verify` does not: a mirror may copy it.
    pub(crate) fn is_about(&self, manifest: Digest) -> bool {
        let payload: Value = serde_json::from_str(&self.payload).unwrap_or_default();
        match self.format {
            Format::Bundle => {
                let mut subjects = payload["subject"].as_array().into_iter().flatten();
                payload["predicateType"] == SIGN_PREDICATE
                    && subjects.any(|subject| subject["digest"]["sha256"] == manifest.hex())
            }
            Format::Simple => {
                let critical = &payload["critical"];
                critical["type"] == SIMPLE_SIGNING_TYPE
                    && critical["image"]["docker-manifest-digest"] == manifest.to_string()
            }
        }
    }

    /// The bytes that were signed. DSSE signs the payload's type too, in its "pre-authentication encoding".
    fn message(&self) -> String {
        let payload = &self.payload;
        match self.format {
            Format::Bundle => {
                let (type_length, length) = (IN_TOTO_TYPE.len(), payload.len());
                format!("DSSEv1 {type_length} {IN_TOTO_TYPE} {length} {payload}")
            }
            Format::Simple => payload.clone(),
        }
    }
}
