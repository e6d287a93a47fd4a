//! From the two sides to what was found.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use capiwasm_manifest::{Document, Error};
use capiwasm_project::{Comparison, LiveOptions, Note, NoteKind, ProjectUpdate, Selection, State};
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{ClassDiff, ClusterDiff, Gate, Update, UsedProfile, Verdict};
use capiwasm_review::documents::{self, Gaps, Objects, Remark, Repository, Sides};
use capiwasm_review::secrets::Secrets;
use capiwasm_topology::{Apply, Fleet, ServerSide, StoredDefaults};

use super::outcome::{Outcome, Review};
use super::report::named;
use super::{ApplyArg, Args, fleets};
use crate::offline::{self, count};
use crate::print;

/// Flux and Argo CD are taken to apply from the repository that the sides are in.
struct Checkout<'a>(&'a Comparison);

impl Repository for Checkout<'_> {
    fn objects_at(&self, path: &str) -> Option<Vec<Document>> {
        self.0.objects_at(path)
    }
}

impl From<ApplyArg> for Apply {
    fn from(argument: ApplyArg) -> Self {
        match argument {
            ApplyArg::Server => Self::Server,
            ApplyArg::Client => Self::Client,
        }
    }
}

pub fn review(args: &Args) -> Result<Review, Error> {
    let access = LiveOptions {
        apply: args.apply.map(Into::into),
        policies_from: args.policies_from.clone(),
        ..args.live.options()
    };
    let comparison = Comparison::read(&args.old, &args.new, &args.offline.options(), &access)?;
    if let Some(name) = &comparison.live_name {
        print::line(&format!("live: {name}"));
    }
    let apply = apply_of(&comparison, args);
    let sides: Vec<_> = comparison.projects.iter().map(sides_of).collect();
    let objects = sides.iter().flat_map(|sides| [&sides.old, &sides.new]);
    let names: BTreeSet<_> = objects
        .flat_map(|objects| objects.cluster_names())
        .collect();
    let selection = Selection::new(args.offline.clusters(), args.offline.selector());
    let all_fleets: Vec<_> = comparison.projects.iter().flat_map(fleets_of).collect();
    selection.check(&Vec::from_iter(&names), &all_fleets)?;

    let stored = comparison.stored_defaults(apply.into());
    let projects = comparison.projects.iter().zip(&stored);
    let mut review = Review {
        apply,
        projects: projects
            .map(|(project, stored)| of_clusters(project, stored, &selection, apply.into(), args))
            .collect(),
        notes: comparison.notes.iter().cloned().collect(),
    };
    let others = documents::review(&sides, &changed_clusters(&review), &Checkout(&comparison));
    for ((outcome, others), project) in review
        .projects
        .iter_mut()
        .zip(others)
        .zip(&comparison.projects)
    {
        outcome.add_documents(others, |name| selection.includes(name, &fleets_of(project)));
    }
    fleets::judge(&comparison.projects, &mut review.projects, args.show_values);
    if args.hide_values {
        let documents = review
            .projects
            .iter_mut()
            .flat_map(|project| &mut project.documents);
        documents.for_each(|diff| diff.detail = None);
    }
    let mut gaps = comparison
        .projects
        .iter()
        .flat_map(|project| &project.new.gaps);
    if names.is_empty() && review.documents().next().is_none() && !gaps.any(|gap| gap.is_related) {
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

fn fleets_of(project: &ProjectUpdate) -> [&Fleet; 2] {
    [&project.old.fleet, &project.new.fleet]
}

/// Without the flag, a management cluster shows how its objects are applied.
fn apply_of(comparison: &Comparison, args: &Args) -> ApplyArg {
    let mut live = comparison
        .projects
        .iter()
        .filter_map(|project| project.live.as_ref());
    match args.apply {
        Some(chosen) => chosen,
        None if live.any(|live| live.apply == Apply::Client) => ApplyArg::Client,
        None => ApplyArg::Server,
    }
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

/// `new` is the project's new fleet, or what applying it leaves.
pub fn secrets_of<'a>(project: &'a ProjectUpdate, new: &'a Fleet) -> Secrets<'a> {
    let old = &project.old.fleet;
    match &project.live {
        Some(live) => Secrets::new([old, new]).applying(&live.files, old),
        None => Secrets::new([old, new]),
    }
}

/// The outcome of a project's classes, and of its Clusters that have a topology.
fn of_clusters(
    project: &ProjectUpdate,
    stored: &StoredDefaults,
    selection: &Selection,
    apply: Apply,
    args: &Args,
) -> Outcome {
    let old = &project.old.fleet;
    let server_side = match (&project.live, apply) {
        (Some(live), _) => ServerSide {
            fleet: None,
            reports: live.reports.clone(),
        },
        (None, Apply::Server) => project.new.fleet.apply_server_side(old),
        (None, Apply::Client) => ServerSide::default(),
    };
    let new = server_side.fleet.as_ref().unwrap_or(&project.new.fleet);
    let secrets = (!args.show_values).then(|| secrets_of(project, new));
    let mut update = Update::new(old, new, secrets.as_ref());
    update.apply = apply;
    update.stored_defaults = Some(stored);
    update.live = project.live.as_ref();
    let gate = Gate::new(old, new, project.policies.clone(), secrets.as_ref());
    let all = update.cluster_names();
    let names: Vec<_> = all
        .iter()
        .copied()
        .filter(|name| selection.includes(name, &[old, new]))
        .collect();
    let is_whole = names.len() == all.len();
    let mut classes = if is_whole {
        gate.unused_classes(update.unused_classes())
    } else {
        Vec::new()
    };
    let gaps = Gaps::new(sides_of(project));
    classes.retain(|class| class.stands_despite(&gaps));
    let mut clusters = Vec::new();
    let Ok(()) = offline::in_order(
        &names,
        |name| {
            let mut compared = update.compared(name);
            compared.diff = compared
                .diff
                .after_apply(server_side.reports.get(*name))
                .despite(&gaps);
            gate.cluster(compared)
        },
        |_, diff| {
            clusters.push(diff);
            Ok::<_, Infallible>(())
        },
    );
    if args.hide_values {
        clusters.iter_mut().for_each(ClusterDiff::hide_values);
        classes.iter_mut().for_each(ClassDiff::hide_values);
    }
    Outcome {
        name: project.name.clone(),
        old_config: project.old.config.clone(),
        new_config: project.new.config.clone(),
        notes: project
            .notes
            .iter()
            .cloned()
            .chain(not_exact(&clusters))
            .chain(samples(&project.new.fleet))
            .collect(),
        clusters,
        classes,
        documents: Vec::new(),
        profiles: UsedProfile::of(new, names.iter().copied()),
        findings: Vec::new(),
        not_reviewed: 0,
    }
}

fn not_exact(clusters: &[ClusterDiff]) -> Option<Note> {
    let inexact = clusters.iter().filter(|diff| !diff.exact);
    let names: Vec<_> = inexact.map(|diff| &diff.name).collect();
    let message = format!("the render is not exact for {}", named(names.iter()));
    (!names.is_empty()).then(|| Note::new(NoteKind::NotExact, message))
}

fn samples(fleet: &Fleet) -> Option<Note> {
    let mut names = fleet.cluster_names();
    let message = "Clusters named sample-* are made up, one for each class that no Cluster uses";
    names
        .any(|name| fleet.is_sample(name))
        .then(|| Note::new(NoteKind::Document, message))
}

fn changed_clusters(review: &Review) -> BTreeSet<&ClusterName> {
    let is_whole = |diff: &ClusterDiff| {
        matches!(diff.verdict, Verdict::Added | Verdict::Removed) && diff.changes.is_empty()
    };
    let changed = review
        .clusters()
        .filter(|diff| diff.verdict != Verdict::Unchanged && !is_whole(diff));
    changed.map(|diff| &diff.name).collect()
}

impl Outcome {
    fn add_documents(
        &mut self,
        review: documents::Review,
        is_selected: impl Fn(&ClusterName) -> bool,
    ) {
        self.documents = review.documents;
        self.documents
            .retain(|diff| diff.clusters.is_empty() || diff.clusters.iter().any(&is_selected));
        self.not_reviewed = review.not_reviewed;
        self.notes.extend(notes_of(&review.remarks));
    }
}

/// One note for all objects of which the same is said.
fn notes_of(remarks: &[Remark]) -> Vec<Note> {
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
        Note::new(kind, format!("{each}{} {message}", named(objects.iter())))
    });
    notes.collect()
}
