//! Test suites and fleet diffs.

pub mod diff;
mod step;
pub mod suite;

pub use capiwasm_manifest::has_manifest_ending;
