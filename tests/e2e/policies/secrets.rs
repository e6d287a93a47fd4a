//! A policy's message can quote any value, so it is shown only if it would be the same for another secret.

use super::*;

const SECRET: &str = "tr0ub4dor-horse";

/// The workers' commands have a password, and the policy `extra` has `rest` in its spec.
fn leaking(rest: &str) -> Sides {
    let sides = Sides::new();
    let patch = "  patches:
    - name: login
      definitions:
        - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}}
          jsonPatches: [{op: add, path: /spec/template/spec/postKubeadmCommands, valueFrom: {template: '[{{ .password }}]'}}]
";
    let variable = "  variables:\n    - {name: password, required: false, schema: {openAPIV3Schema: {type: string}}}\n";
    sides
        .edit(BOTH, CLASS, "  patches:\n", patch)
        .edit(BOTH, CLASS, "  variables:\n", variable);
    sides.edit(
        NEW,
        STAGING,
        "    variables:\n",
        &format!("    variables:\n      - {{name: password, value: {SECRET}}}\n"),
    );
    sides.shell("rm old/fleet/s*.yaml new/fleet/shop.yaml");
    let spec = format!(
        "variables: [{{name: line, expression: 'object.spec.template.spec.postKubeadmCommands[0]'}}]\n  {rest}"
    );
    sides.policy(
        BOTH,
        "kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io",
        "CREATE",
        &spec,
    );
    sides.write(
        NEW,
        "one.test.yaml",
        "version: 1\ntests: [{name: a, expect: [{refused: false}]}]",
    );
    sides
}

#[test]
fn no_form_of_a_secret_is_shown() {
    for (rest, form) in [
        (
            "validations: [{expression: \"variables.line == ''\", messageExpression: string(variables.line)}]",
            SECRET,
        ),
        (
            "validations: [{expression: 'false', messageExpression: \"variables.line.split('').join('_')\"}]",
            "t_r_0_u_b",
        ),
        (
            "validations: [{expression: 'object[variables.line.upperAscii()] == 1'}]",
            "TR0UB4DOR",
        ),
    ] {
        let sides = leaking(rest);
        for command in [
            &["diff", "old", "new"][..],
            &["diff", "old", "new", "-o", "json"],
            &["render", "new/fleet"],
            &["render", "new/fleet", "--explain", "-o", "json"],
            &["test", "new/one.test.yaml"],
        ] {
            let said = |flags: &[&str]| {
                let run = sides.0.run(&[command, flags].concat());
                run.expect(1, &[]).stdout.clone() + &run.stderr
            };
            let hidden = said(&[]);
            assert!(
                !hidden.contains(form)
                    && !hidden.contains(SECRET)
                    && hidden.contains("(details hidden)"),
                "{hidden}"
            );
            assert!(said(&["--show-values"]).contains(form), "{command:?}");
        }
    }
}

#[test]
fn a_message_that_has_no_secret_is_shown_unless_all_values_are_hidden() {
    let sides = leaking("validations: [{expression: 'true'}]");
    sides.edit(NEW, STAGING, "c7i.large", "t3.micro");
    assert_shows(&sides.diff(&[]), 1, &["t3.micro is not an m7"]);
    let run = sides.diff(&["--hide-values"]);
    assert_shows(&run, 1, &["use an m7 or c7 instance type (details hidden)"]);
    assert!(!run.stdout.contains("t3.micro"));
}

#[test]
fn with_all_values_hidden_a_change_keeps_its_counts_and_not_its_labels() {
    for (argument, wanted) in [
        ("object.atRisk.min", "extra: has 6"),
        ("object", "extra: plain (details hidden)"),
    ] {
        let sides = Sides::new();
        let rule = format!(
            "validations: [{{expression: 'false', message: plain, messageExpression: \"'has %s'.format([{argument}])\"}}]"
        );
        sides
            .policy(BOTH, "clusterchanges.review.capiwasm", "CREATE", &rule)
            .edit(NEW, STAGING, "c7i.large", "c7i.xlarge");
        assert_shows(&sides.diff(&["--hide-values"]), 1, &[wanted]);
    }
}

#[test]
fn a_value_of_an_env_file_stays_out_of_reasons_and_of_messages_about_classes_and_changes() {
    let sides = Sides::new();
    sides.0.write("ci.env", format!("NOTE={SECRET}"));
    sides.replace_workers().annotate(
        NEW,
        CLASS,
        "capiwasm/override",
        "replace-budget: see ${NOTE}",
    );
    sides.edit(
        NEW,
        STAGING,
        "tier: staging",
        "tier: staging\n    note: ${NOTE}",
    );
    let says = |field: &str| {
        format!(
            "validations: [{{expression: 'false', messageExpression: \"object.metadata.{field}.upperAscii()\"}}]"
        )
    };
    let of_class = policy(
        "of-class",
        "clusterclasses.cluster.x-k8s.io",
        "UPDATE",
        &says("annotations['capiwasm/override']"),
    );
    let of_change = policy(
        "of-change",
        "clusterchanges.review.capiwasm",
        "CREATE",
        &says("labels.note"),
    );
    sides
        .write(NEW, "extra.yaml", format!("{of_class}---\n{of_change}"))
        .list(NEW, "source: extra.yaml");
    let run = sides.diff(&["--env-file", "ci.env"]);
    assert_shows(
        &run,
        1,
        &["reason: see ${NOTE}", "policy of-class", "policy of-change"],
    );
    assert!(
        !run.stdout.to_lowercase().contains(SECRET),
        "{}",
        run.stdout
    );
    let shown = sides
        .diff(&["--env-file", "ci.env", "--show-values"])
        .stdout;
    assert_eq!(shown.matches(&SECRET.to_uppercase()).count(), 2, "{shown}");
}

#[test]
fn with_all_values_hidden_a_cluster_without_a_topology_shows_none_either() {
    let cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: legacy\n  labels: {team: blue-team}\nspec: {paused: false}\n";
    let rule = r#"validations: [{expression: 'false', message: plain, messageExpression: "'has %s'.format([object])"}]"#;
    let sides = Sides::new();
    sides
        .policy(BOTH, "clusterchanges.review.capiwasm", "CREATE", rule)
        .write(BOTH, "fleet/legacy.yaml", cluster)
        .edit(NEW, "fleet/legacy.yaml", "false", "true");
    assert_shows(&sides.diff(&[]), 1, &["blue-team"]);
    let run = sides.diff(&["--hide-values"]);
    assert_shows(&run, 1, &["legacy: plain (details hidden)"]);
    assert!(!run.stdout.contains("blue-team"), "{}", run.stdout);
}
