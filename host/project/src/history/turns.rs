//! Picks the states of a history that the stored defaults depend on.
//!
//! While no default changes, a Cluster gets the same ones whenever it is applied. So a state is
//! needed only just before a commit that erases something: a default, or the fact that a Cluster
//! had a class, wrote a variable or did not exist. Where no default ever differed, none is.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{MAX_INPUT_BYTES, first_document, has_manifest_ending, read_stream};
use serde_json::Value;

use super::facts::{ClusterShape, Facts, documents};
use super::log::{Blobs, ChangedFile, Commit, Log};
use crate::CONFIG_FILE;

/// What the old side reads. Paths start at the repository's root.
#[derive(Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    pub configs: Vec<PathBuf>,
    /// Whether `${VAR}` is substituted.
    pub are_computed: bool,
    /// Whether a program makes manifests, from files that may be anywhere.
    pub are_generated: bool,
}

/// What one commit did.
#[derive(Default)]
struct Turn {
    commit: String,
    /// The documents that it removed or edited, as they were.
    before: Facts,
    /// The documents that it added or edited.
    after: Facts,
    /// Whether it changed a plugin or a submodule, either of which may have defaults.
    replaces_source: bool,
    /// Whether it changed a file that is no manifest, such as an env file.
    changes_other_file: bool,
}

/// The commits whose states must be applied, in order, before that of the log's tip.
pub fn states_to_read(log: &Log, inputs: &Inputs) -> io::Result<Vec<String>> {
    let mut commits = log.commits(&inputs.paths)?;
    let are_generated = inputs.are_generated || commits.iter().any(has_generator);
    // A kustomization or a chart may read any file of the repository.
    if are_generated {
        commits = log.commits(&[PathBuf::new()])?;
    }
    let mut blobs = log.blobs()?;
    let turns = commits
        .iter()
        .map(|commit| Turn::of(commit, inputs, &mut blobs));
    let turns = turns.collect::<io::Result<Vec<_>>>()?;
    if !defaults_ever_differ(&turns) {
        return Ok(Vec::new());
    }
    let picked = pick(&turns, are_generated || inputs.are_computed);
    picked.map(|turn| log.parent(&turn.commit)).collect()
}

fn has_generator(commit: &Commit) -> bool {
    let mut names = commit.files.iter().filter_map(|file| file.path.file_stem());
    names.any(|name| name.eq_ignore_ascii_case("kustomization") || name == "Chart")
}

fn defaults_ever_differ(turns: &[Turn]) -> bool {
    let mut first_seen = BTreeMap::new();
    let mut all = turns.iter().flat_map(|turn| &turn.after.defaults);
    all.any(|found| *first_seen.entry(&found.variable).or_insert(&found.values) != &found.values)
        || turns
            .iter()
            .any(|turn| turn.replaces_source || turn.after.has_hidden_defaults)
}

/// The turns before which the state is needed. `is_indirect` says that files may not be what is
/// applied, so that any of them may hold a default or a Cluster's variables.
fn pick(turns: &[Turn], is_indirect: bool) -> impl Iterator<Item = &Turn> {
    let mut unseen = Unseen::default();
    turns.iter().filter(move |turn| {
        let erases_defaults = turn.erases_defaults() || is_indirect && turn.changes_others();
        // A state is needed only if this commit erases something that no state has shown yet.
        let is_needed = if erases_defaults {
            unseen.has_any()
        } else {
            let mut erased = turn.erased_clusters();
            erased.any(|name| unseen.has(name) || is_indirect && unseen.has_any())
                || turn.changed_clusters().any(|name| unseen.is_deleted(name))
        };
        if is_needed {
            unseen.clear();
        }
        unseen.add(turn, erases_defaults, is_indirect);
        is_needed
    })
}

/// What has changed since the last state that was picked.
#[derive(Default)]
struct Unseen {
    has_had_clusters: bool,
    defaults: bool,
    clusters: BTreeSet<String>,
    deleted: BTreeSet<String>,
}

impl Unseen {
    fn has(&self, cluster: &str) -> bool {
        self.defaults || self.clusters.contains(cluster)
    }

    fn has_any(&self) -> bool {
        self.has_had_clusters && (self.defaults || !self.clusters.is_empty())
    }

    fn is_deleted(&self, cluster: &str) -> bool {
        self.deleted.contains(cluster)
    }

    fn clear(&mut self) {
        *self = Self {
            has_had_clusters: self.has_had_clusters,
            ..Self::default()
        };
    }

