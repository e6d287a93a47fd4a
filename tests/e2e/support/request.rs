use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// A request as the topology controller shapes it, for the Cluster `shop/eu-7`. It has no `kind`, so
/// it suits both generation and validation. Each item's uid is its role.
pub fn request(pools: usize) -> Value {
    let item = |role: &str, holder: &str, field: &str, group: &str, kind: &str, builtin: Value| {
        json!({
            "uid": role,
            "holderReference": {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": holder, "namespace": "shop", "name": "eu-7-x2k4z", "fieldPath": field},
            "object": {
                "apiVersion": format!("{group}.cluster.x-k8s.io/v1beta2"),
                "kind": kind,
                "metadata": {"name": "template", "namespace": "shop", "uid": "0917522e", "resourceVersion": "179"},
                "spec": {"template": {"spec": {}}},
            },
            "variables": [{"name": "builtin", "value": builtin}],
        })
    };
    let control_plane = json!({"controlPlane": {"name": "eu-7-x2k4z", "version": "v1.33.1"}});
    let mut items = vec![
        item(
            "infrastructure",
            "Cluster",
            "spec.infrastructureRef",
            "infrastructure",
            "DockerClusterTemplate",
            json!({}),
        ),
        item(
            "control-plane",
            "Cluster",
            "spec.controlPlaneRef",
            "controlplane",
            "KubeadmControlPlaneTemplate",
            control_plane,
        ),
    ];
    for pool in (0..pools).map(|index| format!("md-{index}")) {
        let builtin = json!({"machineDeployment": {"name": format!("eu-7-{pool}"), "topologyName": pool, "class": "worker", "version": "v1.33.1"}});
        for (part, field, group, kind) in [
            (
                "bootstrap",
                "spec.template.spec.bootstrap.configRef",
                "bootstrap",
                "KubeadmConfigTemplate",
            ),
            (
                "machine",
                "spec.template.spec.infrastructureRef",
                "infrastructure",
                "DockerMachineTemplate",
            ),
        ] {
            items.push(item(
                &format!("MachineDeployment/{pool}/{part}"),
                "MachineDeployment",
                field,
                group,
                kind,
                builtin.clone(),
            ));
        }
    }
    let cluster = json!({"name": "eu-7", "namespace": "shop", "topology": {"version": "v1.33.1", "class": "standard"}});
    json!({"variables": [{"name": "builtin", "value": {"cluster": cluster}}], "items": items})
}

/// The message of a response, which must be a `Failure` with no patches.
#[track_caller]
pub fn failure(response: &Value) -> String {
    assert_eq!(
        (&response["status"], response.get("items")),
        (&json!("Failure"), None),
        "{response}"
    );
    response["message"].as_str().unwrap().to_owned()
}

/// A response's patches, decoded.
pub fn patches_by_uid(response: &Value) -> BTreeMap<String, Value> {
    let decode = |item: &Value| {
        let patch = BASE64_STANDARD
            .decode(item["patch"].as_str().unwrap())
            .unwrap();
        (
            item["uid"].as_str().unwrap().to_owned(),
            serde_json::from_slice(&patch).unwrap(),
        )
    };
    response["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(decode)
        .collect()
}
