//! Takes back the verdict of a Cluster that depends on what could not be built.

use std::collections::BTreeSet;

use capiwasm_manifest::{Document, Uncertainty};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{ClassName, Fleet, RenderOptions};

use super::{ClassDiff, ClusterDiff, Finding, Severity, Verdict, plugins};
use crate::documents::Gaps;

impl ClusterDiff {
    /// The same, or `unknown` if the verdict rests on something that is only taken to be absent or equal.
    #[must_use]
    pub fn despite(self, gaps: &Gaps) -> Self {
        let mut findings = hidden_by_gap(&self, gaps);
        if findings.is_empty() {
            findings = made_from_unknowns(&self, gaps);
        }
        if !findings.is_empty() {
            return Self {
                is_blind: may_lose_machines(&self.name, gaps),
                ..self.overruled(Verdict::Unknown, findings)
            };
        }
        if is_unfit_sample(&self, gaps) {
            return self.of_unfit_sample(gaps);
        }
        let objects = objects_of(gaps.sides.new.fleet, &self.name);
        Self {
            exact: self.exact && uncertainties(&objects).is_empty(),
            ..self
        }
    }

    fn overruled(&self, verdict: Verdict, findings: Vec<Finding>) -> Self {
        Self {
            exact: false,
            live: self.live.clone(),
            ..Self::new(&self.name, verdict, findings)
        }
    }

    /// A class that cannot be checked matters only when it changes.
    fn of_unfit_sample(&self, gaps: &Gaps) -> Self {
        let old = objects_of(gaps.sides.old.fleet, &self.name);
        let new = objects_of(gaps.sides.new.fleet, &self.name);
        let (verdict, level) = if are_alike(&old, &new) {
            (Verdict::Unchanged, Severity::Warning)
        } else {
            (Verdict::Unknown, Severity::Unknown)
        };
        let why = Finding::new(
            level,
            "no sample Cluster could be made that the class accepts",
        );
        let mut findings = vec![why.help("add a Cluster of the class to the inputs")];
        findings.extend(self.findings.iter().cloned());
        for finding in &mut findings {
            finding.level = finding.level.max(level);
        }
        self.overruled(verdict, findings)
    }
}

impl ClassDiff {
    /// Whether its refusal stands, though the templates that it lacks may be in a gap.
    pub fn stands_despite(&self, gaps: &Gaps) -> bool {
        gaps.sides.new.fleet.missing_parts(&self.name) == 0 || gaps.supplier(false).is_none()
    }
}

/// The Cluster, its class or a template is missing on one side, and may be in a gap there.
fn hidden_by_gap(diff: &ClusterDiff, gaps: &Gaps) -> Vec<Finding> {
    let (old, new) = (gaps.sides.old.fleet, gaps.sides.new.fleet);
    let (what, gap) = if new.has_topology(&diff.name).is_none() {
        ("the Cluster", gaps.hiding_removal())
    } else if old.has_topology(&diff.name).is_none() && gaps.hiding_addition().is_some() {
        ("the Cluster", gaps.hiding_addition())
    } else if let Some(class) =
        class_of(new, &diff.name).filter(|class| new.missing_parts(class) > 0)
    {
        let was_missing =
            class_of(old, &diff.name).as_ref() == Some(&class) && old.missing_parts(&class) > 0;
        ("its class or a template", gaps.supplier(was_missing))
    } else {
        return Vec::new();
    };
    let findings = gap.into_iter().map(|gap| {
        Finding::unknown(format!(
            "{what} may come from {}, which is not built",
            gap.subject
        ))
        .note(&gap.reason)
    });
    findings.collect()
}

/// A stand-in takes the place of an unknown value on both sides. That shows a rollout that the
/// change causes whatever the value, but not that there is none, nor why an object is refused.
fn made_from_unknowns(diff: &ClusterDiff, gaps: &Gaps) -> Vec<Finding> {
    let old = objects_of(gaps.sides.old.fleet, &diff.name);
    let new = objects_of(gaps.sides.new.fleet, &diff.name);
    let (before, after) = (uncertainties(&old), uncertainties(&new));
    if before.is_empty() && after.is_empty() {
        return Vec::new();
    }
    // `before == after` says that the unknown values are the same ones on both sides.
    let stands = match diff.verdict {
        Verdict::Added => true,
        Verdict::Removed if new.is_empty() => true,
        Verdict::Replaced | Verdict::Removed | Verdict::Unknown => before == after,
        Verdict::Unchanged => before == after && are_alike(&old, &new),
        Verdict::Changed | Verdict::Refused => false,
    };
    let reasons: BTreeSet<_> = before
        .union(&after)
        .map(|unknown| &unknown.reason)
        .collect();
    let reasons = reasons.into_iter().filter(|_| !stands);
    reasons.map(Finding::unknown).collect()
}

/// Whether the Cluster may be running, and the update may reach it. Its machines cannot be counted
/// then, and a budget must not take that for none.
fn may_lose_machines(name: &ClusterName, gaps: &Gaps) -> bool {
    let (old, new) = (gaps.sides.old.fleet, gaps.sides.new.fleet);
    if old.is_sample(name) || new.is_sample(name) {
        return false;
    }
    if old.has_topology(name).is_none() {
        return gaps.hiding_addition().is_some();
    }
    let (before, after) = (objects_of(old, name), objects_of(new, name));
    let is_untouched = are_alike(&before, &after)
        && uncertainties(&before) == uncertainties(&after)
        && gaps.are_unchanged()
        // A class that is missing may name any plugin.
        && plugins::digests(old, |_| true) == plugins::digests(new, |_| true);
    !is_untouched
}

/// A sample that was never accepted says more about its made-up values than about the class.
fn is_unfit_sample(diff: &ClusterDiff, gaps: &Gaps) -> bool {
    let (old, new) = (gaps.sides.old.fleet, gaps.sides.new.fleet);
    if diff.verdict != Verdict::Refused || !new.is_sample(&diff.name) {
        return false;
    }
    let breaks_class = class_of(new, &diff.name).is_some_and(|class| {
        matches!(new.class(&class), Some(Err(_))) && !matches!(old.class(&class), Some(Err(_)))
    });
    !breaks_class && !renders(old, &diff.name) && !renders(new, &diff.name)
}

fn class_of(fleet: &Fleet, cluster: &ClusterName) -> Option<ClassName> {
    Some(fleet.class_name_of(fleet.document(cluster).ok()?))
}

fn renders(fleet: &Fleet, name: &ClusterName) -> bool {
    let cluster = fleet.cluster(name);
    cluster.is_ok_and(|cluster| fleet.render(&cluster, RenderOptions::default()).is_ok())
}

fn are_alike(old: &[&Document], new: &[&Document]) -> bool {
    old.iter()
        .map(|one| &one.value)
        .eq(new.iter().map(|one| &one.value))
}

/// A Cluster, its class and the class's templates, as they are written.
fn objects_of<'f>(fleet: &'f Fleet, name: &ClusterName) -> Vec<&'f Document> {
    let Ok(cluster) = fleet.document(name) else {
        return Vec::new();
    };
    let mut objects = fleet.class_documents(&fleet.class_name_of(cluster));
    objects.push(cluster);
    objects
}

fn uncertainties<'f>(objects: &[&'f Document]) -> BTreeSet<&'f Uncertainty> {
    objects
        .iter()
        .flat_map(|object| object.origin.uncertainties())
        .collect()
}