    fn add(&mut self, turn: &Turn, erases_defaults: bool, is_indirect: bool) {
        let adds_defaults = !turn.after.defaults.is_subset(&turn.before.defaults);
        let adds_others = is_indirect && (turn.after.has_others || turn.changes_other_file);
        self.defaults |= erases_defaults || adds_defaults || adds_others;
        self.has_had_clusters |= adds_others || !turn.after.clusters.is_empty();
        self.clusters
            .extend(turn.changed_clusters().map(str::to_owned));
        let kept: BTreeSet<_> = turn.after.clusters.iter().map(|kept| &kept.name).collect();
        let names = turn.before.clusters.iter().map(|cluster| &cluster.name);
        self.deleted
            .extend(names.filter(|name| !kept.contains(name)).cloned());
    }
}

impl Turn {
    fn of(commit: &Commit, inputs: &Inputs, blobs: &mut Blobs) -> io::Result<Self> {
        let mut turn = Self {
            commit: commit.id.clone(),
            ..Self::default()
        };
        for file in &commit.files {
            turn.add(file, inputs, blobs)?;
        }
        Ok(turn)
    }

    fn add(&mut self, file: &ChangedFile, inputs: &Inputs, blobs: &mut Blobs) -> io::Result<()> {
        let is_edit = file.before.is_some() && file.after.is_some();
        if file.is_submodule || file.path.extension().is_some_and(|end| end == "wasm") {
            self.replaces_source |= is_edit;
            return Ok(());
        }
        if !has_manifest_ending(&file.path) {
            self.changes_other_file |= may_hold_values(&file.path, inputs);
            return Ok(());
        }
        let before = text_of(file.before.as_deref(), blobs)?;
        let after = text_of(file.after.as_deref(), blobs)?;
        if file.path.ends_with(CONFIG_FILE) || inputs.configs.contains(&file.path) {
            self.replaces_source |= is_edit && replaces_plugin(&before, &after);
            self.changes_other_file = true;
            return Ok(());
        }
        let (before, after) = (documents(&before), documents(&after));
        before
            .difference(&after)
            .for_each(|text| self.before.add(text));
        after
            .difference(&before)
            .for_each(|text| self.after.add(text));
        Ok(())
    }

    fn erases_defaults(&self) -> bool {
        let mut gone = self.before.defaults.difference(&self.after.defaults);
        self.replaces_source
            || self.before.has_hidden_defaults
            || gone.any(|gone| !gone.values.is_empty())
    }

    fn changes_others(&self) -> bool {
        self.changes_other_file || self.before.has_others
    }

    /// The Clusters that it moves to another class, or that stop writing something.
    fn erased_clusters(&self) -> impl Iterator<Item = &str> {
        let after = self.after.clusters.iter();
        let after: BTreeMap<_, _> = after.map(|cluster| (&cluster.name, cluster)).collect();
        let erased = self.before.clusters.iter().filter(move |before| {
            let after = after.get(&before.name);
            after.is_some_and(|after| erases(before, after))
        });
        erased.map(|cluster| cluster.name.as_str())
    }

    /// The Clusters that it adds, or gives another shape.
    fn changed_clusters(&self) -> impl Iterator<Item = &str> {
        let changed = self.after.clusters.difference(&self.before.clusters);
        changed.map(|cluster| cluster.name.as_str())
    }
}

fn erases(before: &ClusterShape, after: &ClusterShape) -> bool {
    before.class != after.class || !before.written.is_subset(&after.written)
}

/// An env file, or a chart's helpers.
fn may_hold_values(path: &Path, inputs: &Inputs) -> bool {
    inputs.paths.iter().any(|input| input == path)
        || path
            .extension()
            .is_some_and(|ending| ending == "env" || ending == "tpl")
}

/// Empty for a file that is absent or no text.
fn text_of(blob: Option<&str>, blobs: &mut Blobs) -> io::Result<String> {
    let Some(blob) = blob else {
        return Ok(String::new());
    };
    let bytes = blobs.read(blob, MAX_INPUT_BYTES as u64 + 1)?;
    Ok(read_stream(blob, bytes.as_slice()).unwrap_or_default())
}

/// Whether a plugin of a config goes, or gets another source or other settings.
fn replaces_plugin(before: &str, after: &str) -> bool {
    let after = plugins_of(after);
    plugins_of(before).iter().any(|old| !after.contains(old))
}

fn plugins_of(config: &str) -> Vec<[Value; 4]> {
    let config = first_document(config).unwrap_or_default();
    let plugins = config["plugins"].as_array().into_iter().flatten();
    plugins
        .map(|plugin| ["name", "source", "sha256", "settings"].map(|key| plugin[key].clone()))
        .collect()
}
