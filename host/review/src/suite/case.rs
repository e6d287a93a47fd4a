//! One test, for one Cluster.

mod expectations;
mod messages;

use capiwasm_manifest::{Diagnostic, Document};
use capiwasm_protocol::{Cause, ClusterName};
use capiwasm_topology::{Apply, Fleet, Refusal, RenderOptions, Rendered};

use super::censor::{Censor, Seen};
use super::check::Check;
use super::checked::Checked;
use super::comparison::{Running, Update};
use super::coverage;
use super::format::{ApplyMode, Test};
use super::policies::Gates;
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
        const UNUSABLE: &str = "the inputs cannot be used";
        let fleet = runner.fleet;
        let original = fleet.document(name).map_err(|refusal| {
            with_messages(error_at(&test.name, UNUSABLE), refusal.report.errors())
        })?;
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
                .map_err(|refusal| {
                    censor.with_errors(error_at(&test.name, UNUSABLE), side, &refusal.report)
                })?;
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
        if let Some(why) = why_nothing_can_be_checked(checks, outcome, checked) {
            let problem = error_at(&self.test.name, why);
            return vec![self.with_messages(problem, report.errors(), seen).into()];
        }
        let mut failures = Vec::new();
        for (check, written) in checks.iter().zip(&self.test.expect) {
            if let Err(failure) = self.check_in_either_spelling(check, outcome, seen, checked) {
                failures.push(failure.at(written.location()));
            }
        }
        failures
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

    fn failing<'d>(
        &self,
        message: impl Into<String>,
        found: impl Iterator<Item = &'d Diagnostic>,
        seen: &Seen,
    ) -> Diagnostic {
        self.with_messages(Diagnostic::error(message), found, seen)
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

/// A plugin that traps or passes a limit refuses the Cluster too, but that must not satisfy `refused`.
fn why_nothing_can_be_checked(
    checks: &[Check],
    outcome: Outcome,
    checked: &Checked,
) -> Option<&'static str> {
    let mut failures = outcome
        .report()
        .calls
        .iter()
        .filter_map(|call| call.failure);
    if checked.has_breakdown
        || failures.any(|cause| !matches!(cause, Cause::Refused | Cause::Error | Cause::Skipped))
    {
        return Some("a plugin or another extension did not run to its end");
    }
    let expects_refusal = checks
        .iter()
        .any(|check| matches!(check, Check::Refused(_)));
    (outcome.rendered().is_none() && !expects_refusal).then_some("the Cluster is refused")
}
