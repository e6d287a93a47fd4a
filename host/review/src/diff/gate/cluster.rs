//! Takes Clusters through the gate, one by one or in batches.

use capiwasm_fields::Sides;
use capiwasm_topology::{Rendered, Report};

use super::case::{Case, borrowed};
use super::{Compared, Gate, Written};
use crate::diff::{ClusterDiff, Finding, Verdict};
use crate::secrets::{Mask, Outcome, Side};

impl Gate<'_> {
    /// The violations of a Cluster that is created.
    pub fn creation(&self, side: Side, rendered: &Rendered) -> Vec<Finding> {
        if self.applied.is_empty() {
            return Vec::new();
        }
        let case = Case::of_creation(self, side, rendered);
        self.findings_of(&[case]).remove(0)
    }

    /// Like [`cluster`](Self::cluster), for a Cluster that the fleets need not have as it is `written`.
    pub(crate) fn judge(&self, compared: Compared, written: Written) -> ClusterDiff {
        self.judge_batch(vec![compared], &[written]).remove(0)
    }

    pub(super) fn judge_batch(
        &self,
        mut batch: Vec<Compared>,
        written: &[Written],
    ) -> Vec<ClusterDiff> {
        for (Compared { diff, renders }, &written) in batch.iter_mut().zip(written) {
            if diff.verdict == Verdict::Refused {
                self.reconsider(diff, written, renders.old.as_ref());
            }
        }
        if !self.applied.is_empty() {
            self.add_violations(&mut batch, written);
        }
        batch.into_iter().map(|compared| compared.diff).collect()
    }

    fn add_violations(&self, batch: &mut [Compared], written: &[Written]) {
        for Compared { diff, renders } in batch.iter_mut() {
            self.weigh_repricing(diff, borrowed(renders));
        }
        let updates = batch.iter().zip(written);
        let cases: Vec<_> = updates
            .map(|(compared, &written)| Case::of_update(self, compared, written))
            .collect();
        let findings = self.findings_of(&cases);
        for (Compared { diff, .. }, findings) in batch.iter_mut().zip(findings) {
            diff.findings.extend(findings);
            diff.findings.sort_by_key(|finding| finding.level);
        }
    }

    /// One policy runs on every case before the next starts: see
    /// [`largest_batch`](Self::largest_batch).
    fn findings_of(&self, cases: &[Case]) -> Vec<Vec<Finding>> {
        let evidence: Vec<_> = cases.iter().map(Case::evidence).collect();
        let mut trials: Vec<_> = cases
            .iter()
            .zip(&evidence)
            .map(|(case, evidence)| (case, evidence.scene(), Vec::new()))
            .collect();
        for applied in self.applied() {
            for (case, scene, violations) in &mut trials {
                if case.is_subject_to(applied) {
                    scene.add_violations(applied, violations);
                }
            }
        }
        let trials = trials.into_iter();
        trials
            .map(|(case, scene, violations)| case.findings(violations, &scene))
            .collect()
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
