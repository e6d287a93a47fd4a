//! What cert-manager is asked for.

use serde_json::{Value, json};

use crate::Install;

impl Install {
    pub(crate) fn tls_secret(&self) -> String {
        format!("{}-tls", self.name)
    }

    /// A lasting CA, and a certificate from it. A self-signed certificate would bring a new CA at
    /// each renewal, which Cluster API would trust a minute before the kubelet had delivered it.
    pub(crate) fn certificates(&self) -> [Value; 4] {
        let Self {
            name, namespace, ..
        } = self;
        let (self_signed, ca) = (format!("{name}-self-signed"), format!("{name}-ca"));
        // Each name has a suffix, or the install `a` and the install `a-ca` would share an object.
        let tls = self.tls_secret();
        let object = |kind, name, spec| self.with_spec("cert-manager.io/v1", kind, name, spec);
        [
            object("Issuer", &self_signed, json!({"selfSigned": {}})),
            object(
                "Certificate",
                &ca,
                json!({
                    "isCA": true,
                    "commonName": ca,
                    "duration": "87600h",
                    "secretName": ca,
                    // With the same key, a renewed CA still vouches for what the old one issued.
                    "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Never"},
                    "issuerRef": {"kind": "Issuer", "name": self_signed},
                }),
            ),
            object("Issuer", &ca, json!({"ca": {"secretName": ca}})),
            object(
                "Certificate",
                &tls,
                json!({
                    "dnsNames": [format!("{name}.{namespace}.svc")],
                    "usages": ["digital signature", "server auth"],
                    "secretName": tls,
                    "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Always"},
                    "issuerRef": {"kind": "Issuer", "name": ca},
                }),
            ),
        ]
    }
}
