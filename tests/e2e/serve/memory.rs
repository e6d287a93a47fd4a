//! The memory of one request, whatever its shape, and of many together.

use std::thread;

use serde_json::{Value, json};

use crate::serving::{Server, config, marker, post, with_ntp_server};
use crate::support::{Folder, request};

const LARGE: usize = 19 << 20;

/// The request with this JSON text at a pointer.
fn with_text(pointer: &str, text: &str) -> String {
    let mut request = with_ntp_server(request(1), "ntp.example.com");
    request["settings"] = json!({});
    *request.pointer_mut(pointer).unwrap() = "TEXT".into();
    request.to_string().replace(r#""TEXT""#, text)
}

fn list_of(entry: &str, bytes: usize) -> String {
    format!(
        "[{}{entry}]",
        format!("{entry},").repeat(bytes / (entry.len() + 1))
    )
}

fn outcome(response: &Value) -> &str {
    response
        .get("message")
        .unwrap_or(&response["status"])
        .as_str()
        .unwrap()
}

#[test]
fn one_request_takes_less_than_256_mib_whatever_its_shape() {
    let folder = Folder::new();
    folder
        .write("marker.wasm", marker(1))
        .write("capiwasm.yaml", config(&["kubeadm", "marker"]));
    let keys: Vec<_> = (0..1_700_000)
        .map(|key| format!(r#""{key:x}":"""#))
        .collect();
    let keys = format!("{{{}}}", keys.join(","));
    let text = format!(r#""{}""#, "a".repeat(LARGE));
    // An error that quoted this would be six times as long.
    let controls = format!(r#""{}""#, "\x7f".repeat(LARGE));
    let variable = r#"{"name":"","value":0}"#;
    let item = |variables: &str| {
        format!(
            r#"{{"holderReference":{{"kind":"","fieldPath":""}},"object":{{"apiVersion":"","kind":""}},"variables":{variables}}}"#
        )
    };
    let objects = list_of(r#"{"":{"":0}}"#, LARGE);
    let pool = "/items/2/variables/0/value/machineDeployment";
    let spec = "/items/0/object/spec/template/spec";
    for (plugin, pointer, json, expected) in [
        ("marker", "/settings", &keys, "more than 10000 settings"),
        (
            "marker",
            "/settings",
            &format!(r#"{{"a":{text}}}"#),
            "more than 4 MiB of settings",
        ),
        (
            "marker",
            "/variables",
            &list_of(variable, LARGE),
            "more than 2000 variables",
        ),
        (
            "marker",
            "/items",
            &list_of(&item("[]"), LARGE),
            "more than 10000 items",
        ),
        (
            "marker",
            "/items",
            &list_of(&item(&list_of(variable, 40_000)), LARGE),
            "more than 200000 variables",
        ),
        ("marker", "/items", &controls, "expected a sequence"),
        ("marker", "/items/0/object", &controls, "expected an object"),
        ("marker", pool, &controls, "lacks its builtin variables"),
        (
            "marker",
            &format!("{pool}/topologyName"),
            &text,
            "more than 512 bytes",
        ),
        (
            "marker",
            "/items/0/uid",
            &text.replace('a', "<"),
            "more than 512 bytes",
        ),
        (
            "marker",
            spec,
            &format!(r#"{{"a":{objects}}}"#),
            "too many values",
        ),
        ("marker", spec, &format!(r#"{{"a":{text}}}"#), "Success"),
        (
            "kubeadm",
            "/variables/0/value/ntpServers",
            &objects,
            "plugin kubeadm",
        ),
    ] {
        let server = Server::start(&folder, &[]);
        let url = server.url_of(&format!("{plugin}-generate"), "30s");
        let response = post(&server.client, &url, with_text(pointer, json));
        assert!(
            outcome(&response).contains(expected),
            "{pointer}: {:.300}",
            outcome(&response)
        );
        let peak = server.peak_memory_mib();
        assert!(peak < 256, "{pointer}, {expected}: {peak} MiB");
    }
}

#[test]
fn the_largest_cluster_is_within_every_bound() {
    let folder = Folder::new();
    let server = Server::start(folder.plugin(&marker(1), ""), &[]);
    let mut request = request(4000);
    let variables = (0..1000).map(|number| json!({"name": format!("v{number}"), "value": 0}));
    request["variables"]
        .as_array_mut()
        .unwrap()
        .extend(variables);
    assert_eq!(outcome(&server.call("test-generate", &request)), "Success");
}

#[test]
fn many_large_requests_are_all_answered_within_the_buffer_memory() {
    let folder = Folder::new();
    let server = Server::start(folder.plugin(&marker(1), ""), &["--buffer-memory=48Mi"]);
    let body: &str = (request(1).to_string() + &" ".repeat(LARGE)).leak();
    let url = server.url_of("test-generate", "30s");
    let succeeded = thread::scope(|scope| {
        let call =
            || post(&server.new_client().build().unwrap(), &url, body)["status"] == "Success";
        let callers: Vec<_> = (0..16).map(|_| scope.spawn(call)).collect();
        callers
            .into_iter()
            .filter_map(|caller| caller.join().unwrap().then_some(()))
            .count()
    });
    let overloaded =
        r#"capiwasm_call_failures_total{plugin="test",hook="GeneratePatches",cause="overloaded"}"#;
    assert!(succeeded > 0);
    assert_eq!(succeeded as u64 + server.metric(overloaded), 16);
    assert!(server.peak_memory_mib() < 256);
}
