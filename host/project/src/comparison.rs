//! The two sides of a diff, paired project by project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Document, Error, Patterns, real_path};
use capiwasm_plugins::Plugins;
use capiwasm_policy::{InForce, Repricing};
use capiwasm_progress::Task;
use capiwasm_topology::{Apply, Fleet, LiveUpdate, StoredDefaults};
use rayon::prelude::*;

use crate::adoption::Later;
use crate::history::History;
use crate::revision::is_tracked;
use crate::side::{Age, Project, Side};
use crate::trust::{Grants, files};
use crate::{
    CONFIG_FILE, Config, LiveOptions, Note, NoteKind, Options, State, live, loosening, succession,
    unread,
};

/// All that a diff compares.
pub struct Comparison {
    /// The sides themselves, and then each folder below them that has a config on either side.
    pub projects: Vec<ProjectUpdate>,
    /// What qualifies the verdicts of all projects.
    pub notes: BTreeSet<Note>,
    /// What messages call the cluster that `live:` has read.
    pub live_name: Option<String>,
    history: Option<History>,
    old: Side,
    new: Side,
}

/// One management cluster, before and after.
pub struct ProjectUpdate {
    /// Its folder within the sides, or `.`.
    pub name: String,
    /// What is live.
    pub old: State,
    /// What is to be applied.
    pub new: State,
    /// The policies of both sides.
    pub policies: InForce,
    /// What qualifies its verdicts.
    pub notes: Vec<Note>,
    /// If the old side is a management cluster or an export. `new` is then what it holds afterwards.
    pub live: Option<LiveUpdate>,
}

/// The projects of one side, in the order of their folders. `None` where the side lacks the folder.
type Projects = Vec<Option<Project>>;

/// How the new side's configs choose what is read.
#[derive(Default)]
struct Coverage {
    /// Whether one has typed inputs.
    is_listed: bool,
    /// Whether the old side is read with one of them.
    is_new: bool,
    ignored: Vec<Patterns>,
}

impl Comparison {
    /// Each side is a PATH or `git:REV[:PATH]`, and the old one may be `live:[CONTEXT]`. Only the
    /// options are trusted.
    pub fn read(
        old: &Path,
        new: &Path,
        options: &Options,
        access: &LiveOptions,
    ) -> Result<Self, Error> {
        let context = live::context_of(old);
        // A management cluster has no files and no config, like standard input.
        let old = context.map_or(old, |_| Path::new("-"));
        if !options.allow_exec {
            let named = options
                .config
                .iter()
                .chain(&options.env_files)
                .chain(&options.crds);
            let mut named = named.chain(options.plugin_files());
            named.try_for_each(|path| files::check_named(path))?;
        }
        let _task = Task::start("Reading both sides");
        let (old, new) = rayon::join(|| Side::open(old, options), || Side::open(new, options));
        let mut comparison = Self {
            projects: Vec::new(),
            notes: BTreeSet::new(),
            live_name: None,
            history: None,
            old: old?,
            new: new?,
        };
        comparison.old.leave_out_other(&comparison.new.root);
        comparison.new.leave_out_other(&comparison.old.root);
        // The snapshot comes first, since its release of Cluster API decides how both sides are rendered.
        let snapshot = live::snapshot(&mut comparison.old, context, access)?;
        if let Some(snapshot) = &snapshot {
            live::prepare(snapshot, &mut comparison.old, &mut comparison.new);
        }
        comparison.read_projects(options)?;
        if let Some(snapshot) = snapshot {
            comparison.live_name = context.map(|_| snapshot.name.clone());
            let projects = std::mem::take(&mut comparison.projects);
            let update = live::update(snapshot, projects, &comparison.old, &comparison.new, access);
            let mut update = update?;
            let merged = access.policies_from.as_deref();
            live::add_merged_policies(&mut update, &mut comparison.new, merged)?;
            comparison.projects = vec![update];
        } else {
            for project in &mut comparison.projects {
                project.new.fleet.add_samples_after(&mut project.old.fleet);
            }
        }
        comparison.notes.append(&mut comparison.old.notes);
        comparison.notes.append(&mut comparison.new.notes);
        Ok(comparison)
    }

    /// For each project, what the old side's history says of its Clusters' stored defaults.
    pub fn stored_defaults(&self, apply: Apply) -> Vec<StoredDefaults> {
        let fleets: Vec<_> = self.projects.iter().map(|one| &one.old.fleet).collect();
        match self
            .history
            .as_ref()
            .filter(|_| fleets.iter().copied().any(has_past))
        {
            Some(history) => history.stored_defaults(&fleets, apply),
            None => fleets.iter().map(|_| StoredDefaults::default()).collect(),
        }
    }

