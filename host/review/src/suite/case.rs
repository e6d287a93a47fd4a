//! One test, for one Cluster.

use std::collections::BTreeMap;

use capiwasm_manifest::{Diagnostic, Document, Placed};
use capiwasm_protocol::{Cause, ClusterName};
use capiwasm_topology::{Apply, Fleet, Refusal, RenderOptions, Rendered, Report, Rule};
use serde_json::{Map, Value};

use super::check::{Check, Objects};
use super::checked::Checked;
use super::comparison::{Running, Side, Update};
use super::coverage::{self, Hits, Subject};
use super::format::{ApplyMode, Expectation, Test};
use super::messages::Phrase;
use super::query::{Found, Query};
use super::{Failure, Runner, changes, error_at, with_messages};
use crate::diff::Verdict;

pub struct Case<'a> {
    runner: &'a Runner<'a>,
    test: &'a Test,
    name: &'a ClusterName,
    original: &'a Document,
    changed: Document,
    /// Only if the test edits a class or a template, which must then be prepared again.
    changed_fleet: Option<&'a Fleet>,
}

impl<'a> Case<'a> {
    pub fn new(
        runner: &'a Runner<'a>,
        test: &'a Test,
        name: &'a ClusterName,
        changed_fleet: Option<&'a Fleet>,
    ) -> Result<Self, Diagnostic> {
        let unusable = |refusal: Refusal| {
            with_messages(
                error_at(&test.name, "the inputs cannot be used"),
                refusal.report.errors(),
            )
        };
        let fleet = runner.fleet;
        let original = fleet.document(name).map_err(unusable)?;
        // A fault of the inputs is not the refusal that a test expects.
        if let Ok(cluster) = fleet.read(original)
            && !fleet.admits_as_written(cluster.class_name())
        {
            fleet
                .render(&cluster, RenderOptions::default())
                .map_err(unusable)?;
        }
        Ok(Self {
            runner,
            test,
            name,
            original,
            changed: changes::to_cluster(test, original)?,
            changed_fleet,
        })
    }

    pub fn check(&self, checks: &[Check]) -> Checked {
        let mut checked = Checked::default();
        checked.failures = self.failures(checks, &mut checked);
        checked
    }

