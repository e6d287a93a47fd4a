//! What policies see, and which of their violations block.

use serde_json::json;

use super::*;
use crate::inputs::REMOTE_CHART;

const CLUSTERS: &str = "clusters.cluster.x-k8s.io";
const MACHINES: &str = "awsmachinetemplates.infrastructure.cluster.x-k8s.io";

#[test]
fn a_violation_fails_at_every_level_and_leaves_the_verdict() {
    let sides = Sides::new();
    assert_shows(&sides.diff(&["--fail-on", "change"]), 0, &["2 unchanged"]);
    sides.edit(NEW, STAGING, "c7i.large", "t3.micro");
    for level in ["change", "replace", "refuse"] {
        let words = [
            "1 replaced",
            "Policies violated: 1.",
            "policy machine-sizes: violated",
            "t3.micro is not an m7",
        ];
        assert_shows(&sides.diff(&["--fail-on", level]), 1, &words);
    }
    assert_shows(
        &sides.diff(&["-o", "markdown"]),
        1,
        &["`policy machine-sizes`: violated"],
    );
}

#[test]
fn render_leaves_out_a_cluster_that_violates_a_policy() {
    let sides = Sides::new();
    sides.edit(NEW, STAGING, "c7i.large", "t3.micro");
    let run = sides.0.run(&["render", "new/fleet"]);
    run.expect(
        1,
        &[
            "machine-sizes MachineDeployment/batch/machine: t3.micro",
            "value: t3.micro",
            "refused: 1 of 2",
        ],
    );
    assert!(run.stdout.contains("name: shop") && !run.stdout.contains("staging"));
    sides.edit(
        NEW,
        CONFIG,
        "source: machine-sizes.yaml",
        "{source: machine-sizes.yaml, rules: {machine-sizes: warning}}",
    );
    let run = sides.0.run(&["render", "new/fleet"]);
    assert!(
        run.expect(0, &["warning: machine-sizes"])
            .stdout
            .contains("name: staging")
    );
}

#[test]
fn an_old_violation_does_not_block_but_another_one_does() {
    let sides = Sides::new();
    sides.edit(BOTH, STAGING, "c7i.large", "t3.micro");
    sides.edit(NEW, STAGING, "v1.33.1", "v1.33.2");
    let findings = sides.findings(0);
    assert_eq!(findings.len(), 2);
    assert!(
        findings
            .iter()
            .all(|found| found["existing"] == true && found["level"] == "warning")
    );
    assert_shows(&sides.diff(&[]), 0, &["policy machine-sizes: existing"]);
    sides.edit(NEW, STAGING, "name: batch", "name: spare");
    let blocking: Vec<_> = sides
        .findings(1)
        .into_iter()
        .filter(|found| found["level"] == "error")
        .collect();
    assert_eq!(blocking.len(), 1);
    assert!(blocking[0]["message"].as_str().unwrap().contains("/spare/"));
}

#[test]
fn a_new_policy_forgives_the_objects_that_exist() {
    let sides = Sides::new();
    sides.policy(
        NEW,
        CLUSTERS,
        "CREATE, UPDATE",
        "validations: [{expression: has(object.metadata.labels.owner)}]",
    );
    assert_eq!(sides.findings(0).len(), 2);
    sides.shell("sed s/staging/trial/ new/fleet/staging.yaml > new/fleet/trial.yaml");
    assert_shows(
        &sides.diff(&[]),
        1,
        &[
            "failed expression: has(object.metadata.labels.owner)",
            "in default/trial",
        ],
    );
}

#[test]
fn an_error_is_forgiven_only_where_nothing_is_new() {
    let rule = "validations: [{expression: object.spec.mistyped == 1}]";
    let sides = Sides::new();
    sides.policy(NEW, CLUSTERS, "'*'", rule);
    assert_shows(
        &sides.diff(&[]),
        1,
        &["no such key: mistyped", "at new/extra.yaml:7:"],
    );
    sides.policy(OLD, CLUSTERS, "'*'", rule);
    sides.diff(&[]).expect(0, &[]);
    sides.edit(NEW, STAGING, "replicas: 4", "replicas: 5");
    sides.diff(&[]).expect(1, &[]);
    sides.edit(
        BOTH,
        "extra.yaml",
        "  validations",
        "  failurePolicy: Ignore\n  validations",
    );
    assert!(sides.findings(0).is_empty());
}

