//! What the host does for a plugin: order, checks of patches, findings and bad requests.

use serde_json::{Value, json};

use crate::support::{Finished, Folder, Guest, patches_by_uid, request};

fn patching(patch: &str) -> Vec<u8> {
    Guest::new(&format!(
        "(call $json-patch (local.get $out) (local.get $first) `{patch}`)"
    ))
    .build()
}

fn with_variable(mut request: Value, name: &str, value: Value) -> Value {
    request["variables"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"name": name, "value": value}));
    request
}

#[test]
fn the_bundled_kubeadm_plugin_patches_every_kubeadm_template_in_any_order() {
    let mut request = with_variable(
        request(12),
        "kubeadm",
        json!({"ntpServers": ["ntp.example.com"]}),
    );
    let folder = Folder::new();
    let first = folder.call("kubeadm-generate", &request);
    let patches = patches_by_uid(&first.expect(0, &[]).json());
    assert_eq!(patches.len(), 13);
    let ntp = json!([{"op": "add", "path": "/spec/template/spec/ntp", "value": {"enabled": true, "servers": ["ntp.example.com"]}}]);
    assert_eq!(patches["MachineDeployment/md-7/bootstrap"], ntp);

    fastrand::Rng::with_seed(1).shuffle(request["items"].as_array_mut().unwrap());
    assert_eq!(
        folder.call("kubeadm-generate.capiwasm", &request).stdout,
        first.stdout
    );
}

#[test]
fn a_hook_that_is_not_exported_succeeds_and_does_nothing() {
    let folder = Folder::new();
    folder.plugin(&Guest::new("unreachable").build(), "");
    let success = |kind| json!({"apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1", "kind": kind, "status": "Success"});
    assert_eq!(
        folder.call("test-validate", &request(1)).json(),
        success("ValidateTopologyResponse")
    );
    assert_eq!(
        folder.run(&["call", "test-variables"]).json(),
        success("DiscoverVariablesResponse")
    );
}

#[test]
fn a_plugin_sees_no_metadata_of_the_api_server() {
    let guest = Guest::new(
        "(call $object (local.get $first) (i32.const 64)) (call $fail (i32.load (i32.const 64)) (i32.load (i32.const 68)))",
    );
    let failure = Folder::new()
        .plugin(&guest.build(), "")
        .generate()
        .failure();
    let object: Value =
        serde_json::from_str(failure.strip_prefix("plugin test 1.2.3 failed: ").unwrap()).unwrap();
    assert_eq!(
        object["metadata"],
        json!({"name": "template", "namespace": "shop"})
    );
}

