//! Files applied to stored objects, three ways.

use serde_json::{Value, json};

use super::{Manifests, assert_has, review, stored, text_of};
use crate::diff::{ALL, assert_outcome, diff};

const MACHINE: &str = "SampleMachineTemplate";

fn without_managers() -> Manifests {
    stored().with_each_written("metadata: {managedFields: null}")
}

/// The stored objects with the file of the workers' machine template last, to be edited.
fn with_written_last(mut stored: Manifests) -> Manifests {
    stored
        .0
        .sort_by_key(|object| object["metadata"]["name"] == "worker");
    stored
}

#[test]
fn a_stored_default_outlives_the_class_that_gave_it() {
    let stored = stored().with_default("large");
    let files = Manifests::sample().with_default("large");
    assert_outcome(&review(&stored, &files), "unchanged", &[], "");
    assert_outcome(
        &review(&stored, &files.sized("large")),
        "replaced",
        &ALL,
        "",
    );
    let dropped = files
        .with("ClusterClass", "/spec/variables/1", "name: other")
        .replacing(r#""variable":"size""#, r#""variable":"other""#);
    assert_outcome(
        &review(&stored, &dropped),
        "refused",
        &[],
        "a default that Cluster API stored",
    );
}

#[test]
fn the_labels_of_tools_are_no_change() {
    let marked = stored().with_each_written(
        "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: fleet, kustomize.toolkit.fluxcd.io/namespace: flux-system},
            annotations: {argocd.argoproj.io/tracking-id: 'fleet:x'}}",
    );
    let owned =
        r#""f:metadata":{"f:labels":{"f:kustomize.toolkit.fluxcd.io/name":{}}},"f:spec":{"f:t"#;
    let marked = marked.replacing(
        r#""fieldsV1":{"f:spec":{"f:t"#,
        &format!(r#""fieldsV1":{{{owned}"#),
    );
    for files in [
        Manifests::sample(),
        Manifests::sample().with_control_plane_renamed(),
    ] {
        assert_has(
            &text_of(&marked, &files),
            &["1 unchanged. No machine is replaced.\n"],
        );
    }
}

#[test]
fn without_managed_fields_a_verdict_that_depends_on_them_is_unknown() {
    let files = Manifests::sample();
    assert_outcome(&review(&without_managers(), &files), "unchanged", &[], "");
    assert_outcome(
        &review(&without_managers(), &files.sized("large")),
        "replaced",
        &ALL,
        "",
    );
    assert_outcome(
        &review(&without_managers(), &files.pool(0, "name: md-2")),
        "removed",
        &[],
        "",
    );
    let found = review(&without_managers(), &files.with_default("large"));
    assert_outcome(&found, "unknown", &[], "--show-managed-fields");
    assert_eq!(found["unknown"], json!(ALL));
}

#[test]
fn each_object_is_applied_as_it_was_last_time() {
    let mut client_side = without_managers();
    for file in Manifests::sample().0 {
        let is_its = |object: &&mut Value| {
            object["kind"] == file["kind"] && object["metadata"]["name"] == file["metadata"]["name"]
        };
        let object = client_side.0.iter_mut().find(is_its).unwrap();
        object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
            file.to_string().into();
    }
    let files = Manifests::sample().with_default("large");
    let found = diff(&client_side, &files, &["-o", "json"]).json();
    assert_eq!(found["apply"], "client");
    assert_outcome(&found["clusters"][0], "replaced", &ALL, "");
    assert_has(
        &diff(&client_side, &files, &["--apply", "server"]).stdout,
        &["1 unchanged"],
    );

    let by_helm = stored().replacing(
        r#""manager":"kubectl","operation":"Apply""#,
        r#""manager":"helm","operation":"Update""#,
    );
    assert_outcome(
        &review(&by_helm, &Manifests::sample()),
        "unchanged",
        &[],
        "",
    );
    assert_outcome(&review(&by_helm, &files), "unknown", &[], "pass --apply");
}

#[test]
fn a_webhooks_default_stays_and_a_field_that_the_file_drops_goes() {
    let spec = "/spec/template/spec";
    let defaulted = with_written_last(stored()).with(MACHINE, spec, "zone: a");
    assert_outcome(
        &review(&defaulted, &Manifests::sample()),
        "unchanged",
        &[],
        "",
    );
    let dropped = Manifests::sample().with(MACHINE, spec, "disk: null");
    assert_outcome(&review(&defaulted, &dropped), "replaced", &ALL[1..], "");

    // The applier owns all of a list, whoever filled in its items.
    let in_a_list = with_written_last(stored()).with(MACHINE, spec, "disk: [{size: 40, lun: 0}]");
    let files = Manifests::sample().with(MACHINE, spec, "disk: [{size: 40}]");
    assert_outcome(
        &review(&in_a_list, &files),
        "unknown",
        &[],
        "write the stored values into the files",
    );
}

#[test]
fn a_pool_that_was_added_by_hand_stays_unless_flux_applies() {
    let mut edited = stored();
    let cluster = edited.object("Cluster");
    let pools = cluster["spec"]["topology"]["workers"]["machineDeployments"].as_array_mut();
    pools.unwrap().insert(
        1,
        json!({"class": "worker", "name": "extra", "replicas": 3}),
    );
    let item =
        json!({r#"k:{"name":"extra"}"#: {".": {}, "f:class": {}, "f:name": {}, "f:replicas": {}}});
    cluster["metadata"]["managedFields"].as_array_mut().unwrap().push(json!({
        "manager": "kubectl-edit", "operation": "Update", "apiVersion": "cluster.x-k8s.io/v1beta2",
        "fieldsV1": {"f:spec": {"f:topology": {"f:workers": {"f:machineDeployments": item}}}},
    }));
    let edit = "Cluster default/demo spec.topology.workers.machineDeployments[name=extra]: set by kubectl-edit";
    assert_has(
        &text_of(&edited, &Manifests::sample()),
        &["1 unchanged", "Drift in 1 Cluster", edit, "it stays"],
    );
    let by_flux = edited.replacing(
        r#""manager":"kubectl""#,
        r#""manager":"kustomize-controller""#,
    );
    assert_has(
        &text_of(&by_flux, &Manifests::sample()),
        &["1 removed", edit, "the update reverts it"],
    );
}

#[test]
fn a_file_with_no_namespace_is_not_taken_for_a_new_cluster() {
    let elsewhere = stored().replacing(r#""namespace":"default""#, r#""namespace":"prod""#);
    diff(&elsewhere, &Manifests::sample(), &[]).expect(2, &["pass --namespace prod"]);
    assert_has(
        &diff(&elsewhere, &Manifests::sample(), &["-n", "prod"]).stdout,
        &["1 unchanged"],
    );
}

#[test]
fn other_objects_are_compared_only_if_their_kind_was_read() {
    let pool = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: plain}, spec: {replicas: 2}}";
    let stored = stored().and(pool).with(
        "MachineDeployment",
        "",
        "{status: {replicas: 2}, spec: {minReadySeconds: 0}, metadata: {namespace: default, managedFields: [
            {manager: kubectl, operation: Apply, apiVersion: cluster.x-k8s.io/v1beta2, fieldsV1: {'f:spec': {'f:replicas': {}}}}]}}",
    );
    let files = Manifests::sample()
        .and(pool)
        .and("{apiVersion: v1, kind: ConfigMap, metadata: {name: addon}}");
    assert_has(
        &text_of(&stored, &files),
        &[
            "1 unchanged. No machine is replaced.\n",
            "the new side has 1",
        ],
    );
    let scaled = files.with("MachineDeployment", "/spec", "replicas: 1");
    assert_has(&text_of(&stored, &scaled), &["Other objects: 1 unknown"]);
}

