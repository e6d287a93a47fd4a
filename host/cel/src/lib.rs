//! CEL as Kubernetes runs it: parsed, type-checked, and evaluated within a budget.
//!
//! [`RuleProgram`] is an expression of a schema's validation rule. [`Environment`] compiles and runs
//! expressions over named variables, as admission policies have them.

mod ast;
mod budget;
mod charges;
mod check;
mod compare;
mod environment;
mod escape;
mod estimate;
mod eval;
mod json;
mod lexer;
mod library;
mod macros;
mod mismatch;
mod parser;
mod program;
mod rule;
mod shape;
mod signatures;
mod trace;
mod types;
mod value;

pub use budget::Budget;
pub use environment::{Environment, Output, Run};
pub use escape::is_reserved;
pub use program::{CompileError, Position, Program};
pub use rule::{RuleField, RuleProgram};
pub use shape::{Form, ListType, Shape};
pub use trace::Read;
pub use types::has_type;
pub use value::Value;

/// Levels of an expression (CEL's own limit), and of a value that it builds.
const MAX_NESTING: usize = 250;
/// The name under which an [`Environment`]'s definitions are read.
const DEFINITIONS: &str = "variables";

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
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// Kubernetes fails too. `||`, `&&`, `all` and `exists` can overrule this.
    #[error("{0}")]
    Error(String),
    /// Kubernetes has an answer, and we lack what is named.
    #[error("capiwasm does not support {0}")]
    Unsupported(String),
    /// It ran into a limit of work or depth.
    #[error("{0}")]
    Limit(String),
}

impl Failure {
    const NO_OVERLOAD: &str = "no such overload";

    fn no_overload() -> Self {
        Self::Error(Self::NO_OVERLOAD.to_owned())
    }
}

type Evaluated<T = Value> = Result<T, Failure>;

fn fail<T>(message: impl Into<String>) -> Evaluated<T> {
    Err(Failure::Error(message.into()))
}

/// Runs one level of a recursion over an expression, on a new stack if this one is running out.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, level)
}
