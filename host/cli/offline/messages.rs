//! The errors and warnings of a fleet, each shown once with the Clusters that it concerns.

use std::collections::HashMap;

use capiwasm_manifest::{Diagnostic, Level, words};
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
            let noun = if clusters.len() == 1 {
                "Cluster"
            } else {
                "Clusters"
            };
            let note = format!("for {noun} {}", words::abridged(clusters.iter(), NAMED));
            print::diagnostic(&diagnostic.note(note));
            print::line("");
        }
    }
}