    /// The objects that either side has at a path of its repository, such as one that Flux applies.
    /// `None` if neither has finished manifests there.
    pub fn objects_at(&self, path: &str) -> Option<Vec<Document>> {
        let sides = [&self.old, &self.new].into_iter();
        let found: Vec<_> = sides.filter_map(|side| side.objects_at(path)).collect();
        (!found.is_empty()).then(|| found.into_iter().flatten().collect())
    }

    /// Every config is read and restricted before anything that a config names is.
    fn read_projects(&mut self, options: &Options) -> Result<(), Error> {
        let folders = self.folders(options);
        let mut old = projects(&mut self.old, &folders, Age::Old)?;
        let mut new = projects(&mut self.new, &folders, Age::New)?;
        if !options.allow_exec {
            self.restrict(&mut old, &mut new, options)?;
        }
        let coverage = self.adopt(&folders, &mut old, &new)?;
        let mut notes = vec![Vec::new(); folders.len()];
        let mut repricings = vec![Repricing::default(); folders.len()];
        for (index, (old, new)) in old.iter_mut().zip(&mut new).enumerate() {
            if let (Some(old), Some(new)) = (old, new) {
                share_profiles(old, new, options).map_err(|error| self.new.explain(error))?;
                notes[index].extend(loosening::notes(&old.config, &new.config, options));
                repricings[index] = loosening::repricing(&old.config, &new.config);
                share_built_in_rules(&mut old.config, &mut new.config);
            }
        }
        self.history = History::of(&self.old, &folders, &old, options);
        let old_policies = succession::load(&self.old, &old, &[])?;
        let new_policies = succession::load(&self.new, &new, &old_policies)?;
        let (old, new) = rayon::join(|| states(&self.old, old), || states(&self.new, new));
        let states = old?.into_iter().zip(new?);
        for ((folder, mut notes), (old, new)) in folders.iter().zip(notes).zip(states) {
            notes.extend(loosening::other_carried_profiles(&old, &new));
            let is_top = folder.as_os_str().is_empty();
            self.projects.push(ProjectUpdate {
                name: if is_top {
                    ".".into()
                } else {
                    folder.display().to_string()
                },
                old,
                new,
                policies: InForce::default(),
                notes,
                live: None,
            });
        }
        succession::settle(&mut self.projects, &folders, &old_policies, &new_policies);
        for (project, repricing) in self.projects.iter_mut().zip(repricings) {
            project.policies.repricing = repricing;
        }
        self.find_unread(coverage);
        Ok(())
    }

    /// Reads each project that the old side has no config for with the new side's inputs.
    fn adopt(
        &mut self,
        folders: &[PathBuf],
        old: &mut Projects,
        new: &Projects,
    ) -> Result<Coverage, Error> {
        let mut coverage = Coverage::default();
        // An export has objects, and no files to build them from.
        if self.old.in_place_of_files.is_some() {
            return Ok(coverage);
        }
        for ((folder, old), new) in folders.iter().zip(old).zip(new) {
            let Some(project) = new else { continue };
            coverage.is_listed |= project.config.has_typed_inputs();
            coverage.ignored.push(project.config.ignored());
            if let Some(later) = Later::of(&self.new, Some(project))
                && later
                    .lend(&mut self.old, folder, old)
                    .map_err(|error| self.old.explain(error))?
            {
                coverage.is_new = true;
                let file = self.new.name(&self.new.path(folder).join(CONFIG_FILE));
                let message = format!("this change adds {file}, so both sides are read as it says");
                self.notes.insert(Note::new(NoteKind::WorkingTree, message));
            }
        }
        Ok(coverage)
    }

    /// A config that the change itself adds must not be able to hide a part of that change.
    fn find_unread(&mut self, coverage: Coverage) {
        if !self.old.root.is_dir() || !self.new.root.is_dir() {
            return;
        }
        if coverage.is_new {
            let files = unread::changed_files(&self.old, &self.new, &self.projects, &[]);
            let gaps = files.iter().map(|file| unread::gap(file));
            self.projects[0].new.gaps.extend(gaps);
        } else if coverage.is_listed {
            let files =
                unread::changed_files(&self.old, &self.new, &self.projects, &coverage.ignored);
            self.notes.extend(unread::note(&files));
        }
    }

    /// The folders of the projects, relative to the sides. The first is empty, for the sides themselves.
    fn folders(&mut self, options: &Options) -> Vec<PathBuf> {
        let below = &self.old.project_folders | &self.new.project_folders;
        let Some(chosen) = &options.config else {
            return [PathBuf::new()].into_iter().chain(below).collect();
        };
        for side in [&self.old, &self.new] {
            let folders = below.iter().map(PathBuf::as_path).chain([Path::new("")]);
            let used = side.options.config.as_deref().and_then(Path::parent);
            for folder in folders.map(|folder| side.path(folder)) {
                let file = folder.join(CONFIG_FILE);
                if file.exists() && used.map(real_path) != Some(real_path(&folder)) {
                    let message = format!(
                        "--config {} is used in place of {}",
                        chosen.display(),
                        side.name(&file)
                    );
                    self.notes.insert(Note::new(NoteKind::Flag, message));
                }
            }
        }
        vec![PathBuf::new()]
    }

