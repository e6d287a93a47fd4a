//! The checks that a change weakens for its own review, by editing the config.

mod signatures;

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::Placed;
use capiwasm_plugins::{Exception, PluginConfig, RuleLevel};
use capiwasm_policy::Repricing;
use capiwasm_topology::Rule;

use crate::{Config, Note, NoteKind, Options, State};

/// A note for each check that `new` makes weaker than `old` did.
pub fn notes(old: &Config, new: &Config, options: &Options) -> Vec<Note> {
    let mut edits = Vec::new();
    for plugin in &new.plugins {
        edits.extend(of_plugin(old, plugin));
    }
    edits.extend(signatures::edits(old, new));
    edits.extend(lowered_rules(&own_levels(old), &new.rules, ""));
    edits.extend(new_exceptions(&old.exceptions, &new.exceptions, ""));
    if drops_an_input(old, new) {
        edits.push(
            "edits `inputs`, so other files are reviewed on the new side than on the old".into(),
        );
    }
    if new
        .ignore
        .iter()
        .any(|line| old.ignore.iter().all(|earlier| **earlier != **line))
    {
        edits.push("adds to `ignore`, so fewer files may be reviewed".into());
    }
    if new.repository != old.repository {
        edits.push("edits `repository`, so different URLs count as this repository".into());
    }
    if old.sample_clusters && !new.sample_clusters {
        edits.push("turns off sampleClusters".into());
    }
    if new.assume_defaults && !old.assume_defaults && !options.assume_defaults {
        edits.push("turns on assumeDefaults".into());
    }
    if new.as_written && !old.as_written && !options.as_written {
        edits.push(
            "turns on asWritten, so once it is merged no profile applies and the kubeadm kinds are not validated"
                .into(),
        );
    }
    edits.extend(other_profiles(old, new));
    if new.crds.is_empty() && !old.crds.is_empty() {
        edits.push("removes `crds`, so the new side is not validated against them".into());
    }
    if new.capi_version != old.capi_version && options.capi_version.is_none() {
        edits.push(format!(
            "sets capiVersion from {} to {}",
            old.capi_version, new.capi_version
        ));
    }
    edits
        .into_iter()
        .map(|edit| Note::new(NoteKind::Loosened, format!("this change {edit}")))
        .collect()
}

fn of_plugin(old: &Config, plugin: &PluginConfig) -> Vec<String> {
    let before = old.plugins.iter().find(|old| *old.name == *plugin.name);
    let no_rules = BTreeMap::new();
    let old_rules = before.map_or(&no_rules, |before| &before.rules);
    let old_exceptions = before.map_or(&[][..], |before| &before.exceptions);
    let owner = format!(" of the plugin {}", *plugin.name);
    let mut edits = lowered_rules(old_rules, &plugin.rules, &owner);
    edits.extend(new_exceptions(old_exceptions, &plugin.exceptions, &owner));
    edits
}

/// The edits that decide what the update is taken to cost. Its own profiles are not among them,
/// since the old side's are used where there are policies.
pub fn repricing(old: &Config, new: &Config) -> Repricing {
    let loosened = new
        .plugins
        .iter()
        .filter(|plugin| !of_plugin(old, plugin).is_empty());
    Repricing {
        key: (old.pins() != new.pins()).then_some("providers"),
        plugins: loosened.map(|plugin| plugin.name.to_string()).collect(),
    }
}

/// Both sides are judged by the new side's profiles and pins, which may call anything safe.
fn other_profiles(old: &Config, new: &Config) -> Vec<String> {
    let mut edits = Vec::new();
    if !old.has_profiles_of(new) {
        edits.push(if old.policies.is_empty() {
            "edits its own profiles, by which both sides are judged".into()
        } else {
            "edits its own profiles; since the old side has policies, its profiles judge both sides"
                .into()
        });
    }
    let before = old.pins();
    for (provider, release) in new.pins() {
        let mut profiles = new.shared_profiles.iter();
        if before.get(&provider) != Some(&release)
            && profiles.any(|profiles| profiles.leave_out(&provider, &release))
        {
            edits.push(format!(
                "pins {provider} to {release}, which no profile covers"
            ));
        }
    }
    edits
}

/// A plugin's profile may call anything safe too. Only reading the plugin tells whether it has one.
pub fn other_carried_profiles(old: &State, new: &State) -> Option<Note> {
    let have_clusters = [old, new]
        .iter()
        .all(|side| side.fleet.cluster_names().next().is_some());
    let is_edited = old.carried_profiles != new.carried_profiles;
    let edit = "this change edits the profiles that its plugins carry";
    (is_edited && have_clusters).then(|| Note::new(NoteKind::Loosened, edit))
}

/// A change could point `inputs` at a copy of the old files. With none, the whole folder is read.
fn drops_an_input(old: &Config, new: &Config) -> bool {
    let before = old.written_inputs();
    let after = new.written_inputs();
    !after.is_empty() && (before.is_empty() || !before.is_subset(&after))
}

type Levels = BTreeMap<String, Placed<RuleLevel>>;

/// capiwasm's own rules are warnings unless the config says otherwise.
fn own_levels(config: &Config) -> Levels {
    let defaults = Rule::ALL.map(|rule| (rule.id().to_owned(), RuleLevel::Warning.into()));
    defaults.into_iter().chain(config.rules.clone()).collect()
}

/// Only the plugin knows a rule's own level, so a level that is not written may be `error`.
fn lowered_rules(old: &Levels, new: &Levels, owner: &str) -> Vec<String> {
    let mut edits = Vec::new();
    for id in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let before = old.get(id).map(|level| **level);
        let after = new.get(id).map(|level| **level);
        let rule = format!("the rule {id}{owner}");
        edits.push(match (before, after) {
            (Some(RuleLevel::Off), _) => continue,
            (_, Some(RuleLevel::Off)) => format!("turns off {rule}"),
            (None | Some(RuleLevel::Error), Some(RuleLevel::Warning)) => {
                format!("makes {rule} a warning")
            }
            (Some(RuleLevel::Error), None) => format!("no longer makes {rule} an error"),
            (_, Some(RuleLevel::Error | RuleLevel::Warning) | None) => continue,
        });
    }
    edits
}

fn new_exceptions(old: &[Exception], new: &[Exception], owner: &str) -> Vec<String> {
    let mut edits = Vec::new();
    let old = excepted(old);
    for (rule, mut clusters) in excepted(new) {
        clusters.retain(|cluster| !old.get(rule).is_some_and(|old| old.contains(cluster)));
        if !clusters.is_empty() {
            let clusters = Vec::from_iter(clusters).join(", ");
            edits.push(format!("turns off the rule {rule}{owner} for {clusters}"));
        }
    }
    edits
}

/// The Clusters that are excepted from each rule.
fn excepted(exceptions: &[Exception]) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut clusters: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for exception in exceptions {
        let names = exception.clusters.iter().map(|cluster| cluster.as_str());
        let rule = exception.rule.as_str();
        clusters.entry(rule).or_default().extend(names);
    }
    clusters
}
