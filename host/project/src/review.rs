//! From the two sides of a diff to all that is found in them.

mod clusters;
mod fleets;
mod notes;
mod outcome;

use std::collections::BTreeSet;

use capiwasm_manifest::words::count;
use capiwasm_manifest::{Document, Error};
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::Verdict;
use capiwasm_review::documents::{self, Objects, Repository, Sides};
use capiwasm_review::secrets::Secrets;
use capiwasm_topology::{Apply, Fleet};

pub use self::outcome::{ProjectReview, Review};
use crate::{Comparison, Note, NoteKind, ProjectUpdate, Selection, State};

/// What the command line says about a review.
pub struct ReviewOptions {
    /// `--apply`. Without it, a management cluster shows how its objects are applied.
    pub apply: Option<Apply>,
    /// `--cluster` and `--selector`.
    pub selection: Selection,
    /// `--show-values` and `--hide-values`.
    pub values: Values,
}

/// Which values of fields a review shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// Secrets too.
    All,
    /// Those that are not sensitive.
    Harmless,
    /// None, and no message that could quote one.
    None,
}

impl Comparison {
    /// Each step needs the one before: the Clusters, the objects that are not rendered, and last
    /// the policies on whole fleets.
    pub fn review(&self, options: &ReviewOptions) -> Result<Review, Error> {
        let selection = &options.selection;
        let sides: Vec<_> = self.projects.iter().map(sides_of).collect();
        let objects = sides.iter().flat_map(|sides| [&sides.old, &sides.new]);
        let names: BTreeSet<_> = objects
            .flat_map(|objects| objects.cluster_names())
            .collect();
        let all_fleets: Vec<_> = self.projects.iter().flat_map(fleets_of).collect();
        selection.check(&Vec::from_iter(&names), &all_fleets)?;

        let apply = options.apply.unwrap_or_else(|| self.usual_apply());
        let stored = self.stored_defaults(apply);
        let projects = self.projects.iter().zip(&stored);
        let mut review = Review {
            apply,
            projects: projects
                .map(|(project, stored)| clusters::review(project, stored, apply, options))
                .collect(),
            notes: self.notes.iter().cloned().collect(),
        };
        self.review_documents(&mut review, &sides, selection);
        fleets::judge(&self.projects, &mut review.projects, options.values);
        if options.values == Values::None {
            review
                .projects
                .iter_mut()
                .for_each(ProjectReview::hide_values);
        }

        // Sides with nothing in them must not pass for an update that changes nothing.
        let mut gaps = self.projects.iter().flat_map(|project| &project.new.gaps);
        if names.is_empty()
            && review.documents().next().is_none()
            && !gaps.any(|gap| gap.is_related)
        {
            return Err(Selection::nothing_to_select());
        }
        let left_out = names
            .iter()
            .filter(|name| !selection.includes(name, &all_fleets))
            .count();
        if left_out > 0 {
            let message = format!("{} {}", selection.leaves_out(), count(left_out, "Cluster"));
            review.notes.push(Note::new(NoteKind::Flag, message));
        }
        Ok(review)
    }

    /// Server-side, unless the management cluster shows otherwise.
    fn usual_apply(&self) -> Apply {
        let mut live = self.projects.iter().flat_map(|project| &project.live);
        if live.any(|live| live.apply == Apply::Client) {
            Apply::Client
        } else {
            Apply::Server
        }
    }

    fn review_documents(&self, review: &mut Review, sides: &[Sides], selection: &Selection) {
        let found = documents::review(sides, &changed_clusters(review), self);
        for ((outcome, found), project) in review.projects.iter_mut().zip(found).zip(&self.projects)
        {
            outcome.documents = found.documents;
            // An object that belongs to no known Cluster may belong to a selected one.
            outcome.documents.retain(|diff| {
                let mut clusters = diff.clusters.iter();
                diff.clusters.is_empty()
                    || clusters.any(|name| selection.includes(name, &fleets_of(project)))
            });
            outcome.not_reviewed = found.not_reviewed;
            outcome.notes.extend(notes::of_remarks(&found.remarks));
        }
    }
}

/// Flux and Argo CD are taken to apply from the repository that the sides are in.
impl Repository for Comparison {
    fn objects_at(&self, path: &str) -> Option<Vec<Document>> {
        Comparison::objects_at(self, path)
    }
}

fn fleets_of(project: &ProjectUpdate) -> [&Fleet; 2] {
    [&project.old.fleet, &project.new.fleet]
}

fn sides_of(project: &ProjectUpdate) -> Sides<'_> {
    Sides {
        old: Objects {
            gaps: project.live.is_none().then_some(&project.old.gaps[..]),
            ..objects_of(&project.old)
        },
        new: objects_of(&project.new),
    }
}

fn objects_of(state: &State) -> Objects<'_> {
    Objects {
        fleet: &state.fleet,
        documents: &state.documents,
        foreign: &state.foreign,
        gaps: Some(&state.gaps),
    }
}

/// Those that both sides have, and that are not unchanged.
fn changed_clusters(review: &Review) -> BTreeSet<&ClusterName> {
    let changed = review
        .clusters()
        .filter(|diff| diff.verdict != Verdict::Unchanged && !diff.comes_or_goes());
    changed.map(|diff| &diff.name).collect()
}

/// `new` is the project's new fleet, or what applying it leaves.
fn secrets_of<'a>(
    project: &'a ProjectUpdate,
    new: &'a Fleet,
    values: Values,
) -> Option<Secrets<'a>> {
    if values == Values::All {
        return None;
    }
    let old = &project.old.fleet;
    Some(match &project.live {
        Some(live) => Secrets::new([old, new]).applying(&live.files, old),
        None => Secrets::new([old, new]),
    })
}
