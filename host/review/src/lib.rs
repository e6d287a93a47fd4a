//! Test suites and fleet diffs.

pub mod diff;
mod step;
pub mod suite;

use std::path::Path;

/// Whether a file of this name is read when its folder is an input.
pub fn has_manifest_ending(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
}
