//! What `push` uploads and prints, and what it refuses.

use std::fs;

use capiwasm_sandbox::digest;
use serde_json::json;

use super::registry::{Registry, response};
use super::{generate, run};
use crate::serving::{mark, marker};
use crate::support::{Folder, Guest};

#[test]
fn what_is_pushed_is_pulled_and_its_printed_entry_is_a_config() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    folder.write("any.wasm", &component);
    let pushed = run(&folder, &["push", "any.wasm", &registry.source()]);
    let entry = &pushed.expect(0, &["Pushed test 1.2.3"]).stdout;
    assert!(entry.contains(&digest(&component)["sha256:".len()..]));
    folder.write("capiwasm.yaml", format!("version: 1\nplugins:\n{entry}"));
    assert_eq!(mark(&generate(&folder, &[]).json()), 1);

    let elsewhere = Folder::new();
    let pulled = run(&elsewhere, &["pull", &registry.source(), "out.wasm"]);
    assert_eq!(&pulled.expect(0, &[]).stdout, entry);
    assert_eq!(
        fs::read(elsewhere.path().join("out.wasm")).unwrap(),
        component
    );
}

#[test]
fn a_push_is_reproducible_and_in_the_standard_layout() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    folder
        .write("a.wasm", &component)
        .write("b.wasm", &component);
    let push = |file, flags: &[&str]| {
        let report = run(
            &folder,
            &[&["push", file, &registry.source(), "-ojson"], flags].concat(),
        )
        .json();
        let manifest = digest(&registry.content("manifests/1").unwrap());
        let expected = json!({
            "name": "test", "version": "1.2.3", "source": registry.source(),
            "digest": digest(&component), "size": component.len(), "manifestDigest": manifest,
        });
        assert_eq!(report, expected);
        manifest
    };
    assert_eq!(push("a.wasm", &[]), push("b.wasm", &[]));
    let uploads = registry
        .requests()
        .into_iter()
        .filter(|request| request.method == "POST");
    assert_eq!(uploads.count(), 2, "the second push has nothing to upload");

    // The very bytes, since users pin their digests.
    push("a.wasm", &["--created=86400", "--annotation=a=b=c"]);
    let text = |name: &str| String::from_utf8(registry.content(name).unwrap()).unwrap();
    let config = json!({
        "architecture": "wasm",
        "component": {
            "exports": ["capiwasm:plugin/description@1.0.0", "capiwasm:plugin/patches@1.0.0"],
            "imports": ["capiwasm:plugin/host@1.0.0"],
        },
        "created": "1970-01-02T00:00:00Z",
        "layerDigests": [digest(&component)],
        "os": "wasip2",
    })
    .to_string();
    let config_digest = digest(config.as_bytes());
    let manifest = json!({
        "annotations": {"a": "b=c", "org.opencontainers.image.title": "test", "org.opencontainers.image.version": "1.2.3"},
        "config": {"digest": config_digest, "mediaType": "application/vnd.wasm.config.v0+json", "size": config.len()},
        "layers": [{
            "annotations": {"org.opencontainers.image.title": "test.wasm"},
            "digest": digest(&component), "mediaType": "application/wasm", "size": component.len(),
        }],
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "schemaVersion": 2,
    });
    assert_eq!(text("manifests/1"), manifest.to_string());
    assert_eq!(text(&format!("blobs/{config_digest}")), config);
}

#[test]
fn a_push_that_is_refused_or_fails_moves_no_tag() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let source = registry.source();
    folder
        .write("text", "text")
        .write("other", wat::parse_str("(component)").unwrap())
        .write("good", marker(1));
    run(&folder, &["push", "text", &source]).expect(1, &["is not WebAssembly"]);
    run(&folder, &["push", "other", &source]).expect(1, &["another world"]);
    let bad_default = json!({"type": "integer", "default": "text"});
    folder.write("schema", Guest::defining(&bad_default).build());
    run(&folder, &["push", "schema", &source]).expect(1, &["would refuse the variable"]);
    run(&folder, &["push", "good", &source, "--offline"]).expect(2, &["forbids an upload"]);
    run(
        &folder,
        &["push", "good", &format!("{source}@{}", digest(b""))],
    )
    .expect(2, &["not to a digest"]);
    assert_eq!(registry.connections(), 0);

    registry.answer(
        "digest=",
        response(400, &[], r#"{"errors": [{"code": "SIZE_INVALID"}]}"#),
    );
    run(&folder, &["push", "good", &source])
        .expect(2, &["answered 400 Bad Request (SIZE_INVALID)"]);
    assert_eq!(registry.content("manifests/1"), None);
}
