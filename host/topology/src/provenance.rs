//! Where each field came from.

mod index;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::Role;
use serde::Serialize;
use serde_json::Value;

use self::index::Index;

/// What set a field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase", tag = "type")]
pub enum Source {
    /// One of the class's templates.
    Template {
        /// Its kind.
        kind: String,
        /// Its name.
        name: String,
    },
    /// A field of the class, such as a timeout or a label.
    Class,
    /// A field of the Cluster, such as its version or a pool's replicas.
    Cluster,
    /// The default in a variable's definition.
    Default {
        /// The variable's name.
        variable: String,
    },
    /// The controller itself: names, references and its own labels.
    Controller,
    /// An operation of an inline patch.
    Patch {
        /// The patch's name.
        patch: String,
        /// The index in its `definitions`.
        definition: usize,
        /// The index in that definition's `jsonPatches`.
        operation: usize,
        /// The variables that the value may depend on, as keys joined with dots. `""` stands for any.
        variables: Vec<String>,
    },
    /// A plugin or another extension.
    Extension {
        /// The name of the class's patch.
        patch: String,
        /// The handler, as the class names it.
        handler: String,
        /// The plugin's name in the config, unless it is another extension.
        #[serde(skip_serializing_if = "Option::is_none")]
        plugin: Option<String>,
    },
}

impl Source {
    /// The name of the class's patch, inline or external.
    pub fn patch(&self) -> Option<&str> {
        match self {
            Self::Patch { patch, .. } | Self::Extension { patch, .. } => Some(patch),
            _ => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template { kind, name } => write!(f, "template {kind}/{name}"),
            Self::Class => f.write_str("class"),
            Self::Cluster => f.write_str("Cluster"),
            Self::Default { variable } => write!(f, "default of {variable}"),
            Self::Controller => f.write_str("controller"),
            Self::Patch {
                patch, variables, ..
            } if variables.is_empty() => write!(f, "patch {patch}"),
            Self::Patch {
                patch, variables, ..
            } => {
                let names: Vec<_> = variables
                    .iter()
                    .map(|name| {
                        if name.is_empty() {
                            "any variable"
                        } else {
                            name
                        }
                    })
                    .collect();
                write!(f, "patch {patch}, from {}", names.join(", "))
            }
            Self::Extension {
                patch,
                plugin: Some(plugin),
                ..
            } => write!(f, "patch {patch}, by plugin {plugin}"),
            Self::Extension { patch, handler, .. } => write!(f, "patch {patch}, by {handler}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Set,
    /// Adds an item to a list, which moves those after it.
    Insert,
    Remove,
    /// The controller puts back what was there before the patches.
    Restore,
}

/// One step in the making of an object.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub path: FieldPath,
    pub action: Action,
    pub source: Source,
}

impl Write {
    pub fn covers(&self, path: &FieldPath) -> bool {
        path.segments().starts_with(self.path.segments())
    }

    /// Whether it moves the items of a list, rather than replacing one.
    pub fn shifts(&self) -> bool {
        matches!(self.action, Action::Insert | Action::Remove)
            && matches!(self.path.segments().last(), Some(Segment::Index(_)))
    }

    /// Where the field at `path` was before this insertion or removal.
    fn unshift(&self, path: &mut FieldPath) {
        let Some((Segment::Index(at), list)) = self.path.segments().split_last() else {
            return;
        };
        let mut segments = path.segments().to_vec();
        if segments.starts_with(list)
            && let Some(Segment::Index(index)) = segments.get_mut(list.len())
            && *index >= *at
        {
            *index = if self.action == Action::Insert {
                *index - 1
            } else {
                *index + 1
            };
            *path = segments.into_iter().collect();
        }
    }
}

/// How each of a Cluster's objects was made.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    objects: BTreeMap<Role, History>,
}

#[derive(Clone, Debug)]
struct History {
    writes: Vec<Write>,
    /// Made for the first question, since most objects of a diff get none.
    index: OnceLock<Index>,
}

impl Provenance {
    pub(crate) fn new(writes: impl Iterator<Item = (Role, Vec<Write>)>) -> Self {
        let objects = writes.map(|(role, writes)| {
            let index = OnceLock::new();
            (role, History { writes, index })
        });
        Self {
            objects: objects.collect(),
        }
    }

    fn indexed(&self, role: &Role) -> Option<(&[Write], &Index)> {
        let History { writes, index } = self.objects.get(role)?;
        Some((writes, index.get_or_init(|| Index::of(writes))))
    }

    /// What last set the field at `path` or one above it. For an absent field, that is what removed
    /// it, or else the template that lacks it. `None` if the Cluster has no such role.
    pub fn source(&self, role: &Role, path: &FieldPath) -> Option<&Source> {
        let (writes, index) = self.indexed(role)?;
        index.source(writes, path)
    }

    /// The [source](Self::source) of `path`, and all that set or removed something below it.
    pub fn sources_below(&self, role: &Role, path: &FieldPath) -> Vec<&Source> {
        let Some((writes, index)) = self.indexed(role) else {
            return Vec::new();
        };
        let mut sources: Vec<_> = index
            .below(writes, path)
            .map(|write| &write.source)
            .chain(self.source(role, path))
            .collect();
        sources.sort();
        sources.dedup();
        sources
    }

    /// Every scalar, empty list and empty map of `object`, which has this role, with its source.
    pub fn fields<'a>(
        &'a self,
        role: &Role,
        object: &'a Value,
    ) -> Vec<(FieldPath, &'a Value, &'a Source)> {
        let mut fields = Vec::new();
        for_each_leaf(object, &mut FieldPath::root(), &mut |path, value| {
            fields.extend(
                self.source(role, path)
                    .map(|source| (path.clone(), value, source)),
            );
        });
        fields
    }
}

pub(crate) fn source_in<'a>(writes: &'a [Write], path: &FieldPath) -> Option<&'a Source> {
    let mut path = path.clone();
    let mut restored = false;
    for write in writes.iter().rev() {
        match write.action {
            Action::Restore => restored |= write.covers(&path),
            _ if restored && write.source.patch().is_some() => {}
            Action::Remove if write.shifts() => write.unshift(&mut path),
            _ if write.covers(&path) => return Some(&write.source),
            Action::Insert => write.unshift(&mut path),
            Action::Set | Action::Remove => {}
        }
    }
    None
}

pub(crate) fn for_each_leaf<'a>(
    value: &'a Value,
    path: &mut FieldPath,
    visit: &mut impl FnMut(&FieldPath, &'a Value),
) {
    let mut descend = |segment: Segment, child| {
        path.push(segment);
        for_each_leaf(child, path, visit);
        path.pop();
    };
    match value {
        Value::Object(members) if !members.is_empty() => members
            .iter()
            .for_each(|(key, child)| descend(key.as_str().into(), child)),
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .enumerate()
            .for_each(|(index, child)| descend(index.into(), child)),
        _ => visit(path, value),
    }
}
