//! Rules and selectors that match nothing. They are most likely mistyped, and then guard nothing.

use std::collections::BTreeSet;

use capiwasm_manifest::{Diagnostic, groups, json};
use capiwasm_policy::{Body, Policies, REVIEW_GROUP, resource_of};
use capiwasm_topology::{Class, Fleet};
use serde_json::Value;

/// A warning for each rule of `policies` that names no kind that the fleets can render, and each selector
/// that selects none of their Clusters. With no class in the fleets there is nothing to go by.
pub fn idle_policies(policies: &Policies, fleets: &[&Fleet]) -> Vec<Diagnostic> {
    if policies.is_empty() {
        return Vec::new();
    }
    let classes = fleets.iter().flat_map(|fleet| {
        fleet
            .class_names()
            .filter_map(|name| fleet.class(name)?.ok())
    });
    let classes: Vec<_> = classes.collect();
    if classes.is_empty() {
        return Vec::new();
    }
    let mut kinds = BTreeSet::from([
        (REVIEW_GROUP, "ClusterChange"),
        (REVIEW_GROUP, "FleetChange"),
    ]);
    kinds.extend(classes.iter().flat_map(|class| kinds_of(class)));
    let present: Vec<_> = kinds
        .into_iter()
        .map(|(group, kind)| (group, resource_of(kind)))
        .collect();
    let names: Vec<_> = present
        .iter()
        .map(|(group, resource)| format!("{resource}.{group}"))
        .collect();

    let mut warnings = Vec::new();
    for policy in policies {
        let name = &policy.name;
        match &policy.body {
            Body::Admission { policy, .. } => {
                warnings.extend(policy.idle_rules(&present).into_iter().map(|place| {
                    Diagnostic::warning(format!(
                        "a rule of the policy {name} matches nothing in the inputs"
                    ))
                    .at(place)
                    .help(format!("there are {}", names.join(", ")))
                }))
            }
            Body::Plugin { selector, .. } => {
                let mut clusters = fleets.iter().flat_map(|fleet| {
                    fleet
                        .cluster_names()
                        .filter_map(|name| fleet.document(name).ok())
                });
                if !selector.is_empty() && !clusters.any(|cluster| selector.selects(&cluster.value))
                {
                    let problem = format!(
                        "the selector of the policy {name} matches no Cluster in the inputs"
                    );
                    warnings.push(Diagnostic::warning(problem).at(policy.location.clone()));
                }
            }
        }
    }
    warnings
}

/// The group and kind of all that a Cluster of this class can have.
fn kinds_of(class: &Class) -> Vec<(&str, &str)> {
    let spec = &class.value()["spec"];
    let mut kinds = vec![
        (groups::CORE, "Cluster"),
        (groups::CORE, "ClusterClass"),
        (groups::CORE, "MachineHealthCheck"),
    ];
    kinds.extend([&spec["infrastructure"], &spec["controlPlane"]].map(made_from));
    kinds.push(template_of(&spec["controlPlane"]["machineInfrastructure"]));
    for pool in json::items(spec, "workers.machineDeployments") {
        kinds.push((groups::CORE, "MachineDeployment"));
        kinds.extend([&pool["bootstrap"], &pool["infrastructure"]].map(template_of));
    }
    for pool in json::items(spec, "workers.machinePools") {
        kinds.push((groups::CORE, "MachinePool"));
        kinds.extend([&pool["bootstrap"], &pool["infrastructure"]].map(made_from));
    }
    kinds.retain(|(_, kind)| !kind.is_empty());
    kinds
}

fn template_of(holder: &Value) -> (&str, &str) {
    let reference = &holder["templateRef"];
    (json::group(reference), json::text(reference, "kind"))
}

fn made_from(holder: &Value) -> (&str, &str) {
    let (group, kind) = template_of(holder);
    (group, kind.strip_suffix("Template").unwrap_or(kind))
}
