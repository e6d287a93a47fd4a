//! One test, for one Cluster.

use std::collections::BTreeMap;

use capiwasm_manifest::{Diagnostic, Document, Placed};
use capiwasm_protocol::{Cause, ClusterName};
use capiwasm_topology::{Apply, Fleet, Refusal, RenderOptions, Rendered, Report, Rule};

use super::censor::{Censor, Seen};
use super::check::Check;
use super::checked::Checked;
use super::comparison::{Running, Update};
use super::coverage;
use super::format::{ApplyMode, Expectation, Test};
use super::messages::Phrase;
use super::policies::Gates;
use super::snapshot::Selection;
use super::{Failure, Runner, changes, error_at, with_messages};
use crate::diff::{ClusterDiff, Finding, Share, Sides, Verdict};
use crate::secrets::{Outcome, Side};

pub struct Case<'a> {
    runner: &'a Runner<'a>,
    test: &'a Test,
    name: &'a ClusterName,
    original: &'a Document,
    changed: Document,
    /// Only if the test edits a class or a template, which must then be prepared again.
    changed_fleet: Option<&'a Fleet>,
    gates: &'a Gates<'a>,
    censor: Censor<'a>,
}

impl<'a> Case<'a> {
    pub fn new(
        runner: &'a Runner<'a>,
        test: &'a Test,
        name: &'a ClusterName,
        changed_fleet: Option<&'a Fleet>,
        gates: &'a Gates<'a>,
        censor: Censor<'a>,
    ) -> Result<Self, Diagnostic> {
        let unusable = || error_at(&test.name, "the inputs cannot be used");
        let fleet = runner.fleet;
        let original = fleet
            .document(name)
            .map_err(|refusal| with_messages(unusable(), refusal.report.errors()))?;
        let side = Side {
            fleet,
            cluster: original,
        };
        // A fault of the inputs is not the refusal that a test expects.
        if let Ok(cluster) = fleet.read(original)
            && !fleet.admits_as_written(cluster.class_name())
        {
            fleet
                .render(&cluster, RenderOptions::default())
                .map_err(|refusal| censor.with_errors(unusable(), side, &refusal.report))?;
        }
        Ok(Self {
            runner,
            test,
            name,
            original,
            changed: changes::to_cluster(test, original)
                .map_err(|problem| censor.about_inputs(&problem, side))?,
            changed_fleet,
            gates,
            censor,
        })
    }

    pub fn check(&self, checks: &[Check]) -> Checked {
        let mut checked = Checked::default();
        checked.failures = self.failures(checks, &mut checked);
        checked
    }

    /// What `apply` does to the Cluster. `None` if it cannot be applied, which its checks will report.
    pub fn diff(&self) -> Option<ClusterDiff> {
        Some(self.update().ok()?.outcome(self.gates).ok()?.1)
    }

    pub fn share<'s>(&'s self, diff: &'s ClusterDiff) -> Share<'s> {
        Share {
            gate: &self.gates.changed,
            written: Sides {
                old: Some(self.unchanged()),
                new: Some(self.after()),
            },
            diff,
        }
    }

    fn failures(&self, checks: &[Check], checked: &mut Checked) -> Vec<Failure> {
        let outcome = match self.outcome(checked) {
            Ok(outcome) => outcome.and_then(Rendered::enforce_rules),
            Err(problem) => return vec![problem.at(self.test.name.location()).into()],
        };
        let outcome = Outcome::from(&outcome);
        let before = self.test.apply.is_some().then(|| self.unchanged());
        let seen = self.censor.seen(self.after(), before, outcome);
        let mut failures = self.failures_of(checks, outcome, &seen, checked);
        for failure in &mut failures {
            // The suite's own words and lines may repeat a secret.
            failure.problem.message = seen.mask().message(&failure.problem.message);
            seen.mask().drop_excerpts(&mut failure.problem);
        }
        failures
    }

