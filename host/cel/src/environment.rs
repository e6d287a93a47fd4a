//! Expressions over named variables, as admission policies have them.

use std::sync::Arc;

use crate::eval::Evaluator;
use crate::trace::Trace;
use crate::types::Type;
use crate::{Budget, CompileError, Evaluated, Program, Read, Shape, Value};

/// The static type that an expression must have. As in Kubernetes, `dyn` is neither a bool nor a string.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    /// `bool`.
    Bool,
    /// `string`.
    Text,
    /// `string` or `null`.
    TextOrNull,
    /// Any type.
    Any,
}

/// An expression that others read as `variables.NAME`.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    pub program: Arc<Program>,
    result: Type<'static>,
}

/// The names that expressions may use.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: Vec<(&'static str, Type<'static>)>,
    definitions: Vec<Definition>,
}

impl Environment {
    /// An environment whose variables all have the type `dyn`.
    pub fn new(names: impl IntoIterator<Item = &'static str>) -> Self {
        Self {
            variables: names.into_iter().map(|name| (name, Type::DYN)).collect(),
            definitions: Vec::new(),
        }
    }

    /// Adds a variable with a static type.
    pub fn declare(&mut self, name: &'static str, shape: &'static dyn Shape) {
        self.variables
            .push((name, Type::of(shape).unwrap_or(Type::DYN)));
    }

    /// Adds `variables.NAME` for the expressions that are compiled later.
    pub fn define(&mut self, name: &str, source: &str) -> Result<(), CompileError> {
        let (program, result) = self.check(source, |found| found.of_definition())?;
        self.definitions.push(Definition {
            name: name.to_owned(),
            program: Arc::new(program),
            result,
        });
        Ok(())
    }

    /// Compiles an expression, which only this environment can run.
    pub fn compile(&self, source: &str, output: Output) -> Result<Program, CompileError> {
        let (program, found) = self.check(source, |found| found.to_string())?;
        let wanted = match output {
            Output::Bool => "bool",
            Output::TextOrNull if found == "null" => "null",
            Output::Text | Output::TextOrNull => "string",
            Output::Any => return Ok(program),
        };
        if found != wanted {
            return Err(CompileError::of_whole(format!(
                "must evaluate to {wanted} but got {found}"
            )));
        }
        Ok(program)
    }

    fn check<T>(
        &self,
        source: &str,
        read_type: impl FnOnce(&Type<'_>) -> T,
    ) -> Result<(Program, T), CompileError> {
        let definitions = self
            .definitions
            .iter()
            .map(|known| (known.name.as_str(), known.result.clone()));
        let (mut program, found) = Program::compile(
            source,
            self.variables.clone(),
            Some(definitions.collect()),
            read_type,
        )?;
        for definition in &self.definitions {
            if program.notes.definitions.contains(&definition.name) {
                let through = definition.program.notes.reads.iter().cloned();
                program.notes.reads.extend(through);
            }
        }
        Ok((program, found))
    }

    /// Gives the variables their values, in the order in which they were declared.
    pub fn run(&self, values: impl IntoIterator<Item = Value>) -> Run<'_> {
        Run {
            environment: self,
            values: values.into_iter().collect(),
            known: vec![None; self.definitions.len()],
            budget: Budget::default(),
        }
    }
}

/// Expressions evaluated over one set of values. They share a cost limit, and each definition runs at most once.
pub struct Run<'a> {
    environment: &'a Environment,
    values: Vec<Value>,
    known: Vec<Option<Evaluated>>,
    budget: Budget,
}

impl Run<'_> {
    /// Evaluates an expression of this environment.
    pub fn eval(&mut self, program: &Program) -> Evaluated {
        self.eval_traced(program, None)
    }

    /// Evaluates the expression afresh, and lists the fields that it reads on the way.
    pub fn reads(&self, program: &Program) -> Vec<Read> {
        let mut trace = Trace::default();
        let mut afresh = self.environment.run(self.values.iter().cloned());
        // What a failing expression read is wanted as much as what a passing one did.
        afresh.eval_traced(program, Some(&mut trace)).ok();
        trace.into_reads(&self.values)
    }

    fn eval_traced(&mut self, program: &Program, trace: Option<&mut Trace>) -> Evaluated {
        self.budget.start_rule();
        let names = self.environment.variables.iter().map(|(name, _)| *name);
        let variables: Vec<_> = names.zip(self.values.iter().cloned()).collect();
        Evaluator {
            declared: variables.len(),
            variables,
            budget: &mut self.budget,
            notes: &program.notes,
            definitions: &self.environment.definitions,
            known: &mut self.known,
            trace,
        }
        .eval(&program.expr)
    }
}
