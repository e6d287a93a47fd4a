//! Which defaults the Clusters of a revision have stored, worked out from its first-parent history.
//!
//! Every commit is taken to have been applied. [`log`] lists the files that each one changed, and
//! [`turns`] picks from them the few states that the stored values depend on. Only those are
//! checked out, read as a side of the diff is, and applied one over the other.

mod facts;
pub(crate) mod log;
mod turns;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, GapKind};
use capiwasm_progress::Task;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Apply, Fleet, Stored, StoredDefaults};

use crate::adoption::Later;
use crate::comparison::{projects, states};
use crate::revision::Revision;
use crate::side::{Age, Project, Side};
use crate::trust::Grants;
use crate::{InputConfig, Options, State};
use log::Log;
use turns::Inputs;

/// How many earlier states are read. Each costs as much as reading a side.
const MAX_STATES: usize = 100;

const USE_LIVE: &str = "compare with the management cluster, as `capiwasm diff live: .` does";

/// The past of an old side that is a revision.
pub struct History {
    working_tree: PathBuf,
    revision: String,
    /// The side's path in the repository.
    root: PathBuf,
    /// The projects' folders, relative to the side.
    folders: Vec<PathBuf>,
    /// For each of them, how to read the commits that are older than its config.
    configs: Vec<Option<Later>>,
    inputs: Inputs,
    options: Options,
    /// An earlier config may call and pull only what the old side's still does.
    grants: Grants,
}

impl History {
    /// Reads nothing yet. `None` unless `side` is a revision.
    pub(crate) fn of(
        side: &Side,
        folders: &[PathBuf],
        projects: &[Option<Project>],
        options: &Options,
    ) -> Option<Self> {
        let revision = side.revision.as_ref()?;
        let root = revision.in_repository(&side.root)?;
        let mut inputs = Inputs {
            paths: vec![root.clone()],
            ..Inputs::default()
        };
        let mut grants = Grants::default();
        for project in projects.iter().flatten() {
            grants.add(&project.config);
            add_inputs(&mut inputs, project, &side.options, revision);
        }
        Some(Self {
            working_tree: revision.working_tree().to_owned(),
            revision: revision.name().strip_prefix("git:")?.to_owned(),
            root,
            folders: folders.to_vec(),
            configs: projects
                .iter()
                .map(|project| Later::of(side, project.as_ref()))
                .collect(),
            inputs,
            options: options.clone(),
            grants,
        })
    }

    /// The stored defaults of each project. `fleets` are the projects at the revision itself.
    pub(crate) fn stored_defaults(&self, fleets: &[&Fleet], apply: Apply) -> Vec<StoredDefaults> {
        let mut replays: Vec<_> = fleets.iter().map(|_| Replay::new(apply)).collect();
        if let Err(error) = self.replay_past(&mut replays) {
            let gap = Diagnostic::warning(format!("git cannot read the history: {error}"));
            let gap = gap.help("fetch the whole history, with its files");
            replays.iter_mut().for_each(|replay| replay.lose(&gap));
        }
        let ends = replays.into_iter().zip(fleets);
        ends.map(|(replay, fleet)| replay.end_with(fleet)).collect()
    }

    fn replay_past(&self, replays: &mut [Replay]) -> std::io::Result<()> {
        let task = Task::start("Reading the history");
        let Some(log) = Log::open(&self.working_tree, &self.revision)? else {
            return Ok(());
        };
        let mut commits = turns::states_to_read(&log, &self.inputs)?;
        if let Some((commit, gap)) = self.start(&log, &mut commits)? {
            replays.iter_mut().for_each(|replay| replay.lose(&gap));
            // Without a state to start from, the revision itself is the first that is known.
            if commit != log.tip && commits.first() != Some(&commit) {
                commits.insert(0, commit);
            }
        }
        for commit in commits {
            match self.read(&commit) {
                Ok(states) => {
                    for (replay, state) in replays.iter_mut().zip(states) {
                        replay.apply(&state.fleet, &commit);
                    }
                }
                Err(_) => {
                    let gap = unreadable(&commit);
                    replays.iter_mut().for_each(|replay| replay.lose(&gap));
                }
            }
            task.advance(1);
        }
        Ok(())
    }

    /// The first state that is known and what hides those before it, unless the history is whole.
    fn start(
        &self,
        log: &Log,
        commits: &mut Vec<String>,
    ) -> std::io::Result<Option<(String, Diagnostic)>> {
        if commits.len() > MAX_STATES {
            commits.drain(..commits.len() - MAX_STATES);
            let gap = Diagnostic::warning(format!(
                "it depends on more than {MAX_STATES} earlier commits"
            ));
            return Ok(Some((commits[0].clone(), gap.help(USE_LIVE))));
        }
        if let Some(commit) = log.shallow_end()? {
            let gap = Diagnostic::warning("the clone is shallow");
            return Ok(Some((commit, gap.help("run `git fetch --unshallow`"))));
        }
        let moved = log.move_into(&self.root)?.map(|commit| {
            let gap = format!("its files were moved into the side by commit {commit:.12}");
            let help = "compare the whole repository, or the management cluster with `live:`";
            (commit, Diagnostic::warning(gap).help(help))
        });
        Ok(moved)
    }

