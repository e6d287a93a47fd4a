//! What `diff` says of an object that loses its last field. The outcomes are those of
//! `tests/rollouts/random/emptied.jsonl`.

use serde_json::{Value, json};

use super::{CONTROL_PLANE, Manifests, assert_outcome, diff, outcome};

const TEMPLATE_SPEC: &str = "/spec/template/spec";

#[test]
fn empty_labels_are_refused_in_their_file_by_server_side_apply_only() {
    let old = Manifests::sample().pool(1, "metadata: {labels: {team: shop}}");
    let new = old.pool(1, "metadata: {labels: {team: null}}");
    let found = outcome(&old, &new);
    let words = "spec.topology.workers.machineDeployments[1].metadata.labels loses its last field";
    assert_outcome(&found, "refused", &[], words);
    assert_eq!(found["findings"][0]["locations"][0]["file"], "new.yaml");
    diff(&old, &new, &["--apply", "client"]).expect(0, &[]);
    assert_outcome(&outcome(&old, &Manifests::sample()), "changed", &[], "");
    assert_outcome(&outcome(&new, &new), "unchanged", &[], "");
}

#[test]
fn the_controller_refuses_an_emptied_object_however_the_files_are_applied() {
    let gates = "kubeadmConfigSpec: {clusterConfiguration: {featureGates: {Some: true}}}";
    let old = Manifests::sample().with(CONTROL_PLANE, TEMPLATE_SPEC, gates);
    let new = old
        .with(CONTROL_PLANE, TEMPLATE_SPEC, &gates.replace("true", "null"))
        .with_control_plane_renamed();
    let found = diff(&old, &new, &["--apply", "client", "-o", "json"]).json();
    let words = "featureGates loses its last field, which the controller's";
    assert_outcome(&found["clusters"][0], "refused", &[], words);
}

#[test]
fn an_emptied_variable_gets_its_default_with_a_warning() {
    let with_tags = |value| {
        let mut fleet = Manifests::sample();
        let schema = json!({"type": "object", "additionalProperties": {"type": "string"}, "default": {"team": "shop"}});
        let definition =
            json!({"name": "tags", "required": false, "schema": {"openAPIV3Schema": schema}});
        let definitions = &mut fleet.object("ClusterClass")["spec"]["variables"];
        definitions.as_array_mut().unwrap().push(definition);
        let values =
            json!([{"name": "region", "value": "north"}, {"name": "tags", "value": value}]);
        fleet.merged("Cluster", "/spec/topology/variables", &values)
    };
    let found = outcome(&with_tags(json!({"team": "shop"})), &with_tags(json!({})));
    let words = "spec.topology.variables[1].value loses its last field";
    assert_outcome(&found, "unchanged", &[], words);
}

#[test]
fn what_a_provider_does_with_the_null_is_unknown() {
    let kind = "SampleMachineTemplate";
    let old = Manifests::sample().with(kind, TEMPLATE_SPEC, "tags: {team: shop}");
    let pools = ["MachineDeployment/md-0", "MachineDeployment/md-1"];
    let emptied = outcome(&old, &old.with(kind, TEMPLATE_SPEC, "tags: {team: null}"));
    assert_outcome(&emptied, "replaced", &pools, "provider's webhook removes");
    let is_doubted = |found: &Value| found["findings"].to_string().contains(r#""unknown""#);
    assert!(is_doubted(&emptied));
    assert!(!is_doubted(&outcome(&old, &Manifests::sample())));
}
