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

use std::fs;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Placed};

/// One name for a file that paths spell in several ways. What is no file keeps its name.
fn real_path(path: impl AsRef<Path>) -> PathBuf {
    fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().to_owned())
}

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
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}
