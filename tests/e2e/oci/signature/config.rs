//! `signedBy` in the commands that read, print and compare configs.

use capiwasm_manifest::first_document;
use rcgen::{KeyPair, PKCS_ED25519};

use super::*;
use crate::diff::manifests::Manifests;
use crate::support::Guest;

#[test]
fn an_entry_that_could_not_be_verified_is_refused_where_it_is_written() {
    let (folder, signer) = (Folder::new(), Signer::new());
    let source = "oci://registry.example.com/test:1";
    let one = |text: String| format!("signedBy: {}", json!([text]));
    let ed25519 = KeyPair::generate_for(&PKCS_ED25519).unwrap();
    let (good, pinned) = (signed_by(&[&signer]), pin(b""));
    for (source, keys, words) in [
        (source, "signedBy: []".into(), "1 to 16 keys"),
        (source, "signedBy: null".into(), "1 to 16 keys"),
        (source, signed_by(&[&signer; 17]), "and this has 17"),
        (source, one("cosign.pub".into()), "the text of cosign.pub"),
        (source, one(signer.private_key()), "is a private key"),
        (
            source,
            one(signer.public_key().repeat(2)),
            "each key on its own",
        ),
        (source, one(ed25519.public_key_pem()), "must be ECDSA"),
        (
            source,
            format!("{pinned}, {good}"),
            "must end in @sha256:MANIFEST",
        ),
        ("test.wasm", good.clone(), "needs an oci:// source"),
        ("builtin:kubeadm@1", good.clone(), "needs an oci:// source"),
    ] {
        for list in ["plugins", "policies"] {
            let config =
                format!("version: 1\n{list}:\n  - {{source: '{source}', name: a, {keys}}}\n");
            folder.write("capiwasm.yaml", config);
            run(&folder, &["pull", "--offline"]).expect(2, &[words, "capiwasm.yaml:3"]);
        }
    }
    folder.write(
        "capiwasm.yaml",
        format!("version: 1\npolicies: [{{source: p.yaml, {good}}}]"),
    );
    run(&folder, &["pull"]).expect(2, &["`signedBy` is only for a plugin"]);
}

#[test]
fn pull_prints_an_entry_that_outlives_its_tag_and_manifests_passes_it_on() {
    let (plugin, signer, folder) = (Published::new(), Signer::new(), Folder::new());
    folder.write(
        "cosign.pub",
        format!("\u{feff}{}", signer.public_key().replace('\n', "\r\n")),
    );
    let pull = ["pull", &plugin.registry.source(), "--key=cosign.pub"];
    run(&folder, &[&pull[..], &["out.wasm"]].concat()).expect(2, &["has no cosign signature"]);
    assert!(!folder.path().join("out.wasm").exists());

    plugin.sign(&signer, Place::Referrers);
    let entry = run(&folder, &pull).expect(0, &[]).stdout.clone();
    plugin.registry.publish(&marker(2));
    let config = format!("version: 1\nplugins:\n{entry}");
    let manifests = |config: &str| {
        let arguments = ["manifests", "--image=example.com/capiwasm:1", "-o=json"];
        run(Folder::new().write("capiwasm.yaml", config), &arguments)
    };
    let list = manifests(&config).expect(0, &[]).json();
    let mut objects = Manifests(list["items"].as_array().unwrap().clone());
    let served = objects.object("ConfigMap")["data"]["capiwasm.yaml"].take();
    let served = first_document(served.as_str().unwrap()).unwrap();
    assert_eq!(served["plugins"][0]["source"], plugin.pinned_source());
    assert_eq!(
        served["plugins"][0]["signedBy"],
        json!([signer.public_key()])
    );

    plugin.sign(&Signer::new(), Place::Referrers);
    manifests(&config).expect(2, &["not by any of the trusted keys"]);
}

#[test]
fn a_flag_that_names_a_registry_keeps_the_keys_and_one_that_names_a_file_does_not() {
    let plugin = Published::new();
    let folder = plugin.trusting(&[&Signer::new()]);
    let from_registry = format!("--plugin=test={}", plugin.pinned_source());
    assert!(
        generate(&folder, &[&from_registry])
            .failure()
            .contains("has no cosign signature")
    );
    folder.write("local.wasm", marker(2));
    assert_eq!(
        mark(&generate(&folder, &["--plugin=test=local.wasm"]).json()),
        2
    );
}

#[test]
fn a_diff_reports_each_way_to_trust_more_and_stops_at_a_bad_signature() {
    let (registry, ours, theirs) = (Registry::new(), Signer::new(), Signer::new());
    let manifest = registry.publish(&Guest::comparing("").build());
    for (signer, place) in [(&ours, Place::Referrers), (&theirs, Place::SigTag)] {
        attach(
            &registry,
            place,
            &manifest,
            &[signer.signature(&registry, place, &manifest)],
        );
    }
    let folder = Folder::new();
    let new_key = format!("sha256:{}", theirs.fingerprint());
    for (list, kind) in [("plugins", "plugin"), ("policies", "policy")] {
        let write = |side: &str, name: &str, keys: &str| {
            let source = registry.source();
            let config =
                format!("version: 1\n{list}: [{{name: {name}, source: '{source}', {keys}}}]\n");
            folder
                .write(&format!("{side}/capiwasm.yaml"), config)
                .write(&format!("{side}/fleet.yaml"), Manifests::sample().text());
        };
        let diff = |name: &str, keys: &str| {
            write("new", name, keys);
            run(&folder, &["diff", "old", "new"])
        };
        write("old", "a", &signed_by(&[&ours]));
        assert!(
            !diff("a", &signed_by(&[&ours]))
                .expect(0, &[])
                .stdout
                .contains("this change")
        );
        for (name, keys, note) in [
            (
                "a",
                String::new(),
                format!("no longer requires a signature of the {kind} a"),
            ),
            (
                "a",
                signed_by(&[&ours, &theirs]),
                format!("lets a new key sign the {kind} a: {new_key}"),
            ),
            (
                "b",
                signed_by(&[&theirs]),
                format!("lets a new key sign the {kind} b: {new_key}"),
            ),
            (
                "b",
                String::new(),
                format!("adds the {kind} b without `signedBy`"),
            ),
        ] {
            let report = diff(name, &keys).expect(0, &[]).stdout.clone();
            assert!(report.contains(&note), "no {note:?} in:\n{report}");
        }
        diff("a", &signed_by(&[&Signer::new()])).expect(2, &["not by any of the trusted keys"]);
    }
}
