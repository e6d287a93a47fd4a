//! Splits a source into tokens.

use capiwasm_gostd::strconv::quoted;
use capiwasm_gostd::unicode::{is_digit, is_letter, is_printable};

use super::Span;
use crate::error::{Fault, Result};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Open,
    Close,
    /// A keyword or the name of a function.
    Word,
    Dot,
    Field,
    Variable,
    Number,
    Character,
    String,
    /// `:=`, or one character of punctuation.
    Symbol,
    /// The end of the source, or of what could be read of it.
    End,
}

#[derive(Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub follows_space: bool,
}

/// The tokens up to and including `End`, and the fault if that came early.
pub fn tokenize(source: &str) -> (Vec<Token<'_>>, Option<Fault>) {
    let mut lexer = Lexer {
        source,
        start: 0,
        at: 0,
        follows_space: false,
        tokens: Vec::new(),
    };
    let fault = lexer.document().err();
    lexer.at = lexer.start;
    lexer.emit(Kind::End);
    (lexer.tokens, fault)
}

struct Lexer<'a> {
    source: &'a str,
    start: usize,
    at: usize,
    follows_space: bool,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn emit(&mut self, kind: Kind) {
        let span = self.start..self.at;
        let text = &self.source[span.clone()];
        self.tokens.push(Token {
            kind,
            text,
            span,
            follows_space: self.follows_space,
        });
        self.start = self.at;
        self.follows_space = false;
    }

    fn accept(&mut self, choices: &str) -> bool {
        let found = self.rest().starts_with(|c| choices.contains(c));
        self.at += usize::from(found);
        found
    }

    fn accept_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.at = self.source.len() - self.rest().trim_start_matches(wanted).len();
    }

    fn document(&mut self) -> Result<()> {
        while !self.rest().is_empty() {
            let open = self.rest().find("{{").map(|found| self.at + found);
            let text = &self.source[self.at..open.unwrap_or(self.source.len())];
            let trims = open.is_some_and(|open| {
                self.source[open..]
                    .strip_prefix("{{-")
                    .is_some_and(|rest| rest.starts_with(SPACE))
            });
            self.at += if trims {
                text.trim_end_matches(SPACE)
            } else {
                text
            }
            .len();
            if self.at > self.start {
                self.emit(Kind::Text);
            }
            let Some(open) = open else { break };
            self.start = open;
            self.at = open + if trims { "{{- " } else { "{{" }.len();
            if self.rest().starts_with("/*") {
                self.comment()?;
            } else {
                self.action()?;
            }
            self.start = self.at;
        }
        Ok(())
    }

    /// Passes the closing delimiter, and the space that it trims, if it comes next.
    fn accept_close(&mut self) -> bool {
        if self.rest().starts_with("}}") {
            self.at += "}}".len();
        } else if self
            .rest()
            .strip_prefix(SPACE)
            .is_some_and(|rest| rest.starts_with("-}}"))
        {
            self.at += " -}}".len();
            self.accept_while(|c| SPACE.contains(&c));
        } else {
            return false;
        }
        true
    }

    fn comment(&mut self) -> Result<()> {
        let length = self.rest()[2..]
            .find("*/")
            .ok_or_else(|| Fault::parse("unclosed comment"))?;
        self.at += length + "/**/".len();
        if self.accept_close() {
            Ok(())
        } else {
            Err(Fault::parse("comment ends before closing delimiter"))
        }
    }

    fn action(&mut self) -> Result<()> {
        let open = self.start;
        self.emit(Kind::Open);
        let mut parentheses = 0_usize;
        while !self.accept_close() {
            let Some(c) = self.rest().chars().next() else {
                self.start = open;
                return Err(Fault::parse("unclosed action"));
            };
            self.at += c.len_utf8();
            if SPACE.contains(&c) {
                (self.start, self.follows_space) = (self.at, true);
                continue;
            }
            match c {
                '(' => parentheses += 1,
                ')' if parentheses == 0 => return Err(Fault::parse("unexpected right paren")),
                ')' => parentheses -= 1,
                _ => {}
            }
            let kind = self.token(c)?;
            self.emit(kind);
        }
        if parentheses > 0 {
            return Err(Fault::parse("unclosed left paren"));
        }
        self.emit(Kind::Close);
        Ok(())
    }

    /// Reads the rest of the token that began with `first`.
    fn token(&mut self, first: char) -> Result<Kind> {
        match first {
            ':' if self.accept("=") => Ok(Kind::Symbol),
            ':' => Err(Fault::parse("expected :=")),
            '"' => self.literal('"', "quoted string").map(|()| Kind::String),
            '`' => self
                .literal('`', "raw quoted string")
                .map(|()| Kind::String),
            '\'' => self
                .literal('\'', "character constant")
                .map(|()| Kind::Character),
            '$' => self.name().map(|()| Kind::Variable),
            '.' if !self.rest().starts_with(|c: char| c.is_ascii_digit()) => {
                self.name()?;
                Ok(if self.at - self.start == 1 {
                    Kind::Dot
                } else {
                    Kind::Field
                })
            }
            '.' | '+' | '-' | '0'..='9' => self.number().map(|()| Kind::Number),
            letter if is_alphanumeric(letter) => self.name().map(|()| Kind::Word),
            // The parser refuses those that it does not know.
            '!'..='~' => Ok(Kind::Symbol),
            _ => Err(Fault::parse(format!(
                "unrecognized character in action: {}",
                describe(first)
            ))),
        }
    }

    fn literal(&mut self, delimiter: char, what: &str) -> Result<()> {
        let is_raw = delimiter == '`';
        let mut escaped = false;
        for (offset, c) in self
            .rest()
            .char_indices()
            .take_while(|&(_, c)| is_raw || c != '\n')
        {
            if c == delimiter && !escaped {
                self.at += offset + 1;
                return Ok(());
            }
            escaped = c == '\\' && !escaped && !is_raw;
        }
        Err(Fault::parse(format!("unterminated {what}")))
    }

    fn name(&mut self) -> Result<()> {
        self.accept_while(is_alphanumeric);
        match self.rest().chars().next() {
            Some(c)
                if !SPACE.contains(&c)
                    && !".,|:()".contains(c)
                    && !self.rest().starts_with("}}") =>
            {
                self.start = self.at;
                let fault = Fault::parse(format!("bad character {}", describe(c)));
                Err(if c == '-' {
                    fault.help("read a key with a dash as `index . \"my-key\"`")
                } else {
                    fault
                })
            }
            _ => Ok(()),
        }
    }

    fn number(&mut self) -> Result<()> {
        self.at = self.start;
        let mut well_formed = self.number_part();
        if well_formed && self.rest().starts_with(['+', '-']) {
            well_formed = self.number_part() && self.source[..self.at].ends_with('i');
        }
        if well_formed {
            return Ok(());
        }
        Err(Fault::parse(format!(
            "bad number syntax: {}",
            quoted(&self.source[self.start..self.at])
        )))
    }

    /// Passes a real or imaginary number, and tells whether it ends where a number may.
    fn number_part(&mut self) -> bool {
        self.accept("+-");
        let (radix, exponent) = match self.accept("0") {
            true if self.accept("xX") => (16, "pP"),
            true if self.accept("oO") => (8, ""),
            true if self.accept("bB") => (2, ""),
            _ => (10, "eE"),
        };

        self.accept_digits(radix);
        if self.accept(".") {
            self.accept_digits(radix);
        }
        if self.accept(exponent) {
            self.accept("+-");
            self.accept_digits(10);
        }
        self.accept("i");
        let stray = self.rest().chars().next().filter(|&c| is_alphanumeric(c));
        self.at += stray.map_or(0, char::len_utf8);
        stray.is_none()
    }

    /// Underscores pass anywhere. Their places are checked when the number is parsed.
    fn accept_digits(&mut self, radix: u32) {
        self.accept_while(|c: char| c == '_' || c.is_digit(radix));
    }
}

fn is_alphanumeric(c: char) -> bool {
    c == '_' || is_letter(c) || is_digit(c)
}

fn describe(c: char) -> String {
    let shown = if is_printable(c) {
        format!(" '{c}'")
    } else {
        String::new()
    };
    format!("U+{:04X}{shown}", u32::from(c))
}
