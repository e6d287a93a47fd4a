//! The objects `clusterchanges` and `fleetchanges`. They are a public format, which only grows.

use std::collections::BTreeSet;

use capiwasm_fields::Sides;
use capiwasm_policy::REVIEW_GROUP;
use capiwasm_protocol::Role;
use serde_json::{Map, Value, json};

use crate::diff::{ClusterDiff, Machines, Verdict};
use crate::documents::DocumentDiff;

/// The machines that an update replaces, removes, or may replace. Each counts once.
pub fn at_risk(diff: &ClusterDiff) -> Machines {
    let roles: BTreeSet<_> = diff
        .replaced
        .iter()
        .chain(&diff.removed)
        .chain(&diff.unknown)
        .collect();
    // The files of such a Cluster could not be read or rendered.
    if roles.is_empty() && (diff.is_blind || diff.verdict == Verdict::Removed) {
        return Machines::UNKNOWN;
    }
    let counts = roles.into_iter().map(|role| {
        diff.machines
            .get(role)
            .copied()
            .unwrap_or(Machines::UNKNOWN)
    });
    let sum: Machines = counts.sum();
    let most = diff.exposed.unwrap_or(sum).max;
    Machines {
        max: most.filter(|_| !diff.is_repriced),
        ..sum
    }
}

/// `clusters` has the Cluster of each side, for its labels.
pub fn of_cluster(diff: &ClusterDiff, clusters: Sides<Option<&Value>>) -> Value {
    let mut labels = Map::new();
    // The old value wins, so an update cannot relabel its way out of a policy.
    for cluster in [clusters.new, clusters.old].into_iter().flatten() {
        labels.extend(
            cluster["metadata"]["labels"]
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
    }
    let mut removed = diff.removed.clone();
    if diff.verdict == Verdict::Removed && removed.is_empty() {
        removed.insert(Role::ControlPlane(None));
    }
    let machines = diff
        .machines
        .iter()
        .map(|(role, machines)| (role.to_string(), count(*machines)));
    let mut change = json!({
        "apiVersion": format!("{REVIEW_GROUP}/v1"),
        "kind": "ClusterChange",
        "metadata": {"name": diff.name.name, "namespace": diff.name.namespace, "labels": labels},
        "verdict": diff.verdict,
        "replaced": diff.replaced,
        "removed": removed,
        "unknown": diff.unknown,
        "added": diff.added,
        "machines": machines.collect::<Map<_, _>>(),
        "atRisk": count(at_risk(diff)),
    });
    if let Some(upgrade) = &diff.upgrade {
        change["upgrade"] = json!(upgrade);
    }
    change
}

/// `documents` are the other objects that can reach machines. Nothing counts the machines behind them.
pub fn of_fleet(clusters: &[&ClusterDiff], documents: &[&DocumentDiff]) -> Value {
    let risky = documents
        .iter()
        .filter(|document| document.verdict >= Verdict::Unknown);
    let risks = clusters
        .iter()
        .map(|diff| at_risk(diff))
        .chain(risky.map(|_| Machines::UNKNOWN));
    let verdicts: Vec<_> = clusters.iter().map(|diff| diff.verdict).collect();
    json!({
        "apiVersion": format!("{REVIEW_GROUP}/v1"),
        "kind": "FleetChange",
        "metadata": {"name": "fleet"},
        "summary": Verdict::tally(verdicts),
        "documents": Verdict::tally(documents.iter().map(|document| document.verdict)),
        "atRisk": count(risks.sum()),
    })
}

/// A policy asks `has(object.atRisk.max)`, which a null would satisfy.
fn count(Machines { min, max }: Machines) -> Value {
    match max {
        Some(max) => json!({"min": min, "max": max}),
        None => json!({"min": min}),
    }
}
