//! Verdicts that depend on which default a Cluster has stored, when that is not known.
//!
//! Both sides are rendered with the same stored value, so most updates have the same verdict for
//! any. The exceptions are found here.

use std::collections::BTreeSet;

use capiwasm_fields::Sides;
use capiwasm_manifest::{Diagnostic, json};
use capiwasm_protocol::Role;
use capiwasm_topology::{Apply, Class, Cluster, Patch, Rendered};
use serde_json::{Map, Value};

use super::causes::written_patches;
use super::{Cause, ClusterDiff, Effect, Finding, Verdict, plugins};

/// Keywords of a schema that refuse no value.
const NOT_CHECKS: [&str; 4] = ["default", "description", "example", "x-metadata"];

/// An update of one Cluster whose stored defaults are guessed to be the class's present ones.
pub struct Guess<'a> {
    pub written: Sides<&'a Cluster>,
    pub rendered: Sides<&'a Rendered>,
    pub apply: Apply,
}

impl Guess<'_> {
    /// Makes `unknown` all of `diff` that another stored value could change. `gap` says why the
    /// past is not known.
    pub fn weigh(&self, diff: &mut ClusterDiff, gap: &Diagnostic) {
        let has_list = !values(self.written.old, &Role::Cluster).is_empty();
        // A client-side apply puts the file's list back whole, and so gets the present defaults.
        if diff.verdict == Verdict::Refused || self.apply == Apply::Client && has_list {
            return;
        }
        // A stored default matters only if the update overwrites it, or makes something else of it.
        let mut deciding = self.defaulted();
        deciding.retain(|name| self.is_overwritten(name) || self.is_used_differently(name));
        let overwritten = deciding.iter().filter(|name| self.is_overwritten(name));
        let overwritten: Vec<_> = overwritten
            .map(|name| Cause::Variable {
                name: (*name).to_owned(),
            })
            .collect();
        let doubtful: BTreeSet<_> = self
            .groups()
            .filter(|role| !is_certain(diff, role, &overwritten))
            .collect();
        if deciding.is_empty() || doubtful.is_empty() {
            return;
        }
        let mut why = Finding::unknown(format!(
            "the result depends on which default of {} the Cluster has stored, and {}",
            Vec::from_iter(deciding).join(", "),
            gap.message
        ));
        why.help.clone_from(&gap.help);
        diff.doubt(doubtful, self.rendered.old, why);
    }

    fn groups(&self) -> impl Iterator<Item = Role> {
        self.written.old.machine_groups().map(|(role, _)| role)
    }

    fn owners(&self) -> impl Iterator<Item = Role> {
        [Role::Cluster].into_iter().chain(self.groups())
    }

    /// The variables of which the old side leaves some part to a default.
    fn defaulted(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for owner in self.owners() {
            for stored in values(self.rendered.old.cluster(), &owner) {
                let name = json::text(stored, "name");
                if *value_for(self.written.old, &owner, name) != stored["value"] {
                    names.insert(name);
                }
            }
        }
        names
    }

    /// Whether a control plane or pool goes from a stored default to a written value, or back.
    fn is_overwritten(&self, name: &str) -> bool {
        self.owners().any(|owner| {
            let Sides { old, new } = self.written.map(|side| value_for(side, &owner, name));
            let stored = self
                .rendered
                .map(|side| value_for(side.cluster(), &owner, name));
            // A pool that drops its override falls back on the Cluster's value, which may be a stored default.
            let loses_override = own_value(self.written.old, &owner, name).is_some()
                && own_value(self.written.new, &owner, name).is_none()
                && owner != Role::Cluster
                && self.rendered.new.objects.contains_key(&owner);
            writes_default(old, stored.old, new) || loses_override && new != stored.new
        })
    }

    /// Whether the new class may refuse a value that the old one took, or make something else of it.
    fn is_used_differently(&self, name: &str) -> bool {
        let classes = self.rendered.map(|side| &**side.class());
        let checks = classes.map(|class| class.variable(name).map(without_remarks));
        let readers = classes.map(|class| readers_of(class, name));
        let code = classes.map(|class| plugins_for(class, name));
        checks.old != checks.new
            || !readers
                .old
                .iter()
                .map(|(_, text)| text)
                .eq(readers.new.iter().map(|(_, text)| text))
            || code.old != code.new
            || readers
                .new
                .iter()
                .any(|(patch, text)| self.has_other_input(patch, text))
    }

    /// Whether a patch that is the same on both sides gets another variable, or another template
    /// while a variable decides whether it applies.
    fn has_other_input(&self, patch: &Patch, text: &Value) -> bool {
        let specs = self.rendered.map(|side| {
            let templates = side.class().templates();
            Vec::from_iter(templates.map(|template| &template["spec"]))
        });
        if specs.old != specs.new && !patch.condition_reads().is_empty() {
            return true;
        }
        self.owners().any(|owner| {
            let stored = self.rendered.map(Rendered::cluster);
            let lists = stored.both().map(|cluster| values(cluster, &owner));
            let mut names = lists
                .into_iter()
                .flatten()
                .map(|item| json::text(item, "name"));
            names.any(|name| {
                value_for(stored.old, &owner, name) != value_for(stored.new, &owner, name)
                    && reads(patch, text, name)
            })
        })
    }
}

