//! CEL as Kubernetes runs it in validation rules: parsed, type-checked against a schema, and
//! evaluated within a budget.

mod ast;
mod budget;
mod charges;
mod check;
mod compare;
mod escape;
mod estimate;
mod eval;
mod lexer;
mod library;
mod macros;
mod parser;
mod signatures;
mod types;
mod value;

pub(crate) use budget::Budget;
pub(crate) use estimate::max_occurrences;
pub(crate) use types::has_type;
pub(crate) use value::Value;

use crate::schema::Schema;
use ast::Expr;
use types::Type;

/// Characters in one expression. This is CEL's own limit.
const MAX_SOURCE: usize = 100_000;
/// Levels of an expression (CEL's own limit), and of a value that it builds.
const MAX_NESTING: usize = 250;

/// What an expression must give.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Verdict,
    Message,
}

#[derive(Debug)]
pub(crate) struct CompileError {
    pub message: String,
    pub suggestion: Option<String>,
}

/// A mistake at a byte offset of an expression.
struct Mistake {
    offset: usize,
    message: String,
    suggestion: Option<String>,
}

impl Mistake {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
            suggestion: None,
        }
    }
}

/// Why an expression gave no value.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Kubernetes fails too. `||`, `&&`, `all` and `exists` can overrule this.
    Error(String),
    /// Kubernetes has an answer, and we lack what is named.
    Unsupported(String),
    Limit(String),
}

impl Failure {
    fn no_overload() -> Self {
        Self::Error("no such overload".to_owned())
    }
}

type Evaluated<T = Value> = Result<T, Failure>;

fn fail<T>(message: impl Into<String>) -> Evaluated<T> {
    Err(Failure::Error(message.into()))
}

#[derive(Debug)]
pub(crate) struct Program {
    expr: Expr,
    notes: check::Notes,
    estimated_cost: u64,
}

impl Program {
    /// Compiles an expression whose `self` is described by `schema`.
    pub(crate) fn compile(
        source: &str,
        schema: &Schema,
        optional_old_self: bool,
        output: Output,
    ) -> Result<Self, CompileError> {
        let refuse = |message: &str| CompileError {
            message: message.to_owned(),
            suggestion: None,
        };
        let (prefix, wanted, complaint) = match output {
            Output::Verdict => ("", Type::BOOL, "cel expression must evaluate to a bool"),
            Output::Message => (
                "messageExpression ",
                Type::STRING,
                "messageExpression must evaluate to a string",
            ),
        };
        let locate = |Mistake {
                          offset,
                          message,
                          suggestion,
                      }| {
            let before = &source[..offset];
            let line = before.matches('\n').count() + 1;
            let column = before
                .chars()
                .rev()
                .take_while(|character| *character != '\n')
                .count()
                + 1;
            let message =
                format!("{prefix}compilation failed: ERROR: <input>:{line}:{column}: {message}");
            CompileError {
                message,
                suggestion,
            }
        };
        if source.chars().count() > MAX_SOURCE {
            return Err(refuse(&format!(
                "expression is longer than {MAX_SOURCE} characters"
            )));
        }
        let this = Type::of(schema).ok_or_else(|| {
            refuse("a rule needs a schema with a type, for its items and values too")
        })?;
        let old = if optional_old_self {
            Type::optional(this.clone())
        } else {
            this.clone()
        };
        let expr = parser::parse(source).map_err(locate)?;
        let mut checker = check::Checker::new(this, old);
        if checker.check(&expr).map_err(locate)? != wanted {
            return Err(refuse(complaint));
        }
        let notes = checker.notes;
        Ok(Self {
            estimated_cost: estimate::cost(&expr, schema),
            expr,
            notes,
        })
    }

    pub(crate) fn uses_old_self(&self) -> bool {
        self.notes.uses_old_self
    }

    /// Never more than Kubernetes' estimate of the worst case.
    pub(crate) fn estimated_cost(&self) -> u64 {
        self.estimated_cost
    }

    pub(crate) fn run(&self, this: &Value, old: Option<&Value>, budget: &mut Budget) -> Evaluated {
        budget.start_rule();
        let mut variables = vec![("self", this.clone())];
        variables.extend(old.map(|old| ("oldSelf", old.clone())));
        eval::Evaluator {
            variables,
            budget,
            notes: &self.notes,
        }
        .eval(&self.expr)
    }
}

/// Runs one level of a recursion over an expression, on a new stack if this one is running out.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, level)
}
