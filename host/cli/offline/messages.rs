//! The errors and warnings of a fleet, each shown once with the Clusters that it concerns.

use std::collections::HashMap;

use capiwasm_manifest::{Diagnostic, Level};
use capiwasm_protocol::ClusterName;

use crate::print;

/// How many Clusters a message names.
const NAMED: usize = 3;

#[derive(Default)]
pub struct Messages<'a> {
    /// For each diagnostic, when it first came and for which Clusters.
    seen: HashMap<Diagnostic, (usize, Vec<&'a ClusterName>)>,
}

impl<'a> Messages<'a> {
    pub fn add(&mut self, cluster: &'a ClusterName, diagnostics: Vec<Diagnostic>) {
        for diagnostic in diagnostics {
            let next = self.seen.len();
            self.seen
                .entry(diagnostic)
                .or_insert((next, Vec::new()))
                .1
                .push(cluster);
        }
    }

    /// Prints the warnings, and last the errors, so that those stay on the screen.
    pub fn print(self) {
        let mut messages: Vec<_> = self.seen.into_iter().collect();
        messages.sort_by_key(|(diagnostic, (order, _))| (diagnostic.level == Level::Error, *order));
        for (diagnostic, (_, clusters)) in messages {
            let named: Vec<_> = clusters
                .iter()
                .take(NAMED)
                .map(ToString::to_string)
                .collect();
            let note = match clusters.len() {
                1 => format!("for Cluster {}", named[0]),
                all if all <= NAMED => format!("for Clusters {}", named.join(", ")),
                all => format!("for Clusters {} and {} more", named.join(", "), all - NAMED),
            };
            print::diagnostic(&diagnostic.note(note));
            print::line("");
        }
    }
}

/// Such as `1 Cluster` or `2 Clusters`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
