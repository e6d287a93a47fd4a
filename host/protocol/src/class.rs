//! The places where a ClusterClass names its templates.

use serde_json::Value;

use crate::{Part, Role, WorkerKind};

/// Each `templateRef` of a class in v1beta2, with the role that the template has in a Cluster.
/// For a pool, the role has the name of its class of workers. The class need not be valid.
pub fn template_refs(class: &Value) -> Vec<(Role, &Value)> {
    let spec = &class["spec"];
    let mut holders = vec![
        (Role::Infrastructure, &spec["infrastructure"]),
        (Role::ControlPlane(None), &spec["controlPlane"]),
        (
            Role::ControlPlane(Some(Part::Machine)),
            &spec["controlPlane"]["machineInfrastructure"],
        ),
    ];
    for (kind, list) in [
        (WorkerKind::MachineDeployment, "machineDeployments"),
        (WorkerKind::MachinePool, "machinePools"),
    ] {
        for pool in spec["workers"][list].as_array().into_iter().flatten() {
            let name = pool["class"].as_str().unwrap_or_default();
            for (part, key) in [
                (Part::Bootstrap, "bootstrap"),
                (Part::Machine, "infrastructure"),
            ] {
                holders.push((Role::Worker(kind, name.into(), Some(part)), &pool[key]));
            }
        }
    }
    holders
        .into_iter()
        .filter_map(|(role, holder)| Some((role, holder.get("templateRef")?)))
        .collect()
}
