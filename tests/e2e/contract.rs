//! The host functions of contract 1.1.0, and which version a plugin needs.

use serde_json::{Value, json};

use crate::support::{Finished, Folder, Guest, request};

fn needed_version(folder: &Folder, source: &str) -> Value {
    folder.run(&["inspect", source, "-o=json"]).json()["contractVersion"].take()
}

fn generate(code: &str, request: &Value) -> Finished {
    let guest = Guest::new(code).needing_1_1().build();
    Folder::new()
        .plugin(&guest, "")
        .call("test-generate", request)
}

/// The bundled plugins stand for all that the Rust SDK builds.
#[test]
fn a_plugin_needs_only_the_version_that_it_calls() {
    let folder = Folder::new();
    assert_eq!(needed_version(&folder, "builtin:aws-network@1"), "1.0.0");
    folder.plugin(&Guest::comparing("").needing_1_1().build(), "");
    assert_eq!(needed_version(&folder, "test.wasm"), "1.1.0");
}

#[test]
fn variable_names_are_the_cluster_s_or_a_template_s_overrides() {
    let mut request = request(0);
    for (variables, name) in [
        ("/variables", "zone"),
        ("/variables", "image"),
        ("/items/0/variables", "size"),
    ] {
        let variables = request.pointer_mut(variables).unwrap();
        let variable = json!({"name": name, "value": 1});
        variables.as_array_mut().unwrap().push(variable);
    }
    for (has_template, count, first) in [(0, "2", "image"), (1, "1", "size")] {
        let code = format!(
            "(call $variable-names (local.get $out) (i32.const {has_template}) (local.get $first) (i32.const 64))
            (call $show (i64.load32_u (i32.const 68)))
            (call $fail (i32.load (i32.load (i32.const 64))) (i32.load offset=4 (i32.load (i32.const 64))))"
        );
        let called = generate(&code, &request);
        called.expect(1, &[&format!(": {count}\n")]);
        assert!(called.failure().ends_with(first), "{called:#?}");
    }
}

#[test]
fn a_hook_of_cluster_api_has_no_cost() {
    let code = "(call $cost (i32.const 64)) (if (i32.load8_u (i32.const 64)) (then unreachable))";
    generate(code, &request(0)).expect(0, &[]);
}

#[test]
fn the_holder_is_the_one_that_was_sent() {
    let code = "(call $holder (local.get $first) (i32.const 64))
        (call $fail (i32.load (i32.const 64)) (i32.load (i32.const 68)))";
    let failure = generate(code, &request(0)).failure();
    let holder: Value = serde_json::from_str(failure.split_once("failed: ").unwrap().1).unwrap();
    assert_eq!(holder, request(0)["items"][0]["holderReference"]);
}

#[test]
fn a_builtin_value_is_found_by_its_path() {
    let mut request = request(0);
    request["items"][0]["variables"][0]["value"] = json!({"a": {"b": "text", "c": null}});
    for (path, value) in [
        ("a.b", r#""text""#),
        ("a", r#"{"b":"text","c":null}"#),
        ("a.c", "none"),
        ("a.d", "none"),
        ("a.b.c", "none"),
    ] {
        let code = format!(
            "(call $builtin-at (local.get $first) `{path}` (i32.const 64))
            (call $fail `none`)
            (if (i32.load8_u (i32.const 64)) (then (call $fail (i32.load (i32.const 68)) (i32.load (i32.const 72)))))"
        );
        let failure = generate(&code, &request).failure();
        assert!(failure.ends_with(value), "{path}: {failure}");
    }
}

#[test]
fn templates_are_alike_in_kind_and_spec() {
    let mut request = request(2);
    request["items"][5]["object"]["spec"]["template"]["spec"]["customImage"] = "other".into();
    let code = "(call $first-alike (local.get $cluster) (i32.const 64))
        (loop $each
            (call $show (i64.load32_u (i32.add (i32.load (i32.const 64)) (i32.mul (local.get $i) (i32.const 4)))))
            (br_if $each (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.load (i32.const 68)))))";
    let called = generate(code, &request);
    let lines = called.stderr.lines();
    let positions: String = lines
        .filter_map(|line| line.strip_prefix("log: "))
        .collect();
    assert_eq!(positions, "012325", "{called:#?}");
}
