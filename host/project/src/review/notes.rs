//! The notes that a review adds to those of reading the sides.

use std::collections::BTreeMap;

use capiwasm_manifest::words::abridged;
use capiwasm_review::diff::ClusterDiff;
use capiwasm_review::documents::Remark;
use capiwasm_topology::Fleet;

use crate::{Note, NoteKind};

/// How many Clusters or objects a note names.
const NAMED: usize = 5;

pub fn not_exact(clusters: &[ClusterDiff]) -> Option<Note> {
    let inexact = clusters.iter().filter(|diff| !diff.exact);
    let names: Vec<_> = inexact.map(|diff| &diff.name).collect();
    let message = format!(
        "the render is not exact for {}",
        abridged(names.iter(), NAMED)
    );
    (!names.is_empty()).then(|| Note::new(NoteKind::NotExact, message))
}

pub fn samples(fleet: &Fleet) -> Option<Note> {
    let mut names = fleet.cluster_names();
    let message = "Clusters named sample-* are made up, one for each class that no Cluster uses";
    names
        .any(|name| fleet.is_sample(name))
        .then(|| Note::new(NoteKind::Document, message))
}

/// One note for all objects of which the same is said.
pub fn of_remarks(remarks: &[Remark]) -> Vec<Note> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for remark in remarks {
        let kind = if remark.is_not_exact {
            NoteKind::NotExact
        } else {
            NoteKind::Document
        };
        groups
            .entry((kind, &remark.message))
            .or_default()
            .push(&remark.object);
    }
    let notes = groups.into_iter().map(|((kind, message), objects)| {
        let each = if objects.len() > 1 { "each of " } else { "" };
        Note::new(
            kind,
            format!("{each}{} {message}", abridged(objects.iter(), NAMED)),
        )
    });
    notes.collect()
}