    fn failures_of(
        &self,
        checks: &[Check],
        outcome: Outcome,
        seen: &Seen,
        checked: &mut Checked,
    ) -> Vec<Failure> {
        let report = outcome.report();
        if let Ok(cluster) = self.after().fleet.read(&self.changed) {
            checked
                .hits
                .extend(coverage::hits(cluster.class_name(), report));
        }
        checked.mistakes = self.unexpected_mistakes(checks, report, seen);
        checked.is_doubtful = !report.doubts.is_empty();
        let broke = |cause| !matches!(cause, Cause::Refused | Cause::Error | Cause::Skipped);
        let fault = if checked.has_breakdown
            || report
                .calls
                .iter()
                .any(|call| call.failure.is_some_and(broke))
        {
            Some("a plugin or another extension did not run to its end")
        } else {
            let is_expected = checks
                .iter()
                .any(|check| matches!(check, Check::Refused(_)));
            (outcome.rendered().is_none() && !is_expected).then_some("the Cluster is refused")
        };
        if let Some(fault) = fault {
            return vec![
                self.with_messages(error_at(&self.test.name, fault), report.errors(), seen)
                    .into(),
            ];
        }
        let failure = |(check, written): (_, &Placed<Expectation>)| {
            let failure = self
                .check_in_either_spelling(check, outcome, seen, checked)
                .err()?;
            Some(failure.at(written.location()))
        };
        checks
            .iter()
            .zip(&self.test.expect)
            .filter_map(failure)
            .collect()
    }

    /// Storage adds fields to a v1beta1 kubeadm template and drops others. An expectation may have
    /// them as they are rendered, or as the template has them.
    fn check_in_either_spelling(
        &self,
        check: &Check,
        outcome: Outcome,
        seen: &Seen,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let (Check::Field(..) | Check::Snapshot(..), Some(rendered)) = (check, outcome.rendered())
        else {
            return self.check_one(check, outcome, seen, checked);
        };
        if let Check::Snapshot(_, _, target) = check {
            let Runner { suite, options, .. } = self.runner;
            let name = target.file_of(self.name)?;
            options.snapshots.claim(suite.folder(), &name)?;
        }
        let Err(failure) = self.check_one(check, outcome, seen, checked) else {
            return Ok(());
        };
        let Some(spelled) = self.after().fleet.as_spelled(rendered) else {
            return Err(failure);
        };
        self.check_one(check, Outcome::Rendered(&spelled), seen, checked)
            .map_err(|_| failure)
    }

    fn check_one(
        &self,
        check: &Check,
        outcome: Outcome,
        seen: &Seen,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let report = outcome.report();
        let fail = |message: String, found: &mut dyn Iterator<Item = &Diagnostic>| {
            Err(self
                .with_messages(Diagnostic::error(message), found, seen)
                .into())
        };
        match (check, outcome.rendered()) {
            (Check::Warns(phrase), _) => Ok(self.check_warning(phrase, report, seen)?),
            (Check::NoWarning, _) if self.counted_warnings(report).next().is_none() => Ok(()),
            (Check::NoWarning, _) => fail(
                "there are warnings".into(),
                &mut self.counted_warnings(report),
            ),
            (Check::Refused(phrase), None) => Ok(self.check_refusal(phrase, report, seen)?),
            (Check::Refused(_), Some(_)) => {
                fail("the Cluster is not refused".into(), &mut report.warnings())
            }
            (_, None) => fail("the Cluster is refused".into(), &mut report.errors()),
            (Check::Accepted, Some(_)) => Ok(()),
            (Check::Field(objects, path, matcher), Some(rendered)) => objects
                .of(rendered)?
                .into_iter()
                .try_for_each(|(role, object)| matcher.check(role, object, path, || seen.mask())),
            (Check::Snapshot(objects, path, target), Some(rendered)) => {
                let Runner {
                    suite,
                    options,
                    substitutes,
                    ..
                } = self.runner;
                let found = Selection::new(objects, path.as_ref(), rendered, seen)?;
                let written = options.snapshots.check(
                    suite.folder(),
                    &target.file_of(self.name)?,
                    &found,
                    seen,
                    *substitutes,
                )?;
                checked
                    .snapshots_written
                    .extend(written.map(|file| file.display().to_string()));
                Ok(())
            }
            (Check::Replaces(roles), Some(_)) => self.update()?.replaces(roles),
            (Check::SameAs(paths), Some(_)) => {
                self.check_same_as(self.runner.references[paths.as_slice()])
            }
        }
    }

    fn check_same_as(&self, fleet: &Fleet) -> Result<(), Failure> {
        let unusable = || Diagnostic::error("the `sameAs` inputs cannot be used");
        let written = fleet
            .document(self.name)
            .map_err(|refusal| with_messages(unusable(), refusal.report.errors()))?;
        let cluster = &changes::to_cluster(self.test, written).map_err(|problem| {
            self.censor.about_inputs(
                &problem,
                Side {
                    fleet,
                    cluster: written,
                },
            )
        })?;
        let side = Side { fleet, cluster };
        let old = side.running().map_err(|refusal| {
            let problem = self.censor.with_errors(unusable(), side, &refusal.report);
            if self.test.has_changes() {
                problem.help("the test's changes are made there too, so they must suit both sides")
            } else {
                problem
            }
        })?;
        Update::new(side, &old, self.after(), Apply::Client, self.censor).changes_nothing()
    }

