//! The API groups that decide whether an object can reach machines.

use crate::Document;

/// That of Clusters, classes and pools.
pub const CORE: &str = "cluster.x-k8s.io";
/// That of the bootstrap providers.
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
/// That of the control plane providers.
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
/// That of the infrastructure providers.
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

/// The groups whose objects make machines. Add-ons and IP pools have groups of their own.
pub const MACHINE_GROUPS: [&str; 4] = [CORE, BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE];

/// Whether it is one of [`MACHINE_GROUPS`].
pub fn is_machine_group(group: &str) -> bool {
    MACHINE_GROUPS.contains(&group)
}

/// An object's API group, which is empty for Kubernetes' core.
pub fn group_of(document: &Document) -> &str {
    crate::json::group(&document.value)
}

/// Whether an object is in one of the groups that make machines.
pub fn is_cluster_api(document: &Document) -> bool {
    is_machine_group(group_of(document))
}

/// Whether it is an object of Flux or Argo CD that applies others.
pub fn is_delivery(document: &Document) -> bool {
    matches!(
        (group_of(document), document.kind()),
        ("kustomize.toolkit.fluxcd.io", "Kustomization")
            | ("helm.toolkit.fluxcd.io", "HelmRelease")
            | ("argoproj.io", "Application" | "ApplicationSet")
    )
}
