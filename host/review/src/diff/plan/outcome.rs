//! From a plan to its verdict and its counts of machines.

use std::collections::HashSet;

use capiwasm_protocol::Role;
use capiwasm_topology::Rendered;

use crate::diff::rules::replicas::Resize;
use crate::diff::{Change, ClusterDiff, Effect, Machines, Severity, Verdict};

use super::Plan;

impl Plan<'_> {
    /// Its outcome, with `changes` in the place of its differences.
    pub fn outcome(&self, changes: Vec<Change>) -> ClusterDiff {
        let mut seen = HashSet::new();
        let findings = self.findings.iter().chain(&self.doubts.findings);
        let mut findings: Vec<_> = findings
            .filter(|finding| seen.insert(*finding))
            .cloned()
            .collect();
        findings.sort_by_key(|finding| finding.level);
        let mut diff = ClusterDiff::new(self.live.cluster().name(), Verdict::Unchanged, findings);
        diff.changes = changes;
        diff.upgrade.clone_from(&self.upgrade);
        // A refused update does nothing, so no doubt about its effect is left to report.
        let (Some(after), false) = (&self.after, diff.verdict == Verdict::Refused) else {
            diff.findings
                .retain(|finding| finding.level != Severity::Unknown);
            return diff;
        };
        diff.replaced = self.owners(|effect| effect == Effect::Replaced);
        diff.removed = self.owners(|effect| effect == Effect::Removed);
        diff.added = self.owners(|effect| effect == Effect::Added);
        let doubtful = &self.owners(|effect| effect == Effect::Unknown) | &self.doubts.roles;
        diff.unknown = &doubtful - &(&diff.replaced | &diff.removed);
        diff.is_blind = self.doubts.is_blind;
        diff.exact = self.live.is_exact() && after.is_exact();
        self.count_machines(&mut diff, after);
        diff.exposed = self.doubts_whole_cluster().then(|| self.all_machines());
        diff.verdict = self.verdict(&diff);
        diff
    }

    fn count_machines(&self, diff: &mut ClusterDiff, after: &Rendered) {
        let shrunk = self.owners(|effect| matches!(effect, Effect::ScaledDown | Effect::Removed));
        for role in &(&diff.replaced | &diff.unknown) | &shrunk {
            let live = Machines::of(&role, self.live);
            // A pool that is deleted loses its machines as one that is scaled to zero does.
            let resize = if after.objects.contains_key(&role) && !self.provider_deletes(&role) {
                Resize::of(&role, self.sides(after))
            } else {
                Resize::Written(0)
            };
            if shrunk.contains(&role) {
                diff.deleted.insert(role.clone(), resize.deleted(live));
            }
            if diff.replaced.contains(&role) {
                let replacements = resize.kept(live).times(self.rollouts_of(&role));
                diff.replacements.insert(role.clone(), replacements);
            }
            diff.machines.insert(role, live);
        }
        for role in &diff.added {
            let machines = Machines::of(role, after);
            diff.machines.insert(role.clone(), machines);
        }
    }

    /// Whether something is unknown that belongs to neither the control plane nor a pool.
    fn doubts_whole_cluster(&self) -> bool {
        let mut judged = self.judged.iter();
        self.doubts.of_infrastructure
            || judged.any(|judged| judged.effect == Effect::Unknown && judged.owners().is_empty())
    }

    fn all_machines(&self) -> Machines {
        let groups = self.live.cluster().machine_groups();
        groups.map(|(role, _)| Machines::of(&role, self.live)).sum()
    }

    fn provider_deletes(&self, role: &Role) -> bool {
        let mut judged = self.judged.iter();
        judged.any(|judged| judged.effect == Effect::Removed && judged.reaches.contains(role))
    }

    /// Any other change joins the first step of an upgrade, as the controller holds it back until then.
    fn rollouts_of(&self, role: &Role) -> u64 {
        let steps = self.upgrade.as_ref().map_or(0, |plan| match role {
            Role::ControlPlane(_) => plan.control_plane.len(),
            _ => plan.workers.len(),
        });
        steps.max(1) as u64
    }

    fn verdict(&self, diff: &ClusterDiff) -> Verdict {
        // What a missing answer would have changed is not in the diff, so nothing in it is certain.
        if diff.is_blind {
            return Verdict::Unknown;
        }
        if !diff.replaced.is_empty() {
            return Verdict::Replaced;
        }
        if !diff.removed.is_empty() {
            return Verdict::Removed;
        }
        if diff.exposed.is_some() || !diff.unknown.is_empty() {
            return Verdict::Unknown;
        }
        if self.judged.is_empty() {
            return Verdict::Unchanged;
        }
        Verdict::Changed
    }
}