    fn failures(&self, checks: &[Check], checked: &mut Checked) -> Vec<Failure> {
        let outcome = match self.outcome(&mut checked.hits) {
            Ok(outcome) => outcome.and_then(Rendered::enforce_rules),
            Err(problem) => return vec![problem.at(self.test.name.location()).into()],
        };
        let report = report_of(&outcome);
        if let Ok(cluster) = self.after().fleet.read(&self.changed) {
            checked
                .hits
                .extend(coverage::hits(cluster.class_name(), report));
        }
        checked.mistakes = self.unexpected_mistakes(checks, report);
        checked.is_doubtful = !report.doubts.is_empty();
        let broke = |cause| !matches!(cause, Cause::Refused | Cause::Error | Cause::Skipped);
        let fault = if report
            .calls
            .iter()
            .any(|call| call.failure.is_some_and(broke))
        {
            Some("a plugin or another extension did not run to its end")
        } else {
            let is_expected = checks
                .iter()
                .any(|check| matches!(check, Check::Refused(_)));
            (outcome.is_err() && !is_expected).then_some("the Cluster is refused")
        };
        if let Some(fault) = fault {
            return vec![
                self.with_messages(error_at(&self.test.name, fault), report.errors())
                    .into(),
            ];
        }
        let failure = |(check, written): (_, &Placed<Expectation>)| {
            let failure = self
                .check_in_either_spelling(check, &outcome, checked)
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
        outcome: &Result<Rendered, Refusal>,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let (Check::Field(..) | Check::Snapshot(..), Ok(rendered)) = (check, outcome) else {
            return self.check_one(check, outcome, checked);
        };
        if let Check::Snapshot(_, _, target) = check {
            let Runner { suite, options, .. } = self.runner;
            let name = target.file_of(self.name)?;
            options.snapshots.claim(suite.folder(), &name)?;
        }
        let Err(failure) = self.check_one(check, outcome, checked) else {
            return Ok(());
        };
        let Some(spelled) = self.after().fleet.as_spelled(rendered) else {
            return Err(failure);
        };
        self.check_one(check, &Ok(spelled), checked)
            .map_err(|_| failure)
    }

    fn check_one(
        &self,
        check: &Check,
        outcome: &Result<Rendered, Refusal>,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let report = report_of(outcome);
        let fail = |message: String, found: &mut dyn Iterator<Item = &Diagnostic>| {
            Err(self.with_messages(Diagnostic::error(message), found).into())
        };
        match (check, outcome) {
            (Check::Warns(phrase), _) => Ok(self.check_warning(phrase, report)?),
            (Check::NoWarning, _) if self.counted_warnings(report).next().is_none() => Ok(()),
            (Check::NoWarning, _) => fail(
                "there are warnings".into(),
                &mut self.counted_warnings(report),
            ),
            (Check::Refused(phrase), Err(refusal)) => Ok(self.check_refusal(phrase, refusal)?),
            (Check::Refused(_), Ok(_)) => {
                fail("the Cluster is not refused".into(), &mut report.warnings())
            }
            (_, Err(_)) => fail("the Cluster is refused".into(), &mut report.errors()),
            (Check::Accepted, Ok(_)) => Ok(()),
            (Check::Field(objects, path, matcher), Ok(rendered)) => objects
                .of(rendered)?
                .into_iter()
                .try_for_each(|(role, object)| matcher.check(role, object, path)),
            (Check::Snapshot(objects, path, target), Ok(rendered)) => {
                let Runner {
                    suite,
                    options,
                    substitutes,
                    ..
                } = self.runner;
                let found = snapshot_of(objects, path.as_ref(), rendered)?;
                let written = options.snapshots.check(
                    suite.folder(),
                    &target.file_of(self.name)?,
                    &found,
                    *substitutes,
                )?;
                checked
                    .snapshots_written
                    .extend(written.map(|file| file.display().to_string()));
                Ok(())
            }
            (Check::Replaces(roles), Ok(_)) => self.update()?.replaces(roles),
            (Check::SameAs(paths), Ok(_)) => {
                let fleet = self.runner.references[paths.as_slice()];
                let unusable = |refusal: Refusal| {
                    with_messages(
                        Diagnostic::error("the `sameAs` inputs cannot be used"),
                        refusal.report.errors(),
                    )
                };
                let cluster =
                    &changes::to_cluster(self.test, fleet.document(self.name).map_err(unusable)?)?;
                let old = Side { fleet, cluster }.running().map_err(|refusal| {
                    match self.test.has_changes() {
                        true => unusable(refusal).help(
                            "the test's changes are made there too, so they must suit both sides",
                        ),
                        false => unusable(refusal),
                    }
                })?;
                Update::new(fleet, &old, self.after(), Apply::Client).changes_nothing()
            }
        }
    }

    fn check_refusal(&self, phrase: &Phrase, refusal: &Refusal) -> Result<(), Diagnostic> {
        let errors = || refusal.report.errors();
        let mut matching: Vec<_> = errors().filter(|error| phrase.is_in(error)).collect();
        let fail = |message: String| self.with_messages(Diagnostic::error(message), errors());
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

    fn check_warning(&self, phrase: &Phrase, report: &Report) -> Result<(), Diagnostic> {
        let matching: Vec<_> = report
            .warnings()
            .filter(|warning| phrase.is_in(warning))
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
        Err(self.with_messages(Diagnostic::error(message), report.warnings()))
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
    ) -> BTreeMap<Diagnostic, ClusterName> {
        let mut mistakes = BTreeMap::new();
        for mistake in report.warnings().filter(|warning| warning.rule.is_some()) {
            let mut checks = checks.iter();
            if checks.any(|check| matches!(check, Check::Warns(phrase) if phrase.is_in(mistake))) {
                continue;
            }
            let mut mistake = mistake.clone();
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
                Ok(running) => &running.live.report.diagnostics,
                Err(refusal) => &refusal.report.diagnostics,
            };
            found.iter().all(|new| {
                known
                    .iter()
                    .any(|old| old.level == new.level && old.message == new.message)
            })
        }
    }

    /// The Cluster as it is created, or with `apply` as it is updated.
    fn outcome(&self, hits: &mut Hits) -> Result<Result<Rendered, Refusal>, Diagnostic> {
        if self.test.apply.is_none() {
            return Ok(self.after().render());
        }
        Ok(self.update()?.outcome().and_then(|(after, diff)| {
            let rules = diff
                .findings
                .into_iter()
                .filter_map(|found| found.plugin.zip(found.rule));
            hits.extend(rules.map(|(plugin, rule)| Subject::Rule { plugin, rule }));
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
            with_messages(Diagnostic::error(problem), refusal.report.errors())
        })?;
        Ok(Update::new(
            self.runner.fleet,
            old,
            self.after(),
            self.apply(),
        ))
    }

    /// The Cluster without the test's changes.
    fn before(&self) -> &Result<Running, Refusal> {
        let side = Side {
            fleet: self.runner.fleet,
            cluster: self.original,
        };
        self.runner.inputs.unchanged[self.name].get_or_init(|| side.running())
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
    ) -> Diagnostic {
        let mut found: Vec<_> = found.cloned().collect();
        if self.test.has_changes() {
            found
                .iter_mut()
                .for_each(|diagnostic| diagnostic.locations.clear());
        }
        with_messages(problem, found.iter())
    }
}

fn report_of(outcome: &Result<Rendered, Refusal>) -> &Report {
    outcome
        .as_ref()
        .map_or_else(|refusal| &refusal.report, |rendered| &rendered.report)
}

fn snapshot_of(
    objects: &Objects,
    path: Option<&Query>,
    rendered: &Rendered,
) -> Result<Value, Diagnostic> {
    let mut snapshot = Map::new();
    for (role, object) in objects.of(rendered)? {
        let value = match path {
            None => object,
            Some(path) => match path.find(object)? {
                Found::Value(field) => field,
                Found::Missing(gap) => {
                    return Err(gap.explain(Diagnostic::error(format!("{role}: {path} is absent"))));
                }
            },
        };
        snapshot.insert(role.to_string(), value.clone());
    }
    Ok(snapshot.into())
}
