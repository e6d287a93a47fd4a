//! Finds the writes to a field without a pass over all of an object's writes.

use std::collections::BTreeMap;

use capiwasm_manifest::{FieldPath, Segment};

use super::{Action, Source, Write, source_in};

/// One object's writes, each known by its position among them.
#[derive(Clone, Debug, Default)]
pub struct Index {
    root: Node,
    /// All but the restores, in the order of their paths.
    by_path: Vec<usize>,
    restores: Vec<usize>,
}

/// A field of the finished object.
#[derive(Clone, Debug, Default)]
struct Node {
    /// The last write of exactly this field. Any write further down is later.
    write: Option<usize>,
    members: BTreeMap<String, Node>,
    items: Vec<Node>,
}

impl Node {
    fn child(&self, segment: &Segment) -> Option<&Self> {
        match segment {
            Segment::Key(key) => self.members.get(key),
            Segment::Index(index) => self.items.get(*index),
        }
    }

    fn make(&mut self, path: &[Segment]) -> &mut Self {
        path.iter().fold(self, |node, segment| match segment {
            Segment::Key(key) => node.members.entry(key.clone()).or_default(),
            Segment::Index(index) => &mut node.items_up_to(index + 1)[*index],
        })
    }

    fn items_up_to(&mut self, length: usize) -> &mut Vec<Self> {
        let length = self.items.len().max(length);
        self.items.resize_with(length, Self::default);
        &mut self.items
    }

    fn replay(&mut self, position: usize, write: &Write) {
        let written = Self {
            write: Some(position),
            ..Self::default()
        };
        match (write.action, write.path.segments()) {
            (Action::Insert, [list @ .., Segment::Index(index)]) => {
                self.make(list).items_up_to(*index).insert(*index, written);
            }
            (Action::Remove, [list @ .., Segment::Index(index)]) => {
                self.make(list).items_up_to(index + 1).remove(*index);
            }
            (_, path) => *self.make(path) = written,
        }
    }
}

impl Index {
    pub fn of(writes: &[Write]) -> Self {
        let mut index = Self::default();
        for (position, write) in writes.iter().enumerate() {
            if write.action == Action::Restore {
                index.restores.push(position);
            } else {
                index.root.replay(position, write);
                index.by_path.push(position);
            }
        }
        index
            .by_path
            .sort_by_key(|position| &writes[*position].path);
        index
    }

    /// What [`source_in`] gives.
    pub fn source<'a>(&self, writes: &'a [Write], path: &FieldPath) -> Option<&'a Source> {
        let mut restores = self.restores.iter();
        if restores.any(|position| writes[*position].covers(path)) {
            // The controller undid whatever patches wrote here. Few fields are of this kind.
            return source_in(writes, path);
        }
        let mut segments = path.segments().iter();
        let nodes = std::iter::successors(Some(&self.root), |node| node.child(segments.next()?));
        let position = nodes.filter_map(|node| node.write).last()?;
        Some(&writes[position].source)
    }

    /// The writes at `path` or below it.
    pub fn below<'a>(
        &self,
        writes: &'a [Write],
        path: &FieldPath,
    ) -> impl Iterator<Item = &'a Write> {
        let start = self
            .by_path
            .partition_point(|position| writes[*position].path < *path);
        self.by_path[start..]
            .iter()
            .map(move |position| &writes[*position])
            .take_while(move |write| write.path.segments().starts_with(path.segments()))
    }
}
