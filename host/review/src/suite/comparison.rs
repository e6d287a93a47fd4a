//! `replaces`, `sameAs` and `apply`, which ask the same model of an update as `diff` does.

use std::collections::{BTreeSet, HashSet};

use capiwasm_manifest::{Diagnostic, Level, to_yaml};
use capiwasm_protocol::Role;
use capiwasm_topology::{Apply, Cluster, Doubt, Refusal, RenderOptions, Rendered, Rule};

use super::censor::Censor;
use super::policies::Gates;
use super::{Failure, listed, with_messages};
use crate::diff::{self, Change, ClusterDiff, Compared, Effect, Severity, Sides, Verdict};
use crate::secrets::{Outcome, Side};

/// How many changed fields a failure shows.
const SHOWN_CHANGES: usize = 20;

const REFUSED: &str = "the update is refused";

/// One side applied over another that is running.
pub struct Update<'a> {
    model: diff::Update<'a>,
    old_side: Side<'a>,
    old: &'a Running,
    new: Side<'a>,
    censor: Censor<'a>,
}

/// A Cluster as it was written, and its objects.
pub struct Running {
    cluster: Cluster,
    pub live: Rendered,
}

impl Side<'_> {
    /// As the old side of an update.
    pub(super) fn running(&self) -> Result<Running, Refusal> {
        let cluster = self.fleet.read(self.cluster)?;
        Ok(Running {
            live: self.fleet.render(&cluster, RenderOptions::default())?,
            cluster,
        })
    }

    /// With what each patch did, for coverage.
    pub(super) fn render(&self) -> Result<Rendered, Refusal> {
        self.fleet.render(
            &self.fleet.read(self.cluster)?,
            RenderOptions {
                previous: None,
                explain: true,
            },
        )
    }
}

impl<'a> Update<'a> {
    /// `old` is `old_side`, running.
    pub fn new(
        old_side: Side<'a>,
        old: &'a Running,
        new: Side<'a>,
        apply: Apply,
        censor: Censor<'a>,
    ) -> Self {
        let mut model = diff::Update::new(old_side.fleet, new.fleet, None);
        model.apply = apply;
        // A test's `set` has no other way to ask what a template with other content does.
        model.excuses_edits = true;
        Self {
            model,
            old_side,
            old,
            new,
            censor,
        }
    }

    /// The objects after the update, with all that the rules for updates and the policies say in their report.
    pub fn outcome(&self, gates: &Gates) -> Result<(Rendered, ClusterDiff), Refusal> {
        let (mut after, compared) = self.over(&self.old.cluster)?;
        let written = Sides {
            old: Some(self.old_side),
            new: Some(self.new),
        };
        let mut diff = gates.changed.judge(compared, written);
        diff.findings.extend(gates.of_fleet.iter().cloned());
        let known = &mut after.report.diagnostics;
        let mut messages: HashSet<_> = known.iter().map(|known| known.message.clone()).collect();
        known.extend(diagnostics(&diff).filter(|found| messages.insert(found.message.clone())));
        Ok((after, diff))
    }

    fn over(&self, old: &Cluster) -> Result<(Rendered, Compared), Refusal> {
        let new = self.new.fleet.read(self.new.cluster)?;
        let written = Sides { old, new: &new };
        let (applied, _) = self
            .model
            .applied(written, &self.old.live, self.model.apply);
        let after = self.new.fleet.render(
            &applied,
            RenderOptions {
                previous: Some(&self.old.live),
                explain: true,
            },
        )?;
        Ok((
            after,
            self.model.compare(old, &new, &diff::Censor::default()),
        ))
    }