    /// The projects at a commit.
    fn read(&self, commit: &str) -> Result<Vec<State>, Error> {
        let argument = format!("git:{commit}:{}", self.root.display());
        let mut side = Side::open(Path::new(&argument), &self.options)?;
        let mut projects = projects(&mut side, &self.folders, Age::Old)?;
        for project in projects.iter_mut().flatten() {
            // An earlier config may name a URL or a registry that is no longer trusted.
            self.grants.restrict(&mut project.config, &self.options)?;
        }
        for ((folder, later), project) in self.folders.iter().zip(&self.configs).zip(&mut projects)
        {
            if let Some(later) = later {
                later.lend(&mut side, folder, project)?;
            }
        }
        let states = states(&side, projects)?;
        let mut gaps = states.iter().flat_map(|state| &state.gaps);
        if let Some(broken) = gaps.find(|gap| gap.is_related && gap.kind != GapKind::Unavailable) {
            return Err(Error::refused(broken.diagnostic()));
        }
        // A class reads its plugins from the copy, which goes with the side.
        for fleet in states.iter().map(|state| &state.fleet) {
            fleet.class_names().for_each(|name| _ = fleet.class(name));
        }
        Ok(states)
    }
}

fn add_inputs(inputs: &mut Inputs, project: &Project, options: &Options, revision: &Revision) {
    let config = &project.config;

    let mut env_files = config.env_file.iter().chain(&options.env_files).peekable();
    inputs.are_computed |= env_files.peek().is_some();
    inputs
        .paths
        .extend(env_files.filter_map(|path| revision.in_repository(path)));
    for input in &config.inputs {
        match input {
            InputConfig::Path(path) => inputs.paths.extend(revision.in_repository(path)),
            _ => inputs.are_generated = true,
        }
    }
    let files = config.files();
    inputs
        .paths
        .extend(files.iter().filter_map(|path| revision.in_repository(path)));
    inputs.configs.extend(
        config
            .file
            .as_ref()
            .and_then(|path| revision.in_repository(path)),
    );
}

fn unreadable(commit: &str) -> Diagnostic {
    Diagnostic::warning(format!("the fleet of commit {commit:.12} cannot be read")).help(USE_LIVE)
}

/// One management cluster, as the states are applied to it.
struct Replay {
    apply: Apply,
    clusters: BTreeMap<ClusterName, Past>,
    /// Why the state before the next is not known.
    gap: Option<Diagnostic>,
}

#[derive(Default)]
struct Past {
    stored: Option<Stored>,
    /// Why it may have stored something else.
    gap: Option<Diagnostic>,
}

impl Replay {
    fn new(apply: Apply) -> Self {
        Self {
            apply,
            clusters: BTreeMap::new(),
            gap: None,
        }
    }

    fn lose(&mut self, gap: &Diagnostic) {
        self.gap.get_or_insert_with(|| gap.clone());
    }

    fn apply(&mut self, fleet: &Fleet, commit: &str) {
        let gap = self.gap.take();
        // A Cluster that this state lacks was deleted, and starts anew if it comes back.
        let mut before = std::mem::take(&mut self.clusters);
        for name in fleet.cluster_names() {
            let mut past = before.remove(name).unwrap_or_default();
            past.gap = past.gap.or_else(|| gap.clone());
            match self.store(fleet, name, past.stored.as_ref()) {
                Some(stored) => past.stored = Some(stored),
                // It may have stored the defaults of this state before it was broken.
                None => past.gap = past.gap.or_else(|| Some(unreadable(commit))),
            }
            self.clusters.insert(name.clone(), past);
        }
    }

    fn store(&self, fleet: &Fleet, name: &ClusterName, before: Option<&Stored>) -> Option<Stored> {
        let written = fleet.cluster(name).ok()?;
        let class = fleet.class(written.class_name())?.ok()?;
        Stored::new(&written, &class, before, self.apply)
    }

    fn end_with(mut self, fleet: &Fleet) -> StoredDefaults {
        let mut defaults = StoredDefaults::default();
        for name in fleet.cluster_names().filter(|name| !fleet.is_sample(name)) {
            let past = self.clusters.remove(name).unwrap_or_default();
            if let Some(gap) = past.gap.or_else(|| self.gap.clone()) {
                defaults.unknown.insert(name.clone(), gap);
            }
            if let Some(before) = past.stored
                && let Some(stored) = self.store(fleet, name, Some(&before))
                && let Ok(document) = fleet.document(name)
                && let Some(Ok(class)) = fleet.class(&fleet.class_name_of(document))
                && let Some(cluster) = stored.unlike_new(&class)
            {
                defaults.earlier.insert(name.clone(), cluster);
            }
        }
        defaults
    }
}
