//! Tests of the plugin as a whole, and what the tests of its features share.

use std::fmt::Debug;

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing;
pub use capiwasm_sdk::testing::{Fixture, Outcome};

use crate::Eks;

pub const POOL: &str = "MachineDeployment/md-0";
pub const MACHINE_ROLE: &str = "MachineDeployment/md-0/machine";
pub const BOOTSTRAP_ROLE: &str = "MachineDeployment/md-0/bootstrap";

const CONTROL_PLANE_API: &str = "controlplane.cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE_API: &str = "infrastructure.cluster.x-k8s.io/v1beta2";
const BOOTSTRAP_API: &str = "bootstrap.cluster.x-k8s.io/v1beta2";

/// `base` with the merge patch `changes`.
pub fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

/// A control plane and a Nodeadm pool that break no rule, with `changes` to the control plane.
pub fn cluster(changes: Value) -> Fixture {
    with_control_plane(with_machine(json!({})), changes)
}

/// The same, with `changes` to the pool's machine.
pub fn with_machine(changes: Value) -> Fixture {
    let machine = json!({
        "instanceType": "t3.large",
        "ami": {"eksLookupType": "AmazonLinux2023"},
        "cloudInit": {"insecureSkipSecretsManager": true},
    });
    let fixture = Fixture::new().template(
        MACHINE_ROLE,
        INFRASTRUCTURE_API,
        "AWSMachineTemplate",
        merged(machine, changes),
    );
    with_control_plane(
        with_bootstrap(fixture, "NodeadmConfigTemplate", json!({})),
        json!({}),
    )
}

pub fn with_control_plane(fixture: Fixture, changes: Value) -> Fixture {
    let spec = merged(
        json!({"endpointAccess": {"publicCIDRs": ["192.0.2.0/24"]}}),
        changes,
    );
    fixture.template(
        "control-plane",
        CONTROL_PLANE_API,
        "AWSManagedControlPlaneTemplate",
        spec,
    )
}

pub fn with_bootstrap(fixture: Fixture, kind: &str, spec: Value) -> Fixture {
    fixture.template(BOOTSTRAP_ROLE, BOOTSTRAP_API, kind, spec)
}

pub fn settle(fixture: &Fixture) -> Result<Outcome> {
    fixture.settle::<Eks>()
}

/// Runs the plugin on [`cluster`], with this value of `eks`.
pub fn run(changes: Value, variable: Value) -> Result<Outcome> {
    settle(&cluster(changes).variable("eks", variable))
}

/// Runs the plugin on [`cluster`], with this value of `eksNode`.
pub fn with_node(node: Value) -> Result<Outcome> {
    settle(&cluster(json!({})).variable("eksNode", node))
}

pub fn label(key: &str, value: &str) -> Result<Outcome> {
    with_node(json!({"labels": {key: value}}))
}

pub fn taint(key: &str, effect: &str) -> Value {
    json!({"key": key, "effect": effect})
}

