//! capiwasm's own rules: each with what trips it, and with near misses that are meant.

use std::sync::Arc;

use capiwasm_manifest::Level;
use capiwasm_protocol::{CapiVersion, Patch, PatchType};
use capiwasm_topology::{Environment, Rule};
use serde_json::{Value, json};

use crate::support::{Case, EXTERNAL_PATCH, Fake, documents, full_text, says, yaml};

/// `OP PATH OPERAND`, where a path without a leading slash is below the template's spec.
fn operation(text: &str) -> Value {
    let mut words = text.splitn(3, ' ');
    let (op, path) = (words.next().unwrap(), words.next().unwrap());
    let mut operation = yaml(&format!("{{{}}}", words.next().unwrap_or_default()));
    operation["op"] = op.into();
    operation["path"] = if path.starts_with('/') {
        path.into()
    } else {
        format!("/spec/template/spec/{path}").into()
    };
    operation
}

/// A class with a patch `p0`, `p1` and so on for each operation, all for the control plane.
fn case(operations: &[&str]) -> Case {
    let patches = operations.iter().enumerate().map(|(index, text)| {
        json!({"name": format!("p{index}"), "definitions": [{
            "selector": {
                "apiVersion": "example.test/v1beta2",
                "kind": "PlaneTemplate",
                "matchResources": {"controlPlane": true},
            },
            "jsonPatches": [operation(text)],
        }]})
    });
    let case = Case {
        documents: documents("input.yaml", include_str!("mistakes.yaml")),
        environment: Environment::default(),
    };
    // The made-up control plane has no profile, and these tests are about patches.
    case.with(|environment| _ = environment.rules.levels.insert(Rule::GuessedContract, None))
        .edit("ClusterClass /spec/patches", patches.collect())
}

fn printing(template: &str) -> String {
    format!("add out valueFrom: {}", json!({"template": template}))
}

/// Exactly `rules` fire, whether or not the render is explained, and none quotes a variable.
#[track_caller]
fn assert_fires(case: &Case, rules: &[&str], words: &[&str]) {
    let report = case.try_render(false).unwrap().report;
    let text = full_text(&report);
    let fired: Vec<_> = report.warnings().filter_map(|found| found.rule).collect();
    let patches = &case.documents[0].value["spec"]["patches"];
    assert_eq!(fired, rules, "{patches}\n{text}");
    assert_eq!(report.diagnostics, case.render().report.diagnostics);
    assert!(
        !text.contains("canary") && !text.contains("31337"),
        "{text}"
    );
    says(&report, words);
}

