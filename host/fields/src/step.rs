//! The syntax of paths, which a diff writes and a suite reads: `args[name=v].value`.
//!
//! It is that of a [`FieldPath`], with a step that finds an item wherever it is in its list.

use std::fmt;

use capiwasm_manifest::FieldPath;
use serde_json::Value;

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A key of a map.
    Key(String),
    /// A position in a list.
    Index(usize),
    /// The one item of a list whose `key` has this value.
    Item {
        /// A field of the item.
        key: String,
        /// That field's value.
        value: String,
    },
}

impl Step {
    /// The step at the start of `text`, and the text after it.
    pub fn parse(text: &str, is_first: bool) -> Option<(Self, &str)> {
        let Some(inner) = text.strip_prefix('[') else {
            let (name, rest) = word(text.strip_prefix(if is_first { "" } else { "." })?)?;
            return Some((Self::Key(name), rest));
        };
        let (step, rest) = match quoted(inner) {
            Some((name, rest)) => (Self::Key(name), rest),
            None => {
                let (key, rest) = word(inner)?;
                match rest.strip_prefix('=') {
                    Some(rest) => {
                        let (value, rest) = quoted(rest).or_else(|| bare(rest))?;
                        (Self::Item { key, value }, rest)
                    }
                    None => (Self::Index(key.parse().ok()?), rest),
                }
            }
        };
        Some((step, rest.strip_prefix(']')?))
    }

    /// Writes what [`parse`](Self::parse) reads.
    pub fn write(&self, out: &mut impl fmt::Write, is_first: bool) -> fmt::Result {
        match self {
            Self::Key(key) => match FieldPath::keys([key]).to_string() {
                key if is_first || key.starts_with('[') => out.write_str(&key),
                key => write!(out, ".{key}"),
            },
            Self::Index(index) => write!(out, "[{index}]"),
            Self::Item { key, value } if needs_no_quotes(value) => write!(out, "[{key}={value}]"),
            Self::Item { key, value } => write!(out, "[{key}={}]", Value::from(value.as_str())),
        }
    }
}

/// What the field at the end of a path is called: its key, or for the `value` of a named item, such
/// as a variable or an argument, that name.
pub fn field_name<'a>(steps: impl DoubleEndedIterator<Item = &'a Step>) -> &'a str {
    let mut steps = steps.rev();
    let key = steps.find_map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        _ => None,
    });
    match (key, steps.next()) {
        (Some("value"), Some(Step::Item { value, .. })) => value,
        (key, _) => key.unwrap_or_default(),
    }
}

fn word(text: &str) -> Option<(String, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let word = text.strip_suffix(rest).filter(|word| !word.is_empty())?;
    Some((word.into(), rest))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    Some((strings.next()?.ok()?, &text[strings.byte_offset()..]))
}

fn bare(text: &str) -> Option<(String, &str)> {
    let (value, rest) = text.split_at(text.find(']')?);
    needs_no_quotes(value).then(|| (value.into(), rest))
}

/// Not so for what other path languages would read differently, such as `=='v'`.
fn needs_no_quotes(value: &str) -> bool {
    !value.is_empty()
        && value == value.trim()
        && !value.starts_with(['=', '\'', '"'])
        && !value.contains(']')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_diff_writes_a_suite_reads() {
        for text in [
            "a", "0", "a.b/c", "", " a", "=a", "'a'", "\"a\"", "a]", "a\"b", "é", "a\nb",
        ] {
            let item = Step::Item {
                key: "name".into(),
                value: text.into(),
            };
            for step in [Step::Key(text.into()), item, Step::Index(text.len())] {
                for is_first in [true, false] {
                    let mut written = String::new();
                    step.write(&mut written, is_first).unwrap();
                    assert_eq!(
                        Step::parse(&written, is_first),
                        Some((step.clone(), "")),
                        "{written}"
                    );
                }
            }
        }
    }
}
