//! One violation of a policy, on its way to being a finding.

use std::collections::HashSet;
use std::fmt::Display;

use capiwasm_manifest::Location;
use capiwasm_policy::{Body, Breach};
use capiwasm_protocol::{self as protocol, Level, Role};

use super::{Age, Applied};
use crate::diff::{Finding, Severity};
use crate::secrets::DETAILS_HIDDEN;

pub struct Violation<'p> {
    pub applied: Applied<'p>,
    pub rule: String,
    pub level: Level,
    pub about: About,
    /// The policy and the object, with which the message starts.
    pub subject: String,
    pub words: String,
    /// If the words may quote a value, the whole message without one.
    pub without_values: Option<String>,
    pub is_failure: bool,
    pub is_existing: bool,
    place_in_policy: Option<Location>,
}

/// What a violation is about.
pub enum About {
    /// A ValidatingAdmissionPolicy's, about the Cluster or one of its objects.
    Object(Role, Breach),
    /// A plugin's, about a field of a template or, with no role, of the variables.
    Field(Option<Role>, String),
    /// The update itself, which is never forgiven.
    Change,
    Class(Breach),
}

impl<'p> Violation<'p> {
    /// `object` is empty for a change.
    pub fn of_breach(
        applied: Applied<'p>,
        object: impl Display,
        breach: &Breach,
        about: About,
    ) -> Self {
        let policy = applied.policy;
        let subject = format!("{} {object}", policy.name).trim_end().to_owned();
        let configured = match policy.body {
            Body::Admission { level, .. } => level,
            Body::Plugin { .. } => None,
        };
        Self {
            applied,
            rule: policy.name.clone(),
            level: configured.unwrap_or(breach.level),
            about,
            words: breach.message.clone(),
            without_values: breach
                .without_values
                .as_ref()
                .map(|words| format!("{subject}: {words}")),
            subject,
            is_failure: breach.is_failure,
            is_existing: false,
            place_in_policy: Some(breach.location.clone()),
        }
    }

    pub fn of_plugin(applied: Applied<'p>, finding: &protocol::Finding, about: About) -> Self {
        let role = finding.role.as_ref().map(|role| format!(" {role}"));
        let subject = format!(
            "{}/{}{}",
            applied.policy.name,
            finding.rule,
            role.unwrap_or_default()
        );
        Self {
            applied,
            rule: finding.rule.clone(),
            level: finding.level,
            about,
            words: match finding.field.as_str() {
                "" => finding.message.clone(),
                field => format!("{field}: {}", finding.message),
            },
            without_values: Some(subject.clone()),
            subject,
            is_failure: false,
            is_existing: false,
            place_in_policy: applied.policy.location.clone(),
        }
    }

    pub fn of_plugin_failure(
        applied: Applied<'p>,
        failure: &protocol::Failure,
        about: About,
    ) -> Self {
        let subject = format!("{} could not be evaluated", applied.policy.name);
        Self {
            applied,
            rule: applied.policy.name.clone(),
            level: Level::Error,
            about,
            words: failure.message.clone(),
            without_values: Some(subject.clone()),
            subject,
            is_failure: true,
            is_existing: false,
            place_in_policy: applied.policy.location.clone(),
        }
    }

    pub fn add_to_subject(&mut self, words: &str) {
        let subject = format!("{} {words}", self.subject);
        if let Some(plain) = &mut self.without_values {
            plain.replace_range(..self.subject.len(), &subject);
        }
        self.subject = subject;
    }

    pub fn message(&self) -> String {
        format!("{}: {}", self.subject, self.words)
    }

    /// The message with nothing that was computed.
    pub fn withheld(&self) -> String {
        match &self.without_values {
            Some(plain) => format!("{plain} {DETAILS_HIDDEN}"),
            None => self.message(),
        }
    }

    /// Marks it as existing if the old side has its message too.
    ///
    /// A policy that fails has judged nothing, so that is forgiven only where there is nothing new to judge.
    pub fn forgive(&mut self, old: &HashSet<String>, is_touched: bool) {
        let is_open_question = self.is_failure && (is_touched || self.applied.age == Age::Added);
        self.is_existing = !matches!(self.about, About::Change)
            && !is_open_question
            && old.contains(&self.message());
    }

    /// A policy that the update lifts is only there to block.
    pub fn is_reported(&self) -> bool {
        self.applied.age != Age::Lifted || self.level == Level::Error && !self.is_existing
    }

    /// `shown` is its message as it may be shown, and `cause` the place to edit.
    pub fn finding(&self, shown: String, cause: Option<Location>) -> Finding {
        let blocks = self.level == Level::Error && !self.is_existing;
        let level = if blocks {
            Severity::Error
        } else {
            Severity::Warning
        };
        let mut finding = Finding::new(level, shown)
            .at(cause)
            .at(self.place_in_policy.clone());
        if finding.message.ends_with(DETAILS_HIDDEN) {
            finding = finding.note("the details may contain a secret; --show-values shows them");
        }
        if self.applied.age == Age::Lifted {
            finding = finding
                .note("this is the old side's policy, which holds until a change to it is merged");
        }
        finding.policy = Some(self.applied.policy.name.clone());
        finding.rule = Some(self.rule.clone());
        finding.role = match &self.about {
            About::Object(role, _) => Some(role.clone()),
            About::Field(role, _) => role.clone(),
            About::Change | About::Class(_) => None,
        };
        finding.existing = self.is_existing;
        finding.is_breakdown =
            self.is_failure && matches!(self.applied.policy.body, Body::Plugin { .. });
        finding.or_without_values(self.without_values.clone())
    }
}

/// Keeps one finding of each message: the most serious, and among those the new side's.
pub fn drop_repeats(findings: &mut Vec<Finding>) {
    findings.sort_by_key(|finding| finding.level);
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
}
