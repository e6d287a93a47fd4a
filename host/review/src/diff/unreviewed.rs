//! Results that are `unknown` for a reason that lies outside the two sides.

use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::Rendered;

use super::{ClusterDiff, Effect, Finding, Machines, Verdict};

impl ClusterDiff {
    /// A Cluster that was not compared. Nothing bounds the machines that it may lose.
    pub fn unreviewed(name: &ClusterName, why: &str) -> Self {
        Self {
            is_blind: true,
            ..Self::new(name, Verdict::Unknown, vec![Finding::unknown(why)])
        }
    }

    /// A Cluster that was not compared, and that has no machines or no reconcile to lose.
    pub fn unchecked(name: &ClusterName, verdict: Verdict, why: &str) -> Self {
        Self::new(name, verdict, vec![Finding::warning(why)])
    }

    /// Makes the fate of these groups of `live` unknown, unless they are deleted.
    pub fn doubt(&mut self, groups: impl IntoIterator<Item = Role>, live: &Rendered, why: Finding) {
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.retain(|group| !self.removed.contains(group));
        if groups.is_empty() {
            return;
        }
        for change in &mut self.changes {
            if change.effect == Effect::Replaced && groups.contains(&change.role.owner()) {
                change.effect = Effect::Unknown;
            }
        }
        for group in groups {
            self.replaced.remove(&group);
            self.replacements.remove(&group);
            let machines = Machines::of(&group, live);
            self.machines.entry(group.clone()).or_insert(machines);
            self.unknown.insert(group);
        }
        self.findings.insert(0, why);
        if self.replaced.is_empty() {
            self.verdict = if self.removed.is_empty() {
                Verdict::Unknown
            } else {
                Verdict::Removed
            };
        }
    }
}
