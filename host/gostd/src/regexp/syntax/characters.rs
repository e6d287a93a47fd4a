//! The parts of an expression that match one character: escapes and classes.

use super::{Reader, invalid};
use crate::{Result, refuse};

impl Reader<'_> {
    /// What follows a backslash, if it stands for a class.
    pub(super) fn named_class(&mut self) -> Result<Option<String>> {
        let Some(letter) = self
            .rest
            .chars()
            .next()
            .filter(|letter| "dDsSwWpP".contains(*letter))
        else {
            return Ok(None);
        };
        self.next();
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r\x20".into(),
            'w' => "0-9A-Za-z_".into(),
            _ => {
                let braced = self
                    .rest
                    .strip_prefix('{')
                    .and_then(|rest| rest.split_once('}'));
                let Some((name, rest)) = braced.or_else(|| {
                    self.rest
                        .split_at_checked(1)
                        .filter(|(name, _)| *name != "{")
                }) else {
                    return invalid("invalid character class range");
                };
                self.rest = rest;
                is_negated ^= name.starts_with('^');
                self.translation.uses_tables = true;
                unicode_class(name.strip_prefix('^').unwrap_or(name))?
            }
        };
        Ok(Some(format!(
            "[{}{members}]",
            if is_negated { "^" } else { "" }
        )))
    }

    /// What follows a backslash, as one character.
    pub(super) fn escaped_character(&mut self) -> Result<char> {
        let whole = self.rest;
        let octal = whole
            .bytes()
            .take(3)
            .take_while(|byte| (b'0'..=b'7').contains(byte))
            .count();
        let (digits, radix) = match self.next() {
            None => return invalid("trailing backslash at end of expression"),
            Some(c) if c.is_ascii() && !c.is_ascii_alphanumeric() => return Ok(c),
            Some('a') => return Ok('\x07'),
            Some('f') => return Ok('\x0c'),
            Some('n') => return Ok('\n'),
            Some('r') => return Ok('\r'),
            Some('t') => return Ok('\t'),
            Some('v') => return Ok('\x0b'),
            // A lone digit would be a backreference.
            Some(c) if c == '0' || octal > 1 => (whole.split_at_checked(octal), 8),
            Some('x') if self.accept("{") => (self.rest.split_once('}'), 16),
            Some('x') => (self.rest.split_at_checked(2), 16),
            Some(_) => (None, 0),
        };
        let digits = digits.filter(|(digits, _)| !digits.starts_with('+'));
        match digits
            .and_then(|(digits, rest)| Some((u32::from_str_radix(digits, radix).ok()?, rest)))
        {
            Some((code @ ..=0x10ffff, rest)) => {
                self.rest = rest;
                char::from_u32(code)
                    .map_or_else(|| refuse("a surrogate in a regular expression"), Ok)
            }
            _ => invalid("invalid escape sequence"),
        }
    }

    /// What follows `[`.
    pub(super) fn class(&mut self) -> Result<String> {
        let opening = if self.accept("^") { "[^" } else { "[" };
        let mut members = String::new();
        while members.is_empty() || !self.accept("]") {
            members += &self.class_member()?;
        }
        Ok(format!("{opening}{members}]"))
    }

    fn class_member(&mut self) -> Result<String> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .filter(|rest| rest.len() > self.after_named_classes)
            .and_then(|rest| rest.split_once(":]"))
        {
            if regex_syntax::ast::ClassAsciiKind::from_name(name.strip_prefix('^').unwrap_or(name))
                .is_none()
            {
                return invalid("invalid character class range");
            }
            self.rest = rest;
            return Ok(format!("[:{name}:]"));
        }
        let before = self.rest;
        if self.accept("\\")
            && let Some(class) = self.named_class()?
        {
            return Ok(class);
        }
        self.rest = before;
        let low = self.class_character()?;
        let is_range = self.rest.len() > 1 && !self.rest.starts_with("-]") && self.accept("-");
        let high = if is_range {
            self.class_character()?
        } else {
            low
        };
        if high < low {
            return invalid("invalid character class range");
        }
        Ok(format!("{}-{}", literal(low), literal(high)))
    }

    fn class_character(&mut self) -> Result<char> {
        match self.next() {
            Some('\\') => self.escaped_character(),
            Some(c) => Ok(c),
            None => invalid("missing closing ]"),
        }
    }
}

pub fn literal(c: char) -> String {
    format!("\\x{{{:x}}}", u32::from(c))
}

/// Only names that all versions of Go and the crate agree on.
fn unicode_class(name: &str) -> Result<String> {
    const CATEGORIES: &str = "Any L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs Cc Cf Co";
    const SCRIPTS: &str =
        "Arabic Cyrillic Devanagari Greek Han Hangul Hebrew Hiragana Katakana Latin Thai";
    match (
        CATEGORIES.split(' ').any(|known| known == name),
        SCRIPTS.split(' ').any(|known| known == name),
    ) {
        (true, _) => Ok(format!("\\p{{{name}}}")),
        (_, true) => Ok(format!("\\p{{sc={name}}}")),
        _ => refuse(format!("the class \\p{{{name}}} in a regular expression")),
    }
}