#[track_caller]
pub fn assert_fails(result: Result<impl Debug>, why: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

/// The ids of the rules that `fixture` breaks.
pub fn broken(fixture: &Fixture) -> Vec<String> {
    ids(fixture.validate::<Eks>())
}

/// The ids of the rules that the update breaks.
pub fn refused(before: &Fixture, after: &Fixture) -> Vec<String> {
    ids(before.compare::<Eks>(after))
}

fn ids(outcome: Result<Outcome>) -> Vec<String> {
    outcome
        .unwrap()
        .rules()
        .into_iter()
        .map(String::from)
        .collect()
}

#[track_caller]
pub fn assert_rule(rule: Rule, trips: Fixture, near_miss: Fixture) {
    assert_eq!(broken(&trips), [rule.id()]);
    assert_eq!(broken(&near_miss), [""; 0]);
}

#[track_caller]
pub fn assert_spec_rule(rule: Rule, trips: Value, near_miss: Value) {
    assert_rule(rule, cluster(trips), cluster(near_miss));
}

#[track_caller]
pub fn assert_update(rule: Rule, before: Value, trips: Value, near_miss: Value) {
    let before = cluster(before);
    assert_eq!(refused(&before, &cluster(trips)), [rule.id()]);
    assert_eq!(refused(&before, &cluster(near_miss)), [""; 0]);
}

/// A control plane with settings of its own, a Nodeadm pool that has no spec at all, as in the
/// provider's own class, and an EKSConfig pool that is a version behind.
fn mixed() -> Fixture {
    let control_plane = json!({
        "additionalTags": {"owner": "platform"},
        "addons": [{"name": "coredns", "version": "v1.11.4-eksbuild.2", "conflictResolution": "none"}],
        "region": "",
    });
    let bare = json!({"apiVersion": BOOTSTRAP_API, "kind": "NodeadmConfigTemplate", "spec": {"template": {}}});
    let legacy = json!({"kubeletExtraArgs": {"node-labels": "class=legacy"}});
    cluster(control_plane)
        .object(BOOTSTRAP_ROLE, bare)
        .template(
            "MachineDeployment/md-1/bootstrap",
            BOOTSTRAP_API,
            "EKSConfigTemplate",
            legacy,
        )
        .template(
            "MachineDeployment/md-1/machine",
            INFRASTRUCTURE_API,
            "AWSMachineTemplate",
            json!({"instanceType": "t3.large"}),
        )
        .machines("MachineDeployment/md-1", json!({"version": "v1.32.5"}))
}

/// `fixture` with the fields of `golden/variables.json` that `keep` chooses.
fn with_variables(mut fixture: Fixture, mut keep: impl FnMut() -> bool) -> Result<Fixture> {
    let mut variables: Value = serde_json::from_str(include_str!("../golden/variables.json"))?;
    for name in ["eks", "eksNode"] {
        variables[name]
            .as_object_mut()
            .unwrap()
            .retain(|_, _| keep());
        fixture = fixture.variable(name, variables[name].take());
    }
    Ok(fixture)
}

#[test]
fn patches_are_frozen() -> Result {
    let outcome = settle(&with_variables(mixed(), || true)?)?;
    assert_eq!(outcome.findings, []);
    testing::assert_golden("golden/patches.json", outcome.patches);
    Ok(())
}

#[test]
fn any_choice_of_fields_settles_and_writes_nothing_empty() -> Result {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..100 {
        let outcome = settle(&with_variables(mixed(), || random.bool())?)?;
        let patches = json!(outcome.patches.values().collect::<Vec<_>>()).to_string();
        for empty in [":{}", ":[]", ":\"\"", ":null"] {
            assert!(!patches.contains(empty), "{patches}");
        }
    }
    Ok(())
}

#[test]
fn unset_and_empty_variables_patch_nothing() -> Result {
    assert!(settle(&mixed())?.patches.is_empty());
    let empty = mixed()
        .variable(
            "eks",
            json!({"endpoint": {"publicCIDRs": []}, "accessEntries": [], "addons": [], "tags": {}}),
        )
        .variable("eksNode", json!({"labels": {}, "taints": []}));
    assert!(settle(&empty)?.patches.is_empty());
    Ok(())
}

#[test]
fn a_self_managed_cluster_is_left_alone() -> Result {
    let fixture = with_machine(json!({"ami": null})).kubeadm("control-plane", "v1beta2", json!({}));
    let outcome = settle(&with_variables(fixture, || true)?)?;
    assert!(outcome.patches.is_empty() && outcome.findings.is_empty());
    Ok(())
}

#[test]
fn an_unknown_api_version_is_an_error() {
    for (role, api_version, kind) in [
        (
            "control-plane",
            CONTROL_PLANE_API,
            "AWSManagedControlPlaneTemplate",
        ),
        (MACHINE_ROLE, INFRASTRUCTURE_API, "AWSMachineTemplate"),
        (BOOTSTRAP_ROLE, BOOTSTRAP_API, "NodeadmConfigTemplate"),
        (BOOTSTRAP_ROLE, BOOTSTRAP_API, "EKSConfigTemplate"),
    ] {
        let fixture =
            cluster(json!({})).template(role, &api_version.replace("beta2", ""), kind, json!({}));
        assert_fails(fixture.generate::<Eks>(), "v1 is not supported");
    }
}
