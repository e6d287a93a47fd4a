//! Secrets that can be found in any text: values that are known, and a few that show what they are.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::Document;
use regex::Regex;
use serde_json::Value;

use super::HIDDEN;

/// A shorter secret would be found in any text, so it counts only as a whole value.
pub const MIN_SOUGHT: usize = 6;

/// The same for a word of a secret, in a message or a key.
pub const MIN_WORD: usize = 4;

/// A longer secret is known by its start.
const MAX_SOUGHT: usize = 256;

/// A manifest of a Secret, as in a file that a machine applies, or a private key.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    // Without data, `kind: Secret` is a reference to one.
    let kind = r"kind[^[:word:]]+Secret(List)?(?-u:\b)";
    let data = r"(?-u:\b)(data|stringData)(?-u:\b)";
    Regex::new(&format!(
        "(?s){kind}.*{data}|{data}.*{kind}|PRIVATE KEY-----"
    ))
    .expect("a valid pattern")
});

/// Its group is the password of a URL.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"://[^/@:[:space:]]*:([^/[:space:]]+)@").expect("a valid pattern")
});

/// What stands for a password and is none: `${NAME}`, or an action of a Go template.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\$\{[[:word:]]+\}|\{\{[^{}]*\}\})$").expect("a valid pattern"));

/// Values to be hidden wherever a text repeats them.
#[derive(Default)]
pub struct Known {
    short: HashSet<String>,
    sought: Option<AhoCorasick>,
    /// For each of those, whether a text that has it is hidden whole: it is only a value's start,
    /// or has several lines.
    hides_all: Vec<bool>,
}

impl Known {
    /// The values of Secrets, besides `values`.
    pub fn of_secrets<'a>(
        secrets: impl Iterator<Item = &'a Document>,
        mut values: Vec<String>,
    ) -> Self {
        for secret in secrets {
            for section in ["data", "stringData"] {
                let entries = secret.value[section].as_object().into_iter().flatten();
                for value in entries.filter_map(|(_, value)| value.as_str()) {
                    values.push(value.to_owned());
                    values.extend(decoded(value).filter(|_| section == "data"));
                }
            }
        }
        Self::of_values(values.iter().map(String::as_str))
    }

    pub fn of_values<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut short = HashSet::new();
        let mut sought = BTreeSet::new();
        for value in values.map(str::trim).filter(|value| !value.is_empty()) {
            if value.len() < MIN_SOUGHT {
                short.insert(value.to_owned());
                continue;
            }
            let start = &value[..value.floor_char_boundary(MAX_SOUGHT)];
            let is_cut = start.len() < value.len();
            sought.insert((start.to_owned(), is_cut || start.contains('\n')));
            sought.insert((json_escaped(start), is_cut));
        }
        let (patterns, hides_all): (Vec<_>, _) = sought.into_iter().unzip();
        Self {
            short,
            sought: (!patterns.is_empty())
                .then(|| AhoCorasick::new(&patterns).expect("the inputs are far below its limits")),
            hides_all,
        }
    }

    /// Where `text` has secrets, in order and apart. That is all of it, or parts of single lines.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.plain_spans(text);
        // A template may have passed a secret through `b64enc`.
        if decoded(text).is_some_and(|text| !self.plain_spans(&text).is_empty()) {
            spans.push(0..text.len());
        }
        spans.sort_by_key(|span| span.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for span in spans {
            match merged.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        merged
    }

    fn plain_spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if self.short.contains(text.trim()) || EMBEDDED.is_match(text) {
            spans.push(0..text.len());
        }
        let all = self.sought.iter();
        for found in all.flat_map(|sought| sought.find_overlapping_iter(text)) {
            spans.push(if self.hides_all[found.pattern().as_usize()] {
                0..text.len()
            } else {
                found.range()
            });
        }
        if text.contains('@') {
            let passwords = LOGIN.captures_iter(text).filter_map(|login| login.get(1));
            let real = passwords.filter(|password| !PLACEHOLDER.is_match(password.as_str()));
            spans.extend(real.map(|password| password.range()));
        }
        spans
    }

    /// The text without its secrets, if it has any.
    pub fn conceal(&self, text: &str) -> Option<String> {
        let spans = self.spans(text);
        let mut concealed = String::new();
        let mut copied = 0;
        for span in &spans {
            concealed += &text[copied..span.start];
            concealed += HIDDEN;
            copied = span.end;
        }
        (!spans.is_empty()).then(|| concealed + &text[copied..])
    }
}

/// The text as it stands between the quotes of JSON, or of a message.
pub fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn decoded(text: &str) -> Option<String> {
    let bytes = if text.contains('\n') {
        BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""))
    } else if text.len().is_multiple_of(4) {
        BASE64_STANDARD.decode(text)
    } else {
        return None;
    };
    String::from_utf8(bytes.ok()?).ok()
}
