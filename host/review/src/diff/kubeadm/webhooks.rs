//! What the webhooks of the kubeadm kinds refuse of an update. A render has checked the rest.

use capiwasm_protocol::Role;
use capiwasm_topology::kubeadm::{Kind, control_plane_update_faults};
use serde_json::Value;

use crate::diff::Finding;

/// Why `new` would be refused in place of `live`. Only a control plane has such rules.
pub fn check(role: &Role, live: &Value, new: &Value) -> Vec<Finding> {
    let kind = Kind::ControlPlane;
    if Kind::of(live) != Some(kind) || Kind::of(new) != Some(kind) {
        return Vec::new();
    }
    control_plane_update_faults(live, new)
        .into_iter()
        .map(|fault| Finding::error(format!("{role}: {} refuses this: {fault}", kind.name())))
        .collect()
}
