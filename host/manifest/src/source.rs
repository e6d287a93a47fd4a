//! The text of one input, as it was written and as it is parsed.

use std::fmt;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde_json::Value;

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
        let locate = |span| self.locate_written(span, shown.clone());
        let diagnostics = match refusal {
            Refusal::Invalid(fault) => vec![
                Diagnostic::error(fault.message)
                    .at(locate(fault.offset..fault.offset + "${".len()))
                    .help("write `$${` for a `${` that is no variable"),
            ],
            Refusal::Unset(unset) => {
                let diagnostic = |(name, span): (String, _)| {
                    Diagnostic::error(format!("the variable {name} is not set"))
                        .at(locate(span))
                        .help(format!("add `{name}=...` to the env file"))
                        .suggest(&name, variables.names_near(&name))
                };
                unset.into_iter().map(diagnostic).collect()
            }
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
        let span = match &self.substituted {
            Some(substituted) => substituted.rewritten.original(span),
            None => span,
        };
        self.written.get(span).unwrap_or(&self.written)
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
        let as_written = |span| match &self.substituted {
            Some(substituted) => substituted.rewritten.original(span),
            None => span,
        };
        self.locate_written(as_written(span), within.map(as_written))
    }

    fn locate_written(&self, span: Range<usize>, within: Option<Range<usize>>) -> Location {
        let Position { line, column } = self.position(span.start);
        let location = Location::new(&self.name, line, column);
        let Some(within) = within.filter(|within| within.contains(&span.start)) else {
            return location;
        };
        let start = self.written[..within.start]
            .trim_end_matches([' ', '-'])
            .len();
        location.with_excerpt(
            &self.written[start..within.end],
            span.start - start..span.end - start,
        )
    }

    fn position(&self, offset: usize) -> Position {
        let text = &self.written;
        let between =
            |start, end| &text[text.floor_char_boundary(start)..text.floor_char_boundary(end)];
        let positions = self.positions.get_or_init(|| {
            let advance = |position: &mut Position, start| {
                Some(std::mem::replace(
                    position,
                    position.after(between(start, start + STRIDE)),
                ))
            };
            (0..=text.len())
                .step_by(STRIDE)
                .scan(Position::START, advance)
                .collect()
        });
        let stride = offset.min(text.len()) / STRIDE;
        positions[stride].after(between(stride * STRIDE, offset))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// Judges by the text, so it also finds a Secret that is broken or that another object embeds.
pub(crate) fn may_hold_secret(text: &str) -> bool {
    static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"kind[^[:word:]]+Secret(List)?(?-u:\b)",
            r"(?-u:\b)(data|stringData)(?-u:\b)",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    SIGNS.iter().all(|sign| sign.is_match(text))
}
