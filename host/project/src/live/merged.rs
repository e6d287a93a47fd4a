//! The policies that are merged already. A management cluster has none of its own, so without these
//! a pull request that is compared with one could lift its own limits.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use capiwasm_manifest::{Diagnostic, Error, real_path};
use capiwasm_plugins::{PluginConfig, Source};
use capiwasm_policy::Repricing;

use super::history::Place;
use crate::lookup::repository_of;
use crate::revision::{Revision, output};
use crate::side::{Age, Side};
use crate::{CONFIG_FILE, Config, Note, NoteKind, ProjectUpdate, loosening, policies, succession};

/// Where GitHub Actions and GitLab CI name the branch that a pull request is for.
const TARGET_VARIABLES: [&str; 2] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];

/// Outside of a pull request's job, the first of these that exists counts as merged.
const DEFAULT_BRANCHES: [&str; 5] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
];

/// Puts the merged policies in force for a project of the side `new`. `named` is `--policies-from`.
pub fn add_merged_policies(
    update: &mut ProjectUpdate,
    new: &mut Side,
    named: Option<&str>,
) -> Result<(), Error> {
    let Some(place) = Place::of(new, &new.root) else {
        return without_repository(update, named);
    };
    let Some(branch) = merged_branch(&place.working_tree, named)? else {
        update
            .notes
            .push(unguarded("the clone has no default branch"));
        return Ok(());
    };
    let revision = Revision::check_out_of(&place.working_tree, &branch)?;
    let root = nearest_folder(&revision, &place.path);
    let mut merged = Side::of_revision(revision, &root, &new.options)?;
    let own_folder = PathBuf::from(if update.name == "." { "" } else { &update.name });
    let own = new.project(&own_folder, Age::New)?;
    let own_config = own.map(|own| own.config).unwrap_or_default();
    for folder in predecessors(&merged, &root, &place.path.join(own_folder), new) {
        if let Some(project) = merged.project(&folder, Age::Old)?
            && !project.config.policies.is_empty()
        {
            let environment = &merged.options.plugin_environment;
            let known = [update.policies.new.clone()];
            let policies = policies::load(&project.config, &project.loader, environment, &known);
            update
                .policies
                .old
                .push(policies.map_err(|error| merged.explain(error))?);
            add_repricing(&mut update.policies.repricing, &project.config, &own_config);
        }
    }
    for note in succession::lifted(&update.policies) {
        if !update.notes.contains(&note) {
            update.notes.push(note);
        }
    }
    Ok(())
}

fn without_repository(update: &mut ProjectUpdate, named: Option<&str>) -> Result<(), Error> {
    let why = "the new side is in no git repository";
    if named.is_some() {
        let problem = format!("--policies-from names a revision, but {why}");
        return Err(Error::unreadable(Diagnostic::error(problem)));
    }
    if !update.policies.new.is_empty() {
        update.notes.push(unguarded(why));
    }
    Ok(())
}

fn unguarded(why: &str) -> Note {
    let message = format!("a policy that this change drops or loosens is not seen, since {why}");
    Note::new(NoteKind::Live, message)
}

/// In a pull request's job it is an error if the target is not there, or a shallow clone would turn
/// the check off.
fn merged_branch(repository: &Path, named: Option<&str>) -> Result<Option<String>, Error> {
    if let Some(named) = named {
        return Ok(Some(named.trim_start_matches("git:").to_owned()));
    }
    let mut targets = TARGET_VARIABLES
        .iter()
        .filter_map(|name| env::var(name).ok());
    let Some(target) = targets.find(|name| !name.is_empty()) else {
        let mut branches = DEFAULT_BRANCHES.into_iter();
        return Ok(branches
            .find(|name| exists(repository, name))
            .map(Into::into));
    };
    let branch = format!("origin/{target}");
    if exists(repository, &branch) {
        return Ok(Some(branch));
    }
    let problem = Diagnostic::error(format!(
        "the policies of the target branch apply to this pull request, but the clone has no {branch}"
    ));
    Err(Error::unreadable(problem.help(
        "fetch it, as `fetch-depth: 0` does in GitHub Actions, or name another revision with --policies-from",
    )))
}

fn exists(repository: &Path, revision: &str) -> bool {
    let mut git = Command::new("git");
    git.current_dir(repository)
        .args(["rev-parse", "--verify", "--end-of-options", revision]);
    output(&mut git).is_ok()
}

/// `path`, or the nearest folder above it that the revision has. A new folder was part of that one.
fn nearest_folder(revision: &Revision, path: &Path) -> PathBuf {
    let mut folders = path.ancestors();
    let nearest = folders.find(|folder| revision.path(folder).is_ok_and(|copy| copy.is_dir()));
    nearest.unwrap_or(Path::new("")).to_owned()
}

/// The folders of `merged` whose policies pass to the project at `own`: the nearest, and any whose
/// config is gone, since that may be the same config under another name.
///
/// `root` and `own` start at the repository's root, and the results at `root`.
fn predecessors(merged: &Side, root: &Path, own: &Path, new: &Side) -> Vec<PathBuf> {
    let new_root = repository_of(&real_path(&new.root))
        .unwrap_or_default()
        .join(root);
    let folders = merged.project_folders.iter();
    let around = folders
        .clone()
        .rfind(|folder| own.starts_with(root.join(folder)));
    let gone = folders
        .filter(|folder| Some(*folder) != around)
        .filter(|folder| !new_root.join(folder).join(CONFIG_FILE).exists());
    let nearest = around.cloned().unwrap_or_default();
    [nearest].into_iter().chain(gone.cloned()).collect()
}

/// Both sides of this diff are rendered and judged under the new config. So any edit of what works
/// out a cost takes the bound off that cost. A plugin counts, since it can carry a profile.
fn add_repricing(repricing: &mut Repricing, old: &Config, new: &Config) {
    let edits = loosening::repricing(old, new);
    repricing.plugins.extend(edits.plugins);
    repricing.key = repricing.key.or(edits.key);
    if !old.has_profiles_of(new) {
        repricing.key = Some("profiles");
    }
    let mut pairs = old.plugins.iter().zip(&new.plugins);
    if old.plugins.len() != new.plugins.len() || !pairs.all(|(old, new)| is_same_plugin(old, new)) {
        repricing.key = Some("plugins");
    }
}

fn is_same_plugin(old: &PluginConfig, new: &PluginConfig) -> bool {
    let has_same_code = match (&old.source, &new.source) {
        (Source::File(old), Source::File(new)) => is_same_file(old, new),
        (before, after) => before.to_string() == after.to_string(),
    };
    has_same_code
        && *old.name == *new.name
        && old.sha256.as_deref() == new.sha256.as_deref()
        && old.settings == new.settings
}

/// A plugin that the job builds is in no revision, and so may be any.
fn is_same_file(old: &Path, new: &Path) -> bool {
    fs::read(old).is_ok_and(|old| fs::read(new).is_ok_and(|new| old == new))
}
