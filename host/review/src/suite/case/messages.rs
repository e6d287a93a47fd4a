//! `refused` and `warns`, which must be met by the test's changes and not by accident.

use std::collections::BTreeMap;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Report, Rule};

use crate::diff::Finding;
use crate::suite::censor::Seen;
use crate::suite::check::Check;
use crate::suite::comparison::Running;
use crate::suite::messages::Phrase;

use super::Case;

impl Case<'_> {
    pub(super) fn check_refusal(
        &self,
        phrase: &Phrase,
        report: &Report,
        seen: &Seen,
    ) -> Result<(), Diagnostic> {
        let policies = &self.runner.inputs.policies;
        let mut matching: Vec<_> = report
            .errors()
            .filter(|error| phrase.describes(error, policies))
            .collect();
        if matching.is_empty() {
            let message = format!("the Cluster is refused, but no error says {phrase}");
            return Err(self.failing(message, report.errors(), seen));
        }
        matching.retain(|error| !phrase.is_too_short_for(error));
        if matching.is_empty() {
            let message = "the Cluster is refused for a name that its class does not know";
            return Err(self.failing(message, report.errors(), seen).help(
                "fix the name, or, if you expect this refusal, quote several words of its message",
            ));
        }
        // A refusal that the inputs have anyway says nothing about the test's changes.
        if self.predate_changes(&matching) {
            let message = "the Cluster is refused in this way without the test's changes too";
            return Err(self.failing(message, report.errors(), seen));
        }
        Ok(())
    }

    pub(super) fn check_warning(
        &self,
        phrase: &Phrase,
        report: &Report,
        seen: &Seen,
    ) -> Result<(), Diagnostic> {
        let matching: Vec<_> = report
            .warnings()
            .filter(|warning| phrase.describes(warning, &self.runner.inputs.policies))
            .collect();
        // Beside other checks, the changes may be there for those.
        let is_the_point = self
            .test
            .expect
            .iter()
            .all(|written| written.warns.is_some());
        let message = if matching.is_empty() {
            format!("no warning says {phrase}")
        } else if is_the_point && self.predate_changes(&matching) {
            "the Cluster has this warning without the test's changes too".into()
        } else {
            return Ok(());
        };
        Err(self.failing(message, report.warnings(), seen))
    }

    /// What `warns: false` denies. It takes in one of capiwasm's own rules only if the config names
    /// that rule, so a suite that passed still passes when a release adds a rule.
    pub(super) fn counted_warnings<'r>(
        &'r self,
        report: &'r Report,
    ) -> impl Iterator<Item = &'r Diagnostic> {
        let named = &self.runner.fleet.environment().rules.levels;
        report.warnings().filter(|warning| {
            let rule = warning.rule.and_then(Rule::with_id);
            rule.is_none_or(|rule| named.contains_key(&rule))
        })
    }

    /// The warnings of capiwasm's own rules that no `warns` asks for.
    pub(super) fn unexpected_mistakes(
        &self,
        checks: &[Check],
        report: &Report,
        seen: &Seen,
    ) -> BTreeMap<Diagnostic, ClusterName> {
        let mut mistakes = BTreeMap::new();
        for mistake in report.warnings().filter(|warning| warning.rule.is_some()) {
            let mut checks = checks.iter();
            if checks.any(|check| matches!(check, Check::Warns(phrase) if phrase.is_in(mistake))) {
                continue;
            }
            let mut mistake = seen.mask().diagnostic(mistake);
            if self.changed_fleet.is_some() {
                // The test has edited the class, so its file no longer shows the place.
                mistake.locations.clear();
            }
            mistakes.insert(mistake, self.name.clone());
        }
        mistakes
    }

    /// Whether the test has changes, and they caused none of these.
    fn predate_changes(&self, found: &[&Diagnostic]) -> bool {
        self.test.has_changes() && {
            let known = match self.before() {
                Ok(Running { live, .. }) => {
                    let violations = self.gates.unchanged.creation(self.unchanged(), live);
                    let violations = violations.iter().map(Finding::to_diagnostic);
                    violations
                        .chain(live.report.diagnostics.iter().cloned())
                        .collect()
                }
                Err(refusal) => refusal.report.diagnostics.clone(),
            };
            found.iter().all(|new| {
                known
                    .iter()
                    .any(|old| old.level == new.level && old.message == new.message)
            })
        }
    }
}
