//! A public key, and either a Sigstore bundle or a payload of cosign 2 with its signature.

#![no_main]

use capiwasm_fuzz::parts;
use capiwasm_oci::{Digest, PublicKey, Signature};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [key, document, detached] = parts(input);
    let bundle = Signature::of_bundle(document.as_bytes());
    let simple = Signature::of_simple_signing(document.as_bytes(), detached);
    let Ok(key) = key.parse::<PublicKey>() else {
        return;
    };
    assert_eq!(key.to_string().parse().as_ref(), Ok(&key));
    for signature in bundle.iter().chain(&simple) {
        // cosign made the seeds' signatures, and none is of this manifest.
        assert!(!signature.proves(Digest::of(b"unsigned"), &key));
        let cached = serde_json::to_string(signature).unwrap();
        assert_eq!(
            &serde_json::from_str::<Signature>(&cached).unwrap(),
            signature
        );
    }
});
