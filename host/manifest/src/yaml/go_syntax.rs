//! Refuses the YAML 1.2 that go-yaml refuses, or reads in another way.

use std::ops::Range;

use granit_parser::{Event, ScalarStyle, Span, StructureStyle};

use super::Fault;

/// Follows the events of some text, and looks at the text in and between them.
pub(super) struct GoSyntax<'a> {
    text: &'a str,
    /// The text before this has been looked at.
    checked: usize,
    /// The column of each open collection, or none for one in brackets.
    open: Vec<Option<usize>>,
    /// Where the blanks after the last plain scalar end, and the column from which they may be tabs.
    after_plain: (usize, usize),
    /// Whether a key could start here, which is where go-yaml takes a tab for indentation.
    key_allowed: bool,
    in_comment: bool,
    column: usize,
}

impl<'a> GoSyntax<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            checked: 0,
            open: Vec::new(),
            after_plain: (0, 0),
            key_allowed: true,
            in_comment: false,
            column: 0,
        }
    }

    pub fn check(&mut self, event: &Event<'_>, span: &Span) -> Result<(), Fault> {
        let bytes = span.byte_range().unwrap_or_default();
        if let Some(tag) = span.tag_span().and_then(|tag| tag.byte_range()) {
            self.check_tag(tag)?;
        }
        if let Event::Anchor { name, .. } = event {
            return self.check_anchor(name, bytes);
        }
        let gap = self.text.get(self.checked..bytes.start).unwrap_or_default();
        if self.checked == 0 {
            check_prologue(gap)?;
        }
        self.check_gap(gap)?;
        match event {
            Event::MappingStart { style, .. } | Event::SequenceStart { style, .. } => {
                let is_block = matches!(style, StructureStyle::Block);
                self.open.push(is_block.then_some(span.start.col()));
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                self.key_allowed &= self.open.pop().flatten().is_some();
            }
            Event::Scalar { style, .. } if style.is_omitted() => {}
            Event::Scalar { value, style, .. } => self.check_scalar(value, *style, gap, bytes)?,
            Event::DocumentEnd { .. } => self.check_next_token(bytes.start)?,
            _ => {}
        }
        Ok(())
    }

    fn in_brackets(&self) -> bool {
        self.open.last() == Some(&None)
    }

    /// Looks at text outside scalars.
    fn check_gap(&mut self, gap: &str) -> Result<(), Fault> {
        for (at, c) in gap.char_indices().map(|(at, c)| (self.checked + at, c)) {
            match c {
                '\n' | '\r' => (self.key_allowed, self.in_comment, self.column) = (true, false, 0),
                '\t' if self.key_allowed && !self.in_comment => {
                    let (blanks_end, indent) = self.after_plain;
                    let allowed = if at < blanks_end {
                        self.column >= indent
                    } else {
                        self.in_brackets()
                    };
                    refuse_if(!allowed, at, TAB)?;
                }
                '\u{feff}' if at > 0 && !self.in_comment => {
                    return Err(Fault::new(
                        at,
                        "Kubernetes reads this byte order mark as text: remove it",
                    ));
                }
                '#' => self.in_comment = true,
                ' ' | '-' | '?' | ':' | '\u{feff}' => self.column += 1,
                _ => self.key_allowed = false,
            }
        }
        self.checked += gap.len();
        Ok(())
    }

    fn check_scalar(
        &mut self,
        value: &str,
        style: ScalarStyle,
        gap: &str,
        bytes: Range<usize>,
    ) -> Result<(), Fault> {
        let written = &self.text[bytes.clone()];
        let rest = &self.text[bytes.end..];
        self.checked = self.checked.max(bytes.end);
        self.key_allowed = false;
        let blanks = rest.len() - rest.trim_ascii_start().len();
        let is_key =
            (self.in_brackets() || self.open.is_empty()) && rest[blanks..].starts_with(':');
        refuse_if(
            is_key && self.text[bytes.start..bytes.end + blanks].contains(['\n', '\r']),
            bytes.start,
            "a key and its `:` must be on one line",
        )?;
        match style {
            ScalarStyle::Plain { .. } => {
                let indent = self
                    .open
                    .iter()
                    .flatten()
                    .last()
                    .map_or(0, |column| column + 1);
                self.after_plain = (bytes.end + blanks, indent);
                let has_bare_colon = rest[blanks..]
                    .strip_prefix(':')
                    .is_some_and(|rest| !rest.starts_with(char::is_whitespace));
                refuse_if(
                    self.in_brackets()
                        && (value.contains('?') || value.starts_with(':') || has_bare_colon),
                    bytes.start,
                    "within brackets, quote text that has a `?` or starts or ends with `:`",
                )
            }
            ScalarStyle::DoubleQuoted { .. } => check_escapes(written, bytes.start),
            ScalarStyle::SingleQuoted { .. } => Ok(()),
            _ => {
                self.key_allowed = true;
                // A block scalar. Unless its header gives the indentation, go-yaml takes a leading tab for that.
                let header = gap
                    .trim_end()
                    .lines()
                    .last()
                    .and_then(|line| line.split('#').next()?.rsplit(['|', '>']).next());
                let has_indicator =
                    header.is_some_and(|header| header.contains(|c: char| c.is_ascii_digit()));
                refuse_if(
                    !has_indicator && value.trim_start_matches('\n').starts_with('\t'),
                    bytes.start,
                    TAB,
                )
            }
        }
    }

    /// go-yaml reads one token past a document's end, and is stricter about names than the parser.
    fn check_next_token(&self, end: usize) -> Result<(), Fault> {
        let mut rest = self.text[end..].trim_ascii_start();
        while rest.starts_with('#') {
            rest = rest
                .trim_start_matches(|c| !matches!(c, '\n' | '\r'))
                .trim_ascii_start();
        }
        refuse_if(
            rest.starts_with(['*', '&', '!', '%']),
            self.text.len() - rest.len(),
            "the document has ended before this text: check its indentation",
        )
    }

    fn check_anchor(&self, name: &str, bytes: Range<usize>) -> Result<(), Fault> {
        let is_plain = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        refuse_if(
            !is_plain || self.text[bytes.end..].starts_with(['[', '{']),
            bytes.start,
            "an anchor's name may have only letters, digits, `_` and `-`, and needs a space after it",
        )
    }

    fn check_tag(&self, tag: Range<usize>) -> Result<(), Fault> {
        let runs_on = self.text[tag.end..].starts_with(|c: char| !c.is_whitespace());
        refuse_if(
            runs_on || self.text[tag.clone()].contains('#'),
            tag.start,
            "a tag must be followed by a space, and cannot have a `#`",
        )
    }
}

