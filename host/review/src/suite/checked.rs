//! What came of a test, for one Cluster or for several.

use capiwasm_manifest::Diagnostic;

use super::Failure;
use super::coverage::Hits;

#[derive(Default)]
pub struct Checked {
    pub failures: Vec<Failure>,
    /// Whether a render was not exact.
    pub is_doubtful: bool,
    pub snapshots_written: Vec<String>,
    pub hits: Hits,
}

impl Checked {
    pub fn and(mut self, other: Self) -> Self {
        self.failures.extend(other.failures);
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
