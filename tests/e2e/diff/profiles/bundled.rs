//! Updates under the bundled profiles, from `bundled.yaml`.

use capiwasm_manifest::first_document;
use serde_json::{Value, json};

use crate::diff::{Manifests, outcome};
use crate::support::Folder;

/// The kind and spec of each template, by its place in the class. `name` tells the two sides' templates apart.
fn fleet(templates: &Value, name: &str) -> Manifests {
    let mut objects = Vec::new();
    let mut holder = |place: &str, group: &str| {
        let (version, kind) = templates[place]["kind"].as_str()?.split_once(' ')?;
        let api_version = format!("{group}.cluster.x-k8s.io/{version}");
        let (kind, name) = (
            format!("{kind}Template"),
            format!("{}-{name}", place.to_lowercase()),
        );
        let spec = templates[place].get("spec").cloned().unwrap_or(json!({}));
        objects.push(json!({
            "apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": {"template": {"spec": spec}},
        }));
        Some(json!({"templateRef": {"apiVersion": api_version, "kind": kind, "name": name}}))
    };
    let mut class = json!({
        "infrastructure": holder("cluster", "infrastructure"),
        "controlPlane": holder("controlPlane", "controlplane"),
    });
    let mut topology = json!({"classRef": {"name": "class"}, "version": "v1.32.1", "controlPlane": {"replicas": 3}});
    if let Some(machine) = holder("machine", "infrastructure") {
        class["controlPlane"]["machineInfrastructure"] = machine;
    }
    if let Some(pool) = holder("pool", "infrastructure") {
        let pool = json!({"class": "pool", "infrastructure": pool, "bootstrap": holder("bootstrap", "bootstrap")});
        class["workers"] = json!({"machinePools": [pool]});
        topology["workers"] =
            json!({"machinePools": [{"name": "a", "class": "pool", "replicas": 2}]});
    }
    let mut cluster = json!({"topology": topology});
    json_patch::merge(&mut cluster, templates.get("spec").unwrap_or(&json!({})));
    for (kind, name, spec) in [
        ("ClusterClass", "class", class),
        ("Cluster", "shop", cluster),
    ] {
        objects.push(json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec}));
    }
    Manifests(objects)
}

fn table() -> Value {
    first_document(include_str!("bundled.yaml")).unwrap()
}

fn merged(base: &Value, patch: &Value) -> Value {
    let mut merged = base.clone();
    json_patch::merge(&mut merged, patch);
    merged
}

#[test]
fn updates_get_the_verdicts_that_the_providers_source_gives() {
    let table = table();
    for (name, case) in table["updates"].as_object().unwrap() {
        let old = merged(&table["base"], &case["old"]);
        let found = outcome(
            &fleet(&old, "old"),
            &fleet(&merged(&old, &case["new"]), "new"),
        );
        let replaced = case.get("replaced").cloned().unwrap_or(json!([]));
        assert_eq!(
            [&found["verdict"], &found["replaced"]],
            [&case["verdict"], &replaced],
            "{name}: {found:#}"
        );
        let words = case["says"].as_str().unwrap_or_default();
        assert!(
            found["findings"].to_string().contains(words),
            "{name}: {found:#}"
        );
    }
}

#[test]
fn the_profile_decides_the_contract() {
    for (kind, reference) in [
        (
            "v1beta2 KThreesControlPlane",
            "/spec/machineTemplate/infrastructureRef",
        ),
        (
            "v1beta1 RKE2ControlPlane",
            "/spec/machineTemplate/spec/infrastructureRef",
        ),
    ] {
        let templates =
            json!({"controlPlane": {"kind": kind}, "machine": {"kind": "v1beta2 DockerMachine"}});
        let manifests = fleet(&merged(&table()["base"], &templates), "a");
        let rendered = Folder::new()
            .write("a.yaml", manifests.text())
            .run(&["render", "a.yaml", "-o", "json"])
            .json();
        let mut objects = rendered["items"].as_array().unwrap().iter();
        assert!(
            objects.any(|object| object.pointer(reference).is_some()),
            "{kind}"
        );
    }
}