#[test]
fn what_capiwasm_cannot_evaluate_is_never_ignored() {
    let sides = Sides::new();
    let rule = "failurePolicy: Ignore\n  validations: [{expression: \"'%e'.format([1.0]) != ''\"}]";
    sides.policy(NEW, CLUSTERS, "CREATE", rule);
    sides
        .0
        .run(&["render", "new/fleet"])
        .expect(1, &["capiwasm does not support"]);
    sides.write(
        NEW,
        "extra.yaml",
        policy(
            "extra",
            CLUSTERS,
            "CREATE",
            "validations: [{expression: 'true'}]",
        )
        .replace("'*'", "v1beta1"),
    );
    sides
        .0
        .run(&["render", "new/fleet"])
        .expect(1, &["has this Cluster only in v1beta2", "extra.yaml:6"]);
}

#[test]
fn each_operation_has_its_objects() {
    let says = "validations: [{expression: 'false', messageExpression: \"'%s %s %s'.format([request.operation, \
        oldObject == null ? 'none' : oldObject.spec.template.spec.instanceType, \
        object == null ? 'none' : object.spec.template.spec.instanceType])\"}]";
    for (operations, wanted) in [
        (
            "CREATE, UPDATE",
            "general/machine: UPDATE c7i.large c7i.xlarge",
        ),
        // The controller replaces a template that changes.
        ("CREATE", "general/machine: CREATE none c7i.xlarge"),
        ("DELETE", "batch/machine: DELETE c7i.large none"),
    ] {
        let sides = Sides::new();
        sides.policy(BOTH, MACHINES, operations, says);
        sides.edit(NEW, STAGING, "c7i.large", "c7i.xlarge");
        sides.edit(
            NEW,
            STAGING,
            "        - name: batch\n          class: worker\n          replicas: 2\n",
            "",
        );
        let mut findings = sides.findings(1);
        findings.retain(|found| found["level"] == "error");
        assert_eq!(findings.len(), 1, "{findings:#?}");
        assert_eq!(
            findings[0]["message"],
            format!("extra MachineDeployment/{wanted}")
        );
    }
}

#[test]
fn a_cluster_is_seen_with_its_defaults_and_without_the_controllers_references() {
    let sides = Sides::new();
    let rule = "validations: [{expression: \"!has(object.spec.infrastructureRef) && !has(object.status) && object.spec.topology.variables[0].value == 'm7i.large'\"}]";
    sides.policy(NEW, CLUSTERS, "CREATE", rule);
    sides.edit(
        NEW,
        STAGING,
        "    variables:\n      - name: workerSize\n        value: c7i.large\n",
        "status: {phase: Provisioned}\n",
    );
    sides
        .0
        .run(&["render", "new/fleet", "--cluster", "staging"])
        .expect(0, &[]);
    sides
        .0
        .run(&["render", "new/fleet", "--cluster", "shop"])
        .expect(1, &["extra cluster:"]);
}

#[test]
fn a_class_is_judged_with_or_without_clusters() {
    let sides = Sides::new();
    let rule = "validations: [{expression: \"object.spec.variables.all(v, !v.required)\", message: give it a default}]";
    sides.policy(
        BOTH,
        "clusterclasses.cluster.x-k8s.io",
        "CREATE, UPDATE",
        rule,
    );
    sides.shell("sed '4s/standard/spare/; s/required: false/required: true/' new/fleet/class.yaml > new/fleet/spare.yaml");
    assert_eq!(sides.blamed(), "new/fleet/spare.yaml: required: true");
    assert!(!sides.diff(&[]).stdout.contains("refused"));
    sides
        .shell("rm new/fleet/spare.yaml")
        .edit(NEW, CLASS, "required: false", "required: true");
    assert_eq!(sides.blamed(), "new/fleet/class.yaml: required: true");
    sides.0.run(&["render", "new/fleet"]).expect(
        1,
        &["extra ClusterClass default/standard: give it a default"],
    );
    sides.edit(OLD, CLASS, "required: false", "required: true");
    assert_eq!(sides.findings(0)[0]["existing"], true);
}

