//! Which updates replace machines, which are refused, and which cannot be told.

use serde_json::json;

use super::{ALL, CONTROL_PLANE, Manifests, assert_outcome, diff, outcome};
use crate::support::Folder;

/// The sample with its class, Cluster and kubeadm templates in v1beta1.
fn in_v1beta1(sample: &Manifests) -> Manifests {
    let mut manifests = sample
        .replacing("\"cluster.x-k8s.io/v1beta2", "\"cluster.x-k8s.io/v1beta1")
        .replacing("controlplane.cluster.x-k8s.io/v1beta2", "controlplane.cluster.x-k8s.io/v1beta1")
        .replacing("bootstrap.cluster.x-k8s.io/v1beta2", "bootstrap.cluster.x-k8s.io/v1beta1")
        .replacing("templateRef", "ref")
        .topology("{classRef: null, class: sample}")
        .with(
            CONTROL_PLANE,
            "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration",
            "{apiServer: {extraArgs: {v: '2', profiling: 'false'}}, scheduler: {}, networking: {dnsDomain: dropped}}",
        );
    let pools = &mut manifests.object("ClusterClass")["spec"]["workers"]["machineDeployments"];
    for pool in pools.as_array_mut().unwrap() {
        *pool = json!({"class": pool["class"], "template": {"bootstrap": pool["bootstrap"], "infrastructure": pool["infrastructure"]}});
    }
    manifests
}

#[test]
fn v1beta1_is_compared_with_v1beta2_by_meaning() {
    let (old, new) = (in_v1beta1(&Manifests::sample()), Manifests::sample());
    assert_outcome(&outcome(&old, &new), "unchanged", &[], "");
    assert_outcome(&outcome(&new, &old), "unchanged", &[], "");

    // Conversion sorts arguments by name.
    let reordered =
        "apiServer: {extraArgs: [{name: v, value: '2'}, {name: profiling, value: 'false'}]}";
    let configuration = "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration";
    let new = new
        .with(CONTROL_PLANE, configuration, reordered)
        .with_control_plane_renamed();
    assert_outcome(&outcome(&old, &new), "replaced", &["control-plane"], "");

    let timed = Manifests::sample().with(
        CONTROL_PLANE,
        configuration,
        "apiServer: {timeoutForControlPlane: 5m}",
    );
    let new = in_v1beta1(&timed.with_control_plane_renamed());
    assert_outcome(&outcome(&old, &new), "changed", &[], "");
}

#[test]
fn only_a_provider_knows_its_other_api_version() {
    let old = Manifests::sample();
    let new = old.replacing(
        "infrastructure.cluster.x-k8s.io/v1beta2",
        "infrastructure.cluster.x-k8s.io/v1beta3",
    );
    let found = outcome(&old, &new);
    assert_outcome(&found, "unknown", &[], "another API version");
    assert_eq!(found["unknown"], json!(ALL));
}

#[test]
fn an_upgrade_replaces_all_but_the_pools_that_defer_it() {
    let old = Manifests::sample();
    let new = old.topology("version: v1.34.0");
    assert_outcome(&outcome(&old, &new), "replaced", &ALL, "");

    let annotated =
        |name| format!("metadata: {{annotations: {{topology.cluster.x-k8s.io/{name}: ''}}}}");
    let deferred = new.pool(0, &annotated("defer-upgrade"));
    assert_outcome(&outcome(&old, &deferred), "replaced", &[ALL[0], ALL[2]], "");
    assert_outcome(
        &outcome(&old, &new.pool(0, &annotated("hold-upgrade-sequence"))),
        "replaced",
        &ALL[..1],
        "",
    );
    assert_outcome(
        &outcome(&deferred, &new),
        "unknown",
        &[],
        "md-0: its upgrade is no longer deferred",
    );

    let planned = old.with(
        "ClusterClass",
        "/spec",
        "kubernetesVersions: [v1.33.1, v1.34.0, v1.35.0]",
    );
    assert_outcome(
        &outcome(&planned, &planned.topology("version: v1.35.0")),
        "replaced",
        &ALL,
        "",
    );
}

