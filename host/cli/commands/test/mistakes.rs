//! The mistakes that tests came upon and did not expect.

use std::collections::HashSet;

use capiwasm_review::suite::Results;

use crate::print;

/// Prints each once, for the first test that has it.
pub fn warn(results: &Results) {
    let mut seen = HashSet::new();
    for test in results.tests() {
        let warnings = test.warnings.iter();
        for warning in warnings.filter(|warning| seen.insert(&warning.message)) {
            print::line("");
            print::diagnostic(&warning.clone().note(format!("in the test {:?}", test.name)));
        }
    }
}
