//! Keeps users' text from acting on a terminal.

use std::borrow::Cow;

/// `text` on one line, with control characters and direction overrides escaped (`\n`, `\u{1b}`).
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    escape(text, acts_on_terminal)
}

/// Like [`terminal_safe`], but keeps line feeds and tabs.
pub fn terminal_safe_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| acts_on_terminal(c) && !matches!(c, '\n' | '\t'))
}

pub(crate) fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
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
