//! `push`, `pull` and `oci://` sources against a registry that misbehaves. tests/interop has a real one.

mod login;
mod registry;

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use capiwasm_sandbox::digest;
use registry::{Registry, response};
use serde_json::{Value, json};

use crate::serving::{Authority, Server, failure, mark, marker};
use crate::support::{Finished, Folder, Guest, request};

/// Runs the binary with a cache and a Docker config of its own, and with no proxy.
fn run(folder: &Folder, arguments: &[&str]) -> Finished {
    let mut command = folder.command(arguments);
    command
        .env_clear()
        .envs([("CAPIWASM_CACHE_DIR", "cache"), ("DOCKER_CONFIG", "docker")]);
    Finished::of(command.env("PATH", folder.path()), &request(1).to_string())
}

fn configure(folder: &Folder, source: &str, keys: &str) {
    folder.write(
        "capiwasm.yaml",
        format!("version: 1\nplugins:\n  - {{name: test, source: '{source}', {keys}}}\n"),
    );
}

fn pin(component: &[u8]) -> String {
    format!("sha256: '{}'", digest(component))
}

fn generate(folder: &Folder, flags: &[&str]) -> Finished {
    run(folder, &[&["call", "test-generate"], flags].concat())
}

fn cached(folder: &Folder, digest: &str) -> PathBuf {
    folder
        .path()
        .join("cache/oci")
        .join(digest.replace(':', "/"))
}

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
        assert_eq!(report["digest"], digest(&component));
        report["manifestDigest"].as_str().unwrap().to_owned()
    };
    assert_eq!(push("a.wasm", &[]), push("b.wasm", &[]));
    let uploads = registry
        .requests()
        .into_iter()
        .filter(|request| request.method == "POST");
    assert_eq!(uploads.count(), 2, "the second push has nothing to upload");

    let read =
        |name: String| serde_json::from_slice::<Value>(&registry.content(&name).unwrap()).unwrap();
    let manifest = read(format!(
        "manifests/{}",
        push("a.wasm", &["--created=86400", "--annotation=a=b=c"])
    ));
    assert_eq!(manifest["annotations"]["a"], "b=c");
    assert_eq!(
        manifest["config"]["mediaType"],
        "application/vnd.wasm.config.v0+json"
    );
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    let config = read(format!(
        "blobs/{}",
        manifest["config"]["digest"].as_str().unwrap()
    ));
    let expected = json!({
        "created": "1970-01-02T00:00:00Z",
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [digest(&component)],
        "component": {
            "imports": ["capiwasm:plugin/host@1.0.0"],
            "exports": ["capiwasm:plugin/description@1.0.0", "capiwasm:plugin/patches@1.0.0"],
        },
    });
    assert_eq!(config, expected);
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
    assert_eq!(pulled["plugins"][1]["digest"], digest(&marker(1)));
    assert_eq!(registry.requests().len(), 2, "one manifest and one blob");
    assert_eq!(mark(&generate(&folder, &["--offline"]).json()), 1);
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
fn each_bad_download_has_its_message_and_leaves_nothing_behind() {
    let component = marker(1);
    let whole = response(200, &[], &component);
    let manifest = |value: Value| response(200, &[], value.to_string());
    let layer = |kind: &str, size: u64| json!({"mediaType": kind, "digest": digest(&component), "size": size});
    let wasm = || layer("application/wasm", 1);
    for (part, answer, words) in [
        (
            "blobs",
            response(200, &[], marker(2)),
            "sent bytes that do not have the digest",
        ),
        (
            "blobs",
            whole[..whole.len() - 9].to_vec(),
            "the download was cut short",
        ),
        (
            "blobs",
            response(200, &[], &component[..99]),
            "the download was cut short",
        ),
        (
            "blobs",
            response(404, &[], ""),
            "no such repository, tag or digest",
        ),
        (
            "blobs",
            response(307, &["Location: /blobs"], ""),
            "redirects too many times",
        ),
        ("blobs", response(307, &[], ""), "no usable Location"),
        ("blobs", Vec::new(), "the registry cannot be reached"),
        (
            "manifests",
            response(429, &[], ""),
            "answered 429 Too Many Requests",
        ),
        (
            "manifests",
            response(200, &[], "<html>"),
            "a manifest that cannot be read",
        ),
        (
            "manifests",
            response(200, &[], vec![b' '; 5 << 20]),
            "a manifest of more than 4 MiB",
        ),
        (
            "manifests",
            response(
                200,
                &[&format!("Docker-Content-Digest: {}", digest(b""))],
                "{}",
            ),
            "do not have the digest",
        ),
        (
            "manifests",
            manifest(json!({"manifests": []})),
            "is an index of images",
        ),
        (
            "manifests",
            manifest(json!({"layers": [wasm(), wasm()]})),
            "exactly one layer",
        ),
        (
            "manifests",
            manifest(json!({"layers": [layer("application/vnd.oci.image.layer.v1.tar", 1)]})),
            "no Wasm artifact",
        ),
        (
            "manifests",
            manifest(json!({"layers": [layer("application/wasm", 1 << 40)]})),
            "is larger than 64Mi",
        ),
        (
            "manifests",
            manifest(
                json!({"layers": [{"mediaType": "application/wasm", "digest": "sha256:../../x", "size": 1}]}),
            ),
            "a manifest that cannot be read",
        ),
    ] {
        let (folder, registry) = (Folder::new(), Registry::new());
        registry.publish(&component);
        registry.answer(part, answer);
        run(&folder, &["pull", &registry.source(), "out.wasm"]).expect(2, &[words]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "{words}");
    }
}

