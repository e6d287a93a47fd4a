//! `*.test.yaml` suites: [find](discover) them, [read](Suite::read) them and [run](Runner) them.
//!
//! A test that checks nothing must not pass. What can be seen in the file alone is an error when it
//! is read; the rest fails the test.

mod bounds;
mod case;
mod censor;
mod changes;
mod check;
mod checked;
mod comparison;
mod coverage;
mod discovery;
mod format;
mod inputs;
mod junit;
mod matcher;
mod messages;
mod policies;
mod query;
mod results;
mod run;
mod snapshot;

pub use coverage::{Coverage, Covered, CoveredKind, Subject};
pub use discovery::{discover, walk};
pub use format::Suite;
pub use inputs::Inputs;
// Public for the fuzz target.
pub use query::{Found, Gap, Query};
pub use results::{Failure, Results, SuiteResult, TestResult, Totals};
pub use run::{Options, Runner};
pub use snapshot::Snapshots;

use capiwasm_manifest::{Diagnostic, Placed, words};

/// An error that points at a value of the suite.
fn error_at<T>(place: &Placed<T>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).at(place.location())
}

/// Adds each of `found` as a note of one line.
fn with_messages<'a>(
    problem: Diagnostic,
    found: impl Iterator<Item = &'a Diagnostic>,
) -> Diagnostic {
    found.fold(problem, |problem, found| problem.note(found.to_string()))
}

/// The items with commas between them, or `none`.
fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let text = words::joined(items);
    if text.is_empty() { "none".into() } else { text }
}
