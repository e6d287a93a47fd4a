//! Evaluates pipelines: operands, fields and calls.

use capiwasm_gostd::strconv::quoted;

use super::{Evaluator, Result};
use crate::Dialect;
use crate::error::{self, ErrorKind};
use crate::functions::{self, Body, Call, Function, Parameter};
use crate::limits::{check_text, with_stack};
use crate::syntax::{Command, Operand, Pipeline, Span, Term};
use crate::value::{Element, Value};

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

impl<'t> Evaluator<'t> {
    pub(super) fn pipeline(&mut self, pipeline: &'t Pipeline, dot: &Value) -> Result<Value> {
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
        if arguments.len() > 0 && !matches!(operand.term, Term::Function(_)) {
            let term = self.source(&operand.span);
            return self.fail(span, format!("can't give argument to non-function {term}"));
        }
        match &operand.term {
            Term::Function(function) => self.call(span, function, None, arguments, dot),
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
            Value::Certificate(certificate) if let Some(field) = certificate.field(name) => {
                if arguments.len() > 0 {
                    let message = format!("{name} has arguments but cannot be invoked as function");
                    return self.fail(span, message);
                }
                Ok(field)
            }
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
            // `and` and `or` stop at the argument that decides them, so later ones cannot fail.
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

        let call = Call {
            context: self.context,
            offset: span.start,
            arguments: &values,
        };
        let result = run_within_budget(&call, run);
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

/// Any function may read all of the text that it is given or returns, so each call pays for both.
fn run_within_budget(
    call: &Call,
    run: impl FnOnce(&Call) -> error::Result<Value>,
) -> error::Result<Value> {
    let budget = call.context.budget;
    for argument in call.arguments {
        budget.spend_bytes(argument.text_bytes())?;
    }
    let result = run(call)?;
    if let Value::String(bytes) = &result {
        check_text(bytes.len())?;
    }
    budget.spend_bytes(result.text_bytes())?;
    Ok(result)
}
