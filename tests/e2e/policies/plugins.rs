//! Plugins as policies.

use super::*;
use crate::support::Guest;

/// Its `validate` is `code`, which has `$last`: the last template by role, a pool's machine template.
pub(super) fn validating(code: &str) -> Vec<u8> {
    let validate = format!(
        r#"(func (export "capiwasm:plugin/validation@1.0.0#validate") (param $cluster i32) (result i32) (local $last i32)
            (call $templates (local.get $cluster) (i32.const 16))
            (local.set $last (i32.load (i32.add (i32.load (i32.const 16)) (i32.shl (i32.sub (i32.load (i32.const 20)) (i32.const 1)) (i32.const 2)))))
            {code}
            (call $drop-topology (local.get $cluster)) (i32.const 0))"#
    );
    Guest::new("")
        .with(&validate)
        .importing("", "export capiwasm:plugin/validation@1.0.0;")
        .build()
}

pub(super) fn objecting() -> Vec<u8> {
    validating(
        "(call $report `T1a` (i32.const 1) (local.get $last) `spec.template.spec.instanceType` `too large`)",
    )
}

/// It reports the cost as its message.
pub(super) fn quoting_the_cost() -> Vec<u8> {
    let code = "(call $cost (i32.const 32))
        (call $report `T1b` (i32.const 0) (i32.const 0) `` (i32.load (i32.const 36)) (i32.load (i32.const 40)))";
    Guest::comparing(code).needing_1_1().build()
}

#[test]
fn validate_runs_on_the_selected_clusters_though_no_class_names_it() {
    let sides = Sides::new();
    sides
        .write(BOTH, "rules.wasm", objecting())
        .list(BOTH, "{source: rules.wasm, selector: tier=production}");
    let words =
        "rules/T1a MachineDeployment/general/machine: spec.template.spec.instanceType: too large";
    sides
        .0
        .run(&["render", "new/fleet"])
        .expect(1, &[words, "value: m7i.2xlarge", "refused: 1 of 2"]);
    let findings = sides.findings(0);
    assert_eq!(findings.len(), 1);
    assert_eq!(
        [&findings[0]["policy"], &findings[0]["rule"]],
        ["rules", "T1a"]
    );
    assert_eq!(findings[0]["existing"], true);
    sides.shell("rm old/fleet/shop.yaml");
    assert_eq!(sides.blamed(), "new/fleet/shop.yaml: value: m7i.2xlarge");

    let suite = "version: 1\ncluster: staging\ntests:\n\
        - {name: a, set: [{path: metadata.labels.tier, value: production}], replicas: {control-plane: 3}, expect: [{refused: rules}, {refused: T1a}]}";
    let run = sides.write(NEW, "one.test.yaml", suite).0.run(&[
        "test",
        "new/one.test.yaml",
        "--coverage=policies",
    ]);
    assert_shows(
        &run,
        0,
        &["1 of 8 fired", "never fired: rule T2 of policy rules"],
    );
}

#[test]
fn levels_and_exceptions_are_a_plugins() {
    for (keys, status) in [
        ("rules: {T1: warning}", 0),
        (
            "exceptions: [{rule: T1a, clusters: [default/*], reason: x}]",
            0,
        ),
        (
            "exceptions: [{rule: T1a, clusters: [default/shop], reason: x}]",
            1,
        ),
        ("rules: {T9: off}", 2),
    ] {
        let sides = Sides::new();
        sides
            .write(NEW, "rules.wasm", objecting())
            .list(NEW, &format!("{{source: rules.wasm, {keys}}}"));
        assert_eq!(
            sides.0.run(&["render", "new/fleet"]).status,
            status,
            "{keys}"
        );
    }
}

#[test]
fn changes_reads_the_cost_of_an_update_a_creation_and_a_deletion() {
    for (script, verdict, at_risk) in [
        (
            "sed -i s/c7i.large/c7i.xlarge/ new/fleet/staging.yaml",
            "replaced",
            6,
        ),
        ("rm old/fleet/staging.yaml", "added", 0),
        ("rm new/fleet/staging.yaml", "removed", 7),
    ] {
        let sides = Sides::new();
        sides
            .write(BOTH, "rules.wasm", quoting_the_cost())
            .list(BOTH, "source: rules.wasm");
        let findings = sides.shell(script).findings(1);
        assert_eq!(findings.len(), 1, "{findings:#?}");
        let message = findings[0]["message"].as_str().unwrap();
        let cost: Value =
            serde_json::from_str(message.strip_prefix("rules/T1b: ").unwrap()).unwrap();
        assert_eq!(
            [&cost["verdict"], &cost["metadata"]["name"]],
            [verdict, "staging"]
        );
        assert_eq!(cost["atRisk"]["max"], at_risk);
    }
}

#[test]
fn it_yields_only_if_its_entry_says_so_and_holds_when_it_is_dropped() {
    let sides = Sides::new();
    sides
        .write(OLD, "rules.wasm", quoting_the_cost())
        .list(OLD, "{source: rules.wasm}");
    sides.annotate(NEW, STAGING, "capiwasm/override", "T1b: why");
    assert_shows(
        &sides.diff(&[]),
        1,
        &["lacks `overridable: true`", "drops the policy rules"],
    );
    sides.edit(OLD, CONFIG, "rules.wasm}", "rules.wasm, overridable: true}");
    assert_shows(&sides.diff(&[]), 0, &["policy rules: overridden"]);
}

#[test]
fn one_that_has_neither_hook_is_refused() {
    let sides = Sides::new();
    sides
        .write(NEW, "rules.wasm", Guest::new("").build())
        .list(NEW, "source: rules.wasm");
    sides
        .diff(&[])
        .expect(2, &["would check nothing", "new/capiwasm.yaml:4:"]);
}

#[test]
fn one_that_traps_fails_closed() {
    let sides = Sides::new();
    sides
        .write(BOTH, "rules.wasm", validating("(unreachable)"))
        .list(BOTH, "source: rules.wasm");
    sides.edit(NEW, STAGING, "replicas: 4", "replicas: 5");
    assert_shows(
        &sides.diff(&[]),
        1,
        &["rules could not be evaluated", "at new/capiwasm.yaml:4:"],
    );
    let test = "version: 1\ntests: [{name: a, cluster: shop, expect: [{refused: rules}]}]";
    let run = sides
        .write(NEW, "one.test.yaml", test)
        .0
        .run(&["test", "new/one.test.yaml"]);
    assert_shows(&run, 1, &["did not run to its end"]);
}
