//! Test suites and fleet diffs.

pub mod diff;
pub mod suite;