#[test]
fn a_change_has_the_cost_that_the_json_reports() {
    let sides = Sides::new();
    let rule = "validations: [{expression: 'false', messageExpression: \"'%s %s %s %d %d %s'.format([object.metadata.labels.tier, object.verdict, \
        object.replaced, object.machines['control-plane'].max, object.atRisk.max, object.upgrade.controlPlane])\"}]";
    sides.policy(BOTH, "clusterchanges.review.capiwasm", "CREATE", rule);
    sides.edit(NEW, STAGING, "v1.33.1", "v1.34.0").edit(
        NEW,
        STAGING,
        "tier: staging",
        "tier: other",
    );
    let wanted = r#"extra: staging replaced ["control-plane", "MachineDeployment/batch", "MachineDeployment/general"] 1 7 ["v1.34.0"]"#;
    let findings = sides.findings(1);
    assert_eq!(
        (findings.len(), &findings[0]["message"]),
        (1, &json!(wanted))
    );
}

#[test]
fn a_cluster_that_was_refused_cannot_shrink_its_way_under_a_budget() {
    let sides = Sides::new();
    let rule = "validations: [{expression: has(object.atRisk.max)}]";
    sides.policy(BOTH, "clusterchanges.review.capiwasm", "CREATE", rule);
    sides.edit(OLD, STAGING, "class: worker", "class: missing");
    assert_shows(&sides.diff(&[]), 0, &["1 unknown"]);
    sides.edit(OLD, STAGING, "replicas: 4", "replicas: 99");
    let findings = sides.findings(1);
    assert!(findings.iter().any(|found| found["policy"] == "extra"));
}

#[test]
fn a_budget_counts_all_clusters_but_the_excepted_and_never_trusts_a_missing_bound() {
    let sides = Sides::new();
    assert_shows(
        &sides.replace_workers().diff(&[]),
        1,
        &["Replaces 54 machines", "up to 54 machines are at risk"],
    );
    let entry = "{source: replace-budget.yaml, exceptions: [{rule: replace-budget, clusters: [default/staging], reason: rebuilt nightly}]}";
    sides.edit(BOTH, CONFIG, "source: replace-budget.yaml", entry);
    sides.diff(&[]).expect(0, &[]);
    sides.edit(BOTH, SHOP, "          replicas: 40\n", "");
    assert_shows(
        &sides.diff(&[]),
        1,
        &["nothing bounds the machines at risk"],
    );
}

#[test]
fn deleting_a_cluster_that_cannot_be_read_is_still_a_deletion() {
    let sides = Sides::new();
    sides
        .edit(OLD, SHOP, "    version:", "    verison:")
        .shell("rm new/fleet/shop.yaml");
    assert_shows(
        &sides.diff(&[]),
        1,
        &[
            "a production Cluster or pool would be deleted",
            "nothing bounds",
        ],
    );
}

#[test]
fn a_cluster_without_a_topology_is_guarded_too() {
    let cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: legacy\n  labels: {tier: production}\nspec: {}\n";
    let pool = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nmetadata:\n  name: md\nspec: {clusterName: legacy, replicas: 3}\n";
    let legacy = || {
        let sides = Sides::new();
        sides
            .write(BOTH, "fleet/legacy.yaml", cluster)
            .write(BOTH, "fleet/pool.yaml", pool);
        sides
    };
    let deleted = [
        "keep-production Cluster default/legacy: a production",
        "nothing bounds the machines at risk",
    ];
    assert_shows(
        &legacy().shell("rm new/fleet/pool.yaml").diff(&[]),
        1,
        &deleted,
    );
    let sides = legacy();
    assert_shows(
        &sides
            .shell("rm new/fleet/pool.yaml new/fleet/legacy.yaml")
            .diff(&[]),
        1,
        &deleted,
    );
    sides.annotate(
        OLD,
        "fleet/legacy.yaml",
        "capiwasm/override-delete",
        "keep-production, replace-budget: closed",
    );
    assert_shows(&sides.diff(&[]), 0, &["reason: closed"]);

    let sides = legacy();
    sides.edit(NEW, "fleet/pool.yaml", "replicas: 3", "replicas: 4");
    assert_eq!(sides.blamed(), "new/fleet/pool.yaml: name: md");
    sides.0.write("ci.env", "NOTE=tr0ub4dor-horse");
    sides.annotate(
        NEW,
        "fleet/pool.yaml",
        "capiwasm/override",
        "replace-budget: see ${NOTE}",
    );
    assert_shows(
        &sides.diff(&["--env-file", "ci.env"]),
        0,
        &["reason: see ${NOTE}"],
    );
    legacy()
        .shell("rm old/fleet/pool.yaml old/fleet/legacy.yaml")
        .diff(&[])
        .expect(0, &[]);
}

