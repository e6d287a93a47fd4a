//! Parser events as go-yaml would give them. The parser follows YAML 1.2, and go-yaml 1.1.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScanError, Span, StrInput};

use super::go_syntax::GoSyntax;
use super::{Fault, MAX_DEPTH};

const MAX_TOUCHING_COMMENTS: usize = 32;

/// The events of some text, with their bytes.
pub(super) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    go_syntax: Option<GoSyntax<'a>>,
    text: &'a str,
}

impl<'a> Events<'a> {
    /// Fails where go-yaml would fail, or would read something else.
    pub fn strict(text: &'a str) -> Self {
        Self {
            go_syntax: Some(GoSyntax::new(text)),
            ..Self::new(text)
        }
    }

    /// Accepts all of YAML 1.2, and so all of JSON.
    pub fn new(text: &'a str) -> Self {
        let options = granit_parser::options! {
            emit_comments: false,
            emit_anchor_events: true,
            bom_inside_document_as_content: true,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
            flow_nesting_limit: MAX_DEPTH,
            block_nesting_limit: MAX_DEPTH,
        };
        Self {
            parser: Parser::new_from_str_with_options(text, options),
            go_syntax: None,
            text,
        }
    }

    fn check(&mut self, event: &Event<'_>, span: &Span) -> Result<(), Fault> {
        self.go_syntax
            .as_mut()
            .map_or(Ok(()), |syntax| syntax.check(event, span))
    }

    /// Looks past the root node, and gives the start of any further text, which Go ignores.
    pub fn end_document(&mut self) -> Result<Option<usize>, Fault> {
        // Go does read one more token, and fails if it is malformed.
        if let Some(next) = self.parser.next_event() {
            let (event, span) = next.map_err(|error| fault(&error))?;
            self.check(&event, &span)?;
        }
        Ok(match self.next() {
            Ok((Event::StreamEnd { .. }, _)) => None,
            Ok((_, span)) => Some(span.start),
            Err(fault) => Some(fault.offset),
        })
    }

    /// The next event but for anchors' names and the starts and ends of documents.
    pub fn next(&mut self) -> Result<(Event<'a>, Range<usize>), Fault> {
        loop {
            let Some(next) = self.parser.next_event() else {
                return Err(Fault::new(self.text.len(), "the text ends too soon"));
            };
            let (event, span) = next.map_err(|error| fault(&error))?;
            self.check(&event, &span)?;
            if !matches!(
                event,
                Event::Anchor { .. }
                    | Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. }
            ) {
                return Ok((event, span.byte_range().unwrap_or_default()));
            }
        }
    }
}

/// Blanks each comment that touches the token before it, as in `"a"#b`, which only go-yaml accepts.
///
/// Only the parser can tell such a comment from text, so each one costs another pass.
pub(super) fn without_touching_comments(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if !may_have_touching_comment(&text) {
        return text;
    }
    for _ in 0..MAX_TOUCHING_COMMENTS {
        let error = Events::new(&text).parser.find_map(Result::err);
        let touching = error.filter(|error| *error.kind() == ErrorKind::CommentNotSeparated);
        let Some(start) = touching.and_then(|error| error.marker().byte_offset()) else {
            break;
        };
        let length = text[start..]
            .find(['\r', '\n'])
            .unwrap_or(text.len() - start);
        // Spaces of the same length keep every later offset right.
        text.to_mut()
            .replace_range(start..start + length, &" ".repeat(length));
    }
    text
}

/// A quick test that spares most documents the extra pass.
fn may_have_touching_comment(text: &str) -> bool {
    let mut hashes = text.match_indices('#');
    hashes.any(|(at, _)| text[..at].ends_with(|c: char| !c.is_ascii_whitespace() && c != '#'))
}

fn fault(error: &ScanError) -> Fault {
    let offset = error.marker().byte_offset().unwrap_or_default();
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => Fault::too_deep(offset),
        ErrorKind::CommentNotSeparated => Fault::new(
            offset,
            format!(
                "put a space before this `#`: comments without one are over the limit of {MAX_TOUCHING_COMMENTS}"
            ),
        ),
        _ => Fault::new(offset, error.info()),
    }
}

/// Whether `c` may be written as it is, and means only itself.
pub(super) fn is_ordinary(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r')
        || !(c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}'))
}

/// Refuses control characters, and the three that only YAML 1.1 takes for line breaks.
pub(super) fn check_characters(text: &str) -> Result<(), Fault> {
    match text.char_indices().find(|(_, c)| !is_ordinary(*c)) {
        Some((offset @ 0..2, '\0')) => Err(Fault::new(
            offset,
            "this looks like UTF-16 with no byte order mark: save it as UTF-8",
        )),
        Some((offset, c)) => {
            let code = u32::from(c);
            Err(Fault::new(
                offset,
                format!(
                    "the character U+{code:04X} must be written as \\u{code:04X} in double quotes"
                ),
            ))
        }
        None => Ok(()),
    }
}
