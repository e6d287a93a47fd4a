//! Which changes to a template reach its object. Cluster API silently drops all others.
//!
//! After the last patch, the topology controller copies a few fields of each template to its
//! object, and then restores the fields that it owns. See `updateDesiredState`, `patchObject` and
//! `patchTemplate` in its `patches` package, read at v1.13.4 and v1.14.2.
//!
//! Paths are keys joined with dots.

use crate::{CapiVersion, Role, WorkerKind};

/// The label that names an object's Cluster.
pub const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";
/// The label of every object that the topology controller manages.
pub const OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";
/// The annotation that names the template from which an object was made.
pub const CLONED_FROM_NAME: &str = "cluster.x-k8s.io/cloned-from-name";
/// The annotation that gives that template's kind and group.
pub const CLONED_FROM_GROUP_KIND: &str = "cluster.x-k8s.io/cloned-from-groupkind";

/// The label that has a pool's name in the topology.
pub const fn pool_label(kind: WorkerKind) -> &'static str {
    match kind {
        WorkerKind::MachineDeployment => "topology.cluster.x-k8s.io/deployment-name",
        WorkerKind::MachinePool => "topology.cluster.x-k8s.io/pool-name",
    }
}

/// A field that the controller copies from a patched template, unless a patch removed it whole.
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    /// Its path in the template.
    pub from: &'static str,
    /// Its path in the object.
    pub to: &'static str,
    since: CapiVersion,
}

/// A field of an object that gets back the value that it had before the patches, if it had one.
#[derive(Clone, Copy, Debug)]
pub struct Restored {
    /// The path of the map that contains it.
    pub parent: &'static str,
    /// Its key, which may contain dots.
    pub key: &'static str,
    /// The part of `builtin` that is set if the topology gives the field a value.
    pub builtin: Option<&'static str>,
    since: CapiVersion,
}

impl Copied {
    const fn new(from: &'static str, to: &'static str, since: CapiVersion) -> Self {
        Self { from, to, since }
    }

    const fn in_place(path: &'static str, since: CapiVersion) -> Self {
        Self::new(path, path, since)
    }
}

impl Restored {
    const fn new(parent: &'static str, key: &'static str) -> Self {
        Self {
            parent,
            key,
            builtin: None,
            since: CapiVersion::V1_13,
        }
    }

    const fn shown_by(mut self, builtin: &'static str) -> Self {
        self.builtin = Some(builtin);
        self
    }

    const fn since(mut self, release: CapiVersion) -> Self {
        self.since = release;
        self
    }
}

/// For an object that is made from a template, such as the control plane.
#[rustfmt::skip]
const TO_OBJECT: &[Copied] = &[
    Copied::new("spec.template.spec", "spec", CapiVersion::V1_13),
    Copied::new("spec.template.metadata.labels", "metadata.labels", CapiVersion::V1_14),
    Copied::new("spec.template.metadata.annotations", "metadata.annotations", CapiVersion::V1_14),
];

/// For the Cluster's own copy of a template.
const TO_TEMPLATE: &[Copied] = &[
    Copied::in_place("spec.template.spec", CapiVersion::V1_13),
    Copied::in_place("spec.template.metadata.labels", CapiVersion::V1_14),
    Copied::in_place("spec.template.metadata.annotations", CapiVersion::V1_14),
    Copied::in_place("metadata.labels", CapiVersion::V1_14),
    Copied::in_place("metadata.annotations", CapiVersion::V1_14),
];

/// What is restored in a control plane's `spec`, in any release. The controller lists the paths of
/// both contracts, whichever one the control plane follows.
#[rustfmt::skip]
pub const OF_CONTROL_PLANE: &[Restored] = &[
    Restored::new("spec", "version").shown_by("controlPlane.version"),
    Restored::new("spec", "replicas").shown_by("controlPlane.replicas"),
    Restored::new("spec.rollout", "after"),
    Restored::new("spec.machineTemplate", "metadata").shown_by("controlPlane.machineTemplate"),
    // Contract v1beta1.
    Restored::new("spec.machineTemplate", "infrastructureRef").shown_by("controlPlane.machineTemplate"),
    Restored::new("spec.machineTemplate", "readinessGates"),
    // v1.13.4 knows taints only at the path of contract v1beta2. v1.13.6 does as v1.14 does.
    Restored::new("spec.machineTemplate", "taints").since(CapiVersion::V1_14),
    Restored::new("spec.machineTemplate", "nodeDrainTimeout"),
    Restored::new("spec.machineTemplate", "nodeVolumeDetachTimeout"),
    Restored::new("spec.machineTemplate", "nodeDeletionTimeout"),
    // Contract v1beta2.
    Restored::new("spec.machineTemplate.spec", "infrastructureRef").shown_by("controlPlane.machineTemplate"),
    Restored::new("spec.machineTemplate.spec", "readinessGates"),
    Restored::new("spec.machineTemplate.spec", "taints"),
    Restored::new("spec.machineTemplate.spec.deletion", "nodeDrainTimeoutSeconds"),
    Restored::new("spec.machineTemplate.spec.deletion", "nodeVolumeDetachTimeoutSeconds"),
    Restored::new("spec.machineTemplate.spec.deletion", "nodeDeletionTimeoutSeconds"),
];

/// `alwaysPreserveLabelsAndAnnotations`. Before v1.14, no patch reaches the metadata.
#[rustfmt::skip]
const OF_EVERY_OBJECT: &[Restored] = &[
    Restored::new("metadata.labels", CLUSTER_NAME_LABEL).since(CapiVersion::V1_14),
    Restored::new("metadata.labels", OWNED_LABEL).since(CapiVersion::V1_14),
    Restored::new("metadata.labels", pool_label(WorkerKind::MachineDeployment)).since(CapiVersion::V1_14),
    Restored::new("metadata.labels", pool_label(WorkerKind::MachinePool)).since(CapiVersion::V1_14),
    Restored::new("metadata.annotations", CLONED_FROM_NAME).since(CapiVersion::V1_14),
    Restored::new("metadata.annotations", CLONED_FROM_GROUP_KIND).since(CapiVersion::V1_14),
];

/// The fields that a release copies from the patched template of a role.
pub fn copied(role: &Role, release: CapiVersion) -> impl Iterator<Item = Copied> + use<> {
    let fields = if role.stays_a_template() {
        TO_TEMPLATE
    } else {
        TO_OBJECT
    };
    fields
        .iter()
        .copied()
        .filter(move |field| field.since <= release)
}

/// The fields that a release then restores in the object of a role.
pub fn restored(role: &Role, release: CapiVersion) -> impl Iterator<Item = Restored> + use<> {
    let in_spec = if *role == Role::ControlPlane(None) {
        OF_CONTROL_PLANE
    } else {
        &[]
    };
    let fields = in_spec.iter().chain(OF_EVERY_OBJECT).copied();
    fields.filter(move |field| field.since <= release)
}
