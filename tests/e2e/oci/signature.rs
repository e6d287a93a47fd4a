//! `signedBy`, with signatures that are wrong in each way. tests/interop has the real cosign's.

mod config;
pub mod signer;

use std::fs;

use capiwasm_sandbox::digest;
use serde_json::json;

use super::registry::{Registry, response};
use super::{configure, generate, pin, run};
use crate::serving::{Server, failure, mark, marker};
use crate::support::Folder;
use signer::{Place, SIGN, Signer, attach, index, signed_by};

/// A registry with one plugin, which nobody has signed yet.
struct Published {
    registry: Registry,
    manifest: String,
}

impl Published {
    fn new() -> Self {
        let registry = Registry::new();
        let manifest = registry.publish(&marker(1));
        Self { registry, manifest }
    }

    fn sign(&self, signer: &Signer, place: Place) {
        let layer = signer.signature(&self.registry, place, &self.manifest);
        attach(&self.registry, place, &self.manifest, &[layer]);
    }

    fn pinned_source(&self) -> String {
        format!("{}@{}", self.registry.source(), self.manifest)
    }

    /// A new folder, so an empty cache, whose config names the plugin by its tag.
    fn trusting(&self, signers: &[&Signer]) -> Folder {
        let folder = Folder::new();
        configure(&folder, &self.registry.source(), &signed_by(signers));
        folder
    }
}

#[test]
fn a_signature_counts_in_each_place_and_only_by_a_trusted_key() {
    let (ours, theirs) = (Signer::new(), Signer::new());
    for place in Place::ALL {
        let plugin = Published::new();
        let folder = plugin.trusting(&[&ours]);
        run(&folder, &["pull"]).expect(2, &["has no cosign signature", &plugin.manifest]);
        plugin.sign(&theirs, place);
        run(&folder, &["pull"]).expect(2, &["not by any of the trusted keys"]);
        let requests = plugin.registry.requests();
        let component = digest(&marker(1));
        assert!(
            !requests
                .iter()
                .any(|request| request.path.contains(&component))
        );

        let rotating = plugin.trusting(&[&ours, &theirs]);
        assert_eq!(mark(&generate(&rotating, &[]).json()), 1, "{place:?}");
    }
}

#[test]
fn a_signature_of_one_manifest_is_worth_nothing_for_another() {
    let signer = Signer::new();
    for place in Place::ALL {
        let plugin = Published::new();
        let registry = &plugin.registry;
        let genuine = signer.signature(registry, place, &plugin.manifest);
        let swapped = registry.publish(&marker(2));
        attach(registry, place, &swapped, &[genuine]);
        run(&plugin.trusting(&[&signer]), &["pull"]).expect(2, &["has no cosign signature"]);
    }
}

#[test]
fn a_signed_manifest_vouches_only_for_its_own_component() {
    let (plugin, signer, folder) = (Published::new(), Signer::new(), Folder::new());
    plugin.sign(&signer, Place::Referrers);
    plugin
        .registry
        .store(&format!("blobs/{}", digest(&marker(2))), &marker(2));
    let keys = format!("{}, {}", pin(&marker(2)), signed_by(&[&signer]));
    configure(&folder, &plugin.pinned_source(), &keys);
    run(&folder, &["pull"]).expect(2, &["but is pinned to"]);

    plugin
        .registry
        .store(&format!("blobs/{}", digest(&marker(1))), &marker(2));
    run(&plugin.trusting(&[&signer]), &["pull"]).expect(2, &["do not have the digest"]);
}

#[test]
fn an_attestation_is_no_signature() {
    let (plugin, signer) = (Published::new(), Signer::new());
    let scan = signer.statement(
        &plugin.registry,
        &plugin.manifest,
        "https://example.com/scan",
    );
    attach(
        &plugin.registry,
        Place::Referrers,
        &plugin.manifest,
        &[scan],
    );
    run(&plugin.trusting(&[&signer]), &["pull"]).expect(2, &["has no cosign signature"]);
}

