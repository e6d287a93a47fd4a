//! What an operator is told of a failure.

use std::os::unix::fs::PermissionsExt;
use std::{fs, io};

use serde_json::json;

use crate::serving::{Server, config, failure, mark, marker, with_ntp_server};
use crate::support::{Folder, Guest, request};

const LOST: &str = "capiwasm_log_entries_dropped_total";

#[test]
fn the_log_names_cluster_plugin_and_digest_and_holds_a_plugins_words_only_when_asked() {
    let folder = Folder::new();
    let bad_patch = r#"(call $json-patch (local.get $out) (local.get $first) `[{"op": "remove", "path": "/hunter2"}]`)"#;
    let plugins = [
        ("error", "(call $fail `hunter2`)"),
        (
            "trap",
            "(call $log `warn` `panicked at a.rs:1:1: hunter2`) unreachable",
        ),
        (
            "refused",
            "(call $report `T1a` (i32.const 1) (local.get $first) `hunter2` `hunter2`)",
        ),
        ("bad-output", bad_patch),
        (
            "warns",
            "(call $log `info` `hunter2`) (call $report `T2` (i32.const 0) (i32.const 0) `hunter2` `hunter2`)",
        ),
    ];
    for (name, code) in plugins {
        folder.write(&format!("{name}.wasm"), Guest::new(code).build());
    }
    folder.write("capiwasm.yaml", config(&plugins.map(|(name, _)| name)));
    let request = with_ntp_server(request(1), "hunter2");

    let server = Server::start(&folder, &["--log-level=debug"]);
    for (name, _) in &plugins[..4] {
        assert!(failure(&server.call(&format!("{name}-generate"), &request)).contains("hunter2"));
        let line = server.logged(&["call failed", &format!(r#""plugin":"{name}""#)]);
        let digest = capiwasm_sandbox::digest(
            &fs::read(folder.path().join(format!("{name}.wasm"))).unwrap(),
        );
        assert_eq!(
            json!([line["cluster"], line["digest"], line["cause"]]),
            json!(["shop/eu-7", digest, name.replace('-', "_")])
        );
    }
    assert_eq!(
        server.logged(&[r#""cause":"refused""#])["findings"],
        "T1a infrastructure"
    );
    for _ in 0..3 {
        assert_eq!(server.call("warns-generate", &request)["status"], "Success");
    }
    assert_eq!(
        server.metric(r#"capiwasm_findings_total{plugin="warns",rule="T2",level="warning"}"#),
        3
    );
    assert!(server.metric(r#"capiwasm_call_fuel_total{plugin="warns"}"#) > 0);
    assert_eq!(
        server.metric(r#"capiwasm_call_memory_peak_bytes{plugin="warns"}"#),
        8 << 16
    );
    let log = server.stop();
    assert_eq!(
        (
            log.matches("hunter2").count(),
            log.matches("plugin warned").count()
        ),
        (0, 1),
        "{log}"
    );

    let server = Server::start(&folder, &["--log-plugin-messages"]);
    for (name, _) in plugins {
        server.call(&format!("{name}-generate"), &request);
        server.logged(&[&format!(r#""plugin":"{name}""#), "hunter2"]);
    }
}

#[test]
fn the_log_escapes_controls_that_act_on_a_terminal() {
    let folder = Folder::new();
    let server = Server::start(folder.plugin(&marker(1), ""), &[]);
    let mut request = request(1);
    request["variables"][0]["value"]["cluster"]["name"] = "a\u{9b}\u{202e}".into();
    server.call("unknown-generate", &request);
    assert_eq!(
        server.logged(&[r"a\u009b\u202e"])["cluster"],
        "shop/a\u{9b}\u{202e}"
    );
}

#[test]
fn entries_that_cannot_be_written_are_counted() {
    let folder = Folder::new();
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let server = Server::logging_to(
        writer,
        folder.plugin(&marker(1), ""),
        &["--log-level=error"],
    );
    for _ in 0..3 {
        failure(&server.generate("unknown"));
    }
    server.wait_for("three lost entries", || {
        (server.metric(LOST) == 3).then_some(())
    });
}

#[test]
fn a_log_that_is_not_read_holds_up_no_reload_or_shutdown() {
    let folder = Folder::new();
    let talks = Guest::repeating(100, &format!("(call $log `info` `{}`)", "a".repeat(500)));
    let (_reader, writer) = io::pipe().unwrap();
    let server = Server::logging_to(
        writer,
        folder.plugin(&talks.build(), ""),
        &["--log-plugin-messages"],
    );
    server.wait_for("lost entries", || {
        server.generate("test");
        (server.metric(LOST) > 0).then_some(())
    });
    server.reload("config", "accepted", || {
        _ = folder.write("test.wasm", marker(2))
    });
    assert_eq!(mark(&server.generate("test")), 2);
    server.stop();
}

#[test]
fn call_replays_a_recorded_failure() {
    let folder = Folder::new();
    folder
        .write("good.wasm", marker(1))
        .write("traps.wasm", Guest::new("unreachable").build());
    folder.write("capiwasm.yaml", config(&["good", "traps"]));
    let server = Server::start(&folder, &["--record-failures=failures"]);
    let responses = ["good", "unknown", "traps", "traps"].map(|plugin| server.generate(plugin));
    let line = server.logged(&["recorded"]);
    server.stop();

    let file = "failures/traps-generate_shop_eu-7.failed-request.json";
    assert_eq!(line["recorded"], file);
    assert_eq!(
        folder.run(&["call", "traps-generate", file]).json(),
        responses[2]
    );
    assert_eq!(
        fs::read_dir(folder.path().join("failures"))
            .unwrap()
            .count(),
        1
    );
    let mode = |path| {
        folder
            .path()
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!((mode("failures"), mode(file)), (0o700, 0o600));
}