#[test]
fn the_operators_settings_win() {
    let guest = Guest::new(
        "(call $settings (i32.const 64)) (call $fail (i32.load (i32.const 64)) (i32.load (i32.const 68)))",
    );
    let mut request = request(1);
    request["settings"] = json!({"a": "class", "b": "class"});
    let failure = Folder::new()
        .plugin(&guest.build(), "settings: {b: [1, off]}")
        .call("test-generate", &request)
        .failure();
    assert!(
        failure.ends_with(r#"{"a":"class","b":[1,"off"]}"#),
        "{failure}"
    );
}

#[test]
fn a_trap_or_a_panic_fails_the_hook_and_drops_its_patches() {
    let patch = r#"(call $merge-patch (local.get $out) (local.get $first) `{"spec": {}}`)"#;
    for (code, message) in [
        (
            "unreachable",
            "trapped: wasm `unreachable` instruction executed",
        ),
        (
            "(call $log `warn` `panicked at src/lib.rs:7:9: no \u{1b}[2Jzone`) unreachable",
            "panicked at src/lib.rs:7:9: no \\u{1b}[2Jzone",
        ),
        ("(call $fail `no zone`)", "failed: no zone"),
    ] {
        let run = Folder::new()
            .plugin(
                &Guest::new(&format!("{patch} {code}")).build(),
                "limits: {logLines: 0}",
            )
            .generate();
        assert_eq!(run.failure(), format!("plugin test 1.2.3 {message}"));
    }
}

#[test]
fn a_patch_that_does_not_apply_names_plugin_role_and_path() {
    let failure = |patch: &str| {
        Folder::new()
            .plugin(&patching(patch), "")
            .generate()
            .failure()
    };
    assert_eq!(
        failure(r#"[{"op": "add", "path": "/spec/template/spec/a/b", "value": 1}]"#),
        "plugin test 1.2.3 gave infrastructure a patch that does not apply: \
         add operation does not apply: doc is missing path: /spec/template/spec/a/b"
    );
    assert!(failure("").contains("the patch is malformed"));
    let doubling: Vec<_> = (0..40)
        .map(|n| json!({"op": "copy", "from": "/spec", "path": format!("/spec/{n}")}))
        .collect();
    assert!(failure(&json!(doubling).to_string()).contains("copy or move more than"));
}

#[test]
fn a_change_that_cluster_api_drops_is_a_warning() {
    let folder = Folder::new();
    folder.plugin(&patching(r#"[{"op": "add", "path": "/spec/template/metadata", "value": {"labels": {"a": "b"}}}]"#), "");
    assert!(
        !folder
            .generate()
            .expect(0, &[])
            .stderr
            .contains("dropped-change")
    );
    folder.write(
        "capiwasm.yaml",
        "version: 1\ncapiVersion: v1.13\nplugins: [{name: test, source: test.wasm}]",
    );
    folder.generate().expect(0, &["dropped-change infrastructure spec.template.metadata: Cluster API v1.13 drops this change"]);
}

#[test]
fn levels_and_exceptions_decide_what_findings_do() {
    let guest = Guest::new(
        "(call $report `T2` (i32.const 0) (i32.const 0) `zones` `few`)
         (call $report `T1b` (i32.const 1) (local.get $first) `spec.b` `second`)
         (call $report `T1a` (i32.const 1) (local.get $first) `spec.a` `first`)
         (call $report `T1a` (i32.const 1) (local.get $first) `spec.a` `first`)",
    )
    .build();
    let (a, b, warning) = (
        "T1a infrastructure spec.a: first",
        "T1b infrastructure spec.b: second",
        "T2 zones: few",
    );
    for (keys, errors, warnings) in [
        ("", vec![a, b], vec![warning]),
        ("rules: {T1: warning, T2: off}", vec![], vec![a, b]),
        (
            "rules: {T1: off, T1b: error, T2: error}",
            vec![b, warning],
            vec![],
        ),
        (
            "exceptions: [{rule: T1a, clusters: [shop/eu-7], reason: moving}]",
            vec![b],
            vec![warning],
        ),
        (
            "exceptions: [{rule: T1, clusters: ['shop/*'], reason: moving}]",
            vec![],
            vec![warning],
        ),
        (
            "exceptions: [{rule: T1, clusters: [shop/eu-8, 'lab/*'], reason: moving}]",
            vec![a, b],
            vec![warning],
        ),
    ] {
        let run = Folder::new().plugin(&guest, keys).generate();
        let expected = (!errors.is_empty()).then(|| {
            format!(
                "plugin test 1.2.3 refused the topology: {}",
                errors.join("; ")
            )
        });
        assert_eq!(
            run.json()["message"].as_str(),
            expected.as_deref(),
            "{keys}"
        );
        let shown: Vec<_> = run
            .stderr
            .lines()
            .filter_map(|line| line.strip_prefix("warning: plugin test: "))
            .collect();
        assert_eq!(shown, warnings, "{keys}");
    }
}

#[test]
fn an_undeclared_rule_fails_the_hook() {
    let guest = Guest::new("(call $report `T3` (i32.const 0) (i32.const 0) `` ``)").build();
    assert!(
        Folder::new()
            .plugin(&guest, "")
            .generate()
            .failure()
            .ends_with("reported the rule T3, which it does not declare")
    );
}

#[test]
fn a_refusal_fits_in_a_condition() {
    let report = "(i32.store (i32.const 64) (i32.and (local.get $i) (i32.const 0x7f7f)))
        (call $report `T1a` (i32.const 0) (i32.const 0) `` (i32.const 64) (i32.const 2))";
    let failure = Folder::new()
        .plugin(&Guest::repeating(30_000, report).build(), "")
        .generate()
        .failure();
    assert!(
        failure.len() < 9000 && (failure.ends_with(" more") || failure.ends_with("...")),
        "{failure}"
    );
}

#[test]
fn bad_requests_name_their_cause_and_quote_no_value() {
    let folder = Folder::new();
    folder.plugin(&Guest::new("").build(), "");
    let edited = |pointer: &str, value: Value| {
        let mut request = request(2);
        *request.pointer_mut(pointer).unwrap() = value;
        request.to_string()
    };
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for (body, words) in [
        (String::new(), "it is not a JSON object"),
        (
            request(1).to_string()[..200].to_owned(),
            "EOF while parsing",
        ),
        ("{}".into(), "it has no items"),
        (
            r#"{"kind": "DiscoveryRequest"}"#.into(),
            "its kind is DiscoveryRequest",
        ),
        (
            edited("/variables", json!("hunter2")),
            "expected a sequence at line 1",
        ),
        (
            edited("/variables/0/value", json!("DEEP")).replace("\"DEEP\"", &deep),
            "nested more than 100 levels deep",
        ),
        (
            edited("/items/2/holderReference/fieldPath", json!("spec.other")),
            "a template at spec.other of a MachineDeployment",
        ),
        (
            edited(
                "/items/4/variables/0/value/machineDeployment/topologyName",
                json!("md-0"),
            ),
            "two templates for MachineDeployment/md-0/bootstrap",
        ),
        (
            edited("/items/1/uid", json!("infrastructure")),
            "has no uid of its own",
        ),
        (
            " ".repeat(20 << 20) + "{}",
            "larger than the limit of 20 MiB",
        ),
    ] {
        let failure =
            Finished::of(&mut folder.command(&["call", "test-generate"]), &body).failure();
        assert!(
            failure.contains(words) && !failure.contains("hunter2"),
            "{failure}"
        );
    }
    let padded = request(1).to_string();
    Finished::of(
        &mut folder.command(&["call", "test-generate"]),
        &(" ".repeat((20 << 20) - padded.len()) + &padded),
    )
    .expect(0, &[]);
}

#[test]
fn an_unknown_handler_gets_a_suggestion() {
    let folder = Folder::new();
    assert_eq!(
        folder.call("kubedam-generate", &request(1)).failure(),
        "there is no GeneratePatches handler named kubedam-generate; did you mean kubeadm-generate?"
    );
    folder
        .run(&["call", "kubeadm"])
        .expect(2, &["PLUGIN-generate"]);
    folder
        .run(&["call", "kubeadm-generate", "absent.json"])
        .expect(2, &["cannot read absent.json"]);
}

#[test]
fn a_patch_is_checked_for_each_pool_whose_template_differs() {
    let failure = |path: &str, differing: &str| {
        let to_pool = |position: usize| {
            let template = format!(
                "(i32.load offset={} (i32.load (i32.const 16)))",
                4 * position
            );
            format!(
                r#"(call $json-patch (local.get $out) {template} `[{{"op": "remove", "path": "{path}"}}]`)"#
            )
        };
        let mut request = request(2);
        request["items"][2]["object"]
            .pointer_mut(differing)
            .unwrap()["labels"] = json!({});
        let guest = Guest::new(&(to_pool(2) + &to_pool(4))).build();
        Folder::new()
            .plugin(&guest, "")
            .call("test-generate", &request)
            .failure()
    };
    for parent in ["/metadata", "/spec/template/spec"] {
        let failure = failure(&format!("{parent}/labels"), parent);
        assert!(
            failure.contains("gave MachineDeployment/md-1/bootstrap a patch"),
            "{failure}"
        );
    }
}
