//! A checked expression, and why a source is not one.

use std::fmt;

use crate::ast::Expr;
use crate::check::{Checker, Notes};
use crate::types::Type;
use crate::{Mistake, parser};

/// Characters in one expression. This is CEL's own limit.
const MAX_SOURCE: usize = 100_000;

/// A place in an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1.
    pub column: usize,
}

/// Why an expression does not compile. It prints in Kubernetes' words.
#[derive(Clone, Debug)]
pub struct CompileError {
    /// What is wrong.
    pub message: String,
    /// Where, unless the expression is wrong as a whole.
    pub position: Option<Position>,
    /// The name that may have been meant.
    pub suggestion: Option<String>,
}

impl CompileError {
    pub(crate) fn of_whole(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            position: None,
            suggestion: None,
        }
    }

    fn at(source: &str, mistake: Mistake) -> Self {
        let before = &source[..mistake.offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            message: mistake.message,
            position: Some(Position {
                line: before.matches('\n').count() + 1,
                column: before[line_start..].chars().count() + 1,
            }),
            suggestion: mistake.suggestion,
        }
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "compilation failed: ERROR: <input>:{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for CompileError {}

/// An expression that has passed the type checker.
#[derive(Debug)]
pub struct Program {
    pub(crate) expr: Expr,
    pub(crate) notes: Notes,
}

impl Program {
    /// Parses and checks `source`. `read_type` takes from the expression's type what the caller needs.
    pub(crate) fn compile<T>(
        source: &str,
        variables: Vec<(&str, Type<'_>)>,
        definitions: Option<Vec<(&str, Type<'_>)>>,
        read_type: impl FnOnce(&Type<'_>) -> T,
    ) -> Result<(Self, T), CompileError> {
        if source.chars().count() > MAX_SOURCE {
            return Err(CompileError::of_whole(format!(
                "expression is longer than {MAX_SOURCE} characters"
            )));
        }

        let expr = parser::parse(source).map_err(|mistake| CompileError::at(source, mistake))?;
        let mut checker = Checker::new(variables, definitions);
        let found = read_type(
            &checker
                .check(&expr)
                .map_err(|mistake| CompileError::at(source, mistake))?,
        );
        let notes = checker.notes;
        Ok((Self { expr, notes }, found))
    }

    /// Whether the expression names the variable, itself or through `variables`.
    pub fn reads(&self, variable: &str) -> bool {
        self.notes.reads.contains(variable)
    }
}
