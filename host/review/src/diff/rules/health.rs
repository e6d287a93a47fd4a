//! Health checks. They replace only machines that fail them, unless every machine does.

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_protocol::{Part, Role};
use capiwasm_topology::Rendered;
use serde_json::Value;

use super::Judgement;
use crate::diff::{Effect, Finding};

pub const REMEDIATE: &str = "cluster.x-k8s.io/remediate-machine";
pub const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";

/// The conditions of a node that works.
const HEALTHY_NODE: [(&str, &str); 5] = [
    ("Ready", "True"),
    ("DiskPressure", "False"),
    ("MemoryPressure", "False"),
    ("NetworkUnavailable", "False"),
    ("PIDPressure", "False"),
];

/// Those of a Machine that works, of the ones that a health check may name.
const HEALTHY_MACHINE: [(&str, &str); 13] = [
    ("APIServerPodHealthy", "True"),
    ("BootstrapConfigReady", "True"),
    ("ControllerManagerPodHealthy", "True"),
    ("Deleting", "False"),
    ("EtcdMemberHealthy", "True"),
    ("EtcdPodHealthy", "True"),
    ("InfrastructureReady", "True"),
    ("NodeHealthy", "True"),
    ("NodeReady", "True"),
    ("Paused", "False"),
    ("SchedulerPodHealthy", "True"),
    ("UpToDate", "True"),
    ("Updating", "False"),
];

/// A MachineHealthCheck that comes, goes or changes. See `needsRemediation`.
pub fn judge(role: &Role, sides: Sides<&Rendered>) -> Judgement {
    let Some(check) = sides.new.objects.get(role) else {
        return Judgement::in_place();
    };
    if let Some(judgement) = remediation_by_annotation(&role.owner(), sides.new) {
        return judgement;
    }
    if fails_healthy_machines(check) {
        return Judgement::unknown(format!(
            "{role}: it lists a condition that working machines have, so it may replace all of them"
        ));
    }
    Judgement::in_place()
}

fn fails_healthy_machines(check: &Value) -> bool {
    let nodes = json::items(check, "spec.checks.unhealthyNodeConditions");
    let machines = json::items(check, "spec.checks.unhealthyMachineConditions");
    lists_any(nodes, &HEALTHY_NODE) || lists_any(machines, &HEALTHY_MACHINE)
}

fn lists_any(conditions: &[Value], wanted: &[(&str, &str)]) -> bool {
    conditions.iter().any(|condition| {
        let listed = (
            json::text(condition, "type"),
            json::text(condition, "status"),
        );
        wanted.contains(&listed)
    })
}

/// `needsRemediation` fails every machine that has the annotation, and its replacement gets the
/// annotation too. `None` if the machines of `owner` do not have it, or are exempt.
pub fn remediation_by_annotation(owner: &Role, side: &Rendered) -> Option<Judgement> {
    let (machines, health) = match owner {
        Role::Worker(kind, name, _) => (
            "spec.template",
            Role::Worker(*kind, name.clone(), Some(Part::Health)),
        ),
        _ => (
            "spec.machineTemplate",
            Role::ControlPlane(Some(Part::Health)),
        ),
    };
    let machines = json::at(&side.objects[owner], machines);
    json::annotation(machines, REMEDIATE)?;
    if json::annotation(machines, SKIP_REMEDIATION).is_some() {
        return None;
    }
    let Some(check) = side.objects.get(&health) else {
        return Some(Judgement::unknown(format!(
            "{owner}: its machines have {REMEDIATE}, so any MachineHealthCheck that selects them replaces them"
        )));
    };
    // `isAllowedRemediation` stops when more machines are unhealthy than `triggerIf` allows, and a
    // remediation template leaves the work to another controller.
    if !json::at(check, "spec.remediation").is_null() {
        return Some(Judgement::unknown(format!(
            "{owner}: its machines have {REMEDIATE}, and its health check's remediation decides whether they are replaced"
        )));
    }
    let warning = Finding::warning(format!(
        "{owner}: every machine has {REMEDIATE}, new ones too, so they are replaced again and again"
    ))
    .help("annotate single Machines instead, or set rollout.after to replace each once");
    Some(Judgement::of(Effect::Replaced).saying(warning))
}
