//! What an object's group and kind say about it.

use capiwasm_manifest::Document;
use capiwasm_manifest::groups::{BOOTSTRAP, MACHINE_GROUPS};
pub use capiwasm_manifest::groups::{
    CONTROL_PLANE, CORE, group_of, is_cluster_api, is_machine_group,
};

pub const RUNTIME: &str = "runtime.cluster.x-k8s.io";

/// Every kind of the core group, as of Cluster API v1.14.
const CORE_KINDS: [&str; 8] = [
    "Cluster",
    "ClusterClass",
    "Machine",
    "MachineDeployment",
    "MachineDrainRule",
    "MachineHealthCheck",
    "MachinePool",
    "MachineSet",
];

/// `cluster.k8s.io` is two edits from the core group. With more, real groups such as `kueue.x-k8s.io` come near.
const MAX_TYPO_EDITS: usize = 2;

pub fn is_template(kind: &str) -> bool {
    kind.ends_with("Template")
}

pub fn is_part_of_class(kind: &str) -> bool {
    kind == "ClusterClass" || is_template(kind)
}

/// Whether only Cluster API has such a kind. `Cluster` is also a database's, and Rancher's.
pub fn is_only_cluster_apis(kind: &str) -> bool {
    let endings = [
        "MachineTemplate",
        "MachinePoolTemplate",
        "ControlPlane",
        "ControlPlaneTemplate",
    ];
    matches!(kind, "ClusterClass" | "MachineDeployment")
        || kind.starts_with("KubeadmConfig")
        || endings.iter().any(|ending| kind.ends_with(ending))
}

/// Credentials and drain rules are in the machines' groups, and never make or delete a machine.
pub fn leaves_machines_alone(kind: &str) -> bool {
    kind.ends_with("Identity") || kind == "MachineDrainRule"
}

/// Of the kinds that a rule names, those that belong to no namespace.
pub fn has_no_namespace(kind: &str) -> bool {
    matches!(
        kind,
        "CustomResourceDefinition" | "ExtensionConfig" | "Namespace"
    )
}

/// Whether an object is meant for Cluster API, and names a group or kind that Cluster API does not have.
pub fn is_mistyped(document: &Document) -> bool {
    let api_version = document.api_version();
    let group = group_of(document);
    let kind = document.kind();
    if group == CORE {
        return !CORE_KINDS.contains(&kind);
    }
    if let Some(right) = kubeadm_group(kind) {
        return group != right;
    }
    // Other projects have a `Cluster` too, but none of theirs names a class.
    let topology = &document.value["spec"]["topology"];
    let names_a_class = topology.get("class").or(topology.get("classRef")).is_some();
    if kind == "ClusterClass" || kind == "Cluster" && names_a_class {
        return true;
    }
    if CORE_KINDS.contains(&kind)
        && (group.is_empty() || group.contains("cluster") && group.ends_with("x-k8s.io"))
    {
        return true;
    }
    // Without a version, the whole of `apiVersion` was meant as the group.
    let written = api_version.split('/').next().unwrap_or_default();
    !is_machine_group(group) && resembles_machine_group(written)
}

fn kubeadm_group(kind: &str) -> Option<&'static str> {
    match kind {
        "KubeadmConfig" | "KubeadmConfigTemplate" => Some(BOOTSTRAP),
        "KubeadmControlPlane" | "KubeadmControlPlaneTemplate" => Some(CONTROL_PLANE),
        _ => None,
    }
}

fn resembles_machine_group(group: &str) -> bool {
    let group = group.to_lowercase();
    MACHINE_GROUPS.iter().any(|right| {
        right.len().abs_diff(group.len()) <= MAX_TYPO_EDITS
            && strsim::osa_distance(&group, right) <= MAX_TYPO_EDITS
    })
}
