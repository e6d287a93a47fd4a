//! Which parts of its data a template can read.
//!
//! Whatever is bound to a variable or becomes the dot counts as read in full, so only paths that
//! start at the root need following.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Map, Value as Json};

use crate::context::Context;
use crate::error::Result;
use crate::limits::{deeper, with_stack};
use crate::syntax::{Command, Node, Operand, Pipeline, Term, Tree};
use crate::value::{Element, Value};

/// A longer path counts as reading all that is below its first keys.
const LONGEST_PATH: usize = 32;

#[derive(Debug, Default)]
pub struct Reads {
    everything: bool,
    members: BTreeMap<String, Reads>,
}

impl Reads {
    pub fn of(tree: &Tree) -> Self {
        let mut reads = Self::default();
        reads.nodes(tree.main(), true);
        reads
    }

    pub fn paths(&self) -> BTreeSet<Vec<String>> {
        if self.everything {
            return BTreeSet::from([Vec::new()]);
        }
        let below = self.members.iter().flat_map(|(key, reads)| {
            reads
                .paths()
                .into_iter()
                .map(move |path| [vec![key.clone()], path].concat())
        });
        below.collect()
    }

    /// Converts the parts of `data` that can be read.
    pub fn import(&self, context: &Context, data: &Map<String, Json>) -> Result<Value> {
        with_stack(|| self.import_at(context, data, 0))
    }

    fn import_at(
        &self,
        context: &Context,
        data: &Map<String, Json>,
        depth: usize,
    ) -> Result<Value> {
        let depth = deeper(depth)?;
        let mut entries: Vec<(Rc<str>, Value)> = Vec::new();
        if self.everything {
            for (key, json) in data {
                entries.push((key.as_str().into(), context.import(json, depth)?));
            }
        } else {
            for (key, reads) in &self.members {
                let value = match data.get(key) {
                    Some(Json::Object(members)) => reads.import_at(context, members, depth)?,
                    Some(json) => context.import(json, depth)?,
                    None => continue,
                };
                entries.push((key.as_str().into(), value));
            }
        }
        Ok(context.dict(Element::Any, entries)?.into())
    }

    fn nodes(&mut self, nodes: &[Node], dot_is_root: bool) {
        for node in nodes {
            match node {
                Node::Text(_) | Node::Break | Node::Continue => {}
                Node::Action(pipeline) => self.pipeline(pipeline, dot_is_root),
                Node::Call { argument, .. } => {
                    argument
                        .iter()
                        .for_each(|pipeline| self.pipeline(pipeline, dot_is_root));
                }
                Node::Branch {
                    sets_dot,
                    arms,
                    otherwise,
                } => {
                    for (condition, body) in arms {
                        self.pipeline(condition, dot_is_root);
                        self.nodes(body, dot_is_root && !sets_dot);
                    }
                    self.nodes(otherwise, dot_is_root);
                }
                Node::Range {
                    over,
                    body,
                    otherwise,
                } => {
                    self.pipeline(over, dot_is_root);
                    self.nodes(body, false);
                    self.nodes(otherwise, dot_is_root);
                }
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot_is_root: bool) {
        for command in &pipeline.commands {
            for (index, operand) in command.operands.iter().enumerate() {
                let keys = if index == 1 {
                    literal_keys(command)
                } else {
                    Vec::new()
                };
                self.operand(operand, &keys, dot_is_root);
            }
        }
    }

    fn operand(&mut self, operand: &Operand, keys: &[&str], dot_is_root: bool) {
        match &operand.term {
            Term::Dot if dot_is_root => {}
            Term::Variable(name) if name == "$" => {}
            Term::Pipeline(pipeline) => return self.pipeline(pipeline, dot_is_root),
            _ => return,
        }
        let path = operand
            .fields
            .iter()
            .map(String::as_str)
            .chain(keys.iter().copied());
        let end = path.take(LONGEST_PATH).fold(self, |reads, key| {
            reads.members.entry(key.into()).or_default()
        });
        end.everything = true;
    }
}

/// The keys in a command such as `index .labels "a" "b"`, which reads no more than `.labels.a.b`.
fn literal_keys(command: &Command) -> Vec<&str> {
    match &command.operands[0].term {
        Term::Function(function) if ["index", "get", "hasKey"].contains(&function.name) => {
            let keys = command.operands[2..]
                .iter()
                .map_while(|operand| match &operand.term {
                    Term::String(bytes) => str::from_utf8(bytes).ok(),
                    _ => None,
                });
            keys.collect()
        }
        _ => Vec::new(),
    }
}
