//! Policies on `fleetchanges`.

use std::sync::Arc;

use capiwasm_manifest::FieldPath;
use capiwasm_policy::{Body, Object, Policies, REVIEW_GROUP, Write};

use super::approvals::Approvals;
use super::blame::Blame;
use super::violation::{About, Violation, drop_repeats};
use super::{Age, Applied, Gate, Written, change};
use crate::diff::{ClusterDiff, Finding, Verdict};
use crate::documents::{DocumentDiff, Edit};

/// The update of one management cluster.
pub struct FleetUpdate<'a> {
    /// Its policies and its fleets.
    pub gate: &'a Gate<'a>,
    /// What it does to each Cluster.
    pub clusters: &'a [ClusterDiff],
    /// What it does to the other objects that can reach machines.
    pub documents: &'a [DocumentDiff],
}

/// One Cluster's part in an update.
pub(crate) struct Share<'a> {
    pub gate: &'a Gate<'a>,
    pub written: Written<'a>,
    pub diff: &'a ClusterDiff,
}

/// The findings of each update. A set of policies that several share judges their sum, and the first gets
/// its findings, so that splitting a fleet does not split its cost.
pub fn fleet_findings(updates: &[FleetUpdate]) -> Vec<Vec<Finding>> {
    let mut judged: Vec<&Arc<Policies>> = Vec::new();
    let mut all = Vec::new();
    for update in updates {
        let mut findings = Vec::new();
        for set in update.gate.sets() {
            if set.is_empty() || judged.iter().any(|other| Arc::ptr_eq(other, set)) {
                continue;
            }
            judged.push(set);
            let sharing = updates
                .iter()
                .filter(|other| other.gate.sets().any(|other| Arc::ptr_eq(other, set)));
            let shares: Vec<_> = sharing.clone().flat_map(FleetUpdate::shares).collect();
            let documents: Vec<_> = sharing.flat_map(|other| other.documents).collect();
            findings.extend(update.gate.judge_fleet(set, &shares, &documents));
        }
        drop_repeats(&mut findings);
        findings.extend(update.gate.clusters_without_topology(update.documents));
        all.push(findings);
    }
    all
}

impl FleetUpdate<'_> {
    fn shares(&self) -> impl Iterator<Item = Share<'_>> {
        self.clusters.iter().map(|diff| Share {
            gate: self.gate,
            written: self.gate.written(&diff.name),
            diff,
        })
    }
}

impl Gate<'_> {
    fn sets(&self) -> impl Iterator<Item = &Arc<Policies>> {
        [&self.policies.new].into_iter().chain(&self.policies.old)
    }

    /// Whether any policy is about `fleetchanges`.
    pub(crate) fn judges_fleets(&self) -> bool {
        self.applied().any(|applied| match &applied.policy.body {
            Body::Admission { policy, .. } => policy.names(REVIEW_GROUP, "fleetchanges"),
            Body::Plugin { .. } => false,
        })
    }

    /// Like [`fleet`](Self::fleet), for Clusters that the fleets need not have as they are written.
    pub(crate) fn fleet_of(&self, shares: &[Share]) -> Vec<Finding> {
        self.judge_fleet(&self.policies.new, shares, &[])
    }

    fn judge_fleet(
        &self,
        set: &Policies,
        shares: &[Share],
        documents: &[&DocumentDiff],
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for policy in set {
            let Body::Admission { policy: rules, .. } = &policy.body else {
                continue;
            };
            if !rules.names(REVIEW_GROUP, "fleetchanges") {
                continue;
            }
            let is_kept = self.policies.new.iter().any(|new| new.is_same_as(policy));
            let age = if is_kept { Age::Kept } else { Age::Lifted };
            let mut counted: Vec<_> = shares
                .iter()
                .filter(|share| !policy.excepts(&share.diff.name))
                .collect();
            let diffs: Vec<_> = counted.iter().map(|share| share.diff).collect();
            let mut documents = documents.to_vec();
            documents.retain(|document| {
                document.clusters.is_empty()
                    || !document.clusters.iter().all(|name| policy.excepts(name))
            });
            let change = change::of_fleet(&diffs, &documents);
            counted.retain(|share| share.diff.verdict != Verdict::Unchanged);
            // Otherwise a policy that fails for every update could never be repaired.
            if age == Age::Lifted && counted.is_empty() && documents.is_empty() {
                continue;
            }
            let object = Object::new(&change);
            let write = Write::between(None, Some(&object));
            for breach in write.iter().flat_map(|write| rules.check(write)) {
                let violation =
                    Violation::of_breach(Applied { policy, age }, "", &breach, About::Change);
                if violation.is_reported() {
                    findings.push(self.fleet_finding(violation, &counted, &documents));
                }
            }
        }
        findings
    }

    /// It points at what puts the most machines at risk. An override on anything that changes counts.
    fn fleet_finding(
        &self,
        mut violation: Violation,
        changed: &[&Share],
        documents: &[&DocumentDiff],
    ) -> Finding {
        // The object has only counts, which every report shows.
        violation.without_values = None;
        let uncounted = documents
            .iter()
            .find(|document| document.verdict >= Verdict::Unknown);
        let of_document =
            uncounted.and_then(|document| document.new.as_ref().or(document.old.as_ref()));
        let cause = of_document
            .map(|document| document.locate(&FieldPath::keys(["metadata", "name"])))
            .or_else(|| {
                let costliest = changed.iter().rev().max_by_key(|share| {
                    let at_risk = change::at_risk(share.diff);
                    (at_risk.max.is_none(), at_risk.min)
                })?;
                Blame::new(costliest.written, None, Some(costliest.diff)).of_change()
            });
        let mut finding = violation.finding(violation.message(), cause);
        let only_deletes = changed.len() + documents.len() > 0
            && changed.iter().all(|share| share.written.new.is_none())
            && documents
                .iter()
                .all(|document| document.change == Edit::Removed);
        let mut approvals = Approvals::of_deletions(only_deletes);
        for share in changed {
            approvals.extend(share.gate.approvals(&share.diff.name, share.written));
        }
        for document in documents {
            approvals.extend(self.document_approvals(document));
        }
        approvals.apply(&mut finding, violation.applied.policy);
        finding
    }
}
