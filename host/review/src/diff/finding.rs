//! Why an update is refused or unknown, and what else its reviewer should know.

use std::collections::{HashMap, HashSet};

use capiwasm_manifest::{Diagnostic, Level, Location};
use capiwasm_protocol as protocol;
use capiwasm_topology::{Report, Rule};
use serde::Serialize;

/// What a finding does to the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The update is refused, or a policy blocks it.
    Error,
    /// It says why the effect is unknown.
    Unknown,
    /// Nothing.
    Warning,
}

/// One message about an update. It never holds an excerpt of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Finding {
    /// What it does to the verdict.
    pub level: Severity,
    /// What is wrong.
    pub message: String,
    /// The places concerned, the main one first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<Location>,
    /// Further facts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The plugin that reported it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// The policy that reported it. Its error blocks the update, and leaves the verdict as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The object that a policy's finding is about, unless it is about a class or a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<protocol::Role>,
    /// That plugin's or policy's rule, or with neither one of capiwasm's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whether it is a warning that the old side has too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub existing: bool,
    /// The reason that an override gives, if that makes a warning of an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overridden: Option<String>,
    /// Whether it would refuse the Cluster, had the update touched that.
    #[serde(skip)]
    pub is_old_refusal: bool,
    /// Whether it says that a policy's plugin did not run to its end.
    #[serde(skip)]
    pub(crate) is_breakdown: bool,
    /// What can be said without values, if its other words may quote one.
    #[serde(skip)]
    without_values: Option<String>,
    /// If a template or a plugin may have worded the message, how many of the notes came with it.
    #[serde(skip)]
    relayed_notes: Option<usize>,
    /// Whether a profile refuses that a class's template is edited in place.
    #[serde(skip)]
    pub(super) refuses_edit: bool,
}

impl Finding {
    /// One whose message quotes no value.
    pub(super) fn new(level: Severity, message: impl Into<String>) -> Self {
        Self {
            level,
            message: message.into(),
            help: None,
            locations: Vec::new(),
            notes: Vec::new(),
            plugin: None,
            rule: None,
            policy: None,
            role: None,
            existing: false,
            overridden: None,
            is_old_refusal: false,
            is_breakdown: false,
            without_values: None,
            relayed_notes: None,
            refuses_edit: false,
        }
    }

    pub(super) fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// A reason why the effect is unknown. It must quote no value.
    pub fn unknown(message: impl Into<String>) -> Self {
        Self::new(Severity::Unknown, message)
    }