const TAB: &str = "a tab cannot indent YAML: use spaces";

/// Looks at the text before a document.
fn check_prologue(text: &str) -> Result<(), Fault> {
    let mut at = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let written = line.trim_start_matches('\u{feff}');
        refuse_if(
            written.starts_with("..."),
            at,
            "`...` ends a document, and none has started",
        )?;
        let mut words = written.split_ascii_whitespace();
        let is_known = matches!(
            (words.next(), words.next()),
            (Some("%TAG"), _) | (Some("%YAML"), Some("1.1"))
        );
        refuse_if(
            written.starts_with('%') && !is_known,
            at,
            "Kubernetes accepts only the directives `%YAML 1.1` and `%TAG`",
        )?;
        at += line.len();
    }
    Ok(())
}

fn check_escapes(written: &str, start: usize) -> Result<(), Fault> {
    let mut chars = written.char_indices();
    while let Some((at, _)) = chars.find(|(_, c)| *c == '\\') {
        let escape = &written[at + 1..];
        let code = escape
            .strip_prefix('u')
            .and_then(|digits| u32::from_str_radix(digits.get(..4)?, 16).ok());
        refuse_if(
            escape.starts_with('/') || code.is_some_and(|code| char::from_u32(code).is_none()),
            start + at,
            "Kubernetes does not read this JSON escape in YAML: write the character itself",
        )?;
        chars.next();
    }
    Ok(())
}

fn refuse_if(refused: bool, offset: usize, message: &str) -> Result<(), Fault> {
    if refused {
        Err(Fault::new(offset, message))
    } else {
        Ok(())
    }
}
