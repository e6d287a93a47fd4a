//! Which of the old side's policies hold for each project, however an update moves its configs.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use capiwasm_manifest::{Error, real_path};
use capiwasm_policy::{InForce, Policies};
use capiwasm_protocol::ClusterName;

use crate::side::{Project, Side};
use crate::{Note, NoteKind, ProjectUpdate, policies};

/// What one side has in the folder of one project.
#[derive(Clone, Default)]
pub struct Loaded {
    /// Empty if the side has no such folder.
    policies: Arc<Policies>,
    /// Whether the side has the folder.
    exists: bool,
    /// Whether the folder has a config of its own.
    has_config: bool,
}

/// The policies of each project of a side. Projects that use one config share one set.
/// A plugin that the `other` side has too is not loaded again.
pub fn load(
    side: &Side,
    projects: &[Option<Project>],
    other: &[Loaded],
) -> Result<Vec<Loaded>, Error> {
    let known: Vec<_> = other.iter().map(|one| one.policies.clone()).collect();
    let mut by_config: Vec<(Option<PathBuf>, Arc<Policies>)> = Vec::new();
    let mut all = Vec::new();
    for project in projects {
        let Some(project) = project else {
            all.push(Loaded::default());
            continue;
        };
        let file = project.config.file.as_ref().map(real_path);
        let policies = match by_config.iter().find(|(known, _)| *known == file) {
            Some((_, policies)) => policies.clone(),
            None => {
                let loaded = policies::load(
                    &project.config,
                    &project.loader,
                    &side.options.plugin_environment,
                    &known,
                );
                let policies = loaded.map_err(|error| side.explain(error))?;
                by_config.push((file.clone(), policies.clone()));
                policies
            }
        };
        all.push(Loaded {
            policies,
            exists: true,
            has_config: file.is_some_and(|file| file.starts_with(real_path(&project.path))),
        });
    }
    Ok(all)
}

/// One project's folder, and what each side has there.
struct Place<'a> {
    folder: &'a PathBuf,
    old: &'a Loaded,
    new: &'a Loaded,
    lost: BTreeSet<&'a ClusterName>,
    gained: BTreeSet<&'a ClusterName>,
}

/// Gives each project its policies, and a note for each that the update lifts.
pub fn settle(projects: &mut [ProjectUpdate], folders: &[PathBuf], old: &[Loaded], new: &[Loaded]) {
    let places: Vec<_> = (0..projects.len())
        .map(|index| {
            let before: BTreeSet<_> = projects[index].old.fleet.cluster_names().collect();
            let after: BTreeSet<_> = projects[index].new.fleet.cluster_names().collect();
            Place {
                folder: &folders[index],
                old: &old[index],
                new: &new[index],
                lost: &before - &after,
                gained: &after - &before,
            }
        })
        .collect();
    let in_force: Vec<_> = places
        .iter()
        .map(|place| in_force_at(place, &places))
        .collect();
    for ((project, policies), new) in projects.iter_mut().zip(in_force).zip(new) {
        if new.exists {
            project.notes.extend(lifted(&policies));
        }
        project.policies = policies;
    }
}

fn in_force_at(place: &Place, places: &[Place]) -> InForce {
    // A new folder was part of the nearest one above it. The side itself is always there.
    let around = places
        .iter()
        .filter(|other| other.old.exists && place.folder.starts_with(other.folder));
    let nearest = around.max_by_key(|other| other.folder.iter().count());
    let predecessors = places.iter().filter(|other| place.succeeds(other));
    let mut old: Vec<Arc<Policies>> = Vec::new();
    for other in nearest.into_iter().chain(predecessors) {
        if !old
            .iter()
            .any(|known| Arc::ptr_eq(known, &other.old.policies))
        {
            old.push(other.old.policies.clone());
        }
    }
    InForce {
        new: place.new.policies.clone(),
        old,
        ..InForce::default()
    }
}

impl Place<'_> {
    /// Whether Clusters come here from `other`, or its config may have: it is gone there and new here.
    fn succeeds(&self, other: &Self) -> bool {
        let takes_clusters = !self.gained.is_disjoint(&other.lost);
        let takes_config = self.new.has_config
            && !self.old.has_config
            && other.old.has_config
            && !other.new.has_config;
        takes_clusters || takes_config
    }
}

/// A note for each of the old policies that the update edits or drops.
pub fn lifted(policies: &InForce) -> BTreeSet<Note> {
    let old = policies.old.iter().flat_map(|set| set.iter());
    let notes = old.filter_map(|old| {
        let verb = match policies.new.iter().find(|new| new.name == old.name) {
            Some(new) if new.is_same_as(old) => return None,
            Some(_) => "edits",
            None => "drops",
        };
        let message = format!(
            "this change {verb} the policy {}, but its old version applies until the change is merged",
            old.name
        );
        Some(Note::new(NoteKind::Loosened, message))
    });
    notes.collect()
}
