//! The `builtin` variable. It describes the objects before any patch.

use capiwasm_protocol::{Part, Role};
use serde_json::{Value, json};

use crate::desired::Drafts;
use crate::render::Context;
use crate::{api, json};

/// `builtin.cluster`
pub fn cluster(context: &Context, drafts: &Drafts) -> Value {
    let object = &drafts[&Role::Cluster].value;
    let (name, class) = (context.cluster.name(), context.cluster.class_name());
    let mut builtin = json!({
        "name": name.name,
        "namespace": name.namespace,
        "uid": context.uid,
        "metadata": metadata(object),
        "topology": {
            "version": context.cluster.version(),
            "class": class.name,
            "classNamespace": class.namespace,
            "classRef": {"name": class.name, "namespace": class.namespace},
        },
    });
    for (key, field) in [
        ("serviceDomain", "serviceDomain"),
        ("services", "services.cidrBlocks"),
        ("pods", "pods.cidrBlocks"),
    ] {
        if let Some(value) = json::get(&object["spec"]["clusterNetwork"], field) {
            builtin["network"][key] = value.clone();
        }
    }
    builtin
}

/// The key in `builtin` of the control plane or of a pool, and its value.
pub fn group(
    context: &Context,
    drafts: &Drafts,
    role: &Role,
    topology: &Value,
) -> (&'static str, Value) {
    let draft = &drafts[role];
    let mut builtin = json!({"name": draft.name(), "version": context.cluster.version_of(role), "metadata": metadata(&draft.value)});
    // With no replicas in the topology, as under an autoscaler, the variable is not set either.
    if let Some(replicas) = topology.get("replicas") {
        builtin["replicas"] = replicas.clone();
    }
    let Role::Worker(kind, name, _) = role else {
        if let Some(machine) = drafts.get(&Role::ControlPlane(Some(Part::Machine))) {
            builtin["machineTemplate"]["infrastructureRef"]["name"] = machine.name().into();
        }
        return ("controlPlane", builtin);
    };
    let bootstrap = &drafts[&Role::Worker(*kind, name.clone(), Some(Part::Bootstrap))];
    let machine = &drafts[&Role::Worker(*kind, name.clone(), Some(Part::Machine))];
    builtin["class"] = topology["class"].clone();
    builtin["topologyName"] = name.as_str().into();
    builtin["bootstrap"]["configRef"]["name"] = bootstrap.name().into();
    builtin["infrastructureRef"]["name"] = machine.name().into();
    (api::pool_key(*kind), builtin)
}

fn metadata(object: &Value) -> Value {
    let mut object = json!({"metadata": object["metadata"]});
    api::drop_tool_annotations(&mut object);
    json::retain_keys(&mut object["metadata"], &api::SECTIONS);
    object["metadata"].take()
}
