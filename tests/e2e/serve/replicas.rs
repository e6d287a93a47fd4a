//! Replicas never give different patches.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::thread;

use capiwasm_manifest::write_atomically;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::oci::registry::{Registry, response};
use crate::serving::{Server, config, failure, mark, marker, post};
use crate::support::{Folder, Guest, request};

/// What `manifests` prints for the folder's config.
struct Printed {
    /// The ExtensionConfig's.
    settings: Value,
    /// The ConfigMap's.
    config: String,
}

fn printed(folder: &Folder) -> Printed {
    let run = folder.run(&[
        "manifests",
        "--image=registry.example.com/capiwasm:1",
        "-o=json",
    ]);
    let list = run.expect(0, &[]).json();
    let object = |kind: &str| {
        let mut objects = list["items"].as_array().unwrap().iter();
        objects.find(|object| object["kind"] == kind).unwrap()
    };
    Printed {
        settings: object("ExtensionConfig")["spec"]["settings"].clone(),
        config: object("ConfigMap")["data"]["capiwasm.yaml"]
            .as_str()
            .unwrap()
            .into(),
    }
}

fn with_settings(settings: &Value) -> Value {
    let mut request = request(1);
    request["settings"] = settings.clone();
    request
}

#[test]
fn a_reloaded_replica_answers_as_a_new_one_does() {
    let folder = Folder::new();
    folder
        .write("changes.wasm", marker(1))
        .write("breaks.wasm", marker(1))
        .write("capiwasm.yaml", config(&["changes", "breaks"]));
    let running = Server::start(&folder, &[]);
    folder
        .write("changes.wasm", marker(2))
        .write("breaks.wasm", "hello")
        .write("capiwasm.yaml", config(&["changes", "breaks", "absent"]));
    running.signal(Signal::HUP);
    running.logged(&["plugin cannot load", "absent.wasm"]);
    running.wait_for("the new set", || {
        (mark(&running.generate("changes")) == 2).then_some(())
    });

    let new = Server::start(&folder, &[]);
    for plugin in ["changes", "breaks", "absent"] {
        assert_eq!(running.generate(plugin), new.generate(plugin));
    }
    assert!(failure(&running.generate("breaks")).contains("is not WebAssembly"));

    // A change counts although the plugin was broken in between.
    let changes = r#"capiwasm_plugin_changes_total{plugin="breaks"}"#;
    write_atomically(folder.path().join("breaks.wasm"), marker(3)).unwrap();
    running.wait_for(changes, || (running.metric(changes) == 1).then_some(()));
}

