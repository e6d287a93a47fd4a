//! Why inputs could not be loaded.

use std::fmt;

use crate::Diagnostic;

/// Whether the fault is in reaching an input or in what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// An input was read and is not acceptable: exit status 1.
    Refused,
    /// An input could not be read: exit status 2.
    Unreadable,
}

/// Everything that was wrong with some inputs. It displays as one line for each diagnostic.
#[derive(Clone, Debug)]
pub struct Error {
    /// [`ErrorKind::Unreadable`] if any input was.
    pub kind: ErrorKind,
    /// At least one, in the order of the inputs.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An input that could not be read.
    pub fn unreadable(diagnostic: Diagnostic) -> Self {
        Self {
            kind: ErrorKind::Unreadable,
            diagnostics: vec![diagnostic],
        }
    }

    /// An input that is not acceptable.
    pub fn refused(diagnostic: Diagnostic) -> Self {
        Self {
            kind: ErrorKind::Refused,
            diagnostics: vec![diagnostic],
        }
    }

    /// Both errors as one.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.kind = self.kind.max(other.kind);
        self.diagnostics.extend(other.diagnostics);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.diagnostics.iter().map(ToString::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}