#[test]
fn a_refused_cluster_blocks_only_an_update_that_touches_it() {
    let broken = || {
        let sides = Sides::new();
        sides.edit(BOTH, STAGING, "name: workerSize", "name: mistyped");
        sides
    };
    let sides = broken();
    assert_shows(
        &sides.diff(&["--fail-on", "change"]),
        0,
        &[
            "Clusters that were refused already: 1.",
            "\"mistyped\" is not defined",
        ],
    );
    sides
        .edit(NEW, SHOP, "replicas: 40", "replicas: 41")
        .diff(&[])
        .expect(0, &[]);
    for (file, from, to) in [
        (STAGING, "replicas: 4", "replicas: 5"),
        (CLASS, "default: m7i.large", "default: m7i.xlarge"),
        (TEMPLATES, "sysctl --system", "sysctl -p"),
    ] {
        assert_shows(
            &broken().edit(NEW, file, from, to).diff(&[]),
            1,
            &["1 refused"],
        );
    }
}

#[test]
fn a_rule_that_matches_nothing_warns() {
    let sides = Sides::new();
    assert!(
        !sides
            .0
            .run(&["render", "new/fleet"])
            .stderr
            .contains("matches nothing")
    );
    // Only the object that is made from this template is rendered.
    sides.policy(
        NEW,
        "awsclustertemplates.infrastructure.cluster.x-k8s.io",
        "CREATE",
        "validations: [{expression: 'false'}]",
    );
    let words = "a rule of the policy extra matches nothing in the inputs";
    sides
        .0
        .run(&["render", "new/fleet"])
        .expect(0, &[words, "extra.yaml:6", "awsclusters.infra"]);
    sides
        .0
        .run(&["test", "new/least-version.test.yaml"])
        .expect(0, &[words]);
    assert_shows(&sides.diff(&[]), 0, &[words]);
}

#[test]
fn an_unknown_change_of_infrastructure_may_cost_every_machine_of_its_clusters() {
    let sides = Sides::new();
    for file in [CLASS, TEMPLATES] {
        sides.edit(BOTH, file, "AWSClusterTemplate", "AcmeClusterTemplate");
    }
    sides.edit(NEW, TEMPLATES, "eu-west-1", "eu-west-2");
    let words = ["2 unknown", "up to 58 machines are at risk"];
    assert_shows(&sides.diff(&[]), 1, &words);
    sides.diff(&["--cluster", "staging"]).expect(0, &[]);
}

/// Both sides have their class in a chart that cannot be built.
fn with_unbuilt_class() -> Sides {
    let sides = Sides::new();
    sides
        .write(BOTH, "class/Chart.yaml", REMOTE_CHART)
        .edit(BOTH, CONFIG, "[fleet/]", "[fleet/, {helm: {chart: class}}]")
        .shell("for side in old new; do mkdir $side/class/templates; mv $side/fleet/class.yaml $side/class/templates; done");
    sides
}

#[test]
fn nothing_bounds_a_change_to_a_cluster_whose_class_is_not_built() {
    let sides = with_unbuilt_class();
    assert_shows(&sides.diff(&[]), 0, &["2 unknown"]);
    sides.edit(NEW, SHOP, "v1.33.1", "v1.34.0");
    let words = ["2 unknown", "nothing bounds the machines at risk"];
    assert_shows(&sides.diff(&[]), 1, &words);
}

#[test]
fn a_new_cluster_of_a_class_that_is_not_built_has_no_machines_to_lose() {
    let sides = with_unbuilt_class();
    sides.shell("rm old/fleet/shop.yaml");
    assert_shows(&sides.diff(&[]), 0, &["2 unknown"]);
}
