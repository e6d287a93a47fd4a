//! Clusters that have no objects on one side: they are added, removed, adopted or unreadable.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::json;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::{Cluster, Fleet, Refusal, RenderOptions, Rendered};

use crate::diff::gate::Compared;
use crate::diff::{ClusterDiff, Finding, Machines, Verdict};
use crate::diff::{admission, doubts};

use super::Update;

const ADOPT: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";

/// How one side has a Cluster.
enum Presence {
    Absent,
    WithoutTopology,
    WithTopology,
}

impl Presence {
    fn of(side: &Fleet, name: &ClusterName) -> Self {
        match side.has_topology(name) {
            None => Self::Absent,
            Some(false) => Self::WithoutTopology,
            Some(true) => Self::WithTopology,
        }
    }
}

impl Update<'_> {
    /// At least one of `old` and `new` is an error.
    pub(super) fn not_on_both_sides(
        &self,
        name: &ClusterName,
        old: &Result<Cluster, Refusal>,
        new: &Result<Cluster, Refusal>,
    ) -> Compared {
        match (Presence::of(self.new, name), new) {
            (Presence::Absent, _) => self.removed(name, old.as_ref().ok()),
            (Presence::WithoutTopology, _) => {
                refused(name, "spec.topology cannot be removed from a Cluster").into()
            }
            (Presence::WithTopology, Err(refusal)) => ClusterDiff::new(
                name,
                Verdict::Refused,
                Finding::of_report(&refusal.report, None),
            )
            .into(),
            (Presence::WithTopology, Ok(new)) => self.without_live_objects(old, new),
        }
    }

    /// A Cluster that the old side lacks, has with no topology, or cannot read.
    fn without_live_objects(&self, old: &Result<Cluster, Refusal>, new: &Cluster) -> Compared {
        match (Presence::of(self.old, new.name()), old) {
            (Presence::Absent, _) => self.added(new),
            (Presence::WithTopology, Err(refusal)) => {
                self.over_unknown_state(old_is_refused(refusal), None, new)
            }
            _ => self.adopted(new),
        }
    }

    /// See `validateTopology` in Cluster API, which lets an annotation turn its check off.
    fn adopted(&self, cluster: &Cluster) -> Compared {
        if json::annotation(cluster.value(), ADOPT).is_none() {
            let why = "spec.topology cannot be added to a Cluster that exists";
            return refused(cluster.name(), why).into();
        }
        let why = "the Cluster had no topology, so its live objects are not known";
        self.over_unknown_state(Finding::unknown(why), None, cluster)
    }

    /// The Cluster as if it were new, and its objects unless it is refused.
    fn created(&self, cluster: &Cluster, verdict: Verdict) -> (ClusterDiff, Option<Rendered>) {
        let (findings, rendered) = match self.new.render(cluster, RenderOptions::default()) {
            Err(refusal) => (Finding::of_report(&refusal.report, None), None),
            Ok(rendered) => {
                let mut findings = admission::check_class(self.old, self.new, rendered.class());
                findings.extend(admission::check_objects(
                    None,
                    &rendered,
                    self.new.environment(),
                ));
                findings.extend(Finding::of_report(&rendered.report, None));
                (findings, Some(rendered))
            }
        };
        let mut diff = ClusterDiff::new(cluster.name(), verdict, findings);
        diff.exact = rendered.as_ref().is_none_or(Rendered::is_exact);
        let rendered = rendered.filter(|_| diff.verdict == verdict);
        (diff, rendered)
    }

    fn added(&self, cluster: &Cluster) -> Compared {
        let (mut diff, rendered) = self.created(cluster, Verdict::Added);
        diff.added = count_machines(&mut diff, rendered.as_ref());
        // Whether the Cluster would come up at all is for the extension to say.
        let skipped = rendered.iter().flat_map(doubts::skipped_extensions);
        for why in skipped {
            diff.verdict = Verdict::Unknown;
            diff.findings.insert(0, why);
        }
        Compared::with_renders(diff, None, rendered)
    }

    /// `old` is the old side's Cluster, if its topology can be read.
    pub(super) fn over_unknown_state(
        &self,
        why: Finding,
        old: Option<&Cluster>,
        cluster: &Cluster,
    ) -> Compared {
        let (mut diff, rendered) = self.created(cluster, Verdict::Unknown);
        diff.unknown = count_machines(&mut diff, rendered.as_ref());
        if rendered.is_some() {
            diff.findings.insert(0, why);
            // The counts are the new side's, and a budget is about the machines that exist.
            if !old.is_some_and(|old| keeps_sizes(old, cluster)) {
                diff.exposed = Some(Machines::UNKNOWN);
            }
        }
        Compared::with_renders(diff, None, rendered)
    }

    fn removed(&self, name: &ClusterName, cluster: Option<&Cluster>) -> Compared {
        let mut diff = ClusterDiff::new(name, Verdict::Removed, Vec::new());
        let Some(cluster) = cluster else {
            return diff.into();
        };
        let live = self.render_live(cluster, false).ok();
        count_machines(&mut diff, live.as_ref());
        diff.deleted.clone_from(&diff.machines);
        diff.deleted
            .retain(|_, machines| *machines != Machines::NONE);
        diff.removed = cluster.machine_groups().map(|(role, _)| role).collect();
        // The class's webhook still sees this Cluster until its deletion has finished.
        if !admission::check_class_in_use(cluster, self.new).is_empty() {
            diff.findings.push(Finding::warning(format!(
                "ClusterClass {} is refused until this Cluster is gone",
                cluster.class_name()
            )));
        }
        Compared::with_renders(diff, live, None)
    }
}

fn refused(name: &ClusterName, why: &str) -> ClusterDiff {
    ClusterDiff::new(name, Verdict::Refused, vec![Finding::error(why)])
}

/// Whether the control plane and each pool stay, with their replicas and the autoscaler's annotations.
fn keeps_sizes(old: &Cluster, new: &Cluster) -> bool {
    let new: BTreeMap<_, _> = new.machine_groups().collect();
    old.machine_groups().all(|(role, old)| {
        new.get(&role).is_some_and(|new| {
            old["replicas"] == new["replicas"]
                && old["metadata"]["annotations"] == new["metadata"]["annotations"]
        })
    })
}

/// Counts the machines of a whole Cluster, and returns its control plane and pools.
fn count_machines(diff: &mut ClusterDiff, rendered: Option<&Rendered>) -> BTreeSet<Role> {
    if let Some(rendered) = rendered {
        for (role, _) in rendered.cluster().machine_groups() {
            let machines = Machines::of(&role, rendered);
            diff.machines.insert(role, machines);
        }
    }
    diff.machines.keys().cloned().collect()
}

pub(super) fn old_is_refused(refusal: &Refusal) -> Finding {
    let why = Finding::unknown("the old side is refused, so the live objects are not known");
    match refusal.report.errors().next() {
        Some(error) => why.quoting(&error.message).at(error.location().cloned()),
        None => why,
    }
}
