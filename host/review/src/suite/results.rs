//! What a run found. Serialised, this is the output of `test -o json`.

use std::fmt;
use std::time::Duration;

use capiwasm_manifest::{Diagnostic, Location, terminal_safe_lines};
use capiwasm_protocol::ClusterName;
use serde::Serialize;
use similar::TextDiff;

/// Past this, a difference is still right but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The results of all suites.
#[derive(Debug, Default, Serialize)]
pub struct Results {
    /// Why the run fails apart from its suites, such as that none was found.
    pub errors: Vec<Diagnostic>,
    /// In the order in which they were found.
    pub suites: Vec<SuiteResult>,
}

/// How many tests of all suites came to each end.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// Those that passed.
    pub passed: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those that a filter left out.
    pub left_out: usize,
}

/// The results of one suite.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SuiteResult {
    /// Its file.
    pub file: String,
    /// Why it could not be run, if it could not.
    pub errors: Vec<Diagnostic>,
    /// The tests that were run.
    pub tests: Vec<TestResult>,
    /// How many tests a filter left out.
    pub left_out: usize,
}

/// The result of one test.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    /// Its name.
    pub name: String,
    /// Whether it has no failures.
    pub passed: bool,
    /// Whether nothing is known that could make the controller's objects differ from those tested.
    pub exact: bool,
    /// The Clusters that it was run for.
    pub clusters: Vec<ClusterName>,
    /// What did not hold.
    pub failures: Vec<Failure>,
    /// The warnings of capiwasm's own rules that it does not expect. They do not fail it.
    pub warnings: Vec<Diagnostic>,
    /// The snapshot files that it wrote.
    pub snapshots_written: Vec<String>,
    /// How long it took.
    #[serde(skip)]
    pub time: Duration,
}

/// An expectation that did not hold, or why a test could not be run.
#[derive(Debug, Serialize)]
pub struct Failure {
    /// What is wrong, at its line of the suite.
    #[serde(flatten)]
    pub problem: Box<Diagnostic>,
    /// Lines that start with `-` for what was expected or was there before, and `+` for what was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
}

impl Results {
    /// The tests that were run.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.suites.iter().flat_map(|suite| &suite.tests)
    }

    /// How many tests came to each end.
    pub fn totals(&self) -> Totals {
        let passed = self.tests().filter(|test| test.passed).count();
        Totals {
            passed,
            failed: self.tests().count() - passed,
            left_out: self.suites.iter().map(|suite| suite.left_out).sum(),
        }
    }

    /// Whether there is no error, some test was run, and all that were passed.
    pub fn passed(&self) -> bool {
        self.errors.is_empty()
            && self.suites.iter().all(|suite| suite.errors.is_empty())
            && self.tests().next().is_some()
            && self.tests().all(|test| test.passed)
    }
}

impl Failure {
    pub(super) fn differing(problem: Diagnostic, expected: &str, found: &str) -> Self {
        let diff = TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_lines(expected, found);
        let problem = if expected == found {
            problem.note("only hidden values differ; --show-values shows them")
        } else {
            problem
        };
        Self {
            problem: problem.into(),
            difference: Some(diff.unified_diff().header("expected", "found").to_string()),
        }
    }

    pub(super) fn at(self, location: Option<Location>) -> Self {
        Self {
            problem: self.problem.at(location).into(),
            ..self
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Self {
        Self {
            problem: problem.into(),
            difference: None,
        }
    }
}

/// All of it, without colour.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.problem.render(false))?;
        f.write_str(&terminal_safe_lines(
            self.difference.as_deref().unwrap_or_default(),
        ))
    }
}
