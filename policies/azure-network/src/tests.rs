//! Tests of the plugin as a whole, and what the tests of its features share.

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{self, Fixture, Outcome};

use crate::AzureNetwork;

const V1BETA1: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
pub const INFRASTRUCTURE: &str = "infrastructure";
pub const WORKER: &str = "MachineDeployment/md-0/machine";

/// A Cluster whose AzureClusterTemplate has `spec`, and an identity unless `spec` speaks of one.
pub fn cluster(mut spec: Value) -> Fixture {
    let identity = json!({"kind": "AzureClusterIdentity", "name": "platform"});
    let fields = spec.as_object_mut().unwrap();
    fields.entry("identityRef").or_insert(identity);
    Fixture::new().template(INFRASTRUCTURE, V1BETA1, "AzureClusterTemplate", spec)
}

pub fn subnets(list: Value) -> Fixture {
    cluster(json!({"networkSpec": {"subnets": list}}))
}

pub fn balancer(fields: Value) -> Fixture {
    cluster(json!({"networkSpec": {"apiServerLB": fields}}))
}

/// A bare template, and this value of `azureNetwork`.
pub fn variable(value: Value) -> Fixture {
    cluster(json!({})).variable("azureNetwork", value)
}

/// Adds a bare control plane machine, and a worker that has `spec`.
pub fn machines(fixture: Fixture, spec: Value) -> Fixture {
    let kind = "AzureMachineTemplate";
    fixture
        .template("control-plane/machine", V1BETA1, kind, json!({}))
        .template(WORKER, V1BETA1, kind, spec)
}

pub fn subnet(name: &str, role: &str, range: &str) -> Value {
    json!({"name": name, "role": role, "cidrBlocks": [range]})
}

#[track_caller]
pub fn settle(fixture: &Fixture) -> Outcome {
    fixture.settle::<AzureNetwork>().unwrap()
}

#[track_caller]
pub fn assert_trips(rule: Rule, trips: &Fixture, near_miss: &Fixture) {
    assert_eq!(settle(trips).rules(), [rule.id()]);
    assert_eq!(settle(near_miss).findings, []);
}

/// Templates that have settings of their own for the variables to meet.
fn class() -> Fixture {
    let network = json!({
        "vnet": {"cidrBlocks": ["10.0.0.0/8"]},
        "subnets": [
            subnet("control-plane", "control-plane", "10.0.0.0/16"),
            {"name": "nodes", "role": "node", "natGateway": {"name": "egress"}},
        ],
        "apiServerLB": {"type": "Public", "sku": "Standard"},
    });
    machines(
        cluster(json!({"networkSpec": network})),
        json!({"acceleratedNetworking": true}),
    )
}

fn all_variables() -> Result<Value> {
    Ok(serde_json::from_str(include_str!(
        "../golden/variables.json"
    ))?)
}

fn with_variables(fixture: Fixture, variables: &Value) -> Fixture {
    ["azureNetwork", "azureNodeSubnet"]
        .iter()
        .fold(fixture, |fixture, name| {
            fixture.variable(name, variables[name].clone())
        })
}

#[test]
fn patches_are_frozen() -> Result {
    let bare = machines(cluster(json!({})), json!({}));
    for (fixture, name) in [(class(), "patches"), (bare, "patches-bare")] {
        let outcome = settle(&with_variables(fixture, &all_variables()?));
        assert_eq!(outcome.findings, []);
        testing::assert_golden(format!("golden/{name}.json"), outcome.patches);
    }
    Ok(())
}

#[test]
fn any_choice_of_variables_settles_and_once_unset_patches_nothing() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut variables = all_variables()?;
        let subnets = variables["azureNetwork"]["subnets"].as_array_mut().unwrap();
        subnets.retain(|_| random.bool());
        random.shuffle(subnets);
        for pointer in ["/azureNetwork/vnet", "/azureNetwork", ""] {
            let fields = variables.pointer_mut(pointer).unwrap();
            fields
                .as_object_mut()
                .unwrap()
                .retain(|_, _| random.u8(..4) > 0);
        }
        let patched = settle(&with_variables(class(), &variables)).patched;
        assert!(
            settle(&with_variables(patched, &json!({})))
                .patches
                .is_empty()
        );
    }
    Ok(())
}

#[test]
fn empty_variables_patch_nothing() {
    let empty = json!({"vnet": {"cidrBlocks": []}, "subnets": [], "excludeControlPlaneZones": []});
    for fixture in [class(), cluster(json!({}))] {
        assert!(
            settle(&fixture.variable("azureNetwork", empty.clone()))
                .patches
                .is_empty()
        );
    }
}

#[test]
fn an_unknown_api_version_is_an_error() {
    let v2 = "infrastructure.cluster.x-k8s.io/v2";
    for (role, kind) in [
        (INFRASTRUCTURE, "AzureClusterTemplate"),
        (WORKER, "AzureMachineTemplate"),
    ] {
        let fixture = Fixture::new().template(role, v2, kind, json!({}));
        for result in [
            fixture.generate::<AzureNetwork>(),
            fixture.validate::<AzureNetwork>(),
        ] {
            assert!(
                result
                    .unwrap_err()
                    .to_string()
                    .contains("v2 is not supported")
            );
        }
    }
}
