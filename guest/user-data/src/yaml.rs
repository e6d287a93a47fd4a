//! YAML 1.1 as cloud-init reads it, with PyYAML's `safe_load`. If the document does not parse,
//! cloud-init ignores all of it.

pub mod go_encoder;
mod types;

use types::Type;

/// What cloud-init can use in a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// A string.
    Text,
    /// A string or a list. Null and false stand for no value.
    TextOrNothing,
    /// A value of any type.
    Anything,
}

/// What ends a line in YAML 1.1. The providers indent only after the first.
pub const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// The least indentation of a line that continues any of the unquoted values.
const CONTINUATION_INDENT: usize = 5;

/// The indentation that the providers give the lines of a file.
pub const CONTENT_INDENT: usize = 6;

/// Checks a value that follows `key: ` or `- `. Users write YAML there on purpose, such as a quoted
/// string, a list or further indented keys, so that passes.
pub fn check_unquoted(value: &str, expected: Expected) -> Result<(), &'static str> {
    check_characters(value, CONTINUATION_INDENT)?;
    let mut lines = value.trim_end_matches(LINE_BREAKS).lines();
    let line = lines.next().unwrap_or_default().trim_matches(' ');
    if lines.clone().any(is_stray_line) {
        return Err("its second line ends it; write it on one line");
    }
    let is_alone = lines.next().is_none();
    match line.chars().next() {
        None => Ok(()),
        Some(quote @ ('"' | '\'')) if is_alone && !line[1..].contains(quote) => {
            Err("its opening quote is never closed; close or remove it")
        }
        Some('[' | '{') if expected == Expected::Text => {
            Err("it is read as a list or a map; remove the brackets")
        }
        Some('"' | '\'' | '[' | '{' | '&') => Ok(()),
        Some('|' | '>') if !is_alone => Ok(()),
        Some('!') if is_standard_tag(line) => Ok(()),
        Some(_) if starts_with_indicator(line) => {
            Err("its first character has a special meaning; make quotes part of the value")
        }
        Some(_) => check_plain(without_comment(line), is_alone, expected),
    }
}

fn check_plain(text: &str, is_alone: bool, expected: Expected) -> Result<(), &'static str> {
    if text.contains(": ") || text.ends_with(':') {
        return Err(
            "a colon before a space or at the end makes it a key; remove the space, or make quotes part of the value",
        );
    }
    if text.contains('\t') {
        return Err("a tab is not allowed; use a space");
    }
    if !is_alone {
        return Ok(());
    }
    match (Type::of(text), expected) {
        (Type::Reserved, _) => Err("it has a special meaning; make quotes part of the value"),
        (Type::Text, _) | (_, Expected::Anything) => Ok(()),
        (Type::Null | Type::False, Expected::TextOrNothing) => Ok(()),
        (Type::Number, Expected::TextOrNothing) if text == "0" => Ok(()),
        (Type::Number, _) => Err(
            "YAML 1.1 reads it as a number; use a name, shorten an IPv6 address with ::, or in a template make quotes part of the value",
        ),
        (Type::Date, _) => Err("YAML 1.1 reads it as a date; use another value"),
        (Type::True | Type::False, _) => Err("YAML 1.1 reads it as a boolean; use another value"),
        (Type::Null, _) => Err("YAML 1.1 reads it as null; use another value"),
    }
}

/// At the document's left edge, only a comment or a key can stand.
fn is_stray_line(line: &str) -> bool {
    let is_key = line.contains(": ") || line.ends_with(':');
    !line.is_empty() && !line.starts_with([' ', '#']) && !is_key
}

fn is_standard_tag(line: &str) -> bool {
    let tag = line.split(' ').next().unwrap_or_default();
    matches!(tag, "!" | "!!str" | "!!binary" | "!!null")
}

fn starts_with_indicator(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    line.starts_with(['*', '!', '|', '>', '%', '@', '`', ',', ']', '}'])
        || matches!(first_word, "-" | "?")
}

fn without_comment(line: &str) -> &str {
    if line.starts_with('#') {
        return "";
    }
    let text = line.split_once(" #").map_or(line, |(text, _)| text);
    text.trim_end_matches(' ')
}

/// PyYAML refuses a document with a character that is not printable, wherever it stands. A line
/// that the provider does not indent ends the value, unless it has `indent` spaces of its own.
pub fn check_characters(text: &str, indent: usize) -> Result<(), &'static str> {
    let is_ordinary = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    if text.bytes().all(is_ordinary) {
        return Ok(());
    }
    if text.contains(is_unprintable) {
        return Err("a control character is not allowed; remove that");
    }
    for unindented in text
        .split('\n')
        .flat_map(|line| line.split(LINE_BREAKS).skip(1))
    {
        let words = unindented.trim_start_matches(' ');
        if !words.is_empty() && unindented.len() - words.len() < indent {
            return Err("a line break other than LF and CRLF ends it; remove that");
        }
    }
    Ok(())
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && character != '\t' && !LINE_BREAKS.contains(&character)
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// A block takes its indentation from its first line, or from a longer blank line before that.
pub fn check_indentation(content: &str) -> Result<(), &'static str> {
    let mut least = 0;
    let mut has_text = false;
    for line in content.lines() {
        let indentation = line.len() - line.trim_start_matches(' ').len();
        let is_blank = line.chars().all(|c| c == ' ' || LINE_BREAKS.contains(&c));
        if !has_text {
            least = least.max(indentation);
        }
        has_text |= !is_blank;
        if !is_blank && indentation < least {
            return Err(
                "a line that is indented less than the first ends it; remove the spaces at its start",
            );
        }
        if has_text && least == 0 {
            break;
        }
    }
    Ok(())
}
