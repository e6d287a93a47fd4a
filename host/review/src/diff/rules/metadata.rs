//! Labels and annotations. Cluster API writes them to the objects and machines that exist, and
//! leaves them out when it compares. The few that are orders to a controller have rules here.

use capiwasm_fields::Difference;
use capiwasm_protocol::Role;

use super::waiting::PAUSED;
use super::{Judgement, Subject, health};

const MANAGED_BY: &str = "cluster.x-k8s.io/managed-by";
const WATCH_FILTER: &str = "cluster.x-k8s.io/watch-filter";
const CERTIFICATES_EXPIRY: &str = "machine.cluster.x-k8s.io/certificates-expiry";

/// A field of an object's own `metadata`.
pub fn of_object(role: &Role, difference: &Difference) -> Option<Judgement> {
    let path = &difference.path;
    if path.is_under("metadata.name") {
        return Some(Judgement::unknown(format!(
            "{role}: the Cluster now refers to it by another name"
        )));
    }
    if !path.is_under_any(&["metadata.labels", "metadata.annotations"]) {
        return None;
    }
    // No controller of Cluster API runs a template, and its own metadata reaches no machine.
    if role.stays_a_template() {
        return Some(Judgement::in_place());
    }
    if path.entry_of("metadata.labels") == Some(WATCH_FILTER) {
        return Some(other_controller(role, WATCH_FILTER));
    }
    Some(match path.entry_of("metadata.annotations") {
        // The end of the Cluster's pause concerns every pool, so `doubts` has it.
        Some(PAUSED) if difference.new.is_none() && *role != Role::Cluster => unpaused(role),
        Some(MANAGED_BY) => other_controller(role, MANAGED_BY),
        _ => Judgement::in_place(),
    })
}

/// A field of the metadata that a control plane or pool gives its machines, which it has `at` this path.
pub fn of_machines(subject: &Subject, at: &str, difference: &Difference) -> Option<Judgement> {
    if !difference.path.is_under(at) {
        return None;
    }
    let annotation = difference.path.entry_of(&format!("{at}.annotations"));
    Some(match (annotation, &difference.new) {
        (Some(health::REMEDIATE), Some(_)) | (Some(health::SKIP_REMEDIATION), None) => {
            health::remediation_by_annotation(subject.role, subject.sides.new)
                .unwrap_or_else(Judgement::in_place)
        }
        (Some(CERTIFICATES_EXPIRY), _) if subject.kubeadm.is_some() => other_expiry(),
        _ => Judgement::in_place(),
    })
}

/// `EnsurePausedCondition` stops an object's controller, while the topology controller still writes to it.
fn unpaused(role: &Role) -> Judgement {
    Judgement::possible_rollout(format!(
        "{role}: this update unpauses it, so changes made while it was paused apply now and may replace machines"
    ))
}

/// `ResourceHasFilterLabel` and `IsExternallyManaged` decide which controller, if any, reconciles an object.
fn other_controller(role: &Role, key: &str) -> Judgement {
    Judgement::unknown(format!(
        "{role}: {key} changes, so another controller may take it over, or none"
    ))
}

/// `reconcileCertificateExpiry` believes the annotation over the certificates, and `ShouldRolloutBefore` acts on it.
fn other_expiry() -> Judgement {
    Judgement::possible_rollout(format!(
        "control-plane: {CERTIFICATES_EXPIRY} changes, and machines are replaced if rollout.before finds that date near"
    ))
}