#[test]
fn only_a_replica_with_the_digest_that_is_asked_for_answers() {
    let folder = Folder::new();
    folder
        .write("a.wasm", marker(1))
        .write("other.wasm", marker(7))
        .write("capiwasm.yaml", config(&["a", "other"]));
    let server = Server::start(&folder, &[]);
    let served = printed(&folder).settings;
    assert_eq!(mark(&server.call("a-generate", &with_settings(&served))), 1);
    let digest = served["capiwasm/patch-digest.a"].as_str().unwrap();
    let series = format!(r#"capiwasm_patch_digest_info{{plugin="a",digest="{digest}"}}"#);
    assert_eq!(server.metric(&series), 1);

    for (code, entry) in [(2, "a"), (1, "a, settings: {size: 2}")] {
        let next = Folder::new();
        next.write("a.wasm", marker(code))
            .write("other.wasm", marker(7))
            .write("capiwasm.yaml", config(&[entry, "other"]));
        let request = with_settings(&printed(&next).settings);
        // Cluster API would keep a stale replica's variables for ten minutes.
        for handler in ["a-generate", "a-validate", "a-variables"] {
            assert!(
                failure(&server.call(handler, &request))
                    .contains("other code or settings for plugin a")
            );
        }
        assert_eq!(mark(&server.call("other-generate", &request)), 7);
        assert_eq!(
            mark(&Server::start(&next, &[]).call("a-generate", &request)),
            code
        );
    }
    assert_eq!(server.logged(&["digest_mismatch"])["cluster"], "shop/eu-7");
}

#[test]
fn a_replica_that_differs_lets_the_retry_reach_another() {
    let folder = Folder::new();
    let server = Server::start(folder.plugin(&marker(1), ""), &[]);
    let url = server.url_of("test-generate", "30s");
    let body = with_settings(&json!({"capiwasm/patch-digest.test": ""})).to_string();
    for client in [server.new_client(), server.new_client().http1_only()] {
        let client = client.build().unwrap();
        let before = server.metric("capiwasm_connections_total");
        server.wait_for("a second connection", || {
            failure(&post(&client, &url, body.clone()));
            (server.metric("capiwasm_connections_total") > before + 1).then_some(())
        });
    }
}

#[test]
fn a_bundled_plugins_digest_is_the_same_in_every_release_and_at_every_rule_level() {
    // printf '{"code":"builtin:kubeadm@1","settings":{"a":[1.5,"x"],"b":2}}' | sha256sum
    let expected = json!({"capiwasm/patch-digest.kubeadm": "sha256:82c2a664a5c38369b60cf74dfe74e969e1e3efce44f0da3305ba6491e2391543"});
    for keys in ["", ", rules: {KUB01: warning}, limits: {memory: 256Mi}"] {
        let folder = Folder::new();
        let entry = format!("kubeadm, settings: {{b: 2, a: [1.5, x]}}{keys}");
        folder.write("capiwasm.yaml", config(&[&entry]));
        assert_eq!(printed(&folder).settings, expected);
    }
}

#[test]
fn the_printed_digest_is_that_of_the_printed_config() {
    let folder = Folder::new();
    let settings = r#"settings: {whole: 1.0, large: 1e21, on: "on", "010": 0x10, none: null, text: "a\n\u0085 "}"#;
    let Printed { settings, config } = printed(folder.plugin(&marker(1), settings));
    let server = Server::start(folder.write("capiwasm.yaml", config), &[]);
    assert_eq!(
        mark(&server.call("test-generate", &with_settings(&settings))),
        1
    );
}

#[test]
fn no_plugin_sees_a_digest_and_call_asks_for_none() {
    let echo = "(call $settings (i32.const 64)) (call $fail (i32.load (i32.const 64)) (i32.load (i32.const 68)))";
    let folder = Folder::new();
    let mut settings = printed(folder.plugin(&Guest::new(echo).build(), "")).settings;
    settings["capiwasm/patch-digest.other"] = "sha256:1".into();
    settings["tier"] = "gold".into();
    let seen = r#"plugin test 1.2.3 failed: {"tier":"gold"}"#;
    let server = Server::start(&folder, &[]);
    assert_eq!(
        failure(&server.call("test-generate", &with_settings(&settings))),
        seen
    );

    settings["capiwasm/patch-digest.test"] = "sha256:2".into();
    assert_eq!(
        folder
            .call("test-generate", &with_settings(&settings))
            .failure(),
        seen
    );
}

#[test]
fn an_edit_of_one_plugin_needs_no_registry_for_another() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let component = marker(8_675_309);
    registry.publish(&component);
    let digest = capiwasm_sandbox::digest(&component);
    let pulled = format!(
        "{{name: pulled, source: '{}', sha256: '{digest}'}}",
        registry.source()
    );
    let with_local = format!("version: 1\nplugins: [{pulled}, {{name: a, source: a.wasm}}]");
    folder
        .write("capiwasm.yaml", with_local)
        .write("a.wasm", marker(1));
    let server = Server::start(&folder, &[]);
    let before = mark(&server.generate("pulled"));

    registry.answer("/", response(500, &[], ""));
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/oci");
    fs::remove_file(cache.join(digest.replace(':', "/"))).unwrap();
    server.reload("config", "accepted", || {
        _ = folder.write("a.wasm", marker(2))
    });
    assert_eq!(mark(&server.generate("pulled")), before);
}

#[cfg(target_os = "linux")]
#[test]
fn half_of_a_config_is_served_neither_by_a_reload_nor_at_start() {
    let folder = Folder::new();
    folder
        .write("a.wasm", marker(1))
        .write("half.wasm", marker(2))
        .write("capiwasm.yaml", config(&["a"]));
    let running = Server::start(&folder, &[]);
    let mut file = File::create(folder.path().join("capiwasm.yaml")).unwrap();
    writeln!(file, "version: 1\nplugins:\n- name: a\n  source: half.wasm").unwrap();
    running.signal(Signal::HUP);
    let waiting = ["waiting for a file", "capiwasm.yaml is open for writing"];
    running.logged(&waiting);
    assert_eq!(mark(&running.generate("a")), 1);
    assert_eq!(
        running.metric(r#"capiwasm_last_reload_successful{subject="config"}"#),
        0
    );

    let elsewhere = Folder::new();
    let argument = format!("--config={}/capiwasm.yaml", folder.path().display());
    let new = thread::scope(|scope| {
        let starting = scope.spawn(|| Server::start(&elsewhere, &[&argument]));
        running.wait_for("the new replica to wait", || {
            let log = fs::read_to_string(elsewhere.path().join("serve.log")).ok()?;
            log.contains(waiting[1]).then_some(())
        });
        running.reload("config", "accepted", || {
            writeln!(file, "  settings: {{size: 2}}").unwrap();
            drop(file);
        });
        starting.join().unwrap()
    });
    let whole = with_settings(&printed(&folder).settings);
    for replica in [&running, &new] {
        assert_eq!(mark(&replica.call("a-generate", &whole)), 2);
        assert_eq!(replica.metric("capiwasm_last_reload_successful"), 2);
    }
    assert_eq!(running.metric("capiwasm_plugin_changes_total"), 1);
}
