//! The text of one input, as it was written and as it is parsed.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use crate::exposure::may_hold_secret;
use crate::location::Position;
use crate::variables::{self, Refusal, Substituted};
use crate::{Diagnostic, Error, Location, Substitution, Variables};

/// Positions are kept this far apart, so that finding one does not cost a pass over the text.
const STRIDE: usize = 4096;

/// The text of one input. Places are shown in the written text, which has no variable's value.
pub(crate) struct Source {
    pub name: String,
    written: String,
    substituted: Option<Substituted>,
    positions: OnceLock<Vec<Position>>,
}

impl Source {
    pub fn new(name: String, written: String) -> Self {
        Self {
            name,
            written,
            substituted: None,
            positions: OnceLock::new(),
        }
    }

    pub fn substituted(self, variables: &Variables) -> Result<Self, Error> {
        let refusal = match variables::substitute(&self.written, variables) {
            Ok(substituted) => {
                return Ok(Self {
                    substituted: Some(substituted),
                    ..self
                });
            }
            Err(refusal) => refusal,
        };
        let shown = (!may_hold_secret(&self.written)).then_some(0..self.written.len());

        let diagnostics = match refusal {
            Refusal::Invalid(fault) => vec![
                Diagnostic::error(fault.message)
                    .at(self.locate_written(fault.offset..fault.offset + "${".len(), shown))
                    .help("to write a literal `${`, use `$${`"),
            ],
            Refusal::Unset(unset) => unset
                .into_iter()
                .map(|(name, span)| {
                    Diagnostic::error(format!("the variable {name} is not set"))
                        .at(self.locate_written(span, shown.clone()))
                        .help(format!("add `{name}=...` to the env file"))
                        .suggest(&name, variables.names_near(&name))
                })
                .collect(),
        };
        Err(Error {
            kind: crate::ErrorKind::Refused,
            diagnostics,
        })
    }

    /// The text to parse.
    pub fn text(&self) -> &str {
        self.substituted
            .as_ref()
            .map_or(&self.written, |substituted| &substituted.rewritten.text)
    }

    /// The document in `span` and what sensitive variables supplied of it, unless that is nothing.
    pub fn substitutions(&self, span: Range<usize>) -> Option<(Value, Vec<Substitution>)> {
        let uses = &self.substituted.as_ref()?.sensitive;
        let uses = &uses[uses.partition_point(|used| used.span.end <= span.start)..];
        let uses = &uses[..uses.partition_point(|used| used.span.start < span.end)];
        (!uses.is_empty()).then(|| variables::trace(self.text(), span, uses))
    }

    /// What was written for a span of [the text](Self::text).
    pub fn as_written(&self, span: Range<usize>) -> &str {
        self.written
            .get(self.written_span(span))
            .unwrap_or(&self.written)
    }

    /// The bytes of the written text that a span of the parsed text came from.
    fn written_span(&self, span: Range<usize>) -> Range<usize> {
        match &self.substituted {
            Some(substituted) => substituted.rewritten.original(span),
            None => span,
        }
    }

    /// Whether nothing was substituted, though the line of `offset` has a `${`.
    pub fn has_unread_variable(&self, offset: usize) -> bool {
        let before = &self.written[..self.written.floor_char_boundary(offset)];
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.written[start..].lines().next();
        self.substituted.is_none() && line.is_some_and(|line| line.contains("${"))
    }

    /// The place of `span`, with an excerpt from `within` unless that may hold a Secret.
    pub fn locate(&self, span: Range<usize>, within: Option<Range<usize>>) -> Location {
        let within = within.filter(|within| {
            self.text()
                .get(within.clone())
                .is_some_and(|text| !may_hold_secret(text))
        });
        let within = within.map(|within| self.written_span(within));
        self.locate_written(self.written_span(span), within)
    }

    fn locate_written(&self, span: Range<usize>, within: Option<Range<usize>>) -> Location {
        let Position { line, column } = self.position(span.start);
        let location = Location::new(&self.name, line, column);
        let Some(within) = within.filter(|within| within.contains(&span.start)) else {
            return location;
        };
        // The excerpt of a list's item starts at its dash, so that the columns stay right.
        let start = self.written[..within.start]
            .trim_end_matches([' ', '-'])
            .len();
        location.with_excerpt(
            &self.written[start..within.end],
            span.start - start..span.end - start,
        )
    }

    fn position(&self, offset: usize) -> Position {
        let positions = self.positions.get_or_init(|| {
            let mut position = Position::START;
            let mut positions = Vec::new();
            for start in (0..=self.written.len()).step_by(STRIDE) {
                positions.push(position);
                position = position.after(self.written_between(start, start + STRIDE));
            }
            positions
        });
        let stride = offset.min(self.written.len()) / STRIDE;
        positions[stride].after(self.written_between(stride * STRIDE, offset))
    }

    /// Either end may fall within a character, or past the end of the text.
    fn written_between(&self, start: usize, end: usize) -> &str {
        let text = &self.written;
        &text[text.floor_char_boundary(start)..text.floor_char_boundary(end)]
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
