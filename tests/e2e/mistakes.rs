//! capiwasm's own rules in the config, and in `render`, `test` and `diff`.

use serde_json::{Value, json};

use crate::support::{Finished, Folder};

const FLEET: &str = include_str!("../../host/topology/tests/topology/mistakes.yaml");
/// Without it, the contract of the made-up control plane would be a guess, with a warning of its own.
const PROFILE: &str = "version: 1\nprovider: example\nversions: '>=1.0.0'\n\
    kinds: [{kind: Plane, group: example.test, apiVersions: [v1beta2], contract: v1beta2}]\n";
const RAISED: &str = "rules: {no-value: error}";

/// The fleet, with a patch that gives its workers this image.
fn fleet(image: &str) -> String {
    let patches = json!([{"name": "image", "definitions": [{
        "selector": {
            "apiVersion": "example.test/v1beta2",
            "kind": "BoxTemplate",
            "matchResources": {"machineDeploymentClass": {"names": ["worker"]}},
        },
        "jsonPatches": [
            {"op": "add", "path": "/spec/template/spec/image", "valueFrom": {"template": image}},
        ],
    }]}]);
    FLEET.replacen(
        "  variables:",
        &format!("  patches: {patches}\n  variables:"),
        1,
    )
}

/// `bad.yaml` prints a variable that is not set, and `good.yaml` does not.
fn project(keys: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write(
            "capiwasm.yaml",
            format!("version: 1\n{keys}\nprofiles: [profile.yaml]\n"),
        )
        .write("profile.yaml", PROFILE)
        .write("bad.yaml", fleet("{{ .unset }}"))
        .write("good.yaml", fleet("{{ .word }}"));
    folder
}

fn diff(keys: &str, old: &str, new: &str) -> Value {
    let arguments = ["diff", old, new, "-o", "json", "--hide-values"];
    project(keys).run(&arguments).json()["clusters"][0].take()
}

fn test(keys: &str, test: &str, flags: &[&str]) -> Finished {
    let suite = format!("version: 1\ninputs: [bad.yaml]\ntests: [{{name: a, {test}}}]\n");
    project(keys)
        .write("a.test.yaml", suite)
        .run(&[&["test"], flags].concat())
}

#[test]
fn render_warns_and_the_config_raises_or_silences_the_rule() {
    let render = |keys: &str| project(keys).run(&["render", "bad.yaml"]);
    let warned = render("");
    warned.expect(0, &["warning: no-value", "bad.yaml:"]);
    assert!(warned.stdout.contains("image: <no value>"));
    let raised = render(RAISED);
    assert_eq!(raised.expect(1, &["error: no-value"]).stdout, "");

    let excepting = |cluster| {
        format!("{RAISED}\nexceptions: [{{rule: no-value, clusters: [{cluster}], reason: a}}]")
    };
    render(&excepting("default/two")).expect(1, &["error: no-value"]);
    for keys in ["rules: {no-value: off}", &excepting("default/one")] {
        let silent = render(keys);
        assert_eq!(silent.expect(0, &[]).stdout, warned.stdout);
        assert!(!silent.stderr.contains("no-value"), "{}", silent.stderr);
    }

    let explained = project("").run(&["render", "bad.yaml", "--explain", "-o", "json"]);
    let diagnostics = &explained.json()["clusters"][0]["diagnostics"];
    assert_eq!(diagnostics[0]["rule"], "no-value");
}

#[test]
fn a_mistyped_rule_or_cluster_is_an_error_of_the_config() {
    for (keys, words) in [
        ("rules: {no-values: error}", "did you mean `no-value`?"),
        ("rules: {KUB08: error}", "under its entry"),
        (
            "exceptions: [{rule: novalue, clusters: [a/b], reason: a}]",
            "did you mean `no-value`?",
        ),
        (
            "exceptions: [{rule: no-value, clusters: [one], reason: a}]",
            "names no Cluster",
        ),
    ] {
        project(keys)
            .run(&["render", "good.yaml"])
            .expect(2, &["capiwasm.yaml:2:", words]);
    }
}

#[test]
fn diff_reports_the_rule_and_judges_the_change_that_fixes_it() {
    let broken = diff("", "good.yaml", "bad.yaml");
    let finding = &broken["findings"][0];
    assert_eq!(broken["verdict"], "replaced");
    assert_eq!(finding["rule"], "no-value");
    assert!(finding["message"].to_string().contains("<no value>"));
    assert_eq!(
        diff("", "bad.yaml", "bad.yaml")["findings"][0]["existing"],
        true
    );

    assert_eq!(diff(RAISED, "good.yaml", "bad.yaml")["verdict"], "refused");
    assert_eq!(diff(RAISED, "/dev/null", "bad.yaml")["verdict"], "refused");
    assert_eq!(diff(RAISED, "bad.yaml", "good.yaml")["verdict"], "replaced");
}

#[test]
fn a_suite_can_expect_the_rule() {
    let expected = test("", "expect: [warns: no-value]", &[]);
    assert!(!expected.expect(0, &[]).stderr.contains("no-value"));
    test("", "expect: [warns: discarded-patch]", &[]).expect(1, &[]);
    test(RAISED, "expect: [refused: no-value]", &[]).expect(0, &[]);
    test(RAISED, "expect: [refused: false]", &[]).expect(1, &[]);
    let fix = "variables: {unset: a}, expect: [replaces: [MachineDeployment/apps]]";
    test(RAISED, fix, &[]).expect(0, &[]);
}

#[test]
fn a_suite_that_knows_nothing_of_a_rule_is_warned_and_passes() {
    let (denial, coverage) = ("expect: [warns: false]", ["--min-coverage", "100"]);
    test("", denial, &coverage).expect(0, &["warning: no-value", "in the test \"a\""]);
    let report = test("", denial, &["-o", "json"]).json();
    let warnings = &report["suites"][0]["tests"][0]["warnings"];
    assert_eq!(warnings[0]["rule"], "no-value");

    test("rules: {no-value: warning}", denial, &[]).expect(1, &[]);
}

#[test]
fn an_unknown_field_of_a_kubeadm_template_fails_no_suite_until_it_is_named() {
    let sample = include_str!("../rollouts/recorded/template-image/old.yaml");
    let suite = "version: 1\ninputs: [typo.yaml]\ntests: [{name: a, expect: [warns: false]}]\n";
    for (keys, status) in [("", 0), ("rules: {unknown-field: warning}", 1)] {
        let folder = project(keys);
        folder
            .write(
                "typo.yaml",
                sample.replace("      files:", "      flies: []\n      files:"),
            )
            .write("a.test.yaml", suite);
        let run = folder.run(&["test"]);
        assert_eq!(run.status, status, "{run:#?}");
        assert!(format!("{run:?}").contains("unknown-field"), "{run:#?}");
    }
}
