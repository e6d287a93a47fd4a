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

/// The lengths of the non-empty prefixes of `text` that match, rising. A malformed pattern has none.
pub(super) fn matching_prefixes(pattern: &str, text: &str) -> Vec<usize> {
    let Some(tokens) = tokens(pattern) else {
        return Vec::new();
    };
    let mut ends = vec![0];
    for token in tokens {
        let Some(&shortest) = ends.first() else { break };
        ends = match token {
            Token::Star => (shortest..=text.len())
                .filter(|end| text.is_char_boundary(*end))
                .collect(),
            Token::One { ranges, negated } => {
                let matches = |c: &char| ranges.iter().any(|range| range.contains(c)) != negated;
                let step = |end: usize| {
                    text[end..]
                        .chars()
                        .next()
                        .filter(matches)
                        .map(|c| end + c.len_utf8())
                };
                ends.into_iter().filter_map(step).collect()
            }
        };
    }
    ends.retain(|end| *end > 0);
    ends
}

fn tokens(pattern: &str) -> Option<Vec<Token>> {
    let literal = |c| Token::One {
        ranges: vec![c..=c],
        negated: false,
    };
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
