//! A management cluster, or an export of one, as the old side of a diff.

mod absence;
mod history;
mod merged;
mod notes;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_live::{Coverage, Provider, Snapshot};
use capiwasm_manifest::groups::is_machine_group;
use capiwasm_manifest::{Diagnostic, Document, Error, absolute, real_path};
use capiwasm_profile::Pins;
use capiwasm_topology::{Environment, Fleet, LiveFleet, ObjectKey};

pub(crate) use merged::add_merged_policies;
pub use source::LiveOptions;
pub(crate) use source::{context_of, snapshot};

use crate::lookup::nearest_config;
use crate::side::Side;
use crate::state::has_topology;
use crate::{ProjectUpdate, State};

/// Makes both sides imitate the installed release, and keeps an export out of the new side's files.
pub(crate) fn prepare(snapshot: &Snapshot, old: &mut Side, new: &mut Side) {
    let installed = notes::installed_release(&snapshot.providers());
    for side in [&mut *old, &mut *new] {
        side.options.capi_version = side.options.capi_version.or(installed);
    }
    if let Ok(below) = real_path(&old.root).strip_prefix(real_path(&new.root))
        && !below.as_os_str().is_empty()
    {
        new.left_out.push(new.path(below));
    }
}

/// The update of the snapshot by the one project of the new side that has a fleet.
/// `projects` were read with an old side that has no objects.
pub(crate) fn update(
    snapshot: Snapshot,
    projects: Vec<ProjectUpdate>,
    old: &Side,
    new: &Side,
    options: &LiveOptions,
) -> Result<ProjectUpdate, Error> {
    let mut project = only_project(projects, new)?;
    let folder = match project.name.as_str() {
        "." => new.root.clone(),
        name => new.path(Path::new(name)),
    };
    let providers = snapshot.providers();
    let Snapshot {
        name,
        objects,
        coverage,
    } = snapshot;
    let (crds, objects): (Vec<_>, Vec<_>) = objects
        .into_iter()
        .filter(|object| !Provider::is_record(object))
        .partition(|object| object.kind() == "CustomResourceDefinition");

    let environment = as_installed(&project.new.fleet, &crds, &providers);
    let old_environment = if keeps_its_config(&project, old, &folder) {
        as_installed(&project.old.fleet, &crds, &providers)
    } else {
        project.old.config.clone_from(&project.new.config);
        project.notes.clear();
        project.policies.old.clear();
        environment.clone()
    };
    let live = LiveFleet::new(objects, &environment.namespace);
    let (files, unread) = split_files(&project.new, &live);
    if let Some(coverage) = &coverage {
        check_namespaces(&project.new.fleet, &live, coverage)?;
    }
    let absences = absence::judge(&live, &files, &environment.namespace, new, &folder)?;
    let found = notes::Found {
        name: &name,
        live: &live,
        coverage: coverage.as_ref(),
        providers: &providers,
        absences: &absences,
        unread: unread.len(),
    };
    project.notes.extend(found.notes(environment.capi_version));

    let (written, update) = live.apply(files, absences.each, &environment, options.apply);
    project.old.foreign.clone_from(&project.new.foreign);
    project
        .old
        .set_objects(written.before, &unread, old_environment);
    project.new.set_objects(written.after, &unread, environment);
    project.live = Some(update);
    Ok(project)
}

impl State {
    /// `unread` are the documents that cannot be compared, and so are taken to be the same on both sides.
    fn set_objects(
        &mut self,
        mut objects: Vec<Document>,
        unread: &[Document],
        environment: Environment,
    ) {
        objects.extend_from_slice(unread);
        let others = objects.iter().filter(|object| !has_topology(object));
        self.documents = others.cloned().collect();
        self.fleet = Fleet::new(objects, environment);
    }
}

/// One snapshot is one management cluster, and nothing says which of several projects is meant.
fn only_project(mut projects: Vec<ProjectUpdate>, new: &Side) -> Result<ProjectUpdate, Error> {
    let fleets = projects
        .iter()
        .map(|project| &project.new.fleet)
        .enumerate();
    let with_clusters = fleets
        .clone()
        .filter(|(_, fleet)| fleet.cluster_names().next().is_some());
    let mut candidates: Vec<_> = with_clusters.map(|(position, _)| position).collect();
    if candidates.is_empty() {
        // A repository of classes alone still changes the Clusters that are stored.
        let with_classes = fleets.filter(|(_, fleet)| fleet.class_names().next().is_some());
        candidates.extend(with_classes.map(|(position, _)| position));
    }
    if candidates.len() <= 1 {
        return Ok(projects.swap_remove(candidates.first().copied().unwrap_or_default()));
    }
    let names: Vec<_> = candidates
        .iter()
        .map(|at| projects[*at].name.as_str())
        .collect();
    let problem = Diagnostic::error(format!(
        "the old side is one management cluster, but {} has several: {}",
        new.name(&new.root),
        names.join(", ")
    ));
    Err(Error::unreadable(problem.help(
        "give the folder or the capiwasm.yaml of one of them as the new side",
    )))
}