/// Whether the group is deleted, or replaced for another reason than those in `doubtful`.
fn is_certain(diff: &ClusterDiff, group: &Role, doubtful: &[Cause]) -> bool {
    diff.removed.contains(group)
        || diff.changes.iter().any(|change| {
            change.effect == Effect::Replaced
                && change.role.owner() == *group
                && !change.causes.iter().any(|cause| doubtful.contains(cause))
        })
}

/// The Cluster's own variables, or a group's overrides.
fn values<'a>(cluster: &'a Cluster, owner: &Role) -> &'a [Value] {
    if *owner == Role::Cluster {
        return json::items(cluster.value(), "spec.topology.variables");
    }
    let mut groups = cluster.machine_groups();
    let group = groups.find(|(role, _)| role == owner);
    group.map_or(&[], |(_, group)| json::items(group, "variables.overrides"))
}

fn own_value<'a>(cluster: &'a Cluster, owner: &Role, name: &str) -> Option<&'a Value> {
    let mut list = values(cluster, owner).iter();
    Some(&list.find(|item| item["name"] == name)?["value"])
}

/// The value that the owner's templates see, or null.
fn value_for<'a>(cluster: &'a Cluster, owner: &Role, name: &str) -> &'a Value {
    own_value(cluster, owner, name)
        .or_else(|| own_value(cluster, &Role::Cluster, name))
        .unwrap_or(&Value::Null)
}

/// Whether `new` writes a part of `stored` that `old` does not.
fn writes_default(old: &Value, stored: &Value, new: &Value) -> bool {
    if old.is_null() {
        return !stored.is_null() && !new.is_null();
    }
    let mut members = stored.as_object().into_iter().flatten();
    members.any(|(key, member)| writes_default(&old[key], member, &new[key]))
}

/// A schema with only the keywords that can refuse a value.
fn without_remarks(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.clone();
    };
    let mut checks = Map::new();
    for (keyword, member) in keywords {
        if keyword == "properties" {
            // These keys are the names of fields, and a field may well be called `description`.
            let fields = json::members(schema, keyword);
            let fields = fields.map(|(name, field)| (name.clone(), without_remarks(field)));
            checks.insert(keyword.clone(), fields.collect());
        } else if !NOT_CHECKS.contains(&keyword.as_str()) {
            checks.insert(keyword.clone(), without_remarks(member));
        }
    }
    checks.into()
}

/// The patches that may read a variable, each with how it is written.
fn readers_of<'a>(class: &'a Class, name: &str) -> Vec<(&'a Patch, &'a Value)> {
    written_patches(class)
        .filter(|(patch, text)| reads(patch, text, name))
        .collect()
}

/// An inline patch is searched as text, which finds too much rather than too little.
fn reads(patch: &Patch, text: &Value, name: &str) -> bool {
    match patch.external() {
        Some(external) => external.variables.contains(name),
        None => ["enabledIf", "definitions"]
            .iter()
            .any(|part| json::any_text(&text[part], &mut |text| text.contains(name))),
    }
}

/// The digests of the plugins that are sent a variable, with their settings.
fn plugins_for(class: &Class, name: &str) -> Vec<String> {
    let externals = class.patches().iter().filter_map(Patch::external);
    externals
        .filter(|external| external.variables.contains(name))
        .filter_map(|external| plugins::info(&external.generate))
        .map(|info| info.patch_digest)
        .collect()
}