#[test]
fn a_cluster_that_was_written_in_v1beta1_is_not_held_to_v1beta2() {
    // Only v1beta2 requires a strategy's `type`.
    let strategy = "{rollingUpdate: {maxUnavailable: 25%}}";
    let mut stored = stored().pool(1, &format!("rollout: {{strategy: {strategy}}}"));
    let managers = &mut stored.object("Cluster")["metadata"]["managedFields"];
    managers[0]["apiVersion"] = "cluster.x-k8s.io/v1beta1".into();
    let files = Manifests::sample()
        .with("Cluster", "", "apiVersion: cluster.x-k8s.io/v1beta1")
        .topology("{classRef: null, class: sample}")
        .pool(1, &format!("strategy: {strategy}"));
    assert_outcome(&review(&stored, &files), "unchanged", &[], "");
    assert_outcome(
        &review(&stored, &files.sized("large")),
        "replaced",
        &ALL,
        "",
    );
}

#[test]
fn empty_labels_are_refused_only_if_the_applier_takes_the_last_one_away() {
    let labelled = stored().replacing(
        r#"{"class":"worker","name":"md-1""#,
        r#"{"class":"worker","metadata":{"labels":{"team":"shop"}},"name":"md-1""#,
    );
    let pool = r#""k:{\"name\":\"md-1\"}":{"#;
    let label = r#""f:metadata":{"f:labels":{"f:team":{}}},"#;
    let owned = labelled.replacing(pool, &format!("{pool}{label}"));
    let files = Manifests::sample().pool(1, "metadata: {labels: {}}");
    let words = "metadata.labels loses its last field";
    assert_outcome(&review(&owned, &files), "refused", &[], words);

    let by_helm = owned.replacing(
        r#""manager":"kubectl","operation":"Apply""#,
        r#""manager":"helm","operation":"Update""#,
    );
    for stored in [labelled, by_helm] {
        let found = review(&stored, &files);
        assert_ne!(found["verdict"], "refused", "{found:#}");
    }
}
