//! The patterns of `${NAME#pattern}`: Go's `path.Match`, but `*` and `?` also match `/`.

use std::ops::RangeInclusive;
use std::str::Chars;

enum Token {
    Star,
    One {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
}

/// The length of the shortest or longest prefix that matches and is not empty, else 0.
///
/// envsubst also tries to match the bytes of a character one by one. Where that could give another
/// length, there is none.
pub(super) fn matching_prefix(pattern: &str, text: &str, longest: bool) -> Option<usize> {
    // For envsubst, a malformed pattern matches nothing.
    let Some(tokens) = tokens(pattern) else {
        return Some(0);
    };
    let [whole, split] = [false, true].map(|may_split| {
        let mut ends = ends(&tokens, text, may_split)
            .into_iter()
            .filter(|end| *end > 0);
        if longest {
            ends.next_back()
        } else {
            ends.next()
        }
    });
    (whole == split).then_some(whole.unwrap_or(0))
}

/// The lengths of the prefixes that match, rising.
fn ends(tokens: &[Token], text: &str, may_split: bool) -> Vec<usize> {
    let mut ends = vec![0];
    for token in tokens {
        let Some(&shortest) = ends.first() else { break };
        ends = match token {
            Token::Star => (shortest..=text.len())
                .filter(|end| may_split || text.is_char_boundary(*end))
                .collect(),
            Token::One { ranges, negated } => ends
                .into_iter()
                .flat_map(|at| readings(text, at, may_split))
                .filter(|(c, _)| ranges.iter().any(|range| range.contains(c)) != *negated)
                .map(|(_, end)| end)
                .collect(),
        };
        ends.sort();
        ends.dedup();
    }
    ends
}

/// The characters that Go may decode at a byte, each with its end. A part of one reads as U+FFFD.
fn readings(text: &str, at: usize, may_split: bool) -> impl Iterator<Item = (char, usize)> {
    let whole = text.get(at..).and_then(|rest| rest.chars().next());
    let is_part = may_split && text.as_bytes().get(at).is_some_and(|byte| !byte.is_ascii());
    let part = is_part.then_some((char::REPLACEMENT_CHARACTER, at + 1));
    part.into_iter()
        .chain(whole.map(|c| (c, at + c.len_utf8())))
}

fn tokens(pattern: &str) -> Option<Vec<Token>> {
    let mut chars = pattern.chars();
    let mut tokens = Vec::new();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            '*' => Token::Star,
            '?' => Token::One {
                ranges: Vec::new(),
                negated: true,
            },
            '[' => class(&mut chars)?,
            '\\' => literal(chars.next()?),
            _ => literal(c),
        });
    }
    Some(tokens)
}

fn literal(c: char) -> Token {
    Token::One {
        ranges: vec![c..=c],
        negated: false,
    }
}

fn class(chars: &mut Chars<'_>) -> Option<Token> {
    let negated = eat(chars, '^');
    let mut ranges = Vec::new();
    while ranges.is_empty() || !eat(chars, ']') {
        let low = class_member(chars)?;
        ranges.push(
            low..=if eat(chars, '-') {
                class_member(chars)?
            } else {
                low
            },
        );
    }
    Some(Token::One { ranges, negated })
}

fn class_member(chars: &mut Chars<'_>) -> Option<char> {
    match chars.next()? {
        '-' | ']' => None,
        '\\' => chars.next(),
        c => Some(c),
    }
}

fn eat(chars: &mut Chars<'_>, wanted: char) -> bool {
    chars.as_str().starts_with(wanted) && chars.next().is_some()
}
