//! Reloading the config, plugins and certificates of a running server.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::serving::{Authority, Server, config, failure, mark, marker, mount};
use crate::support::Folder;

const CONFIG_IS_CURRENT: &str = r#"capiwasm_last_reload_successful{subject="config"}"#;

#[test]
fn a_swapped_config_map_adds_changes_and_removes_plugins() {
    let folder = Folder::new();
    let swap = |names: &[&str], mark| {
        let (config, component) = (config(names), marker(mark));
        let files = [
            ("capiwasm.yaml", config.as_bytes()),
            ("kept.wasm", &component),
            ("old.wasm", &component),
            ("new.wasm", &component),
        ];
        mount(&folder, "config", &files);
    };
    swap(&["kept", "old"], 1);
    let server = Server::start(&folder, &["--config=config/capiwasm.yaml"]);
    assert_eq!(mark(&server.generate("kept")), 1);

    server.reload("config", "accepted", || swap(&["kept", "new"], 2));
    assert_eq!(
        (
            mark(&server.generate("kept")),
            mark(&server.generate("new"))
        ),
        (2, 2)
    );
    assert!(
        failure(&server.generate("old")).contains("no GeneratePatches handler named old-generate")
    );
    assert_eq!(
        server.call("discovery", &json!({}))["handlers"][3]["name"],
        "new-generate"
    );

    let warning = server.logged(&["PLUGIN CHANGED"]);
    let digests = [1, 2].map(|mark| capiwasm_sandbox::digest(&marker(mark)));
    assert_eq!(
        json!([
            warning["level"],
            warning["plugin"],
            [warning["previousDigest"], warning["digest"]]
        ]),
        json!(["WARN", "kept", digests])
    );
    assert_eq!(server.metric("capiwasm_plugin_changes_total"), 1);
    assert_eq!(server.metric(r#"capiwasm_calls_total{plugin="kept""#), 2);
    let metrics = server.health("/metrics").1;
    assert!(
        !metrics.contains(r#"plugin="old""#)
            && !metrics.contains(&digests[0])
            && metrics.contains(&digests[1])
    );
}

#[test]
fn an_invalid_config_is_rejected_and_the_last_good_one_serves() {
    let folder = Folder::new();
    folder
        .write("a.wasm", marker(1))
        .write("capiwasm.yaml", config(&["a"]));
    let server = Server::start(&folder, &[]);
    let hang_up = || server.signal(Signal::HUP);

    // The default config does not give way to the bundled plugins.
    server.reload("config", "rejected", || {
        fs::remove_file(folder.path().join("capiwasm.yaml")).unwrap();
        hang_up();
    });
    folder.write("a.wasm", marker(2));
    for (text, words) in [
        ("version: 1\nplugins: {".into(), "capiwasm.yaml:2:"),
        (config(&["a", "a"]), "is used twice"),
    ] {
        folder.write("capiwasm.yaml", text);
        hang_up();
        server.logged(&["reload rejected", words]);
        assert_eq!(mark(&server.generate("a")), 1);
        assert_eq!(server.metric(CONFIG_IS_CURRENT), 0);
        assert_eq!(server.health("/readyz").0, 200);
    }

    server.reload("config", "accepted", || {
        folder.write("capiwasm.yaml", config(&["a", "late"]));
    });
    assert_eq!(mark(&server.generate("a")), 2);
    assert_eq!(server.metric(CONFIG_IS_CURRENT), 1);

    // A file that does not exist yet is watched too.
    server.reload("config", "accepted", || {
        folder.write("late.wasm", marker(1));
    });
    assert_eq!(mark(&server.generate("late")), 1);
}

#[test]
fn a_plugin_that_was_broken_at_start_holds_back_no_other_and_can_be_mended() {
    let folder = Folder::new();
    folder
        .write("a.wasm", marker(1))
        .write("broken.wasm", "")
        .write("capiwasm.yaml", config(&["a", "broken"]));
    let server = Server::start(&folder, &[]);
    server.logged(&["plugin cannot load", "is not WebAssembly"]);

    server.reload("config", "accepted", || {
        _ = folder.write("a.wasm", marker(2))
    });
    assert_eq!(mark(&server.generate("a")), 2);
    server.reload("config", "accepted", || {
        _ = folder.write("broken.wasm", marker(1))
    });
    assert_eq!(
        (
            mark(&server.generate("broken")),
            server.metric("capiwasm_plugin_loaded")
        ),
        (1, 2)
    );
}

#[test]
fn certificates_rotate_under_open_connections_and_despite_a_bad_config() {
    let (folder, authority) = (Folder::new(), Authority::new());
    folder
        .write("a.wasm", marker(1))
        .write("capiwasm.yaml", config(&["a"]));
    authority.renew(&folder);
    let server = Server::start(&folder, &["--cert-dir=tls"]);
    let first = server.certificate();
    server.generate("a");
    folder.write("capiwasm.yaml", "[");

    let ([certificate, _], [_, other_key]) = (authority.issue(), authority.issue());
    let mismatched = [
        ("tls.crt", certificate.as_bytes()),
        ("tls.key", other_key.as_bytes()),
    ];
    server.reload("certificates", "rejected", || {
        mount(&folder, "tls", &mismatched)
    });
    assert_eq!(server.certificate(), first);

    server.reload("certificates", "accepted", || authority.renew(&folder));
    assert_ne!(server.certificate(), first);
    let connections = server.metric("capiwasm_connections_total");
    assert_eq!(mark(&server.generate("a")), 1);
    assert_eq!(server.metric("capiwasm_connections_total"), connections);
}

#[test]
fn a_certificate_that_is_not_valid_now_does_not_replace_one_that_is() {
    let (folder, authority) = (Folder::new(), Authority::new());
    authority.renew(folder.plugin(&marker(1), ""));
    let server = Server::start(&folder, &["--cert-dir=tls"]);
    let first = server.certificate();
    let [expired_issuer, _] = authority.issue_for(1990..1991);
    for (years, rest_of_chain, words) in [
        (2000..2001, "", "expired at 2001-01-01"),
        (3000..3001, "", "is not valid until 3000-01-01"),
        (2000..3000, &*expired_issuer, "expired at 1991-01-01"),
    ] {
        let [certificate, key] = authority.issue_for(years);
        let chain = certificate + rest_of_chain;
        mount(
            &folder,
            "tls",
            &[("tls.crt", chain.as_bytes()), ("tls.key", key.as_bytes())],
        );
        server.logged(&["reload rejected", words]);
        assert_eq!(server.certificate(), first);
    }
}

#[test]
fn new_settings_are_announced_without_their_values() {
    let folder = Folder::new();
    folder.plugin(&marker(1), "settings: {token: one}");
    let server = Server::start(&folder, &[]);
    let config =
        "version: 1\nplugins: [{name: test, source: test.wasm, settings: {token: hunter2}}]";
    server.reload("config", "accepted", || {
        capiwasm_manifest::write_atomically(folder.path().join("capiwasm.yaml"), config).unwrap();
    });
    assert_eq!(server.logged(&["SETTINGS CHANGED"])["plugin"], "test");
    assert_eq!(server.metric("capiwasm_plugin_changes_total"), 1);
    assert!(!server.stop().contains("hunter2"));
}