#[test]
fn a_missing_value_is_reported_however_go_prints_it() {
    for (template, text) in [
        ("{{ .unset }}", "`<no value>`"),
        (
            "{{ index .table .builtin.controlPlane.version }}",
            "`<no value>`",
        ),
        (
            "a: b\nc: [{{ .word }}-{{ .unset }}]",
            "line 2 of the template",
        ),
        ("{{ .unset }}: a key", "`<no value>`"),
        (r#"{{ printf "%s/%s" .word .unset }}"#, "`%!s(<nil>)`"),
        (r#"{{ printf "%v" .unset }}"#, "`<nil>`"),
        ("{{ .unset | toString | upper }}", "`<nil>`"),
        ("{{ $url := print .word .unset }}{{ $url }}", "`<nil>`"),
        (
            r#"key={{ printf "%s:%s" .word .unset | b64enc }}"#,
            "`%!s(<nil>)`",
        ),
        ("|\n  {{ list (toString .unset) | toJson }}", "`<nil>`"),
    ] {
        assert_fires(&case(&[&printing(template)]), &["no-value"], &[text]);
    }
}

#[test]
fn a_missing_value_that_is_handled_or_only_text_is_not_reported() {
    for template in [
        r#"{{ .unset | default "a" }}"#,
        "{{ if .unset }}{{ .unset }}{{ else }}a{{ end }}",
        r#"{{ if eq (toString .unset) "<nil>" }}a{{ end }}"#,
        r#"{{ .word | default (printf "%s-a" .unset) }}"#,
        "a # {{ .unset }}",
        "grep -v '<no value>'",
        "{{ .script }}",
    ] {
        assert_fires(&case(&[&printing(template)]), &[], &[]);
    }
    let replaced = case(&[&printing("{{ .unset }}"), "replace out value: a"]);
    assert_fires(&replaced, &[], &[]);
    let condition =
        case(&["add out value: a"]).set("ClusterClass /spec/patches/0/enabledIf", "'{{ .unset }}'");
    assert_fires(&condition, &[], &[]);
}

#[test]
fn a_value_in_the_wrong_format_is_reported() {
    for (template, text) in [
        (r#"a{{ printf "%d" .count }}"#, "`%!d(float64=...`"),
        (r#"a{{ printf "%s %s" .word }}"#, "`%!s(MISSING)`"),
        (r#"{{ printf "a" .word }}"#, "`%!(EXTRA ...`"),
        ("{{ .table }}", "`map[...`"),
    ] {
        assert_fires(&case(&[&printing(template)]), &["bad-format"], &[text]);
    }
    for template in [
        r#"{{ printf "%d" (int .count) }}"#,
        "{{ toJson .table }}",
        "{{ $_ := toString .table }}a",
        "{{ .network.ranges }}",
    ] {
        assert_fires(&case(&[&printing(template)]), &[], &[]);
    }
}

#[test]
fn braces_under_value_are_reported_only_around_a_variable_of_the_class() {
    let literal = |text: &str| case(&[&format!("add out value: [{{a: {}}}]", json!(text))]);
    for (text, name) in [
        ("{{ .word }}", "`word`"),
        ("{{.table.a}}", "`table`"),
        ("a-{{- $.word | quote -}}", "`word`"),
        ("{{ if (eq .word `a`) }}b{{ end }}", "`word`"),
        (r#"{{ index . "word" }}"#, "`word`"),
        (
            "{{ ds.meta_data.hostname }}.{{ .builtin.cluster.name }}",
            "`builtin`",
        ),
    ] {
        assert_fires(&literal(text), &["braces-in-value"], &[name]);
    }
    for text in [
        "{{ ds.meta_data.word }}",
        "{{ word }}",
        r#"{{ v1.split(".word") }}"#,
        "kubectl get node -o go-template='{{ .metadata.name }}'",
        "{{ .words }} .word",
    ] {
        assert_fires(&literal(text), &[], &[]);
    }
}

#[test]
fn an_add_that_drops_entries_of_the_template_is_reported() {
    for operation in [
        "add commands value: [second]",
        "add commands valueFrom: {template: '{{ if .unset }}[a]{{ end }}'}",
        "add users value: [{name: other}]",
        "add network value: {gateway: 10.0.0.1}",
        "add network value: {gateway: 10.0.0.1, ranges: [other]}",
        "add network valueFrom: {variable: table}",
    ] {
        assert_fires(&case(&[operation]), &["add-wipes-template"], &["\"p0\""]);
    }
    for operations in [
        &["add commands/- value: second"][..],
        &["add commands/0 value: second"],
        &["add commands value: [zeroth, first]"],
        &["replace commands value: [second]"],
        &["add empty value: [a]"],
        &["add image value: real"],
        &["add users value: [{name: admin, key: real}]"],
        &["add network valueFrom: {variable: network}"],
        &["add commands value: []", "add commands/- value: first"],
        // The controller's own labels come back.
        &["add /spec/template/metadata/labels value: {a: b}"],
    ] {
        assert_fires(&case(operations), &[], &[]);
    }
}

#[test]
fn an_add_that_drops_what_an_earlier_patch_wrote_names_that_patch() {
    for [first, last] in [
        ["add out value: [a]", "add out value: [b]"],
        ["add out value: [a]", "add out value: []"],
        ["add empty/- value: a", "add empty value: [b]"],
        ["add out valueFrom: {variable: table}", "add out value: {}"],
        ["add out value: {a: {b: [c]}}", "add out/a/b value: [d]"],
        ["add image value: a", "add image value: b"],
    ] {
        let words = [r#"patch "p2" uses `add`"#, r#"what patch "p0" wrote"#];
        let case = case(&[first, "add outer value: a", last]);
        assert_fires(&case, &["add-wipes-patch"], &words);
    }
    assert_fires(
        &case(&["add commands/- value: a", "add commands value: [b]"]),
        &["add-wipes-template", "add-wipes-patch"],
        &[],
    );
    assert_fires(
        &case(&["add commands/- value: a", "add commands value: [a]"]),
        &["add-wipes-template"],
        &[],
    );
    for operations in [
        ["add out value: []", "add out value: [a]"],
        ["add out value: [a]", "add out value: [a, b]"],
        ["add out value: [a]", "replace out value: [b]"],
        ["add out value: {a: b}", "add out/a value: c"],
    ] {
        assert_fires(&case(&operations), &[], &[]);
    }
    let overridden = case(&["add image value: a", "add image value: b"]).set(
        "ClusterClass /spec/patches/1/enabledIf",
        "'{{ not .unset }}'",
    );
    assert_fires(&overridden, &[], &[]);
}

#[test]
fn a_change_that_the_controller_discards_is_reported() {
    for (operation, field) in [
        ("add version value: v1.33.5", "spec/version of"),
        ("add replicas value: 5", "spec/replicas of"),
        (
            "add machineTemplate value: {spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}",
            "deletion/nodeDrainTimeoutSeconds of",
        ),
        ("add /spec/image value: a", "/spec/image of"),
        (
            "add /spec/template/image value: a",
            "/spec/template/image of",
        ),
        ("remove /spec/template/spec", "/spec/template/spec of"),
        (
            "add /spec/template/metadata/labels/cluster.x-k8s.io~1cluster-name value: a",
            "cluster-name of",
        ),
    ] {
        assert_fires(&case(&[operation]), &["discarded-patch"], &[field]);
    }
    for operation in [
        "add version valueFrom: {variable: builtin.controlPlane.version}",
        "add machineTemplate value: {spec: {deletion: {nodeDeletionTimeoutSeconds: 1}}}",
        "add rollout value: {strategy: {type: RollingUpdate}}",
        "replace /spec value: {template: {spec: {image: a}}}",
    ] {
        assert_fires(&case(&[operation]), &[], &[]);
    }
    let without_replicas = case(&["add replicas value: 5"])
        .set("Cluster /spec/topology/controlPlane/replicas", "null");
    assert_fires(&without_replicas, &[], &[]);

    let label = case(&["replace /spec/template value: {metadata: {labels: {a: b}}, spec: {}}"]);
    assert_fires(&label, &[], &[]);
    let label = label.with(|environment| environment.capi_version = CapiVersion::V1_13);
    assert_fires(
        &label,
        &["discarded-patch"],
        &["/spec/template/metadata of"],
    );
}

#[test]
fn the_patches_of_another_extension_can_be_discarded_or_wiped() {
    let operations = ["add out value: [a]", "add replicas value: 5"].map(operation);
    let extension = Arc::new(Fake {
        patches: vec![Patch {
            uid: "control-plane".into(),
            patch_type: PatchType::Json,
            patch: json!(operations).to_string(),
        }],
        ..Fake::default()
    });
    let case = case(&["add out value: [b]"])
        .set("ClusterClass /spec/patches/0", EXTERNAL_PATCH)
        .calling(&extension);
    let words = [
        r#"what patch "external" wrote"#,
        r#"patch "external" makes"#,
    ];
    assert_fires(&case, &["add-wipes-patch", "discarded-patch"], &words);
}

#[test]
fn a_rule_at_level_error_refuses_only_where_it_is_enforced() {
    let with_level = |level, excepted: &str| {
        case(&[&printing("{{ .unset }}")]).with(|environment| {
            let rules = &mut environment.rules;
            rules.levels.insert(Rule::NoValue, level);
            rules
                .exceptions
                .insert(Rule::NoValue, vec![excepted.into()]);
        })
    };
    let raised = with_level(Some(Level::Error), "default/two").render();
    let refusal = raised.enforce_rules().map(drop).unwrap_err();
    says(&refusal.report, &["error: no-value"]);
    for silent in [
        with_level(None, "default/two"),
        with_level(Some(Level::Error), "default/one"),
        with_level(Some(Level::Error), "default/*"),
    ] {
        assert_eq!(silent.render().report.diagnostics, []);
    }
}
