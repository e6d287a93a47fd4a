//! What an object's group and kind say about it.

use capiwasm_manifest::Document;

pub const CORE: &str = "cluster.x-k8s.io";
const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub const RUNTIME: &str = "runtime.cluster.x-k8s.io";

/// The groups whose objects make machines. Add-ons and IP pools have groups of their own.
const MACHINE_GROUPS: [&str; 4] = [CORE, BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE];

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

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub fn is_machine_group(group: &str) -> bool {
    MACHINE_GROUPS.contains(&group)
}

pub fn is_cluster_api(document: &Document) -> bool {
    is_machine_group(group_of(document.api_version()))
}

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
    let group = group_of(api_version);
    let kind = document.kind();
    if group == CORE {
        return !CORE_KINDS.contains(&kind);
    }
    if let Some(right) = kubeadm_group(kind) {
        return group != right;
    }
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
    let is_near = |right: &&str| {
        right.len().abs_diff(group.len()) <= MAX_TYPO_EDITS
            && strsim::osa_distance(&group, right) <= MAX_TYPO_EDITS
    };
    MACHINE_GROUPS.iter().any(is_near)
}
