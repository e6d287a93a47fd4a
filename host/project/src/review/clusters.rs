//! The review of one project's classes, and of its Clusters that have a topology.

use capiwasm_progress::Task;
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{ClusterDiff, Gate, Update, UsedProfile};
use capiwasm_review::documents::Gaps;
use capiwasm_topology::{Apply, ServerSide, StoredDefaults};
use rayon::prelude::*;

use super::{ProjectReview, ReviewOptions, notes, secrets_of, sides_of};
use crate::ProjectUpdate;

pub fn review(
    project: &ProjectUpdate,
    stored: &StoredDefaults,
    apply: Apply,
    options: &ReviewOptions,
) -> ProjectReview {
    let old = &project.old.fleet;
    let server_side = server_side(project, apply);
    let new = server_side.fleet.as_ref().unwrap_or(&project.new.fleet);
    let secrets = secrets_of(project, new, options.values);
    let mut update = Update::new(old, new, secrets.as_ref());
    update.apply = apply;
    update.stored_defaults = Some(stored);
    update.live = project.live.as_ref();
    let gate = Gate::new(old, new, project.policies.clone(), secrets.as_ref());
    let gaps = Gaps::new(sides_of(project));

    let all = update.cluster_names();
    let mut names = Vec::from_iter(all.iter().copied());
    names.retain(|name| options.selection.includes(name, &[old, new]));
    let mut classes = Vec::new();
    // Whoever asks about some Clusters has not asked about the classes that none uses.
    if names.len() == all.len() {
        classes = gate.unused_classes(update.unused_classes());
        classes.retain(|class| class.stands_despite(&gaps));
    }
    let task = Task::of(names.len(), "Clusters");
    let compare = |name: &ClusterName| {
        let mut compared = update.compared(name);
        compared.diff = compared
            .diff
            .after_apply(server_side.reports.get(name))
            .despite(&gaps);
        compared
    };
    let batches = names.par_chunks(batch_size(&gate, names.len()));
    let clusters: Vec<ClusterDiff> = batches
        .flat_map_iter(|batch| gate.clusters(batch, compare))
        .inspect(|_| task.advance(1))
        .collect();

    let mut notes = project.notes.clone();
    notes.extend(notes::not_exact(&clusters));
    notes.extend(notes::samples(&project.new.fleet));
    ProjectReview {
        name: project.name.clone(),
        old_config: project.old.config.clone(),
        new_config: project.new.config.clone(),
        notes,
        clusters,
        classes,
        documents: Vec::new(),
        profiles: UsedProfile::of(new, names.iter().copied()),
        findings: Vec::new(),
        not_reviewed: 0,
    }
}

/// A small fleet gets small batches, so that no core waits long for another.
fn batch_size(gate: &Gate, clusters: usize) -> usize {
    let for_each_core = clusters / rayon::current_num_threads();
    (for_each_core / 8).clamp(1, gate.largest_batch())
}

/// What the API server makes of the new side's files. Against a management cluster they were applied
/// when the sides were read.
fn server_side(project: &ProjectUpdate, apply: Apply) -> ServerSide {
    match (&project.live, apply) {
        (Some(live), _) => ServerSide {
            fleet: None,
            reports: live.reports.clone(),
        },
        (None, Apply::Server) => project.new.fleet.apply_server_side(&project.old.fleet),
        (None, Apply::Client) => ServerSide::default(),
    }
}
