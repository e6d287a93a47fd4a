//! Signs as cosign does, so that a test can then get one thing wrong.

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_sandbox::digest;
use rcgen::{KeyPair, PublicKeyData, SigningKey};
use serde_json::{Value, json};

use crate::oci::registry::Registry;

pub const SIGN: &str = "https://sigstore.dev/cosign/sign/v1";
const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Referrers,
    FallbackTag,
    SigTag,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Referrers, Self::FallbackTag, Self::SigTag];
}

pub struct Signer(KeyPair);

impl Signer {
    pub fn new() -> Self {
        Self(KeyPair::generate().unwrap())
    }

    pub fn public_key(&self) -> String {
        self.0.public_key_pem()
    }

    pub fn private_key(&self) -> String {
        self.0.serialize_pem()
    }

    pub fn fingerprint(&self) -> String {
        digest(&self.0.subject_public_key_info()).replace("sha256:", "")
    }

    /// Uploads a signature in the format of that place, and returns its layer.
    pub fn signature(&self, registry: &Registry, place: Place, manifest: &str) -> Value {
        match place {
            Place::Referrers | Place::FallbackTag => self.statement(registry, manifest, SIGN),
            Place::SigTag => self.simple_signing(registry, manifest),
        }
    }

    pub fn statement(&self, registry: &Registry, manifest: &str, predicate: &str) -> Value {
        let subject = json!({"digest": {"sha256": manifest.trim_start_matches("sha256:")}});
        let payload = json!({"subject": [subject], "predicateType": predicate}).to_string();
        let message = format!(
            "DSSEv1 28 application/vnd.in-toto+json {} {payload}",
            payload.len()
        );
        let envelope = json!({
            "payload": BASE64_STANDARD.encode(payload),
            "payloadType": "application/vnd.in-toto+json",
            "signatures": [{"sig": self.sign(&message)}],
        });
        upload(
            registry,
            "blobs",
            BUNDLE,
            &json!({"dsseEnvelope": envelope}),
        )
    }

    fn simple_signing(&self, registry: &Registry, manifest: &str) -> Value {
        let image = json!({"docker-manifest-digest": manifest});
        let payload =
            json!({"critical": {"image": image, "type": "cosign container image signature"}});
        let mut layer = upload(
            registry,
            "blobs",
            "application/vnd.dev.cosign.simplesigning.v1+json",
            &payload,
        );
        layer["annotations"]["dev.cosignproject.cosign/signature"] =
            self.sign(&payload.to_string()).into();
        layer
    }

    fn sign(&self, message: &str) -> String {
        BASE64_STANDARD.encode(self.0.sign(message.as_bytes()).unwrap())
    }
}

/// The key `signedBy` of an entry.
pub fn signed_by(signers: &[&Signer]) -> String {
    let keys: Value = signers.iter().map(|signer| signer.public_key()).collect();
    format!("signedBy: {keys}")
}

/// Makes `layers` all that is found for `manifest` in that place.
pub fn attach(registry: &Registry, place: Place, manifest: &str, layers: &[Value]) {
    let artifact = json!({"schemaVersion": 2, "layers": layers});
    let mut referrer = upload(
        registry,
        "manifests",
        "application/vnd.oci.image.manifest.v1+json",
        &artifact,
    );
    referrer["artifactType"] = BUNDLE.into();
    let tag = manifest.replace(':', "-");
    let (name, content) = match place {
        Place::Referrers => (format!("referrers/{manifest}"), index(&[referrer])),
        Place::FallbackTag => (format!("manifests/{tag}"), index(&[referrer])),
        Place::SigTag => (format!("manifests/{tag}.sig"), artifact.to_string()),
    };
    registry.store(&name, content.as_bytes());
}

pub fn index(referrers: &[Value]) -> String {
    json!({"schemaVersion": 2, "manifests": referrers}).to_string()
}

fn upload(registry: &Registry, folder: &str, media_type: &str, content: &Value) -> Value {
    let bytes = content.to_string().into_bytes();
    registry.store(&format!("{folder}/{}", digest(&bytes)), &bytes);
    json!({"mediaType": media_type, "digest": digest(&bytes), "size": bytes.len()})
}
