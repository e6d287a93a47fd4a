//! Tests of the plugin as a whole, and what the tests of its features share.

use std::fmt::Debug;

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing;
pub use capiwasm_sdk::testing::{Fixture, Outcome};

use crate::AwsNetwork;

const INFRASTRUCTURE_API: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

/// A self-managed cluster in eu-west-1 with this `network`.
pub fn self_managed(network: Value) -> Fixture {
    let spec = json!({"region": "eu-west-1", "network": network});
    Fixture::new().template(
        "infrastructure",
        INFRASTRUCTURE_API,
        "AWSClusterTemplate",
        spec,
    )
}

/// An EKS cluster whose control plane has this `spec`.
pub fn eks(spec: Value) -> Fixture {
    Fixture::new()
        .template(
            "infrastructure",
            INFRASTRUCTURE_API,
            "AWSManagedClusterTemplate",
            json!({}),
        )
        .template(
            "control-plane",
            "controlplane.cluster.x-k8s.io/v1beta2",
            "AWSManagedControlPlaneTemplate",
            spec,
        )
}

/// A public and a private /24, from 10.0.0.0 on, for each zone of eu-west-1 in `letters`.
pub fn subnets(letters: &str) -> Value {
    let pairs = letters
        .chars()
        .flat_map(|letter| [(letter, "public"), (letter, "private")]);
    let subnet = |(index, (letter, role))| {
        json!({
            "id": format!("{role}-{letter}"),
            "availabilityZone": format!("eu-west-1{letter}"),
            "cidrBlock": format!("10.0.{index}.0/24"),
            "isPublic": role == "public",
        })
    };
    pairs.enumerate().map(subnet).collect()
}

/// A self-managed cluster in one zone, with `field` set on its private subnet.
pub fn second_subnet_with(field: &str, value: Value) -> Fixture {
    let mut subnets = subnets("a");
    subnets[1][field] = value;
    self_managed(json!({"subnets": subnets}))
}

/// The variable for a new VPC in the zones of eu-west-1 in `letters`.
pub fn layout(letters: &str) -> Value {
    let zones = Vec::from_iter(letters.chars().map(|letter| format!("eu-west-1{letter}")));
    json!({"vpcCIDR": "10.0.0.0/16", "zones": zones})
}

/// The variable for these subnets of `vpc-1`.
pub fn existing(subnets: &[&str]) -> Value {
    json!({"existing": {"vpcID": "vpc-1", "subnetIDs": subnets}})
}

pub fn settle(fixture: &Fixture) -> Result<Outcome> {
    fixture.settle::<AwsNetwork>()
}

/// Runs the plugin on a self-managed cluster, with this value of `awsNetwork`.
pub fn run(network: Value, variable: Value) -> Result<Outcome> {
    settle(&self_managed(network).variable("awsNetwork", variable))
}

#[track_caller]
pub fn assert_fails(result: Result<impl Debug>, why: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

#[track_caller]
pub fn assert_rule(rule: Rule, trips: Fixture, near_miss: Fixture) {
    assert_eq!(trips.validate::<AwsNetwork>().unwrap().rules(), [rule.id()]);
    assert_eq!(near_miss.validate::<AwsNetwork>().unwrap().findings, []);
}

/// Templates of each kind: bare, and with a network of their own.
fn templates() -> [(&'static str, Fixture); 3] {
    let vpc = json!({"cidrBlock": "10.0.0.0/16", "ipv6": {}, "subnetSchema": "PreferPublic"});
    [
        ("self-managed", self_managed(json!({}))),
        (
            "self-managed, with a network",
            self_managed(json!({"vpc": vpc, "subnets": subnets("a")})),
        ),
        ("eks", eks(json!({}))),
    ]
}

/// The patches of each of [`templates`].
fn patches(variables: &Value) -> Result<Value> {
    let mut patches = json!({});
    for (template, fixture) in templates() {
        let outcome = settle(&fixture.variable("awsNetwork", variables["awsNetwork"].clone()))?;
        assert_eq!(outcome.findings, []);
        patches[template] = json!(outcome.patches);
    }
    Ok(patches)
}

#[test]
fn patches_are_frozen() -> Result {
    let variables = serde_json::from_str(include_str!("../golden/variables.json"))?;
    testing::assert_golden("golden/patches.json", patches(&variables)?);
    Ok(())
}

#[test]
fn ranges_are_frozen_for_every_capacity() -> Result {
    let mut ranges = json!({});
    for capacity in 1..=7 {
        let mut variable = layout(&"abcdefg"[..capacity]);
        variable["zoneCapacity"] = capacity.into();
        let outcome = run(json!({}), variable)?;
        let subnets = outcome.spec("infrastructure")["network"]["subnets"]
            .as_array()
            .unwrap();
        ranges[capacity.to_string()] = subnets
            .iter()
            .map(|subnet| subnet["cidrBlock"].clone())
            .collect();
    }
    testing::assert_golden("golden/ranges.json", ranges);
    Ok(())
}

#[test]
fn an_unset_variable_patches_nothing() -> Result {
    for (_, fixture) in templates() {
        assert!(settle(&fixture)?.patches.is_empty());
    }
    Ok(())
}

#[test]
fn an_unknown_api_version_fails_every_hook() {
    let fixture = Fixture::new().template(
        "infrastructure",
        "infrastructure.cluster.x-k8s.io/v1beta1",
        "AWSClusterTemplate",
        json!({}),
    );
    assert_fails(fixture.generate::<AwsNetwork>(), "v1beta1 is not supported");
    assert_fails(fixture.validate::<AwsNetwork>(), "v1beta1 is not supported");
    assert_fails(
        fixture.compare::<AwsNetwork>(&fixture),
        "v1beta1 is not supported",
    );
}
