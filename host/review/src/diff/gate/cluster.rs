//! Takes one Cluster through the gate.

use capiwasm_fields::Sides;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Rendered, Report};

use super::case::{Case, borrowed};
use super::evaluate::Scene;
use super::violation::Violation;
use super::{Applied, Compared, Gate, Written};
use crate::diff::{ClusterDiff, Finding, Verdict};
use crate::secrets::{Mask, Outcome, Side};

impl Gate<'_> {
    /// The violations of a Cluster that is created.
    pub fn creation(&self, side: Side, rendered: &Rendered) -> Vec<Finding> {
        if self.applied.is_empty() {
            return Vec::new();
        }
        Case::of_creation(self, side, rendered)
            .findings(|scene| self.run_all(rendered.cluster().name(), scene))
    }

    /// Like [`cluster`](Self::cluster), for a Cluster that the fleets need not have as it is `written`.
    pub(crate) fn judge(&self, compared: Compared, written: Written) -> ClusterDiff {
        let name = compared.diff.name.clone();
        self.judge_by(compared, written, |scene| self.run_all(&name, scene))
    }

    /// `find` runs the policies. It is not called if there are none.
    pub(super) fn judge_by<'p>(
        &self,
        mut compared: Compared,
        written: Written,
        find: impl FnOnce(&Scene) -> Vec<Violation<'p>>,
    ) -> ClusterDiff {
        if compared.diff.verdict == Verdict::Refused {
            self.reconsider(&mut compared.diff, written, compared.renders.old.as_ref());
        }
        if self.applied.is_empty() {
            return compared.diff;
        }
        self.weigh_repricing(&mut compared.diff, borrowed(&compared.renders));
        let findings = Case::of_update(self, &compared, written).findings(find);
        let mut diff = compared.diff;
        diff.findings.extend(findings);
        diff.findings.sort_by_key(|finding| finding.level);
        diff
    }

    fn run_all(&self, cluster: &ClusterName, scene: &Scene) -> Vec<Violation<'_>> {
        scene.violations(self.applied_to(cluster).map(|(_, applied)| applied))
    }

    /// The policies that do not except the Cluster, each with its position among all.
    pub(super) fn applied_to(
        &self,
        cluster: &ClusterName,
    ) -> impl Iterator<Item = (usize, Applied<'_>)> {
        let policies = self.applied().enumerate();
        policies.filter(|(_, applied)| !applied.policy.excepts(cluster))
    }

    /// A text from the Cluster's or its class's files, as it may be shown.
    pub(super) fn shown(&self, written: Written, text: &str) -> String {
        let report = Report::default();
        let outcome = Outcome::Refused(&report);
        let masks = self.masks(
            written,
            Sides {
                old: outcome,
                new: outcome,
            },
        );
        masks.old.message(&masks.new.message(text))
    }

    pub(super) fn masks<'m>(
        &'m self,
        written: Written,
        outcomes: Sides<Outcome<'m>>,
    ) -> Sides<Mask<'m>> {
        let Some(secrets) = self.secrets else {
            return Sides::default();
        };
        secrets.masks(written, outcomes)
    }
}
