//! Test suites and fleet diffs.
