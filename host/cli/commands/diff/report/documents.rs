//! Objects that are not rendered, and that matter to machines.

use std::collections::BTreeMap;

use capiwasm_manifest::words::count;
use capiwasm_project::ProjectReview;

use super::{Entry, Line};

/// One entry for each reason.
pub fn entries(outcome: &ProjectReview) -> Vec<Entry> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for diff in &outcome.documents {
        groups
            .entry((diff.verdict, &diff.reason))
            .or_default()
            .push(diff);
    }
    let mut entries = Vec::new();
    for ((verdict, reason), objects) in groups {
        let mut lines = vec![(Line::Note, reason.clone())];
        for diff in &objects {
            lines.push((Line::Field, format!("{}, in {}", diff.name, diff.file)));
            let detail = diff.detail.iter().flat_map(|detail| detail.lines());
            lines.extend(detail.map(|line| (Line::Note, line.to_owned())));
        }
        entries.push(Entry {
            verdict,
            outcome: format!("{verdict}: {}", count(objects.len(), "other object")),
            subject: String::new(),
            lines,
        });
    }
    entries
}
