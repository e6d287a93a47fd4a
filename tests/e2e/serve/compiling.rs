//! A server with a plugin that takes long to compile. `large_plugin` tries a real one.

use std::fs::{self, File};

use capiwasm_manifest::write_atomically;
use capiwasm_sandbox::digest;
use rustix::process::Signal;
use serde_json::json;

use crate::serving::{Server, config, failure, large, mark, marker};
use crate::support::{Folder, request};

const ACCEPTED: &str = r#"capiwasm_reloads_total{subject="config",result="accepted"}"#;
const COMPILING: &str = r#"capiwasm_plugin_compiling{plugin="large"}"#;
const LOADED: &str = r#"capiwasm_plugin_loaded{plugin="large"}"#;

/// Writes `large.wasm`, and holds its compilation back as another replica would that shares the
/// cache, until the file is dropped.
fn hold_back(folder: &Folder, component: &[u8]) -> File {
    let compiled = folder.path().join("cache/compiled");
    fs::create_dir_all(&compiled).unwrap();
    let name = digest(component).replace(':', "-") + ".lock";
    let lock = File::create(compiled.join(name)).unwrap();
    lock.lock().unwrap();
    write_atomically(folder.path().join("large.wasm"), component).unwrap();
    lock
}

fn with_small_and(plugins: &[&str]) -> Folder {
    let folder = Folder::new();
    folder
        .write("small.wasm", marker(1))
        .write("capiwasm.yaml", config(&[&["small"], plugins].concat()));
    folder
}

fn replace(folder: &Folder, name: &str, content: impl AsRef<[u8]>) {
    write_atomically(folder.path().join(name), content).unwrap();
}

fn assert_only_large_fails(server: &Server) {
    assert_eq!(mark(&server.generate("small")), 1);
    let handlers = &server.call("discovery", &json!({}))["handlers"];
    assert_eq!(handlers.as_array().unwrap().len(), 6);
    let message = failure(&server.generate("large"));
    assert!(message.starts_with("plugin large is still compiling"));
    for handler in ["large-generate", "large-validate", "large-variables"] {
        assert_eq!(failure(&server.call(handler, &request(1))), message);
    }
    assert_eq!(server.metric(COMPILING), 1);
}

#[test]
fn the_others_answer_at_start_and_readiness_waits_for_all() {
    let folder = with_small_and(&["large"]);
    let held = hold_back(&folder, &large(marker(2)));
    let server = Server::starting(&folder, &[]);
    assert_only_large_fails(&server);
    assert_eq!(server.health("/healthz").0, 200);
    assert_eq!(server.health("/readyz").0, 503);
    assert!(!server.health("/metrics").1.contains(LOADED));
    assert!(!Server::has_printed(&folder));

    // Cluster API's retry must be able to reach a replica that has the plugin.
    let connections = server.metric("capiwasm_connections_total");
    server.wait_for("a new connection", || {
        server.generate("large");
        (server.metric("capiwasm_connections_total") > connections + 1).then_some(())
    });

    drop(held);
    server.wait_for("its line", || Server::has_printed(&folder).then_some(()));
    assert_eq!(server.health("/readyz").0, 200);
    assert_eq!(mark(&server.generate("large")), 2);
    assert_eq!((server.metric(COMPILING), server.metric(LOADED)), (0, 1));
    assert_eq!(server.metric(ACCEPTED), 0);
    server.stop();

    let _held = hold_back(&folder, &large(marker(2)));
    let restarted = Server::starting(&folder, &[]);
    assert_eq!(mark(&restarted.generate("large")), 2);
}

#[test]
fn a_replica_is_ready_while_it_compiles_only_for_the_time_given() {
    let folder = with_small_and(&["large"]);
    let held = hold_back(&folder, &large(marker(2)));
    let server = Server::starting(&folder, &["--ready-while-compiling=1h"]);
    assert_eq!(server.health("/readyz").0, 200);
    assert!(!Server::has_printed(&folder));
    server.stop();

    let server = Server::starting(&folder, &["--ready-while-compiling=1ms"]);
    server.logged(&["unready until they have loaded"]);
    assert_eq!(server.health("/readyz").0, 503);
    drop(held);
    server.wait_for("its line", || Server::has_printed(&folder).then_some(()));
    assert_eq!(server.health("/readyz").0, 200);
}

#[test]
fn one_that_fails_to_compile_is_reported_and_stays_so_during_a_retry() {
    let folder = with_small_and(&["large"]);
    let invalid = [large(marker(2)), vec![0xff]].concat();
    drop(hold_back(&folder, &invalid));
    let server = Server::starting(&folder, &[]);
    let entry = server.logged(&["plugin cannot load", "is not a valid component"]);
    assert_eq!(entry["level"], "ERROR");
    server.wait_for("its line", || Server::has_printed(&folder).then_some(()));
    assert!(failure(&server.generate("large")).contains("is not a valid component"));
    assert_eq!(server.health("/readyz").0, 200);
    assert_eq!(server.metric(LOADED), 0);

    let _held = hold_back(&folder, &invalid);
    server.signal(Signal::HUP);
    server.wait_for(COMPILING, || (server.metric(COMPILING) == 1).then_some(()));
    assert_eq!(server.metric(LOADED), 0);
}

#[test]
fn a_reload_that_adds_one_is_served_at_once_and_holds_up_no_other() {
    let folder = with_small_and(&[]);
    let server = Server::starting(&folder, &[]);
    let held = hold_back(&folder, &large(marker(2)));
    replace(&folder, "capiwasm.yaml", config(&["small", "large"]));
    server.logged(&["plugin is compiling"]);
    server.wait_for(COMPILING, || {
        server.health("/metrics").1.find(COMPILING).map(drop)
    });
    assert_only_large_fails(&server);
    assert_eq!(server.health("/readyz").0, 200);

    replace(&folder, "small.wasm", marker(3));
    server.logged(&["PLUGIN CHANGED"]);
    assert_eq!(mark(&server.generate("small")), 3);
    assert_eq!(server.metric(ACCEPTED), 0);

    server.reload("config", "accepted", || drop(held));
    assert_eq!(mark(&server.generate("large")), 2);
    assert_eq!(server.metric("capiwasm_plugin_changes_total"), 1);
}

#[test]
fn a_working_plugin_answers_until_its_new_code_has_compiled() {
    let folder = with_small_and(&["large"]);
    folder.write("large.wasm", marker(2));
    let server = Server::starting(&folder, &[]);
    let held = hold_back(&folder, &large(marker(3)));
    server.logged(&["the last config keeps serving"]);
    assert_eq!(mark(&server.generate("large")), 2);

    // The last good config is still the one to come, and does not hide that a later one is bad.
    server.reload("config", "rejected", || {
        replace(&folder, "capiwasm.yaml", "[")
    });
    drop(held);
    server.logged(&["PLUGIN CHANGED"]);
    assert_eq!(mark(&server.generate("large")), 3);
    let is_current = r#"capiwasm_last_reload_successful{subject="config"}"#;
    assert_eq!(server.metric(is_current), 0);
}
