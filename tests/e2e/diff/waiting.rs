//! Rollouts that wait, that never end, and that an annotation orders.

use serde_json::json;

use super::{ALL, Manifests, assert_outcome, outcome};

const ON_DELETE: &str = "rollout: {strategy: {type: OnDelete}}";
const CHECKED: &str = "healthCheck: {checks: {nodeStartupTimeoutSeconds: 60}}";

fn annotated(name: &str) -> String {
    format!("metadata: {{annotations: {{cluster.x-k8s.io/{name}: ''}}}}")
}

#[test]
fn a_pool_that_waits_replaces_nothing_until_the_wait_ends() {
    let sample = Manifests::sample();
    for (wait, words) in [
        (ON_DELETE.into(), "OnDelete"),
        (annotated("paused"), "paused"),
    ] {
        let waiting = sample.pool(0, &wait);
        assert_outcome(&outcome(&sample, &waiting), "changed", &[], "");

        let found = outcome(&waiting, &waiting.bootstrap("preKubeadmCommands: [date]"));
        assert_outcome(&found, "replaced", &ALL[2..], words);
        assert_eq!(found["changes"][0]["effect"], "deferred");

        let found = outcome(&waiting, &sample);
        assert_outcome(&found, "unknown", &[], words);
        assert_eq!(found["unknown"], json!([ALL[1]]));

        assert_outcome(
            &outcome(&waiting, &waiting.pool(0, "replicas: 0")),
            "removed",
            &[],
            "",
        );
    }
}

#[test]
fn a_paused_control_plane_waits_too() {
    let sample = Manifests::sample();
    let paused = sample.with(
        "Cluster",
        "/spec/topology/controlPlane",
        &annotated("paused"),
    );
    assert_outcome(
        &outcome(&paused, &paused.sized("large")),
        "replaced",
        &ALL[1..],
        "paused",
    );
    assert_eq!(outcome(&paused, &sample)["unknown"], json!([ALL[0]]));
}

#[test]
fn a_paused_class_stops_its_clusters_once_it_changes() {
    let sample = Manifests::sample();
    let paused = sample.with("ClusterClass", "", &annotated("paused"));
    let edited = paused.with("ClusterClass", "/spec/patches/0", "description: new");
    assert_outcome(&outcome(&sample, &paused), "unchanged", &[], "");
    assert_outcome(
        &outcome(&paused, &edited),
        "unknown",
        &[],
        "may not reconcile",
    );
    assert_outcome(
        &outcome(&paused, &sample),
        "unknown",
        &[],
        "no longer paused",
    );
}

#[test]
fn an_earlier_rollout_time_may_bring_the_rollout_forward() {
    let at = |year| {
        Manifests::sample().pool(0, &format!("rollout: {{after: '{year}-01-01T00:00:00Z'}}"))
    };
    assert_outcome(
        &outcome(&at(2099), &at(2020)),
        "unknown",
        &[],
        "moves earlier",
    );
}

#[test]
fn remediation_by_annotation_needs_a_health_check() {
    let sample = Manifests::sample();
    let marked = sample.pool(0, &annotated("remediate-machine"));
    let both = marked.pool(0, CHECKED);
    assert_outcome(
        &outcome(&sample, &marked),
        "unknown",
        &[],
        "any MachineHealthCheck",
    );
    assert_outcome(
        &outcome(&sample.pool(0, CHECKED), &both),
        "replaced",
        &ALL[1..2],
        "again and again",
    );
    assert_outcome(
        &outcome(&marked, &both),
        "replaced",
        &ALL[1..2],
        "again and again",
    );
    assert_outcome(&outcome(&both, &sample), "changed", &[], "");

    // OnDelete holds back a rollout, but not a remediation.
    let old = sample.pool(0, CHECKED).pool(0, ON_DELETE);
    assert_outcome(
        &outcome(&old, &both.pool(0, ON_DELETE)),
        "replaced",
        &ALL[1..2],
        "",
    );
}

#[test]
fn a_health_check_that_working_nodes_fail_is_not_in_place() {
    let old = Manifests::sample();
    let failing = |status| {
        let condition = format!("{{type: Ready, status: '{status}', timeoutSeconds: 60}}");
        old.pool(
            0,
            &format!("healthCheck: {{checks: {{unhealthyNodeConditions: [{condition}]}}}}"),
        )
    };
    assert_outcome(&outcome(&old, &failing("False")), "changed", &[], "");
    assert_outcome(
        &outcome(&old, &failing("True")),
        "unknown",
        &[],
        "working machines",
    );
}

#[test]
fn a_template_that_depends_on_its_own_name_rotates_for_ever() {
    let machine = "infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate";
    let bootstrap = "bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate";
    let own = ".builtin.machineDeployment.infrastructureRef.name";
    let hashed = format!("{own} | sha256sum");
    let other = ".builtin.machineDeployment.bootstrap.configRef.name";
    let in_machine = |name| (machine, "tag", name);
    let in_bootstrap = |name| (bootstrap, "files/0/content", name);
    for (writes, verdict) in [
        (vec![in_machine(own)], "refused"),
        (vec![in_machine(&hashed)], "refused"),
        (vec![in_machine(other), in_bootstrap(own)], "refused"),
        (vec![in_bootstrap(own)], "replaced"),
    ] {
        let mut old = Manifests::sample();
        for (index, (kind, field, name)) in writes.iter().enumerate() {
            old = old.patched(&format!(
                "{{name: p{index}, definitions: [{{selector: {{apiVersion: {kind}, matchResources: {{machineDeploymentClass: {{names: [worker]}}}}}},
                  jsonPatches: [{{op: add, path: /spec/template/spec/{field}, valueFrom: {{template: 'x{{{{ {name} }}}}'}}}}]}}]}}"
            ));
        }
        assert_eq!(
            outcome(&old, &old.pool(0, "replicas: 3"))["verdict"],
            "changed"
        );
        assert_eq!(
            outcome(&old, &old.sized("large"))["verdict"],
            verdict,
            "{writes:?}"
        );
    }
}