    /// Whether exactly these lose their machines. A pool that is removed loses them too.
    pub fn replaces(&self, expected: &BTreeSet<Role>) -> Result<(), Failure> {
        let new = self
            .new
            .fleet
            .read(self.new.cluster)
            .map_err(|refusal| self.refused(&refusal))?;
        let diff = self
            .model
            .compare(&self.old.cluster, &new, &diff::Censor::default())
            .diff;
        // The question is about the control plane and the pools, not about what a provider makes of its cluster.
        let is_known =
            diff.verdict != Verdict::Refused && !diff.is_blind && diff.unknown.is_empty();
        let found = &diff.replaced | &diff.removed;
        if is_known && found == *expected {
            return Ok(());
        }
        // Only a failure pays for the masks, by a second comparison.
        let diff = self.shown(&self.old.cluster)?;
        if diff.verdict == Verdict::Refused {
            let errors: Vec<_> = diagnostics(&diff)
                .filter(|found| found.level == Level::Error)
                .collect();
            return Err(with_messages(Diagnostic::error(REFUSED), errors.iter()).into());
        }
        if !is_known {
            let reasons = diff
                .findings
                .iter()
                .filter(|finding| finding.level == Severity::Unknown);
            let problem = Diagnostic::error(format!(
                "it is not known whether these are replaced: {}",
                listed(&diff.unknown)
            ));
            return Err(reasons
                .fold(problem, |problem, why| problem.note(&why.message))
                .into());
        }
        let problem = Diagnostic::error(format!(
            "expected to replace {}, but the change replaces {}",
            listed(expected),
            listed(&found)
        ));
        let mut surprises: Vec<_> = diff.changes.iter().collect();
        surprises.retain(|change| {
            change.effect >= Effect::Removed && !change.owners().is_subset(expected)
        });
        Err(showing(problem, surprises))
    }

    /// Whether nothing differs but the Cluster's topology, which is how each side asks for its objects.
    pub fn changes_nothing(&self) -> Result<(), Failure> {
        // As the old side's own, stored defaults are dropped, and cannot hide a default that differs.
        let (after, Compared { diff, .. }) = self
            .over(self.old.live.cluster())
            .map_err(|refusal| self.refused(&refusal))?;
        let doubts = &after.report.doubts;
        if *doubts != self.old.live.report.doubts
            || doubts
                .iter()
                .any(|doubt| matches!(doubt, Doubt::SkippedExtension { .. }))
        {
            let problem = Diagnostic::error(
                "a render is not exact, so it is not known whether the objects are the same",
            );
            let sides = [(self.old_side, &self.old.live), (self.new, &after)];
            let warnings = sides.map(|(side, rendered)| {
                let seen = self.censor.seen(side, None, Outcome::Rendered(rendered));
                seen.shown(rendered.report.warnings())
            });
            return Err(with_messages(problem, warnings.iter().flatten()).into());
        }
        if diff.changes.iter().all(is_request) {
            return Ok(());
        }
        let diff = self.shown(self.old.live.cluster())?;
        let changes = diff.changes.iter().filter(|change| !is_request(change));
        Err(showing(
            Diagnostic::error("the objects are not the same"),
            changes.collect(),
        ))
    }

    /// The diff again, as a failure may show it.
    fn shown(&self, old: &Cluster) -> Result<ClusterDiff, Diagnostic> {
        let new = self
            .new
            .fleet
            .read(self.new.cluster)
            .map_err(|refusal| self.refused(&refusal))?;
        let censor = diff::Censor::new(self.censor.hiding(), Some(self.old_side), Some(self.new));
        Ok(self.model.compare(old, &new, &censor).diff)
    }

    fn refused(&self, refusal: &Refusal) -> Diagnostic {
        self.censor
            .with_errors(Diagnostic::error(REFUSED), self.new, &refusal.report)
    }
}

/// Its errors and warnings.
fn diagnostics(diff: &ClusterDiff) -> impl Iterator<Item = Diagnostic> {
    diff.findings.iter().filter_map(|finding| {
        let level = match finding.level {
            Severity::Error => Level::Error,
            Severity::Warning => Level::Warning,
            Severity::Unknown => return None,
        };
        Some(Diagnostic {
            help: finding.help.clone(),
            rule: finding.own_rule().map(Rule::id),
            ..Diagnostic::new(level, &finding.message).at(finding.locations.first().cloned())
        })
    })
}

/// Whether a change is to the Cluster's topology.
fn is_request(change: &Change) -> bool {
    change.role == Role::Cluster && change.path.is_under("spec.topology")
}

/// Each change as a hunk, from the old value to the new.
fn showing(problem: Diagnostic, changes: Vec<&Change>) -> Failure {
    let mut text = String::new();
    for change in changes.iter().take(SHOWN_CHANGES) {
        text += &format!("@@ {} {} @@\n", change.role, change.path);
        for (sign, value) in [('-', &change.before), ('+', &change.after)] {
            let yaml = value.as_ref().map(to_yaml).unwrap_or_default();
            text.extend(yaml.lines().map(|line| format!("{sign}{line}\n")));
        }
    }
    if changes.len() > SHOWN_CHANGES {
        text += &format!("and {} more\n", changes.len() - SHOWN_CHANGES);
    }
    Failure {
        problem: problem.into(),
        difference: (!text.is_empty()).then_some(text),
    }
}
