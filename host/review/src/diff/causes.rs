//! From what set a field on each side to what was edited.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use capiwasm_fields::Sides;
use capiwasm_manifest::{FieldPath, json};
use capiwasm_protocol::Role;
use capiwasm_topology::{Class, ExternalPatch, Patch, Rendered, Source};
use serde::Serialize;
use serde_json::Value;

use super::comparison::Judged;
use super::plugins;

/// What was edited to make a field differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase", tag = "type")]
pub enum Cause {
    /// A variable has another value.
    Variable {
        /// Its name, or the path of a builtin one.
        name: String,
    },
    /// A patch of the class was added, edited, moved or removed.
    Patch {
        /// Its name.
        name: String,
    },
    /// A plugin has other bytes, settings or input. So may another extension.
    Plugin {
        /// Its name in the config, or the other extension's handler.
        name: String,
    },
    /// Another field of the Cluster, such as its version or a pool's replicas.
    Cluster,
    /// Another field of the class, such as a timeout.
    Class {
        /// The class's name.
        name: String,
    },
    /// A template was edited, or another took its place.
    Template {
        /// Its kind.
        kind: String,
        /// Its name, on the new side if that has the field.
        name: String,
    },
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable { name } => write!(f, "variable {name}"),
            Self::Patch { name } => write!(f, "patch {name}"),
            Self::Plugin { name } => write!(f, "plugin {name}"),
            Self::Cluster => f.write_str("Cluster"),
            Self::Class { name } => write!(f, "class {name}"),
            Self::Template { kind, name } => write!(f, "template {kind}/{name}"),
        }
    }
}

/// Finds causes in two renders that have their provenance.
pub struct Tracer<'a> {
    sides: Sides<&'a Rendered>,
    /// What each control plane or pool sees on each side.
    variables: BTreeMap<Role, Sides<Value>>,
    patches: OnceCell<Sides<Patches<'a>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(sides: Sides<&'a Rendered>) -> Self {
        Self {
            sides,
            variables: BTreeMap::new(),
            patches: OnceCell::new(),
        }
    }

    pub fn causes(&mut self, judged: &Judged) -> Vec<Cause> {
        let Judged {
            role, difference, ..
        } = judged;
        if *role == Role::Cluster {
            return vec![within_cluster(judged)];
        }
        // A whole pool comes or goes only by an edit of the Cluster.
        if difference.path.is_root() && role.part().is_none() {
            return vec![Cause::Cluster];
        }
        let Sides { old, new } = self.sides;
        let places = &difference.places;
        // Both sides count: a patch that stopped writing the field is as much a cause as one that began.
        let mut sources = writers(new, role, &places.new, difference.new.is_some());
        sources.extend(writers(old, role, &places.old, difference.old.is_some()));
        let edits: BTreeSet<_> = sources
            .iter()
            .flat_map(|source| self.edits(role, source))
            .collect();
        if !edits.is_empty() {
            return edits.into_iter().collect();
        }
        vec![self.setter(&sources)]
    }

    /// With no edit to a patch or to what it reads, whatever holds the value is to blame.
    fn setter(&self, sources: &[&Source]) -> Cause {
        match sources
            .iter()
            .copied()
            .min_by_key(|source| rank_as_cause(source))
        {
            Some(Source::Cluster | Source::Default { .. }) => Cause::Cluster,
            Some(Source::Extension {
                handler, plugin, ..
            }) => Cause::Plugin {
                name: plugin.as_ref().unwrap_or(handler).clone(),
            },
            Some(Source::Template { kind, name }) => Cause::Template {
                kind: kind.clone(),
                name: name.clone(),
            },
            Some(Source::Patch { patch, .. }) => Cause::Patch {
                name: patch.clone(),
            },
            Some(Source::Class | Source::Controller) | None => Cause::Class {
                name: self.sides.new.class().name().name.clone(),
            },
        }
    }

    /// What differs of a patch, and of the variables that it reads.
    fn edits(&mut self, role: &Role, source: &Source) -> Vec<Cause> {
        let Some(name) = source.patch() else {
            return Vec::new();
        };
        let patch = Cause::Patch { name: name.into() };
        let patches = self.patches.get_or_init(|| self.sides.map(patches_of));
        let (Some(&(old, old_text)), Some(&(new, new_text))) =
            (patches.old.get(name), patches.new.get(name))
        else {
            return vec![patch];
        };
        let (parts, reads, mut causes) = match (source, old.external().zip(new.external())) {
            (
                Source::Patch {
                    definition,
                    operation,
                    variables,
                    ..
                },
                _,
            ) => {
                // JSON pointers, since these parts are items of lists.
                let at = format!("/definitions/{definition}");
                let parts = vec![
                    "/enabledIf".into(),
                    format!("{at}/selector"),
                    format!("{at}/jsonPatches/{operation}"),
                ];
                (
                    parts,
                    [variables.clone(), new.condition_reads()].concat(),
                    Vec::new(),
                )
            }
            (_, Some((old, new))) => (
                vec!["/external".to_owned()],
                old.variables.union(&new.variables).cloned().collect(),
                other_bytes(old, new).into_iter().collect(),
            ),
            (_, None) => return vec![patch],
        };
        if parts
            .iter()
            .any(|part| old_text.pointer(part) != new_text.pointer(part))
        {
            causes.push(patch);
        }
        causes.extend(self.changed_variables(role, &reads));
        causes
    }

    /// `reads` are keys joined with dots, where `""` stands for any variable.
    fn changed_variables(&mut self, role: &Role, reads: &[String]) -> Vec<Cause> {
        let Sides { old, new } = self
            .variables
            .entry(role.owner())
            .or_insert_with(|| self.sides.map(|side| side.variables(role).into()));
        let (old, new) = (&*old, &*new);
        let reads_any = reads.iter().any(String::is_empty);
        let every = [old, new]
            .into_iter()
            .filter(|_| reads_any)
            .filter_map(Value::as_object)
            .flat_map(|values| values.keys());
        let reads = reads.iter().filter(|path| !path.is_empty()).chain(every);
        let changed = reads.filter(|path| json::get(old, path) != json::get(new, path));
        changed.map(|path| cause_of_read(path)).collect()
    }
}

