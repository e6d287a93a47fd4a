//! One YAML document to a JSON value: anchors, merge keys and limits.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use granit_parser::{Event, ScalarStyle, Tag};
use serde_json::Value;

use super::copies::{Reserve, Size};
use super::dialect::{self, Events};
use super::entries::{Entries, KeyType, KeyTypes};
use super::scalar::Scalar;
use super::{Fault, MAX_DEPTH};

/// Aliases may repeat this many times the length of their document in text.
const MAX_ALIAS_GROWTH: usize = 100;

/// A document, and what follows it.
pub(super) struct Read {
    pub value: Value,
    /// Where text starts that is not part of the document.
    pub ignored_text: Option<usize>,
}

pub(super) fn first_document(text: &str, reserve: &Reserve) -> Result<Read, Fault> {
    dialect::check_characters(text)?;
    let text = dialect::without_touching_comments(text);
    let mut reader = Reader {
        events: Events::strict(&text),
        anchors: HashMap::new(),
        total: Size { nodes: 1, bytes: 0 },
        aliased: Size::default(),
        max_aliased_bytes: text.len().saturating_mul(MAX_ALIAS_GROWTH),
        allowance: Size::allowed_for(text.len()),
        reserve,
        deepest: 0,
    };
    let (event, span) = reader.events.next()?;
    if matches!(event, Event::StreamEnd { .. }) {
        return Ok(Read {
            value: Value::Null,
            ignored_text: None,
        });
    }
    let value = reader.node(event, span.start, 0)?.into_value(span.start)?;
    Ok(Read {
        value,
        ignored_text: reader.events.end_document()?,
    })
}

/// The meaning of a scalar as it was written.
pub(super) fn scalar<'a>(
    text: Cow<'a, str>,
    style: ScalarStyle,
    tag: Option<&Tag>,
) -> Result<Scalar<'a>, String> {
    match tag.map(standard_name) {
        Some(Some(name)) => Scalar::tagged(&name, text),
        None if matches!(style, ScalarStyle::Plain { .. }) => Ok(Scalar::plain(text)),
        _ => Ok(Scalar::String(text)),
    }
}

fn standard_name(tag: &Tag) -> Option<Cow<'_, str>> {
    tag.suffix_in_namespace("tag:yaml.org,2002:")
}

fn is_merge_key(event: &Event<'_>) -> bool {
    let Some(("<<", style)) = event.scalar() else {
        return false;
    };
    match event.tag() {
        Some(tag) => {
            tag.original() == "!" || standard_name(tag).is_some_and(|name| name == "merge")
        }
        None => matches!(style, ScalarStyle::Plain { .. }),
    }
}

#[derive(Clone)]
enum Node<'a> {
    Scalar(Scalar<'a>),
    Map(Entries),
    /// With the types of its items' keys, by position, in case it is merged.
    List(Vec<Value>, BTreeMap<usize, KeyTypes>),
}

impl Node<'_> {
    fn into_value(self, at: usize) -> Result<Value, Fault> {
        match self {
            Self::Scalar(scalar) => scalar
                .into_value()
                .map_err(|message| Fault::new(at, message)),
            Self::Map(entries) => Ok(Value::Object(entries.map)),
            Self::List(items, _) => Ok(Value::Array(items)),
        }
    }
}

struct Anchored<'a> {
    node: Node<'a>,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    events: Events<'a>,
    anchors: HashMap<usize, Anchored<'a>>,
    total: Size,
    aliased: Size,
    max_aliased_bytes: usize,
    /// What anchors and aliases may still copy before they draw on the reserve.
    allowance: Size,
    reserve: &'a Reserve,
    /// The greatest depth reached within the node that is being read.
    deepest: usize,
}