#[test]
fn the_cache_keeps_the_signature_and_cannot_stand_in_for_one() {
    let (plugin, ours, theirs) = (Published::new(), Signer::new(), Signer::new());
    let (folder, source) = (Folder::new(), plugin.pinned_source());
    configure(&folder, &source, &pin(&marker(1)));
    run(&folder, &["pull"]).expect(0, &[]);
    let require = |signer: &Signer| {
        let keys = format!("{}, {}", pin(&marker(1)), signed_by(&[signer]));
        configure(&folder, &source, &keys);
    };
    let offline = || generate(&folder, &["--offline"]);

    require(&theirs);
    assert!(offline().failure().contains("the cache has no signature"));
    assert!(
        generate(&folder, &[])
            .failure()
            .contains("has no cosign signature")
    );
    plugin.sign(&theirs, Place::FallbackTag);
    run(&folder, &["pull"]).expect(0, &[]);
    let connections = plugin.registry.connections();
    assert_eq!(mark(&generate(&folder, &[]).json()), 1);
    assert_eq!(plugin.registry.connections(), connections);

    require(&ours);
    assert!(offline().failure().contains("the cache has no signature"));
    let entries = folder.path().join("cache/oci/signatures");
    let entries = entries.join(plugin.manifest.trim_start_matches("sha256:"));
    fs::copy(
        entries.join(theirs.fingerprint()),
        entries.join(ours.fingerprint()),
    )
    .unwrap();
    let forged = offline();
    assert!(
        forged
            .expect(1, &["is corrupt"])
            .failure()
            .contains("the cache has no signature")
    );
}

#[test]
fn a_reload_verifies_with_the_new_keys() {
    let (plugin, old, new) = (Published::new(), Signer::new(), Signer::new());
    plugin.sign(&old, Place::SigTag);
    let folder = Folder::new();
    let trust = |signers: &[&Signer]| {
        let keys = format!("{}, {}", pin(&marker(1)), signed_by(signers));
        configure(&folder, &plugin.pinned_source(), &keys);
    };
    trust(&[&old]);
    let server = Server::start(&folder, &[]);
    assert_eq!(mark(&server.generate("test")), 1);
    server.reload("config", "accepted", || trust(&[&new]));
    assert!(failure(&server.generate("test")).contains("not by any of the trusted keys"));
    server.reload("config", "accepted", || trust(&[&new, &old]));
    assert_eq!(mark(&server.generate("test")), 1);
}

#[test]
fn a_place_that_fails_hides_no_signature_and_is_not_taken_for_an_empty_one() {
    let (plugin, signer) = (Published::new(), Signer::new());
    let pull = || run(&plugin.trusting(&[&signer]), &["pull"]);
    for (answer, words) in [
        (response(405, &[], ""), "has no cosign signature"),
        (
            response(500, &[], ""),
            "signatures cannot be read: the registry answered 500",
        ),
        (response(200, &[], "<html>"), "is not JSON"),
        (
            response(200, &[], vec![b' '; (4 << 20) + 1]),
            "more than 4 MiB",
        ),
    ] {
        plugin.registry.answer("referrers", answer);
        pull().expect(2, &[words]);
    }
    plugin.sign(&signer, Place::SigTag);
    pull().expect(0, &[]);
}

#[test]
fn pages_of_referrers_are_followed_within_the_registry_and_up_to_a_limit() {
    let (plugin, signer, elsewhere) = (Published::new(), Signer::new(), Registry::new());
    plugin.sign(&signer, Place::Referrers);
    let first_page_leads_to = |next: String| {
        let link = format!("Link: <{next}>; rel=\"next\"");
        plugin
            .registry
            .answer("/referrers/", response(200, &[&link], index(&[])));
        run(&plugin.trusting(&[&signer]), &["pull"])
    };
    let referrers = plugin
        .registry
        .content(&format!("referrers/{}", plugin.manifest));
    plugin.registry.store("blobs/page", &referrers.unwrap());

    first_page_leads_to("/v2/team/test/blobs/page".into()).expect(0, &[]);
    first_page_leads_to("?again".into()).expect(2, &["none of the first 200 downloads"]);
    first_page_leads_to(format!("http://{}/", elsewhere.host))
        .expect(2, &["has no cosign signature"]);
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn what_is_foreign_or_too_large_is_passed_over() {
    let (plugin, signer) = (Published::new(), Signer::new());
    let good = signer.statement(&plugin.registry, &plugin.manifest, SIGN);
    let (mut large, mut lost) = (good.clone(), good.clone());
    large["digest"] = digest(b"large").into();
    large["size"] = ((1 << 20) + 1).into();
    lost["digest"] = digest(b"lost").into();
    let layers = [good, large, lost, json!({"digest": "md5:00"})];
    attach(
        &plugin.registry,
        Place::Referrers,
        &plugin.manifest,
        &layers,
    );
    run(&plugin.trusting(&[&signer]), &["pull"]).expect(0, &[]);
    let requests = plugin.registry.requests();
    assert!(
        !requests
            .iter()
            .any(|request| request.path.contains(&digest(b"large")))
    );
}
