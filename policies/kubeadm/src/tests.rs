//! Tests of the plugin as a whole, and what the tests of its features share.

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{self, Fixture, Outcome};

use crate::Kubeadm;

pub const POOL: &str = "MachineDeployment/md-0";
pub const WORKER: &str = "MachineDeployment/md-0/bootstrap";

/// A control plane and a pool that both have the kubeadm configuration `config`.
pub fn cluster(version: &str, config: Value) -> Fixture {
    Fixture::new()
        .kubeadm("control-plane", version, config.clone())
        .kubeadm(POOL, version, config)
}

/// Runs the plugin on `v1beta2` templates, with this value of `kubeadm`.
pub fn run(config: Value, variable: Value) -> Result<Outcome> {
    cluster("v1beta2", config)
        .variable("kubeadm", variable)
        .settle::<Kubeadm>()
}

#[track_caller]
pub fn assert_refused(variable: Value, why: &str) {
    let error = run(json!({}), variable).unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

/// The ids of the rules that `config` breaks.
pub fn broken(version: &str, config: Value) -> Vec<String> {
    let outcome = cluster(version, config).validate::<Kubeadm>().unwrap();
    outcome.rules().into_iter().map(String::from).collect()
}

#[track_caller]
pub fn assert_rule(rule: Rule, trips: Value, near_miss: Value) {
    assert_eq!(broken("v1beta2", trips), [rule.id()]);
    assert_eq!(broken("v1beta2", near_miss), [""; 0]);
}

#[track_caller]
pub fn assert_limit(rule: Rule, most: usize, config: impl Fn(usize) -> Value) {
    assert_rule(rule, config(most + 1), config(most));
}

/// A list of `count` entries, each made from a name of its own.
pub fn numbered(count: usize, entry: impl Fn(&str) -> Value) -> Value {
    (0..count)
        .map(|index| entry(&format!("n{index}")))
        .collect()
}

pub fn api_server(fields: Value) -> Value {
    json!({"clusterConfiguration": {"apiServer": fields}})
}

pub fn secret() -> Value {
    json!({"name": "vault", "key": "data"})
}

pub fn control_plane(outcome: &Outcome) -> &Value {
    &outcome.spec("control-plane")["kubeadmConfigSpec"]
}

#[track_caller]
pub fn file<'a>(config: &'a Value, path: &str) -> &'a Value {
    config["files"]
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["path"] == path)
        .unwrap()
}

/// Every variable, on a control plane that has settings of its own and on a bare pool.
fn everything(version: &str) -> Result<Fixture> {
    let args = match version {
        "v1beta1" => json!({"profiling": "false", "cloud-provider": "external"}),
        _ => {
            json!([{"name": "profiling", "value": "false"}, {"name": "cloud-provider", "value": "external"}])
        }
    };
    let control_plane = json!({
        "clusterConfiguration": {"apiServer": {"certSANs": ["localhost"], "extraArgs": args}},
        "files": [{"path": "/etc/motd", "content": "Welcome.\n"}],
        "preKubeadmCommands": ["swapoff -a"],
        "users": [{"name": "ops", "shell": "/bin/bash"}],
    });
    let variables: Value = serde_json::from_str(include_str!("../golden/variables.json"))?;
    Ok(cluster(version, json!({}))
        .kubeadm("control-plane", version, control_plane)
        .template(
            "infrastructure",
            "infrastructure.cluster.x-k8s.io/v1beta2",
            "AWSClusterTemplate",
            json!({}),
        )
        .cluster(json!({"network": {"pods": ["192.168.0.0/16"], "services": ["10.128.0.0/12"]}}))
        .variable("kubeadm", variables["kubeadm"].clone())
        .variable("kubeletArgs", variables["kubeletArgs"].clone()))
}

#[test]
fn patches_are_frozen() -> Result {
    for version in ["v1beta1", "v1beta2"] {
        let outcome = everything(version)?.settle::<Kubeadm>()?;
        assert_eq!(outcome.findings, []);
        testing::assert_golden(format!("golden/patches-{version}.json"), outcome.patches);
    }
    Ok(())
}

#[test]
fn unset_and_empty_variables_patch_nothing() -> Result {
    let empty = json!({"registryMirrors": [], "extraSANs": [], "ntpServers": [], "users": [], "apiServerArgs": {}});
    for version in ["v1beta1", "v1beta2"] {
        let unset = cluster(version, json!({}));
        assert!(unset.generate::<Kubeadm>()?.patches.is_empty());
        let empty = unset
            .variable("kubeadm", empty.clone())
            .variable("kubeletArgs", json!({}));
        assert!(empty.generate::<Kubeadm>()?.patches.is_empty());
    }
    Ok(())
}

#[test]
fn an_override_replaces_the_whole_value() -> Result {
    let fixture =
        cluster("v1beta2", json!({})).variable("kubeadm", json!({"users": [{"name": "ops"}]}));
    let with = |value: Value| {
        fixture
            .clone()
            .variable_for(POOL, "kubeadm", value)
            .settle::<Kubeadm>()
    };

    let outcome = with(json!({"ntpServers": ["a"], "extraSANs": ["a"]}))?;
    assert_eq!(
        outcome.spec(WORKER),
        &json!({"ntp": {"enabled": true, "servers": ["a"]}})
    );
    assert_eq!(
        control_plane(&outcome),
        &json!({"users": [{"name": "ops", "lockPassword": true}]})
    );

    let warned = with(json!({"proxy": {"http": "http://u:p@p"}}))?;
    assert!(
        warned.findings[0]
            .message
            .ends_with("the override of MachineDeployment/md-0")
    );
    let error = with(json!({"ntpServers": [""]})).unwrap_err().to_string();
    assert!(
        error.starts_with("MachineDeployment/md-0: KUB07"),
        "{error}"
    );
    Ok(())
}

#[test]
fn the_placeholders_of_aks_are_left_alone() -> Result {
    for kind in [
        "AzureManagedControlPlaneTemplate",
        "AzureASOManagedControlPlaneTemplate",
    ] {
        let outcome = cluster("v1beta2", json!({"files": []}))
            .template(
                "control-plane",
                "infrastructure.cluster.x-k8s.io/v1beta1",
                kind,
                json!({}),
            )
            .variable("kubeadm", json!({"ntpServers": ["a"]}))
            .reconcile::<Kubeadm>()?;
        assert!(outcome.patches.is_empty() && outcome.findings.is_empty());
    }
    Ok(())
}

#[test]
fn an_unknown_api_version_fails_both_hooks() {
    let fixture = cluster("v1", json!({}));
    for result in [fixture.generate::<Kubeadm>(), fixture.validate::<Kubeadm>()] {
        assert!(
            result
                .unwrap_err()
                .to_string()
                .contains("v1 is not supported")
        );
    }
}