#[test]
fn a_manifest_must_have_the_digest_that_named_it() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let manifest = registry.publish(&marker(1));
    registry.publish(&marker(2));
    registry.answer(
        "manifests",
        response(200, &[], registry.content("manifests/1").unwrap()),
    );
    run(
        &folder,
        &["pull", &format!("{}@{manifest}", registry.source())],
    )
    .expect(2, &["do not have the digest"]);
}

#[test]
fn an_artifact_that_is_no_plugin_replaces_no_file() {
    for (bytes, words, is_kept) in [
        (b"text".to_vec(), "is not WebAssembly", false),
        (
            wat::parse_str("(module)").unwrap(),
            "is a core WebAssembly module",
            false,
        ),
        (Guest::new("").build_for("1.1.0"), "upgrade capiwasm", true),
    ] {
        let (folder, registry) = (Folder::new(), Registry::new());
        registry.publish(&bytes);
        run(
            folder.write("out.wasm", "old"),
            &["pull", &registry.source(), "out.wasm"],
        )
        .expect(1, &[words]);
        assert_eq!(fs::read(folder.path().join("out.wasm")).unwrap(), b"old");
        assert_eq!(cached(&folder, &digest(&bytes)).exists(), is_kept);
    }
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

#[test]
fn a_download_is_bounded_in_size() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), marker(1));
    // With no Content-Length, only counting can tell.
    registry.answer(
        "blobs",
        [b"HTTP/1.1 200 OK\r\n\r\n", &component[..]].concat(),
    );
    let pull = |limit: usize| {
        configure(
            &folder,
            &registry.source(),
            &format!("{}, limits: {{componentSize: {limit}}}", pin(&component)),
        );
        run(&folder, &["pull"])
    };
    pull(component.len() - 1).expect(2, &["(limits.componentSize)"]);
    assert!(!cached(&folder, &digest(&component)).exists());
    pull(component.len()).expect(0, &[]);
}

#[test]
fn a_download_is_bounded_in_time() {
    // One says nothing. The other never stops, and is never silent for long.
    for head in ["", "HTTP/1.1 200 OK\r\n\r\n"] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        thread::spawn(move || -> io::Result<()> {
            let (mut stream, _) = listener.accept()?;
            stream.read_exact(&mut [0])?;
            stream.write_all(head.as_bytes())?;
            loop {
                stream.write_all(if head.is_empty() { b"" } else { b" " })?;
                thread::sleep(Duration::from_millis(50));
            }
        });
        let source = format!("oci://{host}/test:1");
        run(
            &Folder::new(),
            &[
                "pull",
                &source,
                "--plain-http",
                &host,
                "--registry-timeout=500ms",
            ],
        )
        .expect(2, &["did not finish within 500ms"]);
    }
}

#[test]
fn a_private_ca_must_be_named() {
    let (folder, authority) = (Folder::new(), Authority::new());
    let registry = Registry::with_tls(&authority);
    registry.publish(&marker(1));
    folder
        .write("ca.pem", authority.pem())
        .write("other.pem", Authority::new().pem())
        .write("empty.pem", "");
    let pull = |file| {
        run(
            &folder,
            &["pull", &registry.source(), "--registry-ca", file],
        )
    };
    pull("other.pem").expect(2, &["has a certificate that is not trusted"]);
    pull("empty.pem").expect(2, &["holds no certificate"]);
    pull("ca.pem").expect(0, &[]);
}

#[test]
fn plain_http_needs_a_flag_beyond_loopback() {
    let (folder, registry) = (Folder::new(), Registry::new());
    registry.publish(&marker(1));
    // This reaches the same listener, under a name that is not loopback's.
    let host = format!("0.0.0.0:{}", registry.port);
    let source = format!("oci://{host}/team/test:1");
    run(&folder, &["pull", &source])
        .expect(2, &["the registry does not speak HTTPS", "--plain-http"]);
    assert!(registry.requests().is_empty());
    run(&folder, &["pull", &source, "--plain-http", &host]).expect(0, &[]);
}

#[test]
fn cluster_api_gets_the_same_text_for_the_same_fault() {
    let (folder, registry) = (Folder::new(), Registry::new());
    configure(&folder, &registry.source(), &pin(b"never cached"));
    let message = |request_id: &str| {
        registry.answer("/", response(500, &[], request_id));
        let server = Server::start(&folder, &[]);
        failure(&server.generate("test"))
    };
    let first = message("request 1");
    assert!(
        first.ends_with("cannot be pulled: the registry answered 500 Internal Server Error"),
        "{first}"
    );
    assert_eq!(first, message("request 2"));
}
