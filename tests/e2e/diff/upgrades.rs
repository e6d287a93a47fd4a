//! Upgrades, step by step. The plans themselves are held to Cluster API's in `host/topology`.

use serde_json::json;

use super::{ALL, CONTROL_PLANE, Manifests, assert_outcome, diff, outcome};

/// The sample at v1.30.0, with a class that lists each minor up to v1.34.0.
fn chained() -> Manifests {
    let versions = "kubernetesVersions: [v1.30.0, v1.31.0, v1.31.5, v1.32.0, v1.33.0, v1.34.0]";
    Manifests::sample()
        .with("ClusterClass", "/spec", versions)
        .topology("version: v1.30.0")
}

/// With a patch that fails if the control plane, or a pool, has this version.
fn failing_at(manifests: &Manifests, group: &str, version: &str) -> Manifests {
    let resources = match group {
        "controlPlane" => "controlPlane: true",
        _ => "machineDeploymentClass: {names: [worker]}",
    };
    manifests.patched(&format!(
        r#"{{name: image, definitions: [{{
          selector: {{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, matchResources: {{{resources}}}}},
          jsonPatches: [{{op: add, path: /spec/template/spec/image, valueFrom: {{
            template: '{{{{ if eq .builtin.{group}.version "{version}" }}}}{{{{ fail "no such image" }}}}{{{{ end }}}}base-1'}}}}]}}]}}"#
    ))
}

fn with_cluster_configuration(manifests: &Manifests, patch: &str) -> Manifests {
    let at = "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration";
    manifests.with(CONTROL_PLANE, at, patch)
}

#[test]
fn each_step_is_shown_and_counted() {
    let (old, new) = (chained(), chained().topology("version: v1.34.0"));
    let found = outcome(&old, &new);
    assert_outcome(&found, "replaced", &ALL, "");
    assert_eq!(
        found["upgrade"],
        json!({"controlPlane": ["v1.31.5", "v1.32.0", "v1.33.0", "v1.34.0"], "workers": ["v1.33.0", "v1.34.0"]})
    );
    assert_eq!(found["replacements"][ALL[1]], json!({"min": 4, "max": 4}));
    let text = diff(&old, &new, &[]).stdout;
    for words in [
        "Replaces 10 machines.",
        "Cluster: replaces 10 machines",
        "the workers go to v1.33.0, v1.34.0, in 2 rollouts",
    ] {
        assert!(text.contains(words), "{text}");
    }
    assert_eq!(outcome(&old, &old.sized("large")).get("upgrade"), None);
}

#[test]
fn a_patch_must_work_at_every_version_that_its_machines_have() {
    let (old, new) = (chained(), chained().topology("version: v1.34.0"));
    for (group, version, words) in [
        (
            "controlPlane",
            "v1.32.0",
            Some("control plane at v1.32.0 and workers at v1.30.0"),
        ),
        (
            "machineDeployment",
            "v1.30.0",
            Some("control plane at v1.31.5 and workers at v1.30.0"),
        ),
        (
            "machineDeployment",
            "v1.33.0",
            Some("control plane at v1.33.0 and workers at v1.33.0"),
        ),
        ("controlPlane", "v1.31.0", None),
        ("machineDeployment", "v1.32.0", None),
    ] {
        let found = outcome(&old, &failing_at(&new, group, version));
        match words {
            Some(words) => assert_outcome(&found, "refused", &[], words),
            None => assert_outcome(&found, "replaced", &ALL, ""),
        }
    }
}

#[test]
fn an_upgrade_without_a_plan_is_refused_or_unknown() {
    let old = Manifests::sample();
    let gap = old
        .with("ClusterClass", "/metadata", "name: next")
        .with("ClusterClass", "/spec", "kubernetesVersions: [v1.35.0]")
        .topology("{version: v1.35.0, classRef: {name: next}}");
    assert_outcome(
        &outcome(&old, &gap),
        "refused",
        &[],
        "skips a minor version",
    );

    let unchecked =
        "annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ''}";
    let lower = old
        .topology("version: v1.33.0")
        .with("Cluster", "/metadata", unchecked);
    assert_outcome(&outcome(&old, &lower), "refused", &[], "not higher");

    let asked = old.with(
        "ClusterClass",
        "/spec",
        "upgrade: {external: {generateUpgradePlanExtension: plan.other}}",
    );
    assert_outcome(
        &outcome(&asked, &asked.topology("version: v1.37.0")),
        "unknown",
        &ALL,
        "plan.other",
    );
    assert_outcome(
        &outcome(&asked, &asked.sized("large")),
        "replaced",
        &ALL,
        "",
    );
}

#[test]
fn a_deferred_pool_may_be_behind_and_halts_a_chain() {
    let defer = "metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}";
    let deferred = chained().pool(0, defer);
    let moving = [ALL[0], ALL[2]];
    let found = outcome(&deferred, &deferred.topology("version: v1.31.0"));
    assert_outcome(
        &found,
        "replaced",
        &moving,
        "md-0: its upgrade was already deferred",
    );
    let found = outcome(&chained(), &deferred.topology("version: v1.34.0"));
    assert_outcome(
        &found,
        "replaced",
        &moving,
        "the control plane waits at v1.33.0",
    );
}

#[test]
fn a_flag_must_exist_at_every_step() {
    let flag = "[{name: cloud-provider, value: external}]";
    let old = with_cluster_configuration(&chained(), &format!("apiServer: {{extraArgs: {flag}}}"));
    assert_outcome(
        &outcome(&old, &old.topology("version: v1.32.0")),
        "replaced",
        &ALL,
        "",
    );
    let words = "kube-apiserver has no flag --cloud-provider in Kubernetes 1.33";
    assert_outcome(
        &outcome(&old, &old.topology("version: v1.34.0")),
        "refused",
        &[],
        words,
    );

    let other = with_cluster_configuration(
        &chained(),
        &format!("controllerManager: {{extraArgs: {flag}}}"),
    );
    assert_outcome(
        &outcome(&other, &other.topology("version: v1.34.0")),
        "replaced",
        &ALL,
        "",
    );

    let kubelet = "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-config, value: /etc/cloud}]}}";
    let old = chained().bootstrap(kubelet);
    let words = "md-0/bootstrap: kubelet has no flag --cloud-config";
    assert_outcome(
        &outcome(&old, &old.topology("version: v1.34.0")),
        "refused",
        &[],
        words,
    );
}

#[test]
fn coredns_moves_only_between_versions_that_can_be_migrated() {
    let at = |tag: &str| {
        with_cluster_configuration(&Manifests::sample(), &format!("dns: {{imageTag: {tag}}}"))
    };
    for (from, to, verdict, words) in [
        ("v1.11.3", "v1.12.0", "changed", "[]"),
        ("v1.11.3", "v1.19.0", "refused", "cannot migrate to"),
        ("v1.11.2", "v1.12.0", "refused", "cannot migrate from"),
        ("v1.19.0", "v1.19.0_own.1", "changed", "[]"),
    ] {
        let found = outcome(&at(from), &at(to).with_control_plane_renamed());
        assert_outcome(&found, verdict, &[], words);
    }
    let skip = "metadata: {annotations: {controlplane.cluster.x-k8s.io/skip-coredns: ''}}";
    let new = at("v1.19.0").with_control_plane_renamed().with(
        "Cluster",
        "/spec/topology/controlPlane",
        skip,
    );
    assert_outcome(&outcome(&at("v1.11.3"), &new), "changed", &[], "");
}
