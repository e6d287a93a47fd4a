//! Clusters without a topology. Their objects are not rendered, so policies see only their `clusterchanges`.

use std::collections::BTreeMap;

use capiwasm_fields::Sides;
use capiwasm_protocol::{ClusterName, Role, WorkerKind};
use capiwasm_topology::Fleet;

use super::Gate;
use crate::diff::{ClusterDiff, Finding, Verdict};
use crate::documents::DocumentDiff;
use crate::secrets::Side;

impl Gate<'_> {
    /// The violations of the Clusters without a topology that these objects belong to.
    pub(super) fn clusters_without_topology(&self, documents: &[DocumentDiff]) -> Vec<Finding> {
        if self.applied.is_empty() {
            return Vec::new();
        }
        let mut by_cluster: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for document in documents {
            for cluster in &document.clusters {
                by_cluster.entry(cluster).or_default().push(document);
            }
        }
        let mut findings = Vec::new();
        for (name, documents) in by_cluster {
            let fleets = Sides {
                old: self.old,
                new: Some(self.new),
            };
            let presence = fleets.map(|fleet| fleet?.has_topology(name)).both();
            if presence.contains(&Some(false)) && !presence.contains(&Some(true)) {
                let written = fleets.map(|fleet| side_of(fleet?, name));
                findings.extend(
                    self.judge(diff_of(name, &documents).into(), written)
                        .findings,
                );
            }
        }
        findings
    }
}

fn side_of<'a>(fleet: &'a Fleet, name: &ClusterName) -> Option<Side<'a>> {
    let cluster = fleet.cluster_documents(name).next()?;
    Some(Side { fleet, cluster })
}

/// It has no counts, so nothing bounds the machines at risk unless objects are only added.
fn diff_of(name: &ClusterName, documents: &[&DocumentDiff]) -> ClusterDiff {
    let verdict = documents
        .iter()
        .map(|document| document.verdict)
        .fold(Verdict::Changed, Ord::max);
    let mut diff = ClusterDiff::new(name, verdict, Vec::new());
    diff.is_blind = verdict >= Verdict::Unknown;
    let removed = documents
        .iter()
        .filter(|document| document.verdict == Verdict::Removed);
    diff.removed = removed.filter_map(|document| group_of(document)).collect();
    diff
}

fn group_of(document: &DocumentDiff) -> Option<Role> {
    let name = document.name.name.clone();
    match document.name.kind.as_str() {
        "MachineDeployment" => Some(Role::Worker(WorkerKind::MachineDeployment, name, None)),
        "MachinePool" => Some(Role::Worker(WorkerKind::MachinePool, name, None)),
        kind if kind == "Cluster" || kind.ends_with("ControlPlane") => {
            Some(Role::ControlPlane(None))
        }
        _ => None,
    }
}