    /// A warning. It must quote no value.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.locations.extend(location.into());
        self
    }

    pub(super) fn lowered(mut self) -> Self {
        self.level = Severity::Warning;
        self
    }

    /// Names the rule of a profile that reported it, if that has an id.
    pub(super) fn of_profile_rule(mut self, id: &Option<String>) -> Self {
        if let Some(id) = id {
            self.message = format!("{id}: {}", self.message);
            self.rule = Some(id.clone());
        }
        self
    }

    pub(super) fn of_edit(mut self) -> Self {
        self.refuses_edit = true;
        self
    }

    /// Adds words that may quote a value.
    pub(super) fn quoting(mut self, words: impl std::fmt::Display) -> Self {
        let message = format!("{}: {words}", self.message);
        self.without_values = Some(std::mem::replace(&mut self.message, message));
        self
    }

    /// The rule that reported it, if that is one of capiwasm's own.
    pub(crate) fn own_rule(&self) -> Option<Rule> {
        Rule::with_id(
            self.rule
                .as_deref()
                .filter(|_| self.plugin.is_none() && self.policy.is_none())?,
        )
    }

    /// Adds words of a plugin, an extension or a CEL rule, which may have computed them from a value.
    pub(super) fn relaying(mut self, words: impl std::fmt::Display) -> Self {
        self.relayed_notes = Some(0);
        self.quoting(words)
    }

    pub(super) fn is_relayed(&self) -> bool {
        self.relayed_notes.is_some()
    }

    /// Puts `message` in the place of all that was relayed.
    pub(super) fn withhold(&mut self, message: String) {
        self.message = message;
        self.notes
            .drain(..self.relayed_notes.take().unwrap_or_default());
        self.help = None;
    }

    /// `plain` is its message without values, if the message may quote one.
    pub(super) fn or_without_values(mut self, plain: Option<String>) -> Self {
        self.without_values = plain;
        self
    }

    pub(super) fn override_with(&mut self, reason: &str) {
        self.level = Severity::Warning;
        self.overridden = Some(reason.to_owned());
    }

    /// Whether it is a policy's error.
    pub fn is_violation(&self) -> bool {
        self.policy.is_some() && self.level == Severity::Error
    }

    /// A policy's finding for a terminal, with excerpts. Its last place is in the policy.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let level = if self.level == Severity::Error {
            Level::Error
        } else {
            Level::Warning
        };
        let mut diagnostic = Diagnostic {
            notes: self.notes.clone(),
            help: self.help.clone(),
            ..Diagnostic::new(level, &self.message)
        };
        if let Some((in_policy, causes)) = self.locations.split_last() {
            diagnostic = causes.iter().cloned().fold(diagnostic, Diagnostic::at);
            diagnostic = diagnostic.label(in_policy.clone(), "the policy");
        }
        diagnostic
    }

    /// Leaves out all that could quote a value.
    pub fn hide_values(&mut self) {
        if let Some(subject) = self.without_values.take() {
            self.message = format!("{subject} (details hidden)");
            // What is said beside a policy's message is our own, and quotes nothing.
            if self.policy.is_none() {
                self.notes.clear();
                self.help = None;
            }
        }
    }

    fn of_diagnostic(diagnostic: &Diagnostic) -> Self {
        let (level, subject) = match diagnostic.level {
            Level::Error => (Severity::Error, "the input is refused"),
            Level::Warning => (Severity::Warning, "the input has a warning"),
        };
        Self {
            help: diagnostic.help.clone(),
            locations: diagnostic
                .locations
                .iter()
                .map(|label| label.location.clone())
                .collect(),
            notes: diagnostic.notes.clone(),
            rule: diagnostic.rule.map(str::to_owned),
            // capiwasm's own rules quote no value.
            without_values: diagnostic.rule.is_none().then(|| subject.into()),
            relayed_notes: diagnostic.rule.is_none().then_some(diagnostic.notes.len()),
            ..Self::new(level, &diagnostic.message)
        }
    }

    pub(super) fn of_rule(finding: &protocol::Finding) -> Self {
        let level = match finding.level {
            protocol::Level::Error => Severity::Error,
            protocol::Level::Warning => Severity::Warning,
        };
        Self {
            plugin: Some(finding.plugin.clone()),
            rule: Some(finding.rule.clone()),
            relayed_notes: Some(0),
            without_values: Some(format!("{} of the plugin {}", finding.rule, finding.plugin)),
            ..Self::new(level, finding.to_string())
        }
    }

    /// All that a render said. `live` is the render of the old side.
    pub(super) fn of_report(report: &Report, live: Option<&Report>) -> Vec<Self> {
        let rules: HashMap<_, _> = report
            .findings()
            .map(|rule| (rule.to_string(), rule))
            .collect();
        let earlier = live.into_iter().flat_map(Report::warnings);
        let earlier: HashSet<_> = earlier.map(|warning| &warning.message).collect();
        let mut findings = Vec::new();
        for diagnostic in &report.diagnostics {
            let mut finding = match rules.get(&diagnostic.message) {
                Some(rule) => Self::of_rule(rule).at(diagnostic.location().cloned()),
                None => Self::of_diagnostic(diagnostic),
            };
            finding.existing =
                diagnostic.level == Level::Warning && earlier.contains(&diagnostic.message);
            if live.is_some() && finding.breaks_a_running_cluster() {
                finding.level = Severity::Error;
            }
            findings.push(finding);
        }
        findings
    }

    /// A value that the provider refuses is only a warning in a render. A Cluster that runs can no
    /// longer make machines, or be reconciled, once an update gives it one.
    fn breaks_a_running_cluster(&self) -> bool {
        !self.existing && self.own_rule() == Some(Rule::RefusedValue)
    }
}
