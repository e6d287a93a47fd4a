//! What came of a test, for one Cluster or for several.

use std::collections::BTreeMap;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::ClusterName;

use super::Failure;
use super::coverage::{Hits, Subject};
use crate::diff::Finding;

#[derive(Default)]
pub struct Checked {
    pub failures: Vec<Failure>,
    /// The mistakes that the test does not expect, each with the first Cluster that has it.
    pub mistakes: BTreeMap<Diagnostic, ClusterName>,
    /// Whether a render was not exact.
    pub is_doubtful: bool,
    /// Whether the plugin of a policy did not run to its end.
    pub has_breakdown: bool,
    pub snapshots_written: Vec<String>,
    pub hits: Hits,
}

impl Checked {
    /// Notes which rules of plugins and policies fired.
    pub fn observe(&mut self, findings: &[Finding]) {
        self.hits
            .extend(findings.iter().filter_map(Subject::of_finding));
        self.has_breakdown |= findings.iter().any(|finding| finding.is_breakdown);
    }

    pub fn and(mut self, other: Self) -> Self {
        self.failures.extend(other.failures);
        for (mistake, cluster) in other.mistakes {
            self.mistakes.entry(mistake).or_insert(cluster);
        }
        self.is_doubtful |= other.is_doubtful;
        self.snapshots_written.extend(other.snapshots_written);
        self.hits.extend(other.hits);
        self
    }
}

impl From<Diagnostic> for Checked {
    fn from(problem: Diagnostic) -> Self {
        Self {
            failures: vec![problem.into()],
            ..Self::default()
        }
    }
}