/// Of several sources of one field, the lowest is blamed. An inline patch comes late, since `edits`
/// has found it unchanged. An extension may have changed in ways that no file shows.
fn rank_as_cause(source: &Source) -> u8 {
    match source {
        Source::Cluster | Source::Default { .. } => 0,
        Source::Class => 1,
        Source::Extension { .. } => 2,
        Source::Template { .. } => 3,
        Source::Patch { .. } => 4,
        Source::Controller => 5,
    }
}

/// The cause for a changed value that a patch reads at `path`. All fields of a variable are one
/// cause, but each builtin is its own.
fn cause_of_read(path: &str) -> Cause {
    match path.split_once('.') {
        // An upgrade is one cause, however many patches read the version.
        Some(("builtin", field)) if field.ends_with(".version") => Cause::Cluster,
        Some(("builtin", _)) | None => Cause::Variable { name: path.into() },
        Some((name, _)) => Cause::Variable { name: name.into() },
    }
}

/// What set a field on one side. If the side lacks the field, the patch that removed it, if any.
fn writers<'a>(
    side: &'a Rendered,
    role: &Role,
    place: &FieldPath,
    is_set: bool,
) -> Vec<&'a Source> {
    let Some(provenance) = &side.provenance else {
        return Vec::new();
    };
    if is_set {
        return provenance.sources_below(role, place).into_iter().collect();
    }
    let remover = provenance.source(role, place);
    remover
        .into_iter()
        .filter(|source| source.patch().is_some())
        .collect()
}

/// A class's patches by name, each with how it is written.
type Patches<'a> = HashMap<&'a str, (&'a Patch, &'a Value)>;

fn patches_of(side: &Rendered) -> Patches<'_> {
    let patches = written_patches(side.class());
    patches
        .map(|(patch, text)| (patch.name.as_str(), (patch, text)))
        .collect()
}

/// Each patch of a class, with how it is written.
pub fn written_patches(class: &Class) -> impl Iterator<Item = (&Patch, &Value)> {
    class
        .patches()
        .iter()
        .zip(json::items(class.value(), "spec.patches"))
}

fn other_bytes(old: &ExternalPatch, new: &ExternalPatch) -> Option<Cause> {
    let (old, new) = (plugins::info(&old.generate)?, plugins::info(&new.generate)?);
    (old.digest != new.digest).then_some(Cause::Plugin { name: new.name })
}

/// A field of the Cluster is a variable's if it is in `variables` or in a pool's overrides.
fn within_cluster(judged: &Judged) -> Cause {
    let path = &judged.difference.path;
    // In a pool, the first item on the path is the pool itself.
    let in_pool = usize::from(path.is_under("spec.topology.workers"));
    let is_variable = path.is_under("spec.topology") && path.keys().any(|key| key == "variables");
    match path.items().nth(in_pool).filter(|_| is_variable) {
        Some(name) => Cause::Variable { name: name.into() },
        None => Cause::Cluster,
    }
}
