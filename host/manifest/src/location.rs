//! A place in a file.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::exposure::{may_assign_secret, may_hold_login};
use crate::terminal::acts_on_terminal;
use crate::terminal_safe;

/// How much of a long line an excerpt keeps on each side of the place.
const CONTEXT_BYTES: usize = 200;

/// How far on each side a login is looked for. A cloud registry's token runs past an excerpt's end.
const LOGIN_BYTES: usize = 8 << 10;

/// A place in a file, shown as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Location {
    /// The file as the user named it, or a name such as `<stdin>`.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    #[serde(skip)]
    pub(crate) excerpt: Option<Box<Excerpt>>,
}

/// The line of a [`Location`], or the part of it around the place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Location {
    /// A place that is shown without an excerpt.
    pub(crate) fn new(file: impl Into<String>, line: usize, column: usize) -> Self {
        Self {
            file: file.into(),
            line,
            column,
            excerpt: None,
        }
    }

    /// The place of the bytes `span` in `text`, with an excerpt. It costs one pass over `text`.
    pub(crate) fn in_text(file: impl Into<String>, text: &str, span: Range<usize>) -> Self {
        let Position { line, column } = Position::of(text, span.start);
        Self::new(file, line, column).with_excerpt(text, span)
    }

    /// Leaves out the excerpt if `exposes` holds for its text.
    pub fn drop_excerpt_if(&mut self, exposes: impl FnOnce(&str) -> bool) {
        self.excerpt
            .take_if(|line| exposes(&format!("{}{}{}", line.before, line.marked, line.after)));
    }

    /// Adds the line of `span`, unless it may hold a login or the value of a secret's name.
    pub(crate) fn with_excerpt(mut self, text: &str, span: Range<usize>) -> Self {
        let (before, rest) = line_around(text, span.start, LOGIN_BYTES);
        let line = [before, rest].concat();
        let line_start = text.floor_char_boundary(span.start) - before.len();
        let (line_above, _) = line_around(text, line_start.saturating_sub(1), LOGIN_BYTES);
        if may_hold_login(&line) || may_assign_secret(line_above, &line) {
            return self;
        }
        let (before, rest) = line_around(text, span.start, CONTEXT_BYTES);
        let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len()));

        self.excerpt = Some(Box::new(Excerpt {
            before: printable(before),
            marked: printable(marked),
            after: printable(after),
        }));
        self
    }
}

/// One character takes the place of each control, and not an escape, so that the columns stay right.
fn printable(text: &str) -> String {
    text.replace(|c| c != '\t' && acts_on_terminal(c), "\u{fffd}")
}

/// The line of `offset` before it and from it on, at most `reach` bytes of each.
fn line_around(text: &str, offset: usize, reach: usize) -> (&str, &str) {
    let start = text.floor_char_boundary(offset);
    let before = &text[text.floor_char_boundary(start.saturating_sub(reach))..start];
    let rest = &text[start..text.floor_char_boundary(start + reach)];
    (
        before.rsplit('\n').next().unwrap_or_default(),
        rest.lines().next().unwrap_or_default(),
    )
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}",
            terminal_safe(&self.file),
            self.line,
            self.column
        )
    }
}

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    /// Where a byte of `text` is.
    pub fn of(text: &str, offset: usize) -> Self {
        Self::START.after(&text[..text.floor_char_boundary(offset)])
    }

    /// Where `text` ends if it starts here.
    pub fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((_, last)) => Self {
                line: self.line + text.matches('\n').count(),
                column: last.chars().count() + 1,
            },
            None => Self {
                line: self.line,
                column: self.column + text.chars().count(),
            },
        }
    }
}
