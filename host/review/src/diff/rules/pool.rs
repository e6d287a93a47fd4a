//! The fields of a MachineDeployment or MachinePool.

use capiwasm_fields::Difference;
use capiwasm_protocol::WorkerKind;

use super::{Judgement, Subject, metadata, provider, schedule, waiting};

/// What `MachineTemplateUpToDate` compares.
const COMPARED: [&str; 4] = [
    "spec.template.spec.version",
    "spec.template.spec.failureDomain",
    "spec.template.spec.bootstrap",
    "spec.template.spec.infrastructureRef",
];

/// What `MachineTemplateDeepCopyRolloutFields` leaves out, and `syncMachines` writes to the machines that exist.
const SYNCED: [&str; 4] = [
    "spec.template.spec.minReadySeconds",
    "spec.template.spec.readinessGates",
    "spec.template.spec.deletion",
    "spec.template.spec.taints",
];

/// How a later rollout, scale-down or remediation proceeds. None of it starts one.
const PROCEDURES: [&str; 3] = [
    "spec.rollout.strategy.rollingUpdate",
    "spec.deletion.order",
    "spec.remediation.maxInFlight",
];

pub fn judge(subject: &Subject, kind: WorkerKind, difference: &Difference) -> Option<Judgement> {
    let path = &difference.path;
    if kind == WorkerKind::MachinePool && path.is_under("spec.template.spec.version") {
        Some(provider::of_pool_version(subject, difference))
    } else if path.is_under_any(&COMPARED) {
        Some(Judgement::rollout())
    } else if path.is_under_any(&SYNCED) || path.is_under_any(&PROCEDURES) {
        Some(Judgement::in_place())
    } else if path.is_under("spec.rollout.after") {
        Some(schedule::rollout_after(subject.role, difference))
    } else if path.is_under("spec.rollout.strategy.type") {
        Some(waiting::other_strategy(subject.role, difference))
    } else if kind == WorkerKind::MachinePool && path.is_under("spec.failureDomains") {
        Some(provider::of_failure_domains(subject, difference))
    } else {
        metadata::of_machines(subject, "spec.template.metadata", difference)
    }
}
