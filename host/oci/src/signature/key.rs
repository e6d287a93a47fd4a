//! The public keys that a plugin may be signed with.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use aws_lc_rs::signature::{self, ParsedPublicKey, VerificationAlgorithm};
use pem::{EncodeConfig, LineEnding, Pem};
use serde::{Deserialize, Serialize};

use crate::Digest;

const PEM_LABEL: &str = "PUBLIC KEY";
/// Each signature is tried with each key.
const MAX_KEYS: usize = 16;

/// A key fits only the algorithms of its own kind. On the larger curves the hash depends on the
/// signature's format: it is SHA-256 in cosign 2's, and of the curve's size in a bundle.
static ALGORITHMS: [&dyn VerificationAlgorithm; 6] = [
    &signature::ECDSA_P256_SHA256_ASN1,
    &signature::ECDSA_P384_SHA256_ASN1,
    &signature::ECDSA_P384_SHA384_ASN1,
    &signature::ECDSA_P521_SHA256_ASN1,
    &signature::ECDSA_P521_SHA512_ASN1,
    &signature::RSA_PKCS1_2048_8192_SHA256,
];

/// An ECDSA or RSA key. It is read and shown in PEM, as `cosign.pub` has it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey {
    der: Vec<u8>,
}

/// Keys of which any one may have signed. There is at least one, so they always require a signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PublicKeys(Vec<PublicKey>);

impl PublicKey {
    /// The SHA-256 of its DER form.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(&self.der)
    }

    pub(super) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.verifiers()
            .any(|verifier| verifier.verify_sig(message, signature).is_ok())
    }

    fn verifiers(&self) -> impl Iterator<Item = ParsedPublicKey> {
        let algorithms = ALGORITHMS.iter();
        algorithms.filter_map(|algorithm| ParsedPublicKey::new(*algorithm, &self.der).ok())
    }
}

/// No error quotes the text, which may be a private key.
impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains("PRIVATE KEY") {
            return Err(
                "this is a private key; use the public one, which cosign writes to cosign.pub",
            );
        }
        let blocks = pem::parse_many(text).unwrap_or_default();
        let key = match blocks.as_slice() {
            [block] if block.tag() == PEM_LABEL => Self {
                der: block.contents().to_vec(),
            },
            [_, _, ..] => return Err("this is more than one PEM block; give each key on its own"),
            _ => {
                return Err(
                    "a key must be the text of cosign.pub, from its line BEGIN PUBLIC KEY to its line END PUBLIC KEY",
                );
            }
        };
        if key.verifiers().next().is_none() {
            return Err(
                "a key must be ECDSA (P-256, P-384 or P-521) or RSA; `cosign generate-key-pair` makes one",
            );
        }
        Ok(key)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = EncodeConfig::new().set_line_ending(LineEnding::LF);
        f.write_str(&pem::encode_config(
            &Pem::new(PEM_LABEL, &*self.der),
            config,
        ))
    }
}

impl TryFrom<String> for PublicKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl TryFrom<Vec<PublicKey>> for PublicKeys {
    type Error = String;

    fn try_from(keys: Vec<PublicKey>) -> Result<Self, Self::Error> {
        match keys.len() {
            1..=MAX_KEYS => Ok(Self(keys)),
            count => Err(format!(
                "a signature needs a list of 1 to {MAX_KEYS} keys, and this has {count}"
            )),
        }
    }
}

impl Deref for PublicKeys {
    type Target = [PublicKey];

    fn deref(&self) -> &[PublicKey] {
        &self.0
    }
}
