//! Downloads that are wrong, too large, too slow or not private.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::time::Duration;
use std::{fs, thread};

use capiwasm_sandbox::digest;
use serde_json::{Value, json};

use super::registry::{Registry, response};
use super::{cached, configure, pin, run};
use crate::serving::{Authority, Server, failure, marker};
use crate::support::{Folder, Guest};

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
            response(429, &["Retry-After: 3600"], ""),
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
            "is larger than 128Mi",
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
        (Guest::new("").build_for("1.2.0"), "upgrade capiwasm", true),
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
