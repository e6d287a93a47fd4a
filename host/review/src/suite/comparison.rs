//! `replaces`, `sameAs` and `apply`, which ask the same model of an update as `diff` does.

use std::collections::{BTreeSet, HashSet};

use capiwasm_manifest::{Diagnostic, Document, Level, to_yaml};
use capiwasm_protocol::Role;
use capiwasm_topology::{
    Apply, Cluster, Doubt, Fleet, Refusal, RenderOptions, Rendered, Report, Rule,
};

use super::{Failure, listed, with_messages};
use crate::diff::{self, Change, ClusterDiff, Effect, Severity, Verdict};

/// How many changed fields a failure shows.
const SHOWN_CHANGES: usize = 20;

/// A Cluster, and the fleet that has its class.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub fleet: &'a Fleet,
    pub cluster: &'a Document,
}

/// One side applied over another that is running.
pub struct Update<'a> {
    model: diff::Update<'a>,
    old: &'a Running,
    new: Side<'a>,
}

/// A Cluster as it was written, and its objects.
pub struct Running {
    cluster: Cluster,
    pub live: Rendered,
}

impl Side<'_> {
    /// As the old side of an update.
    pub fn running(&self) -> Result<Running, Refusal> {
        let cluster = self.fleet.read(self.cluster)?;
        Ok(Running {
            live: self.fleet.render(&cluster, RenderOptions::default())?,
            cluster,
        })
    }

    /// With what each patch did, for coverage.
    pub fn render(&self) -> Result<Rendered, Refusal> {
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
    /// `fleet` is the one in which `old` runs.
    pub fn new(fleet: &'a Fleet, old: &'a Running, new: Side<'a>, apply: Apply) -> Self {
        let mut model = diff::Update::new(fleet, new.fleet);
        model.apply = apply;
        Self { model, old, new }
    }

    /// The objects after the update, with all that the rules for updates say in their report.
    pub fn outcome(&self) -> Result<(Rendered, ClusterDiff), Refusal> {
        let (mut after, diff) = self.over(&self.old.cluster)?;
        let known = &mut after.report.diagnostics;
        let mut messages: HashSet<_> = known.iter().map(|known| known.message.clone()).collect();
        known.extend(diagnostics(&diff).filter(|found| messages.insert(found.message.clone())));
        Ok((after, diff))
    }

    fn over(&self, old: &Cluster) -> Result<(Rendered, ClusterDiff), Refusal> {
        let new = self.new.fleet.read(self.new.cluster)?;
        let applied = new.applied_over(old, &self.old.live, self.model.apply);
        let after = self.new.fleet.render(
            &applied,
            RenderOptions {
                previous: Some(&self.old.live),
                explain: true,
            },
        )?;
        Ok((after, self.model.compare(old, &new)))
    }

    /// Whether exactly these lose their machines. A pool that is removed loses them too.
    pub fn replaces(&self, expected: &BTreeSet<Role>) -> Result<(), Failure> {
        let new = self.new.fleet.read(self.new.cluster).map_err(refused)?;
        let diff = self.model.compare(&self.old.cluster, &new);
        if diff.verdict == Verdict::Refused {
            let report = Report {
                diagnostics: diagnostics(&diff).collect(),
                ..Report::default()
            };
            return Err(refused(Refusal { report }).into());
        }
        // The question is about the control plane and the pools, not about what a provider makes of its cluster.
        if diff.is_blind || !diff.unknown.is_empty() {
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
        let found = &diff.replaced | &diff.removed;
        if found == *expected {
            return Ok(());
        }
        let problem = Diagnostic::error(format!(
            "expected to replace {}, but the change replaces {}",
            listed(expected),
            listed(&found)
        ));
        let is_surprise = |change: &&Change| {
            change.effect >= Effect::Removed && !expected.contains(&change.role.owner())
        };
        Err(showing(
            problem,
            diff.changes.iter().filter(is_surprise).collect(),
        ))
    }

    /// Whether nothing differs but the Cluster's topology, which is how each side asks for its objects.
    pub fn changes_nothing(&self) -> Result<(), Failure> {
        // As the old side's own, stored defaults are dropped, and cannot hide a default that differs.
        let (after, diff) = self.over(self.old.live.cluster()).map_err(refused)?;
        let doubts = &after.report.doubts;
        if *doubts != self.old.live.report.doubts
            || doubts
                .iter()
                .any(|doubt| matches!(doubt, Doubt::SkippedExtension { .. }))
        {
            let problem = Diagnostic::error(
                "a render is not exact, so it is not known whether the objects are the same",
            );
            return Err(with_messages(
                problem,
                self.old
                    .live
                    .report
                    .warnings()
                    .chain(after.report.warnings()),
            )
            .into());
        }
        let is_request = |change: &&Change| {
            change.role == Role::Cluster && change.path.is_under("/spec/topology")
        };
        let changes: Vec<_> = diff
            .changes
            .iter()
            .filter(|change| !is_request(change))
            .collect();
        match changes.is_empty() {
            true => Ok(()),
            false => Err(showing(
                Diagnostic::error("the objects are not the same"),
                changes,
            )),
        }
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

fn refused(refusal: Refusal) -> Diagnostic {
    with_messages(
        Diagnostic::error("the update is refused"),
        refusal.report.errors(),
    )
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
