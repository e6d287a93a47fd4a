//! Cluster API's own kinds: their shape, their two versions and the names that they use.

pub mod conversion;
pub mod duration;
pub mod machines;
mod resource;
mod shape;
pub mod syntax;
pub mod version;

pub use capiwasm_manifest::json::split_api_version;
use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::WorkerKind;
pub use capiwasm_protocol::carried::{
    CLONED_FROM_GROUP_KIND, CLONED_FROM_NAME, CLUSTER_NAME_LABEL, OWNED_LABEL, pool_label,
};

use serde_json::Value;

pub use resource::{Field, Resource};
pub use shape::{
    emptied, is_converted_from_v1beta1, null_fields, suggest_field, template_ref_faults,
};

pub const GROUP: &str = "cluster.x-k8s.io";
pub const API_VERSION: &str = "cluster.x-k8s.io/v1beta2";
pub const V1BETA1: &str = "cluster.x-k8s.io/v1beta1";

pub const UPGRADE_STEP: &str = "topology.internal.cluster.x-k8s.io/upgrade-step";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub const CONVERSION_DATA: &str = "cluster.x-k8s.io/conversion-data";

/// The annotation of a pool that gives the cluster autoscaler its smallest size.
pub const AUTOSCALER_MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
/// The annotation that gives its largest size.
pub const AUTOSCALER_MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
pub const AUTOSCALER_SIZES: [&str; 2] = [AUTOSCALER_MIN, AUTOSCALER_MAX];

/// The two maps in `metadata`.
pub const SECTIONS: [&str; 2] = ["labels", "annotations"];

pub const WORKER_KINDS: [WorkerKind; 2] = [WorkerKind::MachineDeployment, WorkerKind::MachinePool];

/// The list of such pools in a class's `spec` and in a topology.
pub fn pool_list(kind: WorkerKind) -> &'static str {
    match kind {
        WorkerKind::MachineDeployment => "workers.machineDeployments",
        WorkerKind::MachinePool => "workers.machinePools",
    }
}

/// The key of such a pool in `builtin` and in a naming template's data.
pub fn pool_key(kind: WorkerKind) -> &'static str {
    match kind {
        WorkerKind::MachineDeployment => "machineDeployment",
        WorkerKind::MachinePool => "machinePool",
    }
}

/// The value at a path that was found in `object`, to be replaced.
pub fn slot<'a>(object: &'a mut Value, path: &FieldPath) -> &'a mut Value {
    let steps = path.segments().iter();
    steps.fold(object, |value, segment| match segment {
        Segment::Key(key) => &mut value[key],
        Segment::Index(index) => &mut value[index],
    })
}

/// Removes the annotations that only tools read, and the map if nothing else is in it.
pub fn drop_tool_annotations(object: &mut Value) {
    let annotations = crate::json::get_mut(object, "metadata.annotations");
    if let Some(annotations) = annotations.and_then(Value::as_object_mut) {
        annotations.remove(LAST_APPLIED);
        annotations.remove(CONVERSION_DATA);
    }
    crate::json::remove_if(object, "metadata.annotations", crate::json::is_empty);
}
