//! Routes, both versions of HTTP, and bad requests.

use std::io::Cursor;

use capiwasm_protocol::wire::MAX_REQUEST_BYTES;
use reqwest::Version;
use reqwest::blocking::Body;
use serde_json::json;

use super::good_and_stuck;
use crate::serving::{Server, config, failure, mark, marker, post, with_ntp_server};
use crate::support::{Folder, Guest, request};

#[test]
fn each_hook_answers_as_call_does_in_both_protocols_and_under_a_prefix() {
    let folder = Folder::new();
    folder.write("capiwasm.yaml", config(&["kubeadm"]));
    let server = Server::start(&folder, &[]);
    let http1 = server.new_client().http1_only().build().unwrap();
    let request = with_ntp_server(request(200), "ntp.example.com");
    for handler in [
        "discovery",
        "kubeadm-generate",
        "kubeadm-validate",
        "kubeadm-variables",
    ] {
        let expected = folder.call(handler, &request).expect(0, &[]).stdout.clone();
        for (client, version, prefix) in [
            (&http1, Version::HTTP_11, "/"),
            (&server.client, Version::HTTP_2, "/a/b/"),
        ] {
            let url = server
                .url_of(handler, "30s")
                .replace("/hooks.", &format!("{prefix}hooks."));
            let response = client.post(url).body(request.to_string()).send().unwrap();
            assert_eq!(
                (response.status().as_u16(), response.version()),
                (200, version)
            );
            assert_eq!(response.text().unwrap(), expected.trim_end());
        }
    }
    assert_eq!(server.metric(r#"capiwasm_calls_total{plugin="kubeadm""#), 6);
    let (serving, ca_file) = (server.logged(&["serving"]), server.ca_file.clone());
    assert_eq!(
        format!("https://{}", serving["listen"].as_str().unwrap()),
        server.url
    );
    assert_eq!(
        format!("http://{}", serving["health"].as_str().unwrap()),
        server.health_url
    );
    assert!(
        !server.stop().contains("handler"),
        "a success is not logged"
    );
    assert!(!ca_file.exists());
}

#[test]
fn bad_input_names_its_cause_and_the_server_goes_on() {
    let folder = Folder::new();
    folder
        .write("good.wasm", marker(1))
        .write("text.wasm", "hello")
        .write("traps.wasm", Guest::new("unreachable").build());
    folder.write(
        "capiwasm.yaml",
        config(&["good", "text", "traps", "absent"]),
    );
    let server = Server::start(&folder, &["--write-ca", "my-ca.crt"]);
    assert_eq!(server.ca_file, folder.path().join("my-ca.crt"));
    assert_eq!(
        server.call("discovery", &json!({}))["handlers"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
    assert_eq!(server.health("/readyz").0, 200);
    assert_eq!(server.metric(r#"capiwasm_plugin_loaded{plugin="text"}"#), 0);

    let whole = request(1).to_string();
    let deep = format!(
        r#"{{"variables": [{{"name": "a", "value": {}{}}}]}}"#,
        "[".repeat(500_000),
        "]".repeat(500_000)
    );
    for (plugin, body, words, series) in [
        (
            "good",
            &whole[..99],
            "EOF while parsing",
            r#""good",hook="GeneratePatches",cause="bad_request""#,
        ),
        (
            "good",
            &deep,
            "nested more than 100 levels",
            r#""good",hook="GeneratePatches",cause="bad_request""#,
        ),
        (
            "goof",
            &whole,
            "no GeneratePatches handler named goof-generate",
            r#""(unknown)",hook="GeneratePatches",cause="unknown_handler""#,
        ),
        (
            "text",
            &whole,
            "is not WebAssembly",
            r#""text",hook="GeneratePatches",cause="not_loaded""#,
        ),
        (
            "absent",
            &whole,
            "cannot be read",
            r#""absent",hook="GeneratePatches",cause="not_loaded""#,
        ),
        (
            "traps",
            &whole,
            "trapped",
            r#""traps",hook="GeneratePatches",cause="trap""#,
        ),
    ] {
        let series = format!("capiwasm_call_failures_total{{plugin={series}");
        let before = server.metric(&series);
        let url = server.url_of(&format!("{plugin}-generate"), "30s");
        let message = failure(&post(&server.client, &url, body.to_owned()));
        assert!(message.contains(words), "{message}");
        assert_eq!(server.metric(&series), before + 1);
        assert_eq!(mark(&server.generate("good")), 1);
    }
    assert!(
        !server.health("/metrics").1.contains("goof"),
        "a request chose a label"
    );

    let status = |request: reqwest::blocking::RequestBuilder| request.send().unwrap().status();
    assert_eq!(
        status(server.client.get(server.url_of("discovery", "1s"))),
        405
    );
    assert_eq!(
        status(server.client.post(format!("{}/metrics", server.url))),
        404
    );
}

#[test]
fn a_request_may_have_20_mib_and_no_more() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--buffer-memory=48Mi"]);
    let url = server.url_of("good-generate", "30s");
    let padded = |size| {
        let mut body = request(1).to_string().into_bytes();
        body.resize(size, b' ');
        body
    };
    assert_eq!(
        mark(&post(&server.client, &url, padded(MAX_REQUEST_BYTES))),
        1
    );
    for client in [
        server.new_client().http1_only().build().unwrap(),
        server.client.clone(),
    ] {
        let of_unknown_length = Body::new(Cursor::new(padded(MAX_REQUEST_BYTES + 1)));
        for body in [padded(MAX_REQUEST_BYTES + 1).into(), of_unknown_length] {
            assert_eq!(
                failure(&post(&client, &url, body)),
                "the request is larger than the limit of 20 MiB"
            );
        }
    }
    server.wait_for("empty buffers", || {
        (server.metric("capiwasm_buffered_bytes") == 0).then_some(())
    });
}
