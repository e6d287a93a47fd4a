//! What `render` says of its inputs.

use std::collections::BTreeSet;

use capiwasm_inputs::signs;
use capiwasm_manifest::{Diagnostic, FieldPath, Gap, Level, Loaded};

/// What the inputs hold besides a fleet.
pub struct Leftovers {
    /// How many documents are no Kubernetes objects.
    pub foreign: usize,
    /// What could not be built, or not for certain. An error means that the fleet is not whole.
    pub diagnostics: Vec<Diagnostic>,
}

impl Leftovers {
    pub(crate) fn of(loaded: &Loaded) -> Self {
        let (mut diagnostics, unrelated): (Vec<_>, Vec<_>) =
            (loaded.gaps.iter().map(Gap::diagnostic))
                .partition(|diagnostic| diagnostic.level == Level::Error);
        if !unrelated.is_empty() {
            let mut summary =
                Diagnostic::warning("parts that show no sign of Cluster API are not built");
            summary.notes = unrelated.into_iter().map(|gap| gap.message).collect();
            diagnostics.insert(0, summary);
        }
        let mut seen = BTreeSet::new();
        for object in loaded
            .documents
            .iter()
            .filter(|object| signs::is_cluster_api(object))
        {
            for unknown in object
                .origin
                .uncertainties()
                .iter()
                .filter(|one| seen.insert(&one.reason))
            {
                let message = format!(
                    "a {} may differ from what is really applied: {}",
                    object.kind(),
                    unknown.reason
                );
                diagnostics.push(
                    Diagnostic::warning(message).at(object.locate(&FieldPath::keys(["kind"]))),
                );
            }
        }
        Self {
            foreign: loaded.foreign.len(),
            diagnostics,
        }
    }
}
