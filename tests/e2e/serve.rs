//! `serve`: the protocol, bad input, overload, shutdown, and what an operator is told.

use std::fs;
use std::io::{Cursor, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::thread;

use capiwasm_protocol::API_VERSION;
use capiwasm_protocol::wire::MAX_REQUEST_BYTES;
use reqwest::blocking::Body;
use reqwest::{Identity, Version};
use rustix::process::Signal;
use serde_json::json;

use crate::serving::{
    Authority, ENDLESS, Server, config, failure, mark, marker, post, with_ntp_server,
};
use crate::support::{Folder, Guest, request};

/// The plugins `good`, and `stuck`, which never returns.
fn good_and_stuck() -> Folder {
    let folder = Folder::new();
    folder
        .write("good.wasm", marker(1))
        .write("stuck.wasm", Guest::new("(loop (br 0))").build());
    folder.write(
        "capiwasm.yaml",
        config(&["good", &format!("stuck, {ENDLESS}")]),
    );
    folder
}

fn head(handler: &str, timeout: &str, length: usize) -> String {
    format!(
        "POST /{API_VERSION}/generatepatches/{handler}?timeout={timeout} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    )
}

/// Reads until the server closes the connection.
fn until_closed(mut connection: impl Read) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = connection.read_to_end(&mut bytes) {
        assert_ne!(
            error.kind(),
            ErrorKind::WouldBlock,
            "the connection stays open"
        );
    }
    String::from_utf8_lossy(&bytes).into()
}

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
        let series = format!("capiwasm_failures_total{{plugin={series}");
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
    let server = Server::start(&folder, &["--buffer-mib=48"]);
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

#[test]
fn the_callers_timeout_ends_a_call_and_frees_its_worker() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--workers=2"]);
    let url = server.url_of("stuck-generate", "1s");
    // One of them runs, and the others time out in the queue.
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let message = failure(&post(&server.client, &url, request(1).to_string()));
                assert_eq!(
                    message,
                    "stuck-generate did not answer within the caller's timeout of 1s"
                );
            });
        }
    });
    server.wait_for("idle workers", || {
        (server.metric("capiwasm_calls_running") == 0).then_some(())
    });
    assert_eq!(server.stop().matches(r#""cluster":"shop/eu-7""#).count(), 3);
}

#[test]
fn a_stuck_plugin_takes_only_its_share_of_workers_and_memory() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--workers=2", "--buffer-mib=48"]);
    let body = request(1).to_string();
    let callers: Vec<_> = (0..50)
        .map(|_| {
            let mut caller = server.connect_tls();
            write!(
                caller,
                "{}{body}",
                head("stuck-generate", "30s", body.len())
            )
            .unwrap();
            caller
        })
        .collect();
    let load = || {
        (
            server.metric("capiwasm_calls_running"),
            server.metric("capiwasm_calls_waiting"),
        )
    };
    server.wait_for("50 calls", || (load() == (1, 49)).then_some(()));

    for _ in 0..20 {
        assert_eq!(mark(&server.generate("good")), 1);
    }
    let large = format!("{body}{}", " ".repeat(MAX_REQUEST_BYTES - body.len()));
    let mut filler = server.connect_tls();
    write!(
        filler,
        "{}{large}",
        head("stuck-generate", "30s", large.len())
    )
    .unwrap();
    server.wait_for("51 calls", || (load() == (1, 50)).then_some(()));
    let refused = post(
        &server.client,
        &server.url_of("stuck-generate", "30s"),
        large,
    );
    assert_eq!(failure(&refused), "plugin stuck has too many calls waiting");
    assert_eq!(mark(&server.generate("good")), 1);
    assert_eq!(server.call("discovery", &json!({}))["status"], "Success");

    drop((callers, filler));
    let calls = || server.metric(r#"capiwasm_calls_total{plugin="stuck""#);
    server.wait_for("callers that hung up to be counted", || {
        (calls() == 52).then_some(())
    });
}

#[test]
fn slow_and_idle_connections_are_closed() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--idle-timeout=2s"]);
    let sent = |text: &str| {
        let mut connection = server.connect_tls();
        connection.write_all(text.as_bytes()).unwrap();
        connection
    };
    let body = request(1).to_string();
    let no_handshake = server.connect();
    let half_a_head = sent("POST / HT");
    let half_a_body = sent(&(head("good-generate", "1s", 100) + "{"));
    let one_call = sent(&(head("good-generate", "30s", body.len()) + &body));
    let longer_than_idle = sent(&(head("stuck-generate", "3s", body.len()) + &body));

    assert_eq!(until_closed(no_handshake), "");
    assert_eq!(until_closed(half_a_head), "");
    assert!(until_closed(one_call).contains("Success"));
    assert!(
        until_closed(half_a_body)
            .contains("the request did not arrive within the caller's timeout of 1s")
    );
    assert!(until_closed(longer_than_idle).contains("did not answer within"));
}

