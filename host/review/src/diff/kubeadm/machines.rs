//! The KubeadmConfig that each new machine gets.
//!
//! The control plane's and the MachineSet's controllers create it in v1beta2, whose CRD is stricter. So
//! the API server may take a v1beta1 object, and then refuse every machine that is made from it.

use capiwasm_manifest::{FieldPath, json};
use capiwasm_protocol::Role;
use capiwasm_topology::Environment;
use capiwasm_topology::kubeadm::{Kind, Version, read_as};
use serde_json::{Value, json};

use crate::diff::Finding;

/// Refuses what the update brings about. Without `live` the object is new.
pub fn check(
    role: &Role,
    live: Option<&Value>,
    new: &Value,
    environment: &Environment,
) -> Vec<Finding> {
    let mut refused = refused_fields(new, environment);
    if let Some(live) = live.filter(|_| !refused.is_empty()) {
        let known = refused_fields(live, environment);
        refused.retain(|field| !known.contains(field));
    }
    let findings = refused.iter().map(|field| {
        Finding::error(format!(
            "{role}: no machine can be created, because v1beta2 refuses {field} of its KubeadmConfig once that is converted"
        ))
        .help("write the template in v1beta2")
    });
    findings.collect()
}

fn refused_fields(object: &Value, environment: &Environment) -> Vec<FieldPath> {
    let Some(kind @ (Kind::ControlPlane | Kind::ConfigTemplate)) = Kind::of(object) else {
        return Vec::new();
    };
    if Version::of(object) != Some(Version::V1Beta1) {
        return Vec::new();
    }
    let spec = json::take(&mut read_as(kind, object, Version::V1Beta2), kind.config());
    let Some(spec) = spec.filter(|spec| !json::is_empty(spec)) else {
        return Vec::new();
    };
    environment.refused_fields(&json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2",
        "kind": Kind::Config.name(),
        "spec": spec,
    }))
}
