//! Pins, tags and the cache.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use capiwasm_sandbox::digest;
use serde_json::json;

use super::registry::{Registry, response};
use super::{cached, configure, generate, pin, run};
use crate::serving::{mark, marker};
use crate::support::Folder;

#[test]
fn a_pin_outlives_its_tag_and_once_cached_needs_no_network() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let manifest = registry.publish(&marker(1));
    registry.publish(&marker(2));
    let by_manifest = format!("oci://{}/team/test@{manifest}", registry.host);
    for (source, keys) in [
        (registry.source(), pin(&marker(1))),
        (by_manifest, String::new()),
    ] {
        configure(&folder, &source, &keys);
        assert_eq!(mark(&generate(&folder, &[]).json()), 1);
        let connections = registry.connections();
        assert_eq!(mark(&generate(&folder, &[]).json()), 1);
        assert_eq!(registry.connections(), connections);
    }
}

#[test]
fn a_mirror_that_syncs_on_demand_is_asked_for_the_manifest_first() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    let by_manifest = format!("{}@{}", registry.source(), registry.publish(&component));
    // The last pull finds the manifest in the cache.
    for source in [&registry.source(), &by_manifest, &by_manifest] {
        let synced = AtomicBool::new(false);
        registry.intercept(move |request| {
            let was_synced = synced.fetch_or(request.path.contains("manifests"), Ordering::Relaxed);
            (request.path.contains("blobs") && !was_synced).then(|| response(404, &[], ""))
        });
        configure(&folder, source, &pin(&component));
        run(&folder, &["pull"]).expect(0, &[]);
        fs::remove_file(cached(&folder, &digest(&component))).unwrap();
    }
}

#[test]
fn a_pin_is_pulled_whatever_became_of_its_manifest() {
    for answer in [
        response(404, &[], ""),
        response(500, &[], ""),
        response(429, &["Retry-After: 3600"], ""),
        response(200, &[], "<html>"),
    ] {
        let (folder, registry) = (Folder::new(), Registry::new());
        registry.publish(&marker(1));
        registry.answer("manifests", answer);
        configure(&folder, &registry.source(), &pin(&marker(1)));
        assert_eq!(mark(&generate(&folder, &[]).json()), 1);
    }
}

#[test]
fn a_tag_is_resolved_on_each_run_and_from_the_cache_only_when_offline() {
    let (folder, registry) = (Folder::new(), Registry::new());
    configure(&folder, &registry.source(), "");
    assert!(
        generate(&folder, &["--offline"])
            .failure()
            .contains("is not in the cache")
    );
    assert_eq!(registry.connections(), 0);
    for version in [1, 2] {
        registry.publish(&marker(version));
        assert_eq!(mark(&generate(&folder, &[]).json()), version);
    }
    registry.answer("/", response(503, &[], ""));
    assert!(
        generate(&folder, &[])
            .failure()
            .contains("the registry answered 503")
    );
    let connections = registry.connections();
    assert_eq!(mark(&generate(&folder, &["--offline"]).json()), 2);
    run(&folder, &["inspect", "--offline", &registry.source()]).expect(0, &[]);
    assert_eq!(registry.connections(), connections);
}

#[test]
fn pull_fills_the_cache_for_a_config_and_resolves_a_source_once() {
    let (folder, registry) = (Folder::new(), Registry::new());
    registry.publish(&marker(1));
    let source = registry.source();
    let plugins = json!([{"name": "test", "source": source}, {"name": "again", "source": source}, {"name": "file", "source": "absent"}]);
    folder.write(
        "capiwasm.yaml",
        json!({"version": 1, "plugins": plugins}).to_string(),
    );
    let pulled = run(&folder, &["pull", "-ojson"]).json();
    let entry = |name| json!({"name": name, "version": "1.2.3", "source": source, "digest": digest(&marker(1)), "size": marker(1).len()});
    assert_eq!(pulled, json!({"plugins": [entry("test"), entry("again")]}));
    assert_eq!(registry.requests().len(), 2, "one manifest and one blob");
    assert_eq!(mark(&generate(&folder, &["--offline"]).json()), 1);
}

#[test]
fn pull_says_when_a_config_has_nothing_for_it() {
    let folder = Folder::new();
    configure(&folder, "a.wasm", "");
    let pulled = run(&folder, &["pull", "-ojson"]);
    let report = pulled.expect(0, &["nothing to pull"]).json();
    assert_eq!(report, json!({"plugins": []}));
}

#[test]
fn without_a_cache_plugins_load_with_a_warning_and_pull_fails() {
    let (folder, registry) = (Folder::new(), Registry::new());
    registry.publish(&marker(1));
    configure(
        folder.write("cache", "a file"),
        &registry.source(),
        &pin(&marker(1)),
    );
    generate(&folder, &[]).expect(0, &["the next start needs the registry"]);
    run(&folder, &["pull"]).expect(2, &["cannot be kept"]);
}

#[test]
fn a_wrong_pin_is_told_from_a_manifests_digest() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    let manifest = registry.publish(&component);
    let pull =
        |source: &str, pin: &str| run(&folder, &["pull", source, "out.wasm", "--sha256", pin]);
    let (source, wrong) = (registry.source(), digest(b"other"));
    let mismatch = format!(
        "has the digest {}, but is pinned to {wrong}",
        digest(&component)
    );
    let advice = [
        "is the digest of a manifest",
        &digest(&component)["sha256:".len()..],
    ];
    for source in [&source, &format!("{source}@{manifest}")] {
        pull(source, &wrong).expect(2, &[&mismatch]);
        pull(source, &manifest).expect(2, &advice);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    // The same once the manifest is in the cache.
    run(&folder, &["pull", &source]).expect(0, &[]);
    pull(&source, &manifest).expect(2, &advice);
}

#[test]
fn a_corrupt_cache_entry_is_named_and_never_used() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    registry.publish(&component);
    configure(&folder, &registry.source(), &pin(&component));
    generate(&folder, &[]).expect(0, &[]);
    let entry = cached(&folder, &digest(&component));

    fs::write(&entry, marker(2)).unwrap();
    assert_eq!(
        mark(&generate(&folder, &[]).expect(0, &["is corrupt"]).json()),
        1
    );
    assert_eq!(fs::read(&entry).unwrap(), component);

    fs::write(&entry, marker(2)).unwrap();
    assert!(
        generate(&folder, &["--offline"])
            .expect(1, &["is corrupt"])
            .failure()
            .contains("is not in the cache")
    );
    assert!(!entry.exists());
}
