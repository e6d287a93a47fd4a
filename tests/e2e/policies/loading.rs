//! A policy that cannot be loaded stops every command, with its file and line.

use super::*;

const SIZES: &str = "machine-sizes.yaml";

#[test]
fn a_mistake_in_a_policy_names_its_line() {
    for (from, to, line, words) in [
        (
            "variables.size.matches",
            "variables.sise.matches",
            17,
            "did you mean `size`?",
        ),
        (
            "variables.size.matches('^[mc]7')",
            "variables.size",
            17,
            "must evaluate to bool but got dyn",
        ),
        (
            "variables.size.matches",
            "namespaceObject.metadata.name.matches",
            17,
            "cannot supply `namespaceObject`",
        ),
        (
            "variables.size.matches",
            "request.userInfo.username.matches",
            17,
            "cannot supply `request.userInfo`",
        ),
        (
            "variables.size.matches('^[mc]7')",
            "authorizer.path('/').check('get').allowed()",
            17,
            "cannot supply `authorizer`",
        ),
        (
            "  variables:",
            "  paramKind: {apiVersion: v1, kind: ConfigMap}\n  variables:",
            13,
            "cannot supply a parameter object",
        ),
        (
            "    resourceRules:",
            "    namespaceSelector: {matchLabels: {a: b}}\n    resourceRules:",
            8,
            "a namespace's labels",
        ),
        (
            "  validations:",
            "  validation:",
            16,
            "did you mean `validations`?",
        ),
        (
            "CREATE, UPDATE",
            "CREATE, PATCH",
            11,
            "must be one of CREATE",
        ),
        (
            "kind: ValidatingAdmissionPolicy",
            "kind: MutatingAdmissionPolicy",
            3,
            "must be one of ValidatingAdmissionPolicy",
        ),
        (
            "name: machine-sizes",
            "name: least-version",
            5,
            "two policies are named least-version",
        ),
        (
            "name: machine-sizes",
            "name: refused",
            5,
            "cannot be named refused",
        ),
    ] {
        let sides = Sides::new();
        sides
            .edit(NEW, SIZES, from, to)
            .diff(&[])
            .expect(2, &[&format!("new/{SIZES}:{line}:"), words]);
    }
}

#[test]
fn a_mistake_in_an_entry_names_its_line() {
    for (entry, words) in [
        ("source: missing.yaml", "missing.yaml"),
        ("source: missing.wasm", "cannot be read"),
        ("source: fleet", "cannot be a folder"),
        (
            "source: least-version.test.yaml",
            "must contain ValidatingAdmissionPolicies",
        ),
        (
            "{source: machine-sizes.yaml, rules: {machine-size: off}}",
            "did you mean `machine-sizes`?",
        ),
        (
            "{source: machine-sizes.yaml, selector: tier=production}",
            "use the policy's objectSelector",
        ),
        (
            "{source: rules.wasm, selector: 'tier in production'}",
            "no label requirement",
        ),
    ] {
        let sides = Sides::new();
        sides.edit(NEW, CONFIG, "source: machine-sizes.yaml", entry);
        for command in [
            &["diff", "old", "new"][..],
            &["diff", "new", "old"],
            &["render", "new/fleet"],
            &["test", "new/least-version.test.yaml"],
        ] {
            sides
                .0
                .run(command)
                .expect(2, &["new/capiwasm.yaml:6:", words]);
        }
    }
}

#[test]
fn a_binding_sets_the_level_unless_the_config_does() {
    let sides = Sides::new();
    let binding = "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\nmetadata: {name: b}\n\
        spec: {policyName: machine-sizes, validationActions: [Audit]}\n---\napiVersion";
    sides
        .edit(BOTH, SIZES, "apiVersion", binding)
        .edit(NEW, STAGING, "c7i.large", "t3.micro");
    assert_shows(&sides.diff(&[]), 0, &["policy machine-sizes: warning"]);
    sides.edit(
        NEW,
        CONFIG,
        "source: machine-sizes.yaml",
        "{source: machine-sizes.yaml, rules: {machine-sizes: error}}",
    );
    sides.diff(&[]).expect(1, &[]);
    sides.edit(NEW, SIZES, "policyName: machine-sizes", "policyName: other");
    sides
        .diff(&[])
        .expect(2, &["this file has no policy \"other\""]);
}

#[test]
fn a_file_as_people_save_it_is_the_same_policy() {
    let sides = Sides::new();
    let text = fs::read_to_string(checkout("examples/policies").join(SIZES)).unwrap();
    let exported = text.replace("    resourceRules:", "    matchPolicy: Equivalent\n    namespaceSelector: {}\n    objectSelector: {}\n    resourceRules:");
    let saved = format!("\u{feff}---\n{exported}status: {{observedGeneration: 1}}\n---\n")
        .replace('\n', "\r\n");
    sides
        .write(BOTH, SIZES, saved)
        .edit(NEW, STAGING, "c7i.large", "t3.micro");
    assert_shows(&sides.diff(&[]), 1, &["t3.micro is not an m7"]);
}