    fn check_refusal(
        &self,
        phrase: &Phrase,
        report: &Report,
        seen: &Seen,
    ) -> Result<(), Diagnostic> {
        let errors = || report.errors();
        let policies = &self.runner.inputs.policies;
        let mut matching: Vec<_> = errors()
            .filter(|error| phrase.describes(error, policies))
            .collect();
        let fail = |message: String| self.with_messages(Diagnostic::error(message), errors(), seen);
        if matching.is_empty() {
            return Err(fail(format!(
                "the Cluster is refused, but no error says {phrase}"
            )));
        }
        matching.retain(|error| !phrase.is_too_short_for(error));
        if matching.is_empty() {
            return Err(fail(
                "the Cluster is refused for a name that its class does not know".into(),
            )
            .help("mend the name, or if that is the refusal to expect, give several words of it"));
        }
        if self.predate_changes(&matching) {
            return Err(fail(
                "the Cluster is refused in this way without the test's changes too".into(),
            ));
        }
        Ok(())
    }

    fn check_warning(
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
        Err(self.with_messages(Diagnostic::error(message), report.warnings(), seen))
    }

    /// What `warns: false` denies. It takes in one of capiwasm's own rules only if the config names
    /// that rule, so a suite that passed still passes when a release adds a rule.
    fn counted_warnings<'r>(&'r self, report: &'r Report) -> impl Iterator<Item = &'r Diagnostic> {
        let named = &self.runner.fleet.environment().rules.levels;
        report.warnings().filter(|warning| {
            let rule = warning.rule.and_then(Rule::with_id);
            rule.is_none_or(|rule| named.contains_key(&rule))
        })
    }

    /// The warnings of capiwasm's own rules that no `warns` asks for.
    fn unexpected_mistakes(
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

    /// The Cluster as it is created, or with `apply` as it is updated.
    fn outcome(&self, checked: &mut Checked) -> Result<Result<Rendered, Refusal>, Diagnostic> {
        if self.test.apply.is_none() {
            return Ok(self.after().render().map(|mut rendered| {
                let violations = self.gates.changed.creation(self.after(), &rendered);
                checked.observe(&violations);
                rendered
                    .report
                    .diagnostics
                    .extend(violations.iter().map(Finding::to_diagnostic));
                rendered
            }));
        }
        Ok(self
            .update()?
            .outcome(self.gates)
            .and_then(|(after, diff)| {
                checked.observe(&diff.findings);
                match diff.verdict {
                    Verdict::Refused => Err(Refusal {
                        report: after.report,
                    }),
                    _ => Ok(after),
                }
            }))
    }

    fn update(&self) -> Result<Update<'_>, Diagnostic> {
        if self.changed_fleet.is_none() && self.changed.value == self.original.value {
            return Err(Diagnostic::error(
                "the inputs already have this test's values, so there is no update to test",
            ));
        }
        let old = self.before().as_ref().map_err(|refusal| {
            let problem =
                "without the test's changes the Cluster is refused, so there is nothing to update";
            self.censor.with_errors(
                Diagnostic::error(problem),
                self.unchanged(),
                &refusal.report,
            )
        })?;
        Ok(Update::new(
            self.unchanged(),
            old,
            self.after(),
            self.apply(),
            self.censor,
        ))
    }

    /// The Cluster without the test's changes.
    fn before(&self) -> &Result<Running, Refusal> {
        self.runner.inputs.unchanged[self.name].get_or_init(|| self.unchanged().running())
    }

    fn unchanged(&self) -> Side<'_> {
        Side {
            fleet: self.runner.fleet,
            cluster: self.original,
        }
    }

    fn after(&self) -> Side<'_> {
        Side {
            fleet: self.changed_fleet.unwrap_or(self.runner.fleet),
            cluster: &self.changed,
        }
    }

    fn apply(&self) -> Apply {
        match self.test.apply.as_deref() {
            Some(ApplyMode::Client) => Apply::Client,
            Some(ApplyMode::Server) | None => Apply::Server,
        }
    }

    /// Leaves out places in the inputs if the test has changed what is there.
    fn with_messages<'d>(
        &self,
        problem: Diagnostic,
        found: impl Iterator<Item = &'d Diagnostic>,
        seen: &Seen,
    ) -> Diagnostic {
        let mut found = seen.shown(found);
        if self.test.has_changes() {
            found
                .iter_mut()
                .for_each(|diagnostic| diagnostic.locations.clear());
        }
        with_messages(problem, found.iter())
    }
}
