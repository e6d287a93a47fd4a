//! The form of keys and values, which labels and taints share.

use std::fmt::Display;

use capiwasm_sdk::prelude::*;

/// The provider writes these values unescaped into a shell command or YAML, so this is no rule
/// that could be silenced.
pub fn refuse(owner: &str, field: &str, why: impl Display) -> Error {
    Error::new(format_args!("{owner}: EKS13: eksNode.{field}: {why}"))
}

pub fn check(key: &str, value: &str) -> Result {
    const NAME: &str = "at most 63 letters, digits, -, _ and ., with a letter or digit at each end";
    let is_key = match key.split_once('/') {
        Some((domain, name)) => is_domain(domain) && is_name(name),
        None => is_name(key),
    };
    if !is_key {
        Err(Error::new(format_args!(
            "the key {key:?} must be {NAME}, and may follow a lowercase domain and a slash"
        )))
    } else if !value.is_empty() && !is_name(value) {
        Err(Error::new(format_args!(
            "the value {value:?} of {key} must be empty, or {NAME}"
        )))
    } else {
        Ok(())
    }
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && text
            .split('.')
            .all(|part| is_word(part, is_lowercase_or_digit, b"-"))
}

fn is_lowercase_or_digit(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// Whether `text` is all letters, but for `punctuation` away from its ends.
fn is_word(text: &str, is_letter: fn(&u8) -> bool, punctuation: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_letter)
        && bytes.last().is_some_and(is_letter)
        && bytes
            .iter()
            .all(|byte| is_letter(byte) || punctuation.contains(byte))
}

/// The key of `key=value`, `key=value:effect` or `key:effect`.
pub fn key(entry: &str) -> &str {
    entry.split(['=', ':']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn only_what_kubernetes_takes_reaches_the_shell() -> Result {
        let (longest, too_long) = ("x".repeat(63), "x".repeat(64));
        for text in [
            "a b", "a'", "a\"", "a,b", "a=b", "a:b", "a\n", "$(a)", "-a", "a.", "é", &too_long,
        ] {
            assert_fails(
                label(text, ""),
                "MachineDeployment/md-0: EKS13: eksNode.labels: the key",
            );
            assert_fails(label("a", text), "eksNode.labels: the value");
            assert_fails(
                with_node(json!({"taints": [taint(text, "NoSchedule")]})),
                "eksNode.taints: the key",
            );
        }
        for key in ["", "/a", "a/", "a/b/c", "Example.com/a", "a..b/c"] {
            assert_fails(label(key, ""), "the key");
        }
        label("a-1.example.com/B_c.d", &longest)?;
        Ok(())
    }
}
