//! JSON values as YAML, laid out as kubectl lays it out.

use serde_json::Value;

use super::dialect::is_ordinary;
use super::scalar::Scalar;
use crate::terminal::acts_on_terminal;

/// A reader looks 1,024 characters ahead for a key's colon. A longer key needs a `?` before it.
const MAX_SIMPLE_KEY_BYTES: usize = 1000;

/// One YAML document that Kubernetes reads back as `value`: sorted keys, no `---`, a final line feed.
///
/// Control characters are escaped, so the result is safe to show on a terminal.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0);
    out.push('\n');
    out
}

/// Writes from the current place on a line. Further lines get `indent` spaces.
fn write_value(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (position, (key, value)) in map.iter().enumerate() {
                if position > 0 {
                    new_line(out, indent);
                }
                write_entry(out, key, value, indent);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    new_line(out, indent);
                }
                out.push_str("- ");
                write_value(out, item, indent + 2);
            }
        }
        Value::String(text) if fits_block(text) => write_block(out, text, indent.max(2)),
        Value::String(text) => write_inline(out, text),
        other => out.push_str(&other.to_string()),
    }
}

fn write_entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    let start = out.len();
    write_inline(out, key);
    if out.len() - start > MAX_SIMPLE_KEY_BYTES {
        out.insert_str(start, "? ");
        new_line(out, indent);
    }
    out.push(':');
    // kubectl does not indent a list below its key.
    let inner = if value.is_array() { indent } else { indent + 2 };
    match value {
        Value::Object(map) if !map.is_empty() => new_line(out, inner),
        Value::Array(items) if !items.is_empty() => new_line(out, inner),
        _ => out.push(' '),
    }
    write_value(out, value, inner);
}

fn new_line(out: &mut String, indent: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', indent));
}

fn needs_escape(c: char) -> bool {
    acts_on_terminal(c) || !is_ordinary(c) || c == '\u{feff}'
}

/// Whether a literal block reads back the same. Blanks at its start would pass for indentation, and
/// an editor would trim those at its end.
fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with([' ', '\t'])
        && text
            .chars()
            .all(|c| matches!(c, '\n' | '\t') || !needs_escape(c))
}

fn write_block(out: &mut String, text: &str, indent: usize) {
    let (header, body) = match text.strip_suffix('\n') {
        None => ("|-", text),
        Some(body) if body.ends_with('\n') => ("|+", body),
        Some(body) => ("|", body),
    };
    out.push_str(header);
    for line in body.split('\n') {
        new_line(out, if line.is_empty() { 0 } else { indent });
        out.push_str(line);
    }
}

fn write_inline(out: &mut String, text: &str) {
    if fits_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        if matches!(c, '"' | '\\' | '\n' | '\r' | '\t') {
            out.extend(c.escape_default());
        } else if needs_escape(c) {
            out.push_str(&format!("\\u{:04X}", u32::from(c)));
        } else {
            out.push(c);
        }
    }
    out.push('"');
}

/// Whether the text, without quotes, reads back as the same string.
fn fits_plain(text: &str) -> bool {
    let starts_like_syntax = text
        .starts_with(|c: char| c.is_whitespace() || "?:,[]{}#&*!|>'\"%@`".contains(c))
        || ["- ", "---", "..."]
            .iter()
            .any(|start| text.starts_with(start));
    !starts_like_syntax
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.chars().any(needs_escape)
        && !matches!(text, "-" | "<<" | "=")
        && matches!(Scalar::plain(text.into()), Scalar::String(_))
        && !is_typed_elsewhere(text)
}

/// Whether other YAML readers may see a date, a base-60 number or a number too large for Go.
fn is_typed_elsewhere(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['+', '-']);
    let is_date = text.find(|c| !is_digit(c)) == Some(4) && text[4..].starts_with('-');
    let is_base_60 =
        text.contains(':') && unsigned.chars().all(|c| is_digit(c) || ":._".contains(c));
    let is_hex = unsigned
        .strip_prefix("0x")
        .is_some_and(|digits| digits.chars().all(|c| c.is_ascii_hexdigit()));
    unsigned.starts_with(is_digit)
        && (is_date || is_base_60 || is_hex || text.parse::<f64>().is_ok())
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}
