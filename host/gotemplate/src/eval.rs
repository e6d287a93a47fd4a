//! Runs a parsed template.

use crate::Dialect;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Fault};
use crate::format::{self, print_value};
use crate::functions::{self, Body, Call, Function, Parameter};
use crate::limits::{CALL_DEPTH, append, check_text, with_stack};
use crate::strconv::{quote, quoted};
use crate::syntax::{Command, Node, Operand, Pipeline, Span, Term, Tree};
use crate::value::{Element, Value};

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

/// What follows a function, method or value in a command.
#[derive(Default)]
struct Arguments<'t> {
    written: &'t [Operand],
    piped: Option<Value>,
}

impl Arguments<'_> {
    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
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
        let printed = print_value(self.context, &mut self.output, &format::or_no_value(value));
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
                let turn =
                    move |index: usize| (Value::Int(index as i64), list.items()[index].clone());
                return Ok(Box::new(indexes.map(turn)));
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

    fn pipeline(&mut self, pipeline: &'t Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for Command { span, operands } in &pipeline.commands {
            let arguments = Arguments {
                written: &operands[1..],
                piped,
            };
            let value = self.command(span, &operands[0], arguments, dot)?;
            piped = Some(if value.is_nil() {
                Value::Missing
            } else {
                value
            });
        }
        let value = piped.unwrap_or(Value::Missing);
        for name in &pipeline.variables {
            if pipeline.assigns {
                let slot = self.slot(name, &pipeline.span)?;
                self.variables[slot].1 = value.clone();
            } else {
                self.variables.push((name, value.clone()));
            }
        }
        Ok(value)
    }

    /// Evaluates `head`, handing `arguments` to the function or method that it ends with.
    fn command(
        &mut self,
        span: &Span,
        head: &'t Operand,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Result<Value> {
        self.step(&head.span)?;
        let Some((last, path)) = head.fields.split_last() else {
            return self.term(span, head, arguments, dot);
        };
        let mut receiver = self.term(&head.span, head, Arguments::default(), dot)?;
        let mut is_boxed = false;
        for name in path {
            let holds_any = matches!(&receiver, Value::Dict(dict) if dict.element == Element::Any);
            receiver = self.field(
                &head.span,
                (receiver, is_boxed),
                name,
                Arguments::default(),
                dot,
            )?;
            is_boxed = holds_any;
        }
        self.field(span, (receiver, is_boxed), last, arguments, dot)
    }

    fn term(
        &mut self,
        span: &Span,
        operand: &'t Operand,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Result<Value> {
        match &operand.term {
            Term::Function(function) => self.call(span, function, None, arguments, dot),
            _ if arguments.len() > 0 => self.fail(
                span,
                format!(
                    "can't give argument to non-function {}",
                    self.source(&operand.span)
                ),
            ),
            Term::Dot => Ok(dot.clone()),
            Term::Variable(name) => Ok(self.variables[self.slot(name, span)?].1.clone()),
            Term::Pipeline(pipeline) => with_stack(|| self.pipeline(pipeline, dot)),
            Term::Nil => self.fail(span, "nil is not a command"),
            literal => self.locate(span, Parameter::Any.literal(literal, self.source(span))),
        }
    }

    /// `is_boxed` tells that Go holds the receiver as an `interface {}`, and so calls it that.
    fn field(
        &mut self,
        span: &Span,
        (receiver, is_boxed): (Value, bool),
        name: &str,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Result<Value> {
        let is_strict = self.tree.dialect == Dialect::Name;
        match &receiver {
            Value::Missing if is_strict => {
                self.fail(span, format!("nil data; no entry for key {}", quoted(name)))
            }
            Value::Missing => Ok(Value::Missing),
            Value::Nil => self.fail(
                span,
                format!("nil pointer evaluating interface {{}}.{name}"),
            ),
            Value::Dict(_) if arguments.len() > 0 => {
                self.fail(span, format!("{name} is not a method but has arguments"))
            }
            Value::Dict(dict) => match dict.get(name) {
                None if is_strict => {
                    self.fail(span, format!("map has no entry for key {}", quoted(name)))
                }
                found => Ok(found.unwrap_or(Value::Missing)),
            },
            _ => match self.locate(span, functions::method(&receiver, name))? {
                Some(method) => self.call(span, method, Some(receiver), arguments, dot),
                None => {
                    let shown = if is_boxed {
                        "interface {}"
                    } else {
                        receiver.type_name()
                    };
                    self.fail(span, format!("can't evaluate field {name} in type {shown}"))
                }
            },
        }
    }

    fn call(
        &mut self,
        span: &Span,
        function: &'static Function,
        receiver: Option<Value>,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Result<Value> {
        self.locate(
            span,
            function.check_call(arguments.written.len(), arguments.len()),
        )?;
        let mut values = Vec::from_iter(receiver);
        for (index, operand) in arguments.written.iter().enumerate() {
            let value = self.argument(function.parameter(index), operand, dot)?;
            if matches!(function.body, Body::FirstThatIs(truth) if truth == value.is_true()) {
                return Ok(value);
            }
            values.push(value);
        }
        if let Some(piped) = arguments.piped {
            values.push(self.locate(
                span,
                function.parameter(arguments.written.len()).admit(piped),
            )?);
        }
        let Body::Run(run) = function.body else {
            return Ok(values.pop().unwrap_or(Value::Missing));
        };
        let pay = |value: &Value| match value {
            Value::String(bytes) => self.context.budget.spend_bytes(bytes.len()),
            _ => Ok(()),
        };
        let call = Call {
            context: self.context,
            offset: span.start,
            arguments: &values,
        };
        let result = values
            .iter()
            .try_for_each(pay)
            .and_then(|()| run(&call))
            .and_then(|result| {
                if let Value::String(bytes) = &result {
                    check_text(bytes.len())?;
                }
                pay(&result).map(|()| result)
            });
        self.locate(
            span,
            result.map_err(|fault| match fault.kind {
                ErrorKind::Execute => fault.within(format!("error calling {}", function.name)),
                _ => fault,
            }),
        )
    }

    fn argument(
        &mut self,
        parameter: Parameter,
        operand: &'t Operand,
        dot: &Value,
    ) -> Result<Value> {
        let span = &operand.span;
        match &operand.term {
            literal @ (Term::Nil | Term::Bool(_) | Term::Number(_) | Term::String(_)) => {
                self.step(span)?;
                self.locate(span, parameter.literal(literal, self.source(span)))
            }
            _ => {
                let value = self.command(span, operand, Arguments::default(), dot)?;
                self.locate(span, parameter.admit(value))
            }
        }
    }
}
