//! Errors and warnings, and where in a template they belong.

/// A place in a template's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1.
    pub column: usize,
}

impl Position {
    pub(crate) fn of(source: &str, offset: usize) -> Self {
        let before = &source[..offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
    }
}

/// Why a template gave no output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Go would not parse it either.
    Parse,
    /// Go would fail to run it too.
    Execute,
    /// Go may run it, but its result cannot be reproduced exactly.
    Unsupported,
    /// It ran into a limit of size, depth or work.
    Limit,
}

/// A template that does not parse or run. Prints as `template:LINE:COLUMN: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("template:{}:{}: {message}", position.line, position.column)]
pub struct Error {
    /// Whether Go would fail as well.
    pub kind: ErrorKind,
    /// Where in the template.
    pub position: Position,
    /// What went wrong, in Go's words where Go fails too.
    pub message: String,
    /// What to do about it. Not part of the printed form.
    pub help: Option<String>,
}

/// Output that the controller may not give every time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    /// The call that is to blame.
    pub position: Position,
    /// What may differ, and what to do.
    pub message: String,
}

/// An [`Error`] that does not know its place yet.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    pub message: String,
    help: Option<String>,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            help: None,
        }
    }

    pub fn parse(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Parse, message)
    }

    pub fn execute(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Execute, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// `what` is a noun phrase.
    pub fn unsupported(what: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("cannot reproduce {what}"))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn within(mut self, context: impl std::fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    pub fn at(self, source: &str, offset: usize) -> Error {
        Error {
            kind: self.kind,
            position: Position::of(source, offset),
            message: self.message,
            help: self.help,
        }
    }
}

impl From<capiwasm_gostd::Error> for Fault {
    fn from(error: capiwasm_gostd::Error) -> Self {
        match error {
            capiwasm_gostd::Error::Invalid(why) => Self::execute(why),
            capiwasm_gostd::Error::Unsupported(what) => Self::unsupported(what),
            capiwasm_gostd::Error::Limit(limit) => Self::limit(limit),
        }
    }
}

/// Fails as Go does.
pub(crate) fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Fault::execute(message))
}

/// Declines to guess what Go does.
pub(crate) fn refuse<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Fault::unsupported(what))
}

/// For Sprig's functions that swallow errors: drops those that Go has too, and keeps the others.
pub(crate) fn swallow<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(fault) if fault.kind == ErrorKind::Execute => Ok(None),
        other => other.map(Some),
    }
}
