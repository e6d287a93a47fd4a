//! A kubeadm object as its controllers compare it, whichever way it was written.

use capiwasm_manifest::json;
use capiwasm_topology::kubeadm::{self, Kind, Version};
use capiwasm_topology::parse_version;
use serde_json::{Value, json};

pub const HEALTH_CHECK_TIMEOUTS: [&str; 2] = [
    "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
];

/// What counts of an object when it is compared with `other`. It is v1beta2 if either of them is.
pub fn comparable(kind: Kind, object: &Value, other: &Value) -> Value {
    let is_v1beta1 = |object| Version::of(object) == Some(Version::V1Beta1);
    let mut object = if is_v1beta1(object) && is_v1beta1(other) {
        kubeadm::in_short(kind, object, Version::V1Beta1)
    } else if kind.control_plane().is_some() {
        typed(kind, object)
    } else {
        as_stored(kind, object)
    };
    kubeadm::drop_previous_defaults(kind, &mut object);
    if kind == Kind::ControlPlane {
        drop_control_plane_defaults(&mut object);
    }
    object
}

/// The object in the Go types of v1beta2, as its controller reads it.
pub fn typed(kind: Kind, object: &Value) -> Value {
    kubeadm::in_short(kind, object, Version::V1Beta2)
}

/// The topology controller compares a bootstrap template as it is stored, so there an empty list of
/// v1beta2 is a change.
fn as_stored(kind: Kind, object: &Value) -> Value {
    let mut stored = kubeadm::read_as(kind, object, Version::V1Beta2);
    if let Some(spec) = stored.get_mut("spec") {
        json::drop_nulls(spec);
    }
    stored
}

/// Those of its webhook, and what its controller adds to the configuration of every machine.
fn drop_control_plane_defaults(object: &mut Value) {
    for strategy in ["spec.rollout.strategy", "spec.rolloutStrategy"] {
        // The webhook overwrites the type, whatever it is.
        json::remove(object, &format!("{strategy}.type"));
        let surge = format!("{strategy}.rollingUpdate.maxSurge");
        json::remove_if(object, &surge, |surge| *surge == 1);
    }
    if json::at(object, "spec.replicas").is_null() {
        _ = json::set(object, "spec.replicas", 1.into());
    }
    // `PrepareKubeadmConfigsForDiff` takes an empty one to be the same as none.
    let join = "spec.kubeadmConfigSpec.joinConfiguration.controlPlane";
    json::remove_if(object, join, |join| *join == json!({}));
    // `DefaultFeatureGates` turns this gate on from Kubernetes 1.31 to 1.35.
    let version = parse_version(json::text(object, "spec.version"));
    if version.is_some_and(|version| version.major == 1 && (31..36).contains(&version.minor)) {
        let gate =
            "spec.kubeadmConfigSpec.clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode";
        json::remove_if(object, gate, |is_on| *is_on == true);
    }
}