/// An export may lie beside the config that is deployed. A config that was merely found above the
/// project, or from the working directory, is another management cluster's.
fn keeps_its_config(project: &ProjectUpdate, old: &Side, folder: &Path) -> bool {
    if project.name != "." {
        return false;
    }
    if old.options.config.is_some() || project.old.config == project.new.config {
        return true;
    }
    let own = nearest_config(&old.root);
    let home: Option<PathBuf> = own.and_then(|file| file.parent().map(Path::to_owned));
    home.is_some_and(|home| !absolute(folder).starts_with(home))
}

/// The API server checks objects against the CRDs that it has, whichever others the config names.
fn as_installed(fleet: &Fleet, crds: &[Document], providers: &BTreeSet<Provider>) -> Environment {
    let mut environment = fleet.environment().clone();
    environment.profiles = environment.profiles.installed(pins_of(providers));
    if !crds.is_empty() {
        environment.crds = Arc::new(environment.crds.with_installed(crds.to_vec()));
    }
    environment
}

/// Profiles name a provider as clusterctl does, but without the vendor that it puts before one name.
fn pins_of(providers: &BTreeSet<Provider>) -> Pins {
    let pins = providers.iter().filter_map(|provider| {
        let name = provider.name.trim_start_matches("k0sproject-");
        Some((name.to_owned(), provider.version.parse().ok()?))
    });
    pins.collect()
}

/// The new side's objects that can be compared with stored ones, and the others.
fn split_files(new: &State, live: &LiveFleet) -> (Vec<Document>, Vec<Document>) {
    let stored_kinds: BTreeSet<_> = live
        .written()
        .map(|(key, _)| (&key.group, &key.kind))
        .collect();
    let clusters = new.fleet.documents().filter(|object| has_topology(object));
    clusters.chain(&new.documents).cloned().partition(|object| {
        let key = ObjectKey::of(object, "");
        stored_kinds.contains(&(&key.group, &key.kind)) || is_always_read(&key)
    })
}

/// Whether a snapshot has every object of this kind that a Cluster uses. A mistyped group or kind
/// counts too, so that it is reported.
fn is_always_read(key: &ObjectKey) -> bool {
    let is_beside_machines = key.kind.ends_with("Identity")
        || key.kind.ends_with("RemediationTemplate")
        || key.kind == "MachineDrainRule";
    is_machine_group(&key.group) && !is_beside_machines || key.kind == "ClusterClass"
}

/// An object of a namespace that was not read would pass for a new one, and a class there for a
/// missing one.
fn check_namespaces(new: &Fleet, live: &LiveFleet, coverage: &Coverage) -> Result<(), Error> {
    let stored_classes: BTreeSet<_> = live
        .written()
        .filter(|(key, _)| key.kind == "ClusterClass")
        .map(|(key, _)| (&key.namespace, &key.name))
        .collect();
    let clusters = new
        .cluster_names()
        .filter_map(|name| new.document(name).ok());
    let used = clusters
        .map(|cluster| new.class_name_of(cluster))
        .filter(|class| !stored_classes.contains(&(&class.namespace, &class.name)));
    let classes = new.class_names().cloned().chain(used);
    let mut objects = new
        .cluster_names()
        .map(|name| (name.namespace.clone(), format!("Cluster {name}")))
        .chain(classes.map(|name| (name.namespace.clone(), format!("ClusterClass {name}"))));
    let Some((_, outside)) = objects.find(|(namespace, _)| !coverage.has_namespace(namespace))
    else {
        return Ok(());
    };
    let problem = Diagnostic::error(format!(
        "the new side names {outside}, and that namespace was not read"
    ));
    Err(Error::unreadable(problem.help(
        "read it too with --live-namespace, or use --namespace to set the namespace of objects that have none",
    )))
}
