//! The lines that show how a field's value changes.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use capiwasm_manifest::to_yaml;
use capiwasm_manifest::words::count;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_review::diff::Change;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{Line, VARIANTS};

const CONTEXT_LINES: usize = 2;
/// After this the lines of a long text are aligned less well, and still correctly.
const ALIGNING_TIME: Duration = Duration::from_secs(1);

/// One field, in every pool and Cluster where it changes.
#[derive(Default)]
pub struct Field<'a> {
    roles: BTreeSet<&'a Role>,
    /// For each pair of values, when it first came, and where.
    variants: HashMap<[&'a Option<Value>; 2], (usize, &'a ClusterName, &'a Role)>,
}

impl<'a> Field<'a> {
    pub fn add(&mut self, cluster: &'a ClusterName, change: &'a Change) {
        let first = (self.variants.len(), cluster, &change.role);
        self.roles.insert(&change.role);
        self.variants
            .entry([&change.before, &change.after])
            .or_insert(first);
    }

    /// Its role, unless it changes in several.
    pub fn only_role(&self) -> Option<&Role> {
        self.roles
            .first()
            .copied()
            .filter(|_| self.roles.len() == 1)
    }

    pub fn write(&self, lines: &mut Vec<(Line, String)>) {
        let mut variants: Vec<_> = self.variants.iter().collect();
        variants.sort_by_key(|(_, (order, ..))| *order);
        for (values, (_, cluster, role)) in variants.iter().take(VARIANTS) {
            if variants.len() > 1 {
                lines.push((Line::Note, format!("as in {cluster} {role}:")));
            }
            let [before, after] =
                values.map(|value| value.as_ref().map(to_yaml).unwrap_or_default());
            write_values(&before, &after, lines);
        }
        if variants.len() > VARIANTS {
            lines.push((
                Line::Note,
                format!("and {}", count(variants.len() - VARIANTS, "other value")),
            ));
        }
    }
}

fn write_values(before: &str, after: &str, lines: &mut Vec<(Line, String)>) {
    let before: Vec<_> = before.lines().collect();
    let after: Vec<_> = after.lines().collect();
    // Two hidden values look alike.
    if before == after {
        lines.extend(before.iter().map(|line| (Line::Before, line.to_string())));
        lines.extend(after.iter().map(|line| (Line::After, line.to_string())));
        if let Some((Line::After, last)) = lines.last_mut() {
            last.push_str(" (changed)");
        }
        return;
    }
    let diff = TextDiff::configure()
        .timeout(ALIGNING_TIME)
        .diff_slices(&before, &after);
    for (position, hunk) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        if position > 0 {
            lines.push((Line::Context, "...".into()));
        }
        for change in hunk.iter().flat_map(|run| diff.iter_changes(run)) {
            let line = match change.tag() {
                ChangeTag::Delete => Line::Before,
                ChangeTag::Insert => Line::After,
                ChangeTag::Equal => Line::Context,
            };
            lines.push((line, change.value().to_string()));
        }
    }
}