#[test]
fn a_later_rollout_time_replaces_machines() {
    let old = Manifests::sample();
    let after = "rollout: {after: '2030-01-01T00:00:00Z'}";
    let new = old
        .pool(1, after)
        .with("Cluster", "/spec/topology/controlPlane", after);
    assert_outcome(&outcome(&old, &new), "replaced", &[ALL[0], ALL[2]], "");
    assert_outcome(&outcome(&new, &old), "changed", &[], "");

    // As text, the later of these comes first.
    let from_template = |time: &str| {
        old.with(
            CONTROL_PLANE,
            "/spec/template/spec",
            &format!("rollout: {{after: '{time}'}}"),
        )
    };
    let later = from_template("2030-01-01T01:00:00Z").with_control_plane_renamed();
    let found = outcome(&from_template("2030-01-01T05:00:00+09:00"), &later);
    assert_outcome(&found, "replaced", &ALL[..1], "");
}

#[test]
fn a_join_change_replaces_a_control_plane_that_has_joined_machines() {
    let old = Manifests::sample().topology("controlPlane: {replicas: 3}");
    let new = old.with(
        CONTROL_PLANE,
        "/spec/template/spec/kubeadmConfigSpec",
        "joinConfiguration: {skipPhases: [preflight]}",
    );
    assert_outcome(
        &outcome(&old, &new.with_control_plane_renamed()),
        "replaced",
        &ALL[..1],
        "",
    );
}

#[test]
fn pools_and_clusters_come_and_go() {
    let old = Manifests::sample();
    let found = outcome(&old, &old.pool(0, "name: md-2"));
    assert_outcome(&found, "removed", &[], "");
    assert_eq!(
        [&found["removed"], &found["added"]],
        [&json!([ALL[1]]), &json!(["MachineDeployment/md-2"])]
    );

    let run = diff(
        &old,
        &old.with("Cluster", "/metadata", "name: other"),
        &["-o", "json"],
    );
    assert_eq!(
        run.expect(0, &[]).json()["summary"],
        json!({"unchanged": 0, "changed": 0, "added": 1, "unknown": 0, "removed": 1, "replaced": 0, "refused": 0})
    );

    let unmanaged = old.with("Cluster", "/spec", "{topology: null, paused: false}");
    assert_outcome(
        &outcome(&old, &unmanaged),
        "refused",
        &[],
        "cannot be removed",
    );
    assert_outcome(
        &outcome(&unmanaged, &old),
        "refused",
        &[],
        "cannot be added",
    );
}

#[test]
fn a_pool_cannot_move_to_another_kind_of_machine() {
    let old = Manifests::sample()
        .with("ClusterClass", "/spec/workers/machineDeployments/1/infrastructure/templateRef", "kind: OtherMachineTemplate")
        .and("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: OtherMachineTemplate, metadata: {name: worker}, spec: {template: {spec: {}}}}");
    assert_outcome(
        &outcome(&old, &old.pool(0, "class: spare")),
        "refused",
        &[],
        "md-0/machine: its kind cannot change",
    );
}

#[test]
fn a_pool_cannot_get_another_kind_of_bootstrap_template() {
    let old = Manifests::sample();
    let new = old.replacing("KubeadmConfigTemplate", "OtherConfigTemplate");
    assert_outcome(
        &outcome(&old, &new),
        "refused",
        &[],
        "md-0/bootstrap: its kind cannot change",
    );
}

#[test]
fn an_update_of_a_live_state_that_is_not_known_is_never_safe() {
    let sample = Manifests::sample();
    let broken = sample.topology("variables: null");
    assert_outcome(
        &outcome(&broken, &sample),
        "unknown",
        &[],
        "the old side is refused",
    );
    assert_outcome(
        &outcome(&broken, &broken.pool(0, "replicas: 5")),
        "refused",
        &[],
        "region",
    );

    let paused = sample.with("Cluster", "/spec", "paused: true");
    assert_outcome(
        &outcome(&paused, &sample),
        "unknown",
        &[],
        "no longer paused",
    );
    assert_outcome(
        &outcome(&paused, &paused.sized("large")),
        "replaced",
        &ALL,
        "is paused",
    );
}

#[test]
fn the_moment_between_class_and_cluster_counts() {
    // The Cluster undoes what the class does, but the class comes first.
    let old = Manifests::sample();
    let new = old
        .with(
            "ClusterClass",
            "/spec/workers/machineDeployments/0",
            "failureDomain: zone-b",
        )
        .pool(0, "class: spare")
        .pool(1, "class: spare");
    let found = outcome(&old, &new);
    assert_outcome(&found, "unknown", &[], "between the updates");
    assert_eq!(found["unknown"], json!(ALL[1..]));
}

