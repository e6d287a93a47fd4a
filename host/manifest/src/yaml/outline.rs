//! Where each field of a document is in its text.

use std::collections::BTreeMap;
use std::ops::Range;

use granit_parser::Event;

use super::dialect::{Events, without_touching_comments};
use super::{MAX_DEPTH, read};
use crate::Segment;

/// The places of a node and of all within it. An alias is a leaf.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// What to point at: a key with its scalar, a key alone, or the start of an item.
    pub mark: Range<usize>,
    /// All of the node.
    pub span: Range<usize>,
    /// Sorted. An outline is kept, and a map for each node would take several times the memory.
    children: Box<[(Segment, Outline)]>,
}

impl Outline {
    /// Outlines the first document of `text`, as far as it is valid.
    pub fn of(text: &str) -> Self {
        let text = without_touching_comments(text);
        let mut events = Events::new(&text);
        events
            .next()
            .map(|(event, span)| Self::node(&mut events, &event, span, 0))
            .unwrap_or_default()
    }

    /// The node at `path`, or the nearest above it.
    pub fn nearest(&self, path: &[Segment]) -> &Self {
        let Some((first, rest)) = path.split_first() else {
            return self;
        };
        let found = self
            .children
            .binary_search_by(|(segment, _)| segment.cmp(first));
        found.map_or(self, |index| self.children[index].1.nearest(rest))
    }

    fn node(events: &mut Events<'_>, event: &Event<'_>, span: Range<usize>, depth: usize) -> Self {
        let mut node = Self {
            mark: span.clone(),
            span,
            children: Box::default(),
        };
        let is_map = matches!(event, Event::MappingStart { .. });
        if depth == MAX_DEPTH || !(is_map || matches!(event, Event::SequenceStart { .. })) {
            return node;
        }
        let mut children = BTreeMap::new();
        while let Ok((event, span)) = events.next() {
            if !event.is_node() {
                node.span.end = node.span.end.max(span.end);
                break;
            }
            let mut child = Self::node(events, &event, span.clone(), depth + 1);
            let mut segment = Some(Segment::Index(children.len()));
            if is_map {
                let Ok((value, value_span)) = events.next() else {
                    break;
                };
                child = Self::node(events, &value, value_span, depth + 1);
                let end = if child.children.is_empty() {
                    child.span.end.max(span.end)
                } else {
                    span.end
                };
                child.mark = span.start..end;
                segment = key(event).map(Segment::Key);
            }
            if node.mark.is_empty() {
                node.mark = child.mark.clone();
            }
            node.span.end = node.span.end.max(child.span.end);
            children.extend(segment.map(|segment| (segment, child)));
        }
        node.children = children.into_iter().collect();
        node
    }
}

fn key(event: Event<'_>) -> Option<String> {
    let Event::Scalar {
        value, style, tag, ..
    } = event
    else {
        return None;
    };
    read::scalar(value, style, tag.as_deref())
        .ok()?
        .into_key()
        .ok()
}
