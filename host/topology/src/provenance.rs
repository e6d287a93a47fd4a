//! Where each field came from.

mod index;
mod source;

use std::collections::BTreeMap;

use std::sync::OnceLock;

use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::Role;

use serde_json::Value;

pub use self::source::Source;

use self::index::Index;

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

/// What last set the field at `path`, by a pass over all writes, from the last one back.
pub(crate) fn source_in<'a>(writes: &'a [Write], path: &FieldPath) -> Option<&'a Source> {
    let mut path = path.clone();
    let mut restored = false;
    for write in writes.iter().rev() {
        if write.action == Action::Restore {
            restored |= write.covers(&path);
            continue;
        }
        // The controller undid this write.
        if restored && write.source.patch().is_some() {
            continue;
        }
        // After an item is removed, its index names the next one, which that write did not set.
        let removes_item = write.action == Action::Remove && write.shifts();
        if write.covers(&path) && !removes_item {
            return Some(&write.source);
        }
        if write.shifts() {
            write.unshift(&mut path);
        }
    }
    None
}

/// Visits every scalar, empty list and empty map. `path` is that of `value`, and is the same afterwards.
pub(crate) fn for_each_leaf<'a>(
    value: &'a Value,
    path: &mut FieldPath,
    visit: &mut impl FnMut(&FieldPath, &'a Value),
) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                path.push(key.as_str());
                for_each_leaf(member, path, visit);
                path.pop();
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                path.push(index);
                for_each_leaf(item, path, visit);
                path.pop();
            }
        }
        _ => visit(path, value),
    }
}
