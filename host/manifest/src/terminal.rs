//! Keeps users' text from acting on a terminal.

use std::borrow::Cow;

use serde::Serialize;

/// `text` on one line, with control characters and direction overrides escaped (`\n`, `\u{1b}`).
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    escape(text, acts_on_terminal)
}

/// Like [`terminal_safe`], but keeps line feeds and tabs.
pub fn terminal_safe_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| acts_on_terminal(c) && !matches!(c, '\n' | '\t'))
}

/// Indented JSON without a final line feed, which [is safe](escape_json) to show on a terminal.
///
/// # Panics
///
/// If `value` has a map whose keys are not strings.
pub fn to_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("every key is a string");
    match escape_json(&json) {
        Cow::Borrowed(_) => json,
        Cow::Owned(escaped) => escaped,
    }
}

/// The same JSON value, with `\uXXXX` for the controls that JSON allows in a string as they are.
pub fn escape_json(json: &str) -> Cow<'_, str> {
    if !json.contains(is_raw_in_json) {
        return Cow::Borrowed(json);
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_raw_in_json(c) {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// A control that JSON leaves unescaped. Below U+0020, it has only the white space between its tokens.
fn is_raw_in_json(c: char) -> bool {
    c > ' ' && acts_on_terminal(c)
}

/// Controls, separators of lines and paragraphs, and all of Unicode's `Bidi_Control`.
pub(crate) fn acts_on_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}
