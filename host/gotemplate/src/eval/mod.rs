//! Runs a parsed template: its text, blocks and variables.

mod pipeline;

use capiwasm_gostd::strconv::quote;

use crate::context::Context;
use crate::error::{Error, Fault};
use crate::format::{self, print_value};
use crate::functions;
use crate::limits::{CALL_DEPTH, append, with_stack};
use crate::syntax::{Node, Pipeline, Span, Tree};
use crate::value::Value;

type Result<T> = std::result::Result<T, Error>;

/// How much of the source an error quotes, in characters.
const EXCERPT: usize = 60;

pub fn run(tree: &Tree, context: &Context, data: Value) -> Result<String> {
    let mut evaluator = Evaluator {
        tree,
        context,
        output: Vec::new(),
        variables: Vec::new(),
        depth: 0,
        first_binary: None,
    };
    evaluator.template(tree.main(), data)?;
    String::from_utf8(evaluator.output).map_err(|_| {
        Fault::unsupported("output that is not valid UTF-8")
            .help("`trunc` and `substr` count bytes, and can cut a character in two")
            .at(&tree.source, evaluator.first_binary.unwrap_or(0))
    })
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

struct Evaluator<'t> {
    tree: &'t Tree,
    context: &'t Context<'t>,
    output: Vec<u8>,
    variables: Vec<(&'t str, Value)>,
    depth: usize,
    /// The first action to print something that is not UTF-8 by itself.
    first_binary: Option<usize>,
}

impl<'t> Evaluator<'t> {
    fn source(&self, span: &Span) -> &'t str {
        &self.tree.source[span.clone()]
    }

    fn locate<T>(&self, span: &Span, result: std::result::Result<T, Fault>) -> Result<T> {
        result.map_err(|fault| {
            let whole = self.source(span);
            let line = whole.lines().next().unwrap_or_default();
            let shown: String = line.chars().take(EXCERPT).collect();
            let ellipsis = if shown.len() < whole.len() { "..." } else { "" };
            fault
                .within(format!("at <{shown}{ellipsis}>"))
                .at(&self.tree.source, span.start)
        })
    }

    fn fail<T>(&self, span: &Span, message: impl Into<String>) -> Result<T> {
        self.locate(span, Err(Fault::execute(message)))
    }

    /// Pays for evaluating the piece of source at `span`, whose names and literals may be long.
    fn step(&self, span: &Span) -> Result<()> {
        self.context.artifacts.offset.set(span.start);
        let budget = self.context.budget;
        self.locate(
            span,
            budget
                .spend(1)
                .and_then(|()| budget.spend_bytes(span.len())),
        )
    }

    fn template(&mut self, nodes: &'t [Node], dot: Value) -> Result<()> {
        let callers = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.nodes(nodes, &dot)?;
        self.variables = callers;
        Ok(())
    }

    fn nodes(&mut self, nodes: &'t [Node], dot: &Value) -> Result<Flow> {
        for node in nodes {
            let flow = with_stack(|| self.node(node, dot))?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn node(&mut self, node: &'t Node, dot: &Value) -> Result<Flow> {
        match node {
            Node::Text(span) => {
                self.step(span)?;
                let written = append(&mut self.output, &self.tree.source[span.clone()]);
                self.locate(span, written)?;
            }
            Node::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot)?;
                if pipeline.variables.is_empty() {
                    self.print(&pipeline.span, value)?;
                }
            }
            Node::Branch {
                sets_dot,
                arms,
                otherwise,
            } => {
                return self.scoped(|this| {
                    for (condition, body) in arms {
                        let value = this.pipeline(condition, dot)?;
                        if value.is_true() {
                            return this.nodes(body, if *sets_dot { &value } else { dot });
                        }
                    }
                    this.nodes(otherwise, dot)
                });
            }
            Node::Range {
                over,
                body,
                otherwise,
            } => {
                return self.scoped(|this| this.range(over, body, otherwise, dot));
            }
            Node::Call {
                span,
                name,
                argument,
            } => self.call_template(span, name, argument.as_ref(), dot)?,
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn print(&mut self, span: &Span, value: Value) -> Result<()> {
        let start = self.output.len();
        let value = format::or_no_value(self.context, value);
        let printed = print_value(self.context, &mut self.output, &value);
        if str::from_utf8(&self.output[start..]).is_err() {
            self.first_binary.get_or_insert(span.start);
        }
        self.locate(span, printed)
    }

    fn scoped(&mut self, run: impl FnOnce(&mut Self) -> Result<Flow>) -> Result<Flow> {
        let scope = self.variables.len();
        let flow = run(self);
        self.variables.truncate(scope);
        flow
    }

    fn call_template(
        &mut self,
        span: &Span,
        name: &[u8],
        argument: Option<&'t Pipeline>,
        dot: &Value,
    ) -> Result<()> {
        self.step(span)?;
        let Some(nodes) = self.tree.templates.get(name) else {
            return self.fail(
                span,
                format!("template {} not defined", quote(name, '"', false)),
            );
        };
        if self.depth == CALL_DEPTH {
            return self.locate(
                span,
                Err(Fault::limit(format!(
                    "exceeded maximum template depth ({CALL_DEPTH})"
                ))),
            );
        }
        let dot = argument.map_or(Ok(Value::Missing), |pipeline| self.pipeline(pipeline, dot))?;
        self.depth += 1;
        self.template(nodes, dot)?;
        self.depth -= 1;
        Ok(())
    }

    fn range(
        &mut self,
        over: &'t Pipeline,
        body: &'t [Node],
        otherwise: &'t [Node],
        dot: &Value,
    ) -> Result<Flow> {
        let value = self.pipeline(over, dot)?;
        let mut turns = self
            .locate(&over.span, self.turns(value, over.variables.len()))?
            .peekable();
        if turns.peek().is_none() {
            // In Go, a `break` here ends this range, while a `continue` goes to the one around it.
            let flow = self.nodes(otherwise, dot)?;
            return Ok(if flow == Flow::Break {
                Flow::Next
            } else {
                flow
            });
        }
        for (key, item) in turns {
            self.step(&over.span)?;
            let bound = [key, item.clone()]
                .into_iter()
                .skip(2 - over.variables.len());
            let first = self.variables.len().saturating_sub(over.variables.len());
            for (index, (name, value)) in over.variables.iter().zip(bound).enumerate() {
                let slot = if over.assigns {
                    self.slot(name, &over.span)?
                } else {
                    first + index
                };
                self.variables[slot].1 = value;
            }
            if self.scoped(|this| this.nodes(body, &item))? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Next)
    }

    /// The key and the item of each turn of a `range`.
    fn turns(
        &self,
        over: Value,
        variables: usize,
    ) -> std::result::Result<Box<dyn Iterator<Item = (Value, Value)>>, Fault> {
        let counts: Box<dyn Iterator<Item = Value>> = match over {
            Value::Missing => return Ok(Box::new(std::iter::empty())),
            Value::List(list) => {
                let indexes = 0..list.len();
                return Ok(Box::new(indexes.map(move |index| {
                    (Value::Int(index as i64), list.items()[index].clone())
                })));
            }
            Value::Dict(dict) => {
                let entries = self.context.entries(&dict)?.into_iter();
                return Ok(Box::new(
                    entries.map(|(key, item)| (Value::from(&*key), item)),
                ));
            }
            Value::Int(count) => Box::new((0..count).map(Value::Int)),
            Value::Int64(count) => Box::new((0..count).map(Value::Int64)),
            Value::Uint8(count) => Box::new((0..count).map(Value::Uint8)),
            Value::Uint64(count) => Box::new((0..count).map(Value::Uint64)),
            // Go shows the value, which may be a secret.
            Value::Float(_) => {
                return Err(Fault::execute("range can't iterate over a float64")
                    .help(functions::FLOAT_HELP));
            }
            other => {
                return Err(Fault::execute(format!(
                    "range can't iterate over a {}",
                    other.type_name()
                )));
            }
        };
        if variables > 1 {
            return Err(Fault::execute(
                "can't use an integer to iterate over more than one variable",
            ));
        }
        Ok(Box::new(counts.map(|count| (Value::Missing, count))))
    }

    fn slot(&self, name: &str, span: &Span) -> Result<usize> {
        self.locate(span, self.context.budget.spend_bytes(self.variables.len()))?;
        match self
            .variables
            .iter()
            .rposition(|(declared, _)| *declared == name)
        {
            Some(slot) => Ok(slot),
            None => self.fail(span, format!("undefined variable: {name}")),
        }
    }
}
