//! `capiwasm init`: from a repository as it is to the configs that describe it.
//!
//! The [survey](survey) builds every likely input, so what is written is known to load. Inputs that
//! define one object in two ways cannot be applied to one cluster, and that tells management
//! clusters apart.

mod charts;
mod deliveries;
mod files;
mod manifests;
mod needs;
mod plan;
mod survey;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, real_path, relative};
use capiwasm_plugins::Bundled;
use capiwasm_progress::Task;

use crate::listing::files_below;
use needs::Needs;
use survey::Survey;

/// What to write besides the configs.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// A suite beside each config.
    pub suite: bool,
    /// A GitHub workflow.
    pub ci: bool,
}

/// What was found in a repository, and the files that describe it. Paths start at its root.
#[derive(Default)]
pub struct Proposal {
    /// The management clusters.
    pub projects: Vec<Found>,
    /// What is not read, by reason.
    pub skipped: BTreeMap<String, Vec<PathBuf>>,
    /// The files to write, unless they are there.
    pub files: Vec<(PathBuf, String)>,
    /// What the user must do before the files are merged.
    pub warnings: Vec<String>,
    /// Whether Argo CD applies the Clusters, which it does client-side.
    pub is_client_side: bool,
}

/// One management cluster.
pub struct Found {
    /// Its config.
    pub config: PathBuf,
    /// Each input, in a few words.
    pub inputs: Vec<String>,
    /// How many ClusterClasses it has.
    pub classes: usize,
    /// How many Clusters with a topology it has.
    pub clusters: usize,
    /// How many other Clusters it has.
    pub without_topology: usize,
    /// Whether classes are checked with made-up Clusters.
    pub uses_samples: bool,
    /// What the repository does not tell, each with what to do about it.
    pub needs: Vec<String>,
    /// How many remote parts are not built, of those that show no sign of Cluster API.
    pub unbuilt: usize,
}

/// Looks at the repository in `root`. It writes nothing.
pub fn propose(root: &Path, extras: Extras, bundled: &[Bundled]) -> Result<Proposal, Error> {
    let _task = Task::start("Looking at the repository");
    if !root.is_dir() {
        let problem = Diagnostic::error(format!("{} is not a folder", root.display()));
        return Err(Error::unreadable(
            problem.help("give the root of a repository"),
        ));
    }
    let root = real_path(root);
    let files = files_below(&root);
    let mut survey = Survey::of(&root, &files, true)?;
    // A provider's repository may have its only Clusters among its tests.
    if survey.plans.is_empty() && survey.has_put_aside {
        survey = Survey::of(&root, &files, false)?;
    }
    let mut proposal = Proposal::default();
    for (path, skip) in &survey.skipped {
        let paths = proposal.skipped.entry(skip.reason.clone()).or_default();
        paths.push(relative(&root, path));
    }
    for (plan, folder) in survey.plans.iter().zip(plan::folders(&survey.plans)) {
        let needs = Needs::of(plan, bundled);
        files::add_project(&mut proposal, &survey, plan, &needs, &folder, extras);
    }
    if !survey.plans.is_empty() {
        files::add_shared(&mut proposal, &survey, extras);
    }
    Ok(proposal)
}
