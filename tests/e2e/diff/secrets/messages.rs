//! Errors, warnings and their excerpts.

use serde_json::json;

use super::{Manifests, patch, printed, sides};

const SUITE: &str =
    "version: 1\ninputs: [new.yaml]\ntests: [{name: a, expect: [{refused: false}]}]\n";

/// Every command must say `words` about the fleet, and none may show the secret.
#[track_caller]
fn assert_reported(new: &Manifests, words: &str) {
    let folder = sides(&Manifests::sample(), new, "A=hunter22");
    folder.write("a.test.yaml", SUITE);
    for command in [
        "render new.yaml",
        "render new.yaml --explain -o json",
        "diff old.yaml new.yaml",
        "diff /dev/null new.yaml",
        "test",
    ] {
        let text = printed(&folder, &format!("{command} --env-file ci.env"));
        assert!(text.contains(words), "{command}: no {words:?} in\n{text}");
        assert!(
            !text.to_lowercase().contains("hunter"),
            "{command}:\n{text}"
        );
    }
    let text = printed(&folder, "diff new.yaml old.yaml --env-file ci.env");
    assert!(!text.to_lowercase().contains("hunter"), "{text}");
    for command in ["render new.yaml", "diff old.yaml new.yaml"] {
        let text = printed(
            &folder,
            &format!("{command} --env-file ci.env --show-values"),
        );
        assert!(text.to_lowercase().contains("hunter"), "{command}:\n{text}");
    }
}

#[test]
fn a_schema_says_what_is_wrong_without_the_value() {
    let with = |schema, value: &str| {
        Manifests::sample()
            .defining("login", schema)
            .setting("login", value.into())
    };
    let pattern = json!({"type": "string", "format": "password", "pattern": "^[a-z]+$"});
    assert_reported(&with(pattern.clone(), "${A}"), "${A}");
    assert_reported(
        &with(pattern, "hunter22\u{a0}\""),
        "should match '^[a-z]+$'",
    );
    let rule = |rule| json!({"type": "string", "format": "password", "maxLength": 20, "x-kubernetes-validations": [rule]});
    let fixed = rule(json!({"rule": "self.size() > 8", "message": "is too short"}));
    assert_reported(&with(fixed, "hunter22"), "is too short");
    let computed =
        rule(json!({"rule": "self.size() > 8", "messageExpression": "self.upperAscii()"}));
    assert_reported(
        &with(computed, "hunter22"),
        "variable login (details hidden)",
    );
}

#[test]
fn what_a_template_says_of_a_secret_is_hidden() {
    let sample = Manifests::sample().with_login("hunter22");
    assert_reported(
        &sample.writing("x", "{{ fail (upper .login) }}"),
        "(details hidden)",
    );
    assert_reported(
        &sample.writing("x", "{{ fail (print \"bad: \" .login) }}"),
        "bad: (hidden)",
    );
    assert_reported(&sample.writing("x", "[{{ upper .login }}"), "not YAML");
}

#[test]
fn a_class_that_is_refused_for_an_env_value_names_the_variable() {
    let schema = json!({"type": "string", "enum": ["a"], "default": "${A}"});
    assert_reported(&Manifests::sample().defining("zone", schema), "${A}");
}

#[test]
fn an_error_that_has_nothing_to_do_with_the_secret_is_whole() {
    let new = Manifests::sample()
        .with_login("hunter22")
        .writing("x", "{{ fail (upper .region) }}");
    let folder = sides(&new, &new, "");
    let text = printed(&folder, "render new.yaml");
    assert!(text.contains("NORTH"), "{text}");
    assert_eq!(text, printed(&folder, "render new.yaml --show-values"));
}

#[test]
fn what_enabled_if_gave_is_hidden() {
    let mut conditional = patch("x", "a");
    conditional["enabledIf"] = "{{ upper .login }}".into();
    let new = Manifests::sample().with_login("hunter22").appended(
        "ClusterClass",
        "/spec/patches",
        conditional,
    );
    let text = printed(&sides(&new, &new, ""), "render new.yaml --explain");
    assert!(text.contains("enabledIf gave \"(hidden)\""), "{text}");
}

#[test]
fn no_excerpt_has_a_secret() {
    let folder = sides(&Manifests::sample(), &Manifests::sample(), "");
    // Each object is one line here, so an error about its neighbour would quote the secret.
    let neighbour = Manifests::sample()
        .with_login("hunter22")
        .setting("missing", "a".into());
    for text in [
        &neighbour.text(),
        "password: hunter22: a\n",
        "- name: apiToken\n  value: hunter22: a\n",
    ] {
        folder.write("new.yaml", text);
        let text = printed(&folder, "render new.yaml");
        assert!(
            text.contains("new.yaml:") && !text.contains("hunter22"),
            "{text}"
        );
    }
}

#[test]
fn what_a_crd_says_of_an_updated_secret_is_hidden() {
    let rule = json!({"rule": "self == oldSelf", "messageExpression": "self.upperAscii()"});
    let region = json!({"type": "string", "maxLength": 20, "x-kubernetes-validations": [rule]});
    let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"region": region}});
    let version = json!({"name": "v1beta2", "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "x"},
        "spec": {"group": "infrastructure.cluster.x-k8s.io", "names": {"kind": "SampleCluster"}, "versions": [version]},
    });
    let old = Manifests::sample();
    let folder = sides(&old, &old.replacing("north", "${A}"), "A=hunter22");
    folder.write("crd.json", crd.to_string());
    let command = "diff old.yaml new.yaml --env-file ci.env --crds crd.json";
    let text = printed(&folder, command);
    assert!(
        text.contains("refuses the update (details hidden)"),
        "{text}"
    );
    assert!(!text.to_lowercase().contains("hunter"), "{text}");
    assert!(printed(&folder, &format!("{command} --show-values")).contains("HUNTER22"));
}
