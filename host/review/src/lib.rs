//! Test suites and fleet diffs.

pub mod diff;
pub mod documents;
pub mod secrets;
pub mod suite;

use capiwasm_fields::step;
