//! Sprig's functions that change the case of letters and the way that words are joined.

use capiwasm_gostd::unicode::{
    is_digit, is_letter, is_lower, is_number, is_punctuation, is_title, is_upper, to_lower,
    to_title, to_upper,
};

use super::call::Parameter::Text;
use super::call::{Call, Function, fixed};
use crate::error::{Result, refuse};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("upper", &[Text], |call| convert(call, |_, c| to_upper(c))),
    fixed("lower", &[Text], |call| convert(call, |_, c| to_lower(c))),
    fixed("title", &[Text], |call| {
        convert(call, |before, c| {
            if separates_words(before) {
                to_title(c)
            } else {
                c
            }
        })
    }),
    fixed("untitle", &[Text], |call| {
        convert(call, |before, c| {
            if before.is_whitespace() {
                to_lower(c)
            } else {
                c
            }
        })
    }),
    fixed("swapcase", &[Text], |call| convert(call, swap)),
    fixed("camelcase", &[Text], |call| {
        Ok(pascal_case(call.text(0)?).into())
    }),
    fixed("snakecase", &[Text], |call| lower_words(call.text(0)?, '_')),
    fixed("kebabcase", &[Text], |call| lower_words(call.text(0)?, '-')),
];

/// Maps each character, given the one before it. A space comes before the first.
fn convert(call: &Call, map: fn(char, char) -> char) -> Result<Value> {
    let text = call.text(0)?;
    let befores = std::iter::once(' ').chain(text.chars());
    Ok(befores
        .zip(text.chars())
        .map(|(before, c)| map(before, c))
        .collect::<String>()
        .into())
}

fn separates_words(c: char) -> bool {
    if c.is_ascii() {
        c != '_' && !is_letter(c) && !is_digit(c)
    } else {
        c.is_whitespace()
    }
}

/// `swapcase`. A small letter at the start of a word gets title case, which differs from upper case for a few digraphs.
fn swap(before: char, c: char) -> char {
    if is_upper(c) || is_title(c) {
        to_lower(c)
    } else if !is_lower(c) {
        c
    } else if before.is_whitespace() {
        to_title(c)
    } else {
        to_upper(c)
    }
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

fn pascal_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut result = text[..text.len() - words.len()].to_owned();
    if words.is_empty() {
        // Sprig doubles the last character of a text that has no word.
        result.extend(text.chars().last());
    }
    let (mut starts_word, mut in_capitals) = (true, false);
    let mut chars = words.chars().peekable();
    while let Some(c) = chars.next() {
        if is_connector(c) {
            // Only the connector right before a word is dropped.
            if chars.peek().is_none_or(|&next| is_connector(next)) {
                result.push(c);
            }
        } else {
            in_capitals = (starts_word || in_capitals) && is_upper(c);
            result.push(if starts_word {
                to_upper(c)
            } else if in_capitals {
                to_lower(c)
            } else {
                c
            });
        }
        starts_word = is_connector(c);
    }
    result
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connector,
    Punctuation,
    Capitalized,
    Lower,
    Number,
    Other,
}

/// A letter, but not of those CJK ideographs that Sprig sets apart.
fn is_alphabet(c: char) -> bool {
    is_letter(c)
        && !matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}')
}

/// The kind and the length of the word with which `text` starts. `first` is its first character.
/// See `nextWord` in xstrings.
fn first_word(text: &str, first: char) -> (Word, usize) {
    let rest = &text[first.len_utf8()..];
    if is_upper(first) && rest.starts_with(is_upper) {
        return (Word::Capitalized, acronym_length(text));
    }
    let (kind, belongs): (Word, fn(char) -> bool) = if is_connector(first) {
        (Word::Connector, is_connector)
    } else if is_punctuation(first) {
        (Word::Punctuation, is_punctuation)
    } else if is_upper(first) {
        (Word::Capitalized, is_small)
    } else if is_alphabet(first) {
        (Word::Lower, is_small)
    } else if is_number(first) {
        (Word::Number, is_number)
    } else {
        (Word::Other, is_other)
    };
    (kind, text.len() - rest.trim_start_matches(belongs).len())
}

/// The capitals with which `text` starts. In `HTTPServer`, the last one belongs to the next word.
fn acronym_length(text: &str) -> usize {
    let after = text.trim_start_matches(is_upper);
    let capitals = &text[..text.len() - after.len()];
    let given_up = capitals
        .chars()
        .last()
        .filter(|_| after.starts_with(is_alphabet));
    capitals.len() - given_up.map_or(0, char::len_utf8)
}

/// Any letter but a capital, so also one of a script that has no case.
fn is_small(c: char) -> bool {
    is_alphabet(c) && !is_upper(c)
}

fn is_other(c: char) -> bool {
    !(is_connector(c) || is_alphabet(c) || is_number(c) || is_punctuation(c))
}

/// Whether a word separates its neighbours already, so that no connector goes beside it.
fn is_mark(kind: Word) -> bool {
    kind == Word::Connector || kind == Word::Punctuation
}

fn lower_words(mut text: &str, connector: char) -> Result<Value> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return refuse("the splitting into words of a string with U+FFFD");
    }
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let (kind, length) = first_word(text, first);
        words.push((kind, &text[..length]));
        text = &text[length..];
    }
    let mut result = String::new();
    // Whether the last word is a number that begins a word, as in `2xx`, or part of what follows one.
    let mut in_numbered = words.first().is_some_and(|word| word.0 == Word::Number);
    for (index, &(kind, word)) in words.iter().enumerate() {
        if let Some(before) = index.checked_sub(1).map(|before| words[before].0) {
            let next = words.get(index + 1).map(|word| word.0);
            let (is_joined, numbered) = if in_numbered && matches!(kind, Word::Lower | Word::Number)
            {
                (true, true)
            } else if is_mark(before) || is_mark(kind) {
                (true, kind == Word::Number)
            } else if kind == Word::Number {
                // A number ends the word before it, unless small letters follow: then it starts the next.
                (next != Some(Word::Lower), next == Some(Word::Lower))
            } else {
                (false, false)
            };
            in_numbered = numbered;
            result.extend((!is_joined).then_some(connector));
        }
        result.extend(word.chars().map(|c| match kind {
            Word::Connector => connector,
            Word::Capitalized if is_upper(c) => to_lower(c),
            _ => c,
        }));
    }
    Ok(result.into())
}