impl<'a> Reader<'a> {
    /// Reads the node that `event` starts, within `depth` collections.
    fn node(&mut self, event: Event<'a>, at: usize, depth: usize) -> Result<Node<'a>, Fault> {
        let anchor = event.anchor_id();
        let before = self.total;
        let outer_deepest = std::mem::replace(&mut self.deepest, depth);
        self.total.nodes += 1;
        let node = match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                self.total.bytes += value.len();
                Node::Scalar(
                    scalar(value, style, tag.as_deref())
                        .map_err(|message| Fault::new(at, message))?,
                )
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at, depth)?,
            Event::SequenceStart { .. } | Event::MappingStart { .. } if depth == MAX_DEPTH => {
                return Err(Fault::too_deep(at));
            }
            Event::SequenceStart { .. } => self.sequence(depth + 1)?,
            Event::MappingStart { .. } => Node::Map(self.mapping(depth + 1)?),
            _ => return Err(Fault::new(at, "expected a value")),
        };
        if let Some(anchor) = anchor {
            let size = Size {
                nodes: self.total.nodes - before.nodes,
                bytes: self.total.bytes - before.bytes,
            };
            // An anchor keeps a copy too, and anchors can be nested.
            self.reserve
                .draw(self.allowance.take(size))
                .map_err(|message| Fault::new(at, message))?;
            self.anchors.insert(
                anchor,
                Anchored {
                    node: node.clone(),
                    size,
                    height: self.deepest - depth,
                },
            );
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: usize, depth: usize) -> Result<Node<'a>, Fault> {
        let anchored = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| Fault::new(at, "this alias is inside its own anchor"))?;
        self.deepest = depth + anchored.height;
        if self.deepest > MAX_DEPTH {
            return Err(Fault::too_deep(at));
        }
        self.total.add(anchored.size);
        self.aliased.add(anchored.size);
        if let Some(percent) = exceeded_alias_share(self.aliased.nodes, self.total.nodes) {
            let message =
                format!("aliases make up more than the limit of {percent:.0}% of this document");
            return Err(Fault::new(at, message));
        }
        if self.aliased.bytes > self.max_aliased_bytes {
            let message = format!(
                "aliases expand this document past the limit of {MAX_ALIAS_GROWTH} times its size"
            );
            return Err(Fault::new(at, message));
        }
        self.reserve
            .draw(self.allowance.take(anchored.size))
            .map_err(|message| Fault::new(at, message))?;
        Ok(anchored.node.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Node<'a>, Fault> {
        self.deepest = depth;
        let (mut items, mut types) = (Vec::new(), BTreeMap::new());
        loop {
            let (event, Range { start: at, .. }) = self.events.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                return Ok(Node::List(items, types));
            }
            let item = self.node(event, at, depth)?;
            if let Node::Map(entries) = &item
                && !entries.types.is_empty()
            {
                types.insert(items.len(), entries.types.clone());
            }
            items.push(item.into_value(at)?);
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Entries, Fault> {
        self.deepest = depth;
        let mut entries = Entries::default();
        loop {
            let (event, Range { start: at, .. }) = self.events.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                return Ok(entries);
            }
            if is_merge_key(&event) {
                self.merge(&mut entries, depth)?;
                continue;
            }

            let Node::Scalar(key) = self.node(event, at, depth)? else {
                return Err(Fault::new(
                    at,
                    "a key cannot be a map or a list; quote text that starts with `{{`",
                ));
            };
            let written = KeyType::of(&key);
            let key = key.into_key().map_err(|message| Fault::new(at, message))?;
            let (event, Range { start, .. }) = self.events.next()?;
            let value = self.node(event, start, depth)?.into_value(start)?;
            entries
                .insert(key, written, value)
                .map_err(|message| Fault::new(at, message))?;
        }
    }

    /// Reads the value of a `<<`.
    fn merge(&mut self, entries: &mut Entries, depth: usize) -> Result<(), Fault> {
        const NO_MAP: &str = "`<<` needs a map or a list of maps";
        let (event, Range { start: at, .. }) = self.events.next()?;
        let is_alias = matches!(event, Event::Alias { .. });
        let merged = match self.node(event, at, depth)? {
            Node::Map(source) => entries.merge(source),
            Node::List(sources, mut types) if !is_alias => {
                // The first map of the list wins, so it is merged last.
                let mut last_first = sources.into_iter().enumerate().rev();
                last_first.try_for_each(|(index, source)| match source {
                    Value::Object(map) => entries.merge(Entries {
                        map,
                        types: types.remove(&index).unwrap_or_default(),
                    }),
                    _ => Err(NO_MAP),
                })
            }
            _ => Err(NO_MAP),
        };
        merged.map_err(|message| Fault::new(at, message))
    }
}

/// go-yaml's limit in percent, if it is passed: it falls from 99 to 10 as a document grows.
fn exceeded_alias_share(aliased: usize, total: usize) -> Option<f64> {
    let growth = ((total as f64 - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
    let allowed = 0.99 - 0.89 * growth;
    (aliased > 100 && total > 1000 && aliased as f64 / total as f64 > allowed)
        .then_some(allowed * 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_of_aliases_falls_as_a_document_grows() {
        for (total, allowed) in [
            (400_000, 396_000),
            (2_200_000, 1_199_000),
            (4_000_000, 400_000),
            (8_000_000, 800_000),
        ] {
            assert!(exceeded_alias_share(allowed - 1, total).is_none());
            assert!(exceeded_alias_share(allowed + 1, total).is_some());
        }
    }
}