#[test]
fn idle_connections_give_way_when_there_are_too_many() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--idle-timeout=1h"]);
    let discover = format!("POST /{API_VERSION}/discovery HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let mut idle: Vec<_> = (0..512)
        .map(|_| {
            let mut connection = server.connect_tls();
            connection.sock.set_nodelay(true).unwrap();
            connection.write_all(discover.as_bytes()).unwrap();
            connection
        })
        .collect();
    assert_eq!(mark(&server.generate("good")), 1);
    assert!(until_closed(idle.swap_remove(0)).contains("good-generate"));
}

#[test]
fn sigterm_goes_unready_then_drains_then_exits_0() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--shutdown-delay=1h"]);
    let body = request(1).to_string();
    let mut in_flight = server.connect_tls();
    write!(in_flight, "{}{{", head("good-generate", "30s", body.len())).unwrap();
    server.wait_for("the call", || {
        (server.metric("capiwasm_buffered_bytes") > 0).then_some(())
    });

    server.signal(Signal::TERM);
    server.wait_for("unreadiness", || {
        (server.health("/readyz").0 == 503).then_some(())
    });
    assert_eq!(server.health("/healthz").0, 200);
    assert_eq!(mark(&server.generate("good")), 1);

    // A second signal ends the delay.
    server.signal(Signal::TERM);
    let discovery = server.url_of("discovery", "1s");
    server.wait_for("new calls to be refused", || {
        server.client.post(&discovery).send().err()
    });
    in_flight.write_all(&body.as_bytes()[1..]).unwrap();
    assert!(until_closed(in_flight).contains("Success"));
    server.stop();
}

#[test]
fn client_certificates_are_required_once_a_ca_is_given() {
    let (folder, trusted) = (good_and_stuck(), Authority::new());
    folder.write("clients.crt", trusted.pem());
    let server = Server::start(&folder, &["--client-ca=clients.crt"]);
    let admits = |authority: &Authority| {
        let identity = Identity::from_pem(authority.issue().concat().as_bytes()).unwrap();
        let client = server.new_client().identity(identity).build().unwrap();
        client
            .post(server.url_of("discovery", "10s"))
            .send()
            .is_ok()
    };
    let other = Authority::new();
    assert_eq!((admits(&trusted), admits(&other)), (true, false));
    assert!(
        server
            .client
            .post(server.url_of("discovery", "10s"))
            .send()
            .is_err()
    );
    server.logged(&["TLS handshake failed", "no certificates"]);

    server.reload("certificates", "accepted", || {
        _ = folder.write("clients.crt", other.pem())
    });
    assert_eq!((admits(&trusted), admits(&other)), (false, true));
}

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
    assert!(server.metric(r#"capiwasm_fuel_total{plugin="warns"}"#) > 0);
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

#[test]
fn what_cannot_work_is_refused_at_start() {
    let folder = good_and_stuck();
    let ([certificate, _], [_, other_key]) = (Authority::new().issue(), Authority::new().issue());
    folder
        .write("mixed/tls.crt", &certificate)
        .write("mixed/tls.key", other_key);
    folder
        .write("keyless/tls.crt", &certificate)
        .write("keyless/tls.key", &certificate);
    folder.write("bad.yaml", "version: 1\nplugin: []");
    let running = Server::start(&folder, &[]);
    let taken = format!(
        "--health-listen={}",
        running.health_url.trim_start_matches("http://")
    );
    for (argument, words) in [
        ("--cert-dir=absent", "cannot use absent/tls.crt"),
        (
            "--cert-dir=mixed",
            "tls.key is not the key of the first certificate",
        ),
        (
            "--cert-dir=keyless",
            "keyless/tls.key: it is not an unencrypted private key",
        ),
        ("--client-ca=bad.yaml", "certificates in PEM"),
        ("--config=bad.yaml", "bad.yaml:2:"),
        (
            "--plugin=oci://registry.example.com/naming:1",
            "a server needs its sha256",
        ),
        (
            "--record-failures=bad.yaml/failures",
            "cannot use bad.yaml/failures",
        ),
        ("--health-listen=9440", "give IP:PORT"),
        (&taken, "cannot listen on 127.0.0.1:"),
    ] {
        folder
            .run(&["serve", "--listen=localhost:0", argument])
            .expect(2, &[words]);
    }
    folder
        .run(&["serve", "--listen=:0"])
        .expect(2, &["not a loopback address, so it needs --cert-dir"]);
}
