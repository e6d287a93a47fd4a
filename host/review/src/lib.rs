//! Test suites and fleet diffs.

pub mod diff;
pub mod documents;
mod step;
pub mod suite;

pub use capiwasm_manifest::has_manifest_ending;