#[test]
fn the_other_kind_of_apply_is_mentioned_when_it_differs() {
    let old = Manifests::sample();
    let new = old.with(
        "ClusterClass",
        "/spec/variables/1/schema/openAPIV3Schema",
        "default: large",
    );
    assert_eq!(
        outcome(&old, &new)["otherApply"],
        json!({"verdict": "replaced", "replaced": ALL})
    );
    assert!(
        diff(&old, &new, &[])
            .stdout
            .contains("with --apply client the result differs: replaced")
    );
    assert_eq!(
        outcome(&old.sized("tiny"), &new.sized("tiny")).get("otherApply"),
        None
    );
}

#[test]
fn crds_give_defaults_and_immutable_fields() {
    let crd = |kind: &str, spec: &str| {
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: x}},
              spec: {{group: infrastructure.cluster.x-k8s.io, names: {{kind: {kind}}}, versions: [{{name: v1beta2,
              schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}}}]}}}}\n---\n"
        )
    };
    let open = |field| {
        format!(
            "{{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {{{field}}}}}"
        )
    };
    let machine = open(format!(
        "template: {}",
        open(format!(
            "spec: {}",
            open("tier: {type: string, default: standard}".into())
        ))
    ));
    let cluster = open("region: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is fixed}]}".into());
    let folder = Folder::new();
    folder.write(
        "crds.yaml",
        crd("SampleMachineTemplate", &machine) + &crd("SampleCluster", &cluster),
    );
    let crds = folder.path().join("crds.yaml");
    let with_crds = |old, new| {
        diff(old, new, &["-o", "json", "--crds", crds.to_str().unwrap()]).json()["clusters"][0]
            .take()
    };

    let old = Manifests::sample();
    let spelled_out = old.with(
        "SampleMachineTemplate",
        "/spec/template/spec",
        "tier: standard",
    );
    assert_outcome(
        &outcome(&old, &spelled_out),
        "replaced",
        &ALL[1..],
        "edited in place",
    );
    assert_outcome(&with_crds(&old, &spelled_out), "unchanged", &[], "");
    let moved = old.replacing("north", "south");
    assert_outcome(&with_crds(&old, &moved), "refused", &[], "is fixed");
}

#[test]
fn what_no_rule_covers_is_unknown() {
    let old = Manifests::sample();
    let of_cluster = |spec| old.with("Cluster", "/spec", spec);
    let filtered = "metadata: {labels: {cluster.x-k8s.io/watch-filter: other}}";
    for (new, words) in [
        (
            old.replacing("north", "south"),
            "the provider of SampleCluster decides",
        ),
        (
            of_cluster("clusterNetwork: {serviceDomain: other.local}"),
            "clusterNetwork",
        ),
        (
            of_cluster("controlPlaneEndpoint: {host: other, port: 443}"),
            "controlPlaneEndpoint",
        ),
        (old.pool(0, filtered), "watch-filter"),
    ] {
        assert_outcome(&outcome(&old, &new), "unknown", &[], words);
        let text = diff(&old, &new, &["--fail-on=replace"])
            .expect(1, &[])
            .stdout
            .clone();
        assert!(!text.contains("No machine is replaced"), "{text}");
    }
}

#[test]
fn a_refusal_for_a_stored_default_says_so() {
    let old = Manifests::sample();
    let schema = "/spec/variables/1/schema/openAPIV3Schema";
    let new = old.with("ClusterClass", schema, "{default: large, enum: [large]}");
    assert_outcome(
        &outcome(&old, &new),
        "refused",
        &[],
        "stored in the live Cluster",
    );
    let written = outcome(&old.sized("small"), &new.sized("small"));
    assert_eq!(written["verdict"], "refused");
    assert!(!written["findings"].to_string().contains("stored"));
}

#[test]
fn a_doubt_on_both_sides_is_in_every_format() {
    let old = Manifests::sample().replacing(
        "/spec/template/spec/region",
        "/spec/template/spec/filled/region",
    );
    for format in ["text", "markdown", "json"] {
        let run = diff(&old, &old, &["--assume-defaults", "-o", format]);
        assert!(
            run.stdout.contains("the result is not exact"),
            "{}",
            run.stdout
        );
    }
}