    /// Leaves the new side's configs only what the old side's own have.
    fn restrict(
        &mut self,
        old: &mut Projects,
        new: &mut Projects,
        options: &Options,
    ) -> Result<(), Error> {
        // A config that the old side only borrows from the change grants nothing, and is restricted too.
        let (borrowed, own): (Vec<_>, Vec<_>) = old
            .iter_mut()
            .flatten()
            .partition(|project| self.is_borrowed(project, options));
        let mut grants = Grants::default();
        own.iter().for_each(|project| grants.add(&project.config));
        for project in new.iter_mut().flatten().chain(borrowed) {
            let taken = grants.restrict(&mut project.config, options);
            self.notes
                .extend(taken.map_err(|error| self.new.explain(error))?);
        }
        Ok(())
    }

    /// Whether a project of the old side has no config of its own, and uses one that is under review.
    fn is_borrowed(&self, project: &Project, options: &Options) -> bool {
        let Some(file) = &project.config.file else {
            return false;
        };
        if let Some(revision) = &self.old.revision {
            // Only `--config` leads out of a revision. A file that git does not track is the job's.
            return !revision.holds(file)
                && files::is_under_review(file, &self.new.root)
                && is_tracked(file);
        }
        if options.config.is_some() || files::is_within(file, &self.old.root) {
            return false;
        }
        let is_old_elsewhere = self.old.root.as_os_str() == "-"
            || !files::is_under_review(&self.old.root, &self.new.root);
        files::is_within(file, &self.new.root)
            || is_old_elsewhere && files::is_under_review(file, &self.new.root)
    }
}

/// A sample Cluster was never applied, so it has stored nothing.
fn has_past(fleet: &Fleet) -> bool {
    fleet.cluster_names().any(|name| !fleet.is_sample(name))
}

fn plugins_of(project: &Project, options: &Options) -> Plugins {
    let Config {
        plugins,
        capi_version,
        ..
    } = &project.config;
    Plugins::new(plugins, *capi_version, options.plugin_environment.clone())
}

/// With other profiles, the two sides would differ in defaults that no object's provider changes.
///
/// A profile decides what a change costs. Where policies limit that, the change cannot bring its own.
fn share_profiles(old: &mut Project, new: &mut Project, options: &Options) -> Result<(), Error> {
    let mut profiles = new
        .config
        .all_profiles(&new.loader, &plugins_of(new, options))?;
    if !old.config.policies.is_empty() {
        let owner = if old.config.has_profiles_of(&new.config) {
            &*new
        } else {
            &*old
        };
        profiles = owner
            .config
            .read_profiles(&owner.loader, &plugins_of(old, options))?;
    }
    let profiles = profiles.formerly(old.config.pins());
    old.config.shared_profiles = Some(profiles.clone());
    new.config.shared_profiles = Some(profiles);
    Ok(())
}

/// `asWritten` changes how objects are judged, and not the objects. On one side alone, it would
/// make every default a change, and a change could turn off the rules that judge it.
fn share_built_in_rules(old: &mut Config, new: &mut Config) {
    let as_written = old.as_written && new.as_written;
    old.as_written = as_written;
    new.as_written = as_written;
}

pub(crate) fn projects(side: &mut Side, folders: &[PathBuf], age: Age) -> Result<Projects, Error> {
    let mut taken: Vec<_> = folders.iter().map(|folder| side.path(folder)).collect();
    taken.extend(side.left_out.iter().cloned());
    let mut projects = Vec::new();
    for folder in folders {
        let mut project = side.project(folder, age)?;
        project
            .iter_mut()
            .for_each(|project| project.leave_out(&taken));
        projects.push(project);
    }
    Ok(projects)
}

pub(crate) fn states(side: &Side, mut projects: Projects) -> Result<Vec<State>, Error> {
    // The side itself comes last, since it takes the files that the projects below it leave.
    let below = projects.split_off(1).into_par_iter();
    // Collected in two steps, so that the error is that of the first project, whichever failed first.
    let below: Vec<_> = below.map(|project| state(side, project, &[])).collect();
    let below: Vec<_> = below.into_iter().collect::<Result<_, _>>()?;
    let claimed: Vec<_> = below.iter().flat_map(|state| state.files.clone()).collect();
    let top = state(side, projects.pop().flatten(), &claimed)?;
    Ok([top].into_iter().chain(below).collect())
}

fn state(side: &Side, project: Option<Project>, claimed: &[PathBuf]) -> Result<State, Error> {
    match project {
        Some(project) => State::read(side, project, claimed).map_err(|error| side.explain(error)),
        None => Ok(State::empty()),
    }
}
