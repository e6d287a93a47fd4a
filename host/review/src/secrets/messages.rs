//! What may be shown of the messages about one Cluster.
//!
//! A template, a CEL rule or a plugin can put anything in a message, so one from a render is shown
//! only if the shadow has it too. Our own messages from outside a render quote values as they are,
//! so the values can be found in them and replaced.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use capiwasm_manifest::is_field_name;
use capiwasm_protocol::Finding;
use capiwasm_topology::{Outcome, Report};
use regex::{Captures, Regex};

use super::HIDDEN;
use super::evidence::Evidence;
use super::known::{MIN_SOUGHT, MIN_WORD, json_escaped};
use super::shadow::Shadow;

/// What ends a message of which only the subject is shown.
pub const DETAILS_HIDDEN: &str = "(details hidden)";

/// A string as Go, Rust and our messages quote one.
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|`[^`]*`"#).expect("a valid pattern"));

/// The API server's words for a value that breaks its schema, and the value unless it is a map or list.
static VIOLATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(variable [^ ]+: [A-Z][a-z]+ value: )("(?:[^"\\]|\\.)*"|[^"{\[:]+)((?s)$|: .*)"#)
        .expect("a valid pattern")
});

/// What a message is about: all before its first colon.
pub fn subject(message: &str) -> &str {
    message
        .split_once(": ")
        .map_or(message, |(subject, _)| subject)
}

pub struct Messages {
    /// Each text that the shadow has, and how it is shown.
    confirmed: HashMap<String, String>,
    /// Each other message of the real render, and what is shown in its place.
    withheld: HashMap<String, String>,
    /// The notes and help of the real render that the shadow lacks.
    withheld_remarks: HashSet<String>,
    /// Secrets and what was computed from them, each with its label, the longest first.
    values: Vec<(String, String)>,
    /// All of the shadow's objects and messages.
    public_text: String,
}

impl Messages {
    /// `computed` are the lines that the Cluster's objects hide.
    pub fn new<'a>(evidence: &Evidence, computed: impl Iterator<Item = &'a str>) -> Self {
        let secrets = evidence
            .secrets
            .iter()
            .map(|secret| (secret.text(), secret.label.clone()));
        let computed = computed.map(|line| (line.trim().to_owned(), HIDDEN.to_owned()));
        let mut messages = Self {
            confirmed: HashMap::new(),
            withheld: HashMap::new(),
            withheld_remarks: HashSet::new(),
            values: secrets
                .chain(computed)
                .filter(|(text, _)| !text.is_empty())
                .collect(),
            public_text: String::new(),
        };
        messages
            .values
            .sort_by_key(|(text, label)| (Reverse(text.len()), text.clone(), label == HIDDEN));
        // Of two equal values the one with a variable's name is sorted first, and stays.
        messages.values.dedup_by(|a, b| a.0 == b.0);
        let Some(shadow) = &evidence.shadow else {
            return messages;
        };
        if let Some(outcome) = shadow.outcome().filter(|_| !evidence.is_stuck()) {
            for text in texts_of(outcome.report()) {
                messages.confirm(&text, shadow);
            }
            for object in outcome
                .rendered()
                .iter()
                .flat_map(|rendered| rendered.objects.values())
            {
                messages.public_text += &object.to_string();
            }
        }
        let report = evidence.real.report();
        for finding in report.findings() {
            let shown = messages.finding(finding).to_string();
            messages.withhold(&finding.to_string(), shown);
        }
        // capiwasm's own rules quote no value.
        for diagnostic in report
            .diagnostics
            .iter()
            .filter(|found| found.rule.is_none())
        {
            let shown = messages.without_details(&diagnostic.message, evidence);
            messages.withhold(&diagnostic.message, shown);
            let remarks = diagnostic.notes.iter().chain(&diagnostic.help);
            let unconfirmed = remarks.filter(|remark| !messages.confirmed.contains_key(*remark));
            messages.withheld_remarks.extend(unconfirmed.cloned());
        }
        messages
    }

    /// Notes that the shadow has `text`.
    fn confirm(&mut self, text: &str, shadow: &Shadow) {
        self.confirmed
            .entry(shadow.restored(text))
            .or_insert_with(|| shadow.labelled(text));
        self.confirmed.insert(text.into(), text.into());
        self.public_text += text;
    }

    fn withhold(&mut self, message: &str, shown: String) {
        if !self.confirmed.contains_key(message) {
            self.withheld.entry(message.into()).or_insert(shown);
        }
    }

    /// How a text of the real render is shown, if the shadow has it too.
    pub fn confirmed(&self, text: &str) -> Option<&str> {
        self.confirmed.get(text).map(String::as_str)
    }

    pub fn knows(&self, message: &str) -> bool {
        self.confirmed.contains_key(message) || self.withheld.contains_key(message)
    }

    pub fn withholds_remark(&self, text: &str) -> bool {
        self.withheld_remarks.contains(text)
    }

    /// A message of the render, one of our own, or one of our own that ends with the render's.
    pub fn shown(&self, message: &str) -> String {
        let after_colons = message
            .match_indices(": ")
            .map(|(at, colon)| at + colon.len());
        // Our own words end at some colon, and what follows may be a message that is known.
        for start in [0].into_iter().chain(after_colons) {
            let (own, quoted) = message.split_at(start);
            if let Some(shown) = self
                .confirmed
                .get(quoted)
                .or_else(|| self.withheld.get(quoted))
            {
                return self.scrubbed(own) + shown;
            }
        }
        self.scrubbed(message)
    }

    /// A plugin's finding keeps its rule and role, and its field if that is only names of fields.
    pub fn finding(&self, finding: &Finding) -> Finding {
        let mut steps = finding.field.split(['.', '[', ']']);
        let is_plain =
            steps.all(|step| is_field_name(step) || step.bytes().all(|b| b.is_ascii_digit()));
        let field = match self.confirmed(&finding.field) {
            Some(field) => field.into(),
            None if is_plain => self.scrubbed(&finding.field),
            None => HIDDEN.into(),
        };
        Finding {
            field,
            message: self
                .confirmed(&finding.message)
                .unwrap_or(DETAILS_HIDDEN)
                .into(),
            ..finding.clone()
        }
    }

    fn without_details(&self, message: &str, evidence: &Evidence) -> String {
        if let Some(parts) = VIOLATION.captures(message)
            && !evidence.has_computed_message(message)
        {
            let value = self.label_of(&parts[2]);
            return self.scrubbed(&parts[1]) + value + &self.scrubbed(&parts[3]);
        }
        // Such as `Too long: may not be more than 9 bytes`.
        let is_fixed_text = message.starts_with("variable ")
            && message[subject(message).len()..].starts_with(": Too ");
        match message.split_once(": ") {
            Some((subject, _)) if !is_fixed_text => self.scrubbed(subject) + " " + DETAILS_HIDDEN,
            _ => self.scrubbed(message),
        }
    }

    /// That of a value as a message prints it.
    fn label_of(&self, printed: &str) -> &str {
        let text = serde_json::from_str(printed).unwrap_or_else(|_| printed.to_owned());
        let found = self.values.iter().find(|(value, _)| *value == text);
        found.map_or(HIDDEN, |(_, label)| label)
    }

    /// Our own words, without the sensitive values that they quote in whole or in part.
    fn scrubbed(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (value, label) in &self.values {
            // The shorter a value is, the more likely it is in other words, so the more must match around it.
            if value.len() >= MIN_SOUGHT {
                text = text
                    .replace(value, label)
                    .replace(&json_escaped(value), label);
            } else if value.len() >= MIN_WORD {
                text = with_word_replaced(&text, value, label);
            } else {
                text = text.replace(&format!("\"{value}\""), &format!("\"{label}\""));
            }
        }
        let without_parts = QUOTED.replace_all(&text, |quoted: &Captures| {
            let is_part = words(&quoted[0]).any(|word| self.is_only_in_secrets(word));
            if is_part {
                HIDDEN.into()
            } else {
                quoted[0].to_owned()
            }
        });
        without_parts.into_owned()
    }

    fn is_only_in_secrets(&self, word: &str) -> bool {
        self.values
            .iter()
            .any(|(value, label)| value.contains(word) && !label.contains(word))
            && !self.public_text.contains(word)
    }

    /// Whether a line of a file may have a sensitive value, however it is quoted or folded there.
    pub fn is_exposed_by(&self, line: &str) -> bool {
        // A file has only the name of an env file's variable.
        let mut written = self.values.iter().filter(|(_, label)| label == HIDDEN);
        written.any(|(value, _)| line.contains(value))
            || words(line).any(|word| self.is_only_in_secrets(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() >= MIN_WORD)
}

fn with_word_replaced(text: &str, word: &str, label: &str) -> String {
    let mut replaced = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            replaced += &text[copied..start];
            replaced += label;
            copied = end;
        }
    }
    replaced + &text[copied..]
}

/// All of a report that can depend on a value.
fn texts_of(report: &Report) -> Vec<String> {
    let mut texts = Vec::new();
    for diagnostic in &report.diagnostics {
        texts.push(diagnostic.message.clone());
        texts.extend(diagnostic.notes.iter().chain(&diagnostic.help).cloned());
    }
    for finding in report.findings() {
        texts.extend([finding.field.clone(), finding.message.clone()]);
    }
    let logs = report.calls.iter().flat_map(|call| &call.logs);
    texts.extend(logs.map(|line| line.message.clone()));
    for effect in report.patches.iter().flat_map(|patch| &patch.effects) {
        if let Outcome::Disabled { gave } = &effect.outcome {
            texts.push(gave.to_string());
        }
    }
    texts
}
