//! Rules and selectors that match nothing. They are most likely mistyped, and then guard nothing.

use std::collections::BTreeSet;

use capiwasm_manifest::{Diagnostic, groups, json};
use capiwasm_policy::{Body, Policies, REVIEW_GROUP, resource_of};
use capiwasm_protocol::{Role, template_refs};
use capiwasm_topology::{Class, Fleet};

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
    let mut kinds = vec![
        (groups::CORE, "Cluster"),
        (groups::CORE, "ClusterClass"),
        (groups::CORE, "MachineHealthCheck"),
    ];
    for (role, reference) in template_refs(class.value()) {
        if let Role::Worker(pool, ..) = role {
            kinds.push((groups::CORE, pool.name()));
        }
        let template = json::text(reference, "kind");
        let kind = match role.stays_a_template() {
            true => template,
            false => template.strip_suffix("Template").unwrap_or(template),
        };
        kinds.push((json::group(reference), kind));
    }
    kinds
}
