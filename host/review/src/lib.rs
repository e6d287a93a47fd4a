//! Test suites and fleet diffs.

pub mod diff;
pub mod documents;
pub mod secrets;
mod step;
pub mod suite;
