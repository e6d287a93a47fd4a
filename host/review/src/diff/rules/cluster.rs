//! The fields of the Cluster itself.

use capiwasm_fields::Difference;

use super::Judgement;

pub fn judge(difference: &Difference) -> Option<Judgement> {
    let path = &difference.path;
    if path.is_under("spec.topology") {
        // Only the topology controller acts on it, through objects that are judged themselves.
        Some(Judgement::in_place())
    } else if path.is_under("spec.availabilityGates") {
        // `setAvailableCondition` reads them for a condition.
        Some(Judgement::in_place())
    } else if path.is_under("spec.paused") {
        // The end of a pause concerns every pool, so `doubts` has it.
        Some(Judgement::in_place())
    } else if path.is_under("spec.controlPlaneEndpoint") {
        Some(endpoint(difference))
    } else if path.is_under("spec.clusterNetwork") {
        Some(network())
    } else if path.is_under_any(&["spec.infrastructureRef", "spec.controlPlaneRef"]) {
        Some(Judgement::unknown(
            "cluster: it refers to another infrastructure cluster or control plane than before",
        ))
    } else {
        None
    }
}

/// `reconcileInfrastructure` fills in an endpoint that is left out. Any other may not be the one
/// that the certificates and the nodes have.
fn endpoint(difference: &Difference) -> Judgement {
    if difference.new.is_none() {
        return Judgement::in_place();
    }
    Judgement::unknown(
        "cluster: spec.controlPlaneEndpoint changes, but the certificates and the nodes keep the endpoint that they were made with",
    )
}

/// No webhook holds it fixed and no controller compares it, but `computeClusterConfigurationAndAdditionalData`
/// gives it to new machines, and providers read it.
fn network() -> Judgement {
    Judgement::unknown(
        "cluster: spec.clusterNetwork changes. Cluster API does not move a running cluster to another network, but later machines and the provider act on it",
    )
}
