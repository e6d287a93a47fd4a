//! Changes that reach a control plane or pool and replace nothing yet.
//!
//! The update that ends such a wait is `unknown`, since the files no longer show what was waiting.

use std::collections::BTreeSet;

use capiwasm_fields::{Difference, Sides};
use capiwasm_manifest::json;
use capiwasm_protocol::{Part, Role, WorkerKind};
use capiwasm_topology::{Cluster, Rendered};

use super::Judgement;
use crate::diff::live::is_behind;
use crate::diff::{Effect, Finding};

pub const PAUSED: &str = "cluster.x-k8s.io/paused";
const DEFER_UPGRADE: &str = "topology.cluster.x-k8s.io/defer-upgrade";
const HOLD_UPGRADES: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";
const ON_DELETE: &str = "OnDelete";

/// What waits after one update.
pub struct Waits<'a> {
    after: &'a Rendered,
    is_upgrade: bool,
    /// The pools that this update's upgrade leaves behind, or that are known to be behind.
    deferred: BTreeSet<Role>,
}

impl<'a> Waits<'a> {
    pub fn new(sides: Sides<&'a Rendered>) -> Self {
        let is_upgrade = sides.old.cluster().version() != sides.new.cluster().version();
        let mut deferred = deferred_pools(sides.new.cluster());
        // The annotation holds back only a pool that exists and has a version to wait for.
        deferred.retain(|pool| {
            (is_upgrade || is_behind(pool, sides.old)) && sides.old.objects.contains_key(pool)
        });
        Self {
            after: sides.new,
            is_upgrade,
            deferred,
        }
    }

    /// What is left of a judgement about `role`, if its control plane or pool waits.
    pub fn hold_back(&self, role: &Role, judgement: Judgement) -> Judgement {
        let owner = role.owner();
        // `updateMachineDeployment` writes only the health check while an upgrade is pending.
        if self.deferred.contains(&owner) && role.part() != Some(Part::Health) {
            let mut deferred = Judgement::of(Effect::Deferred);
            if judgement.effect == Effect::Refused {
                let later = "this stops the Cluster's reconcile once the pool no longer waits";
                deferred.finding = judgement.finding.map(|found| found.lowered().note(later));
            }
            return deferred;
        }
        if !judgement.needs_rollout {
            return judgement;
        }
        let Some(why) = why_no_rollout_starts(&owner, self.after) else {
            return judgement;
        };
        let mut warning = Finding::warning(format!("{owner}: {why}"));
        if self.is_upgrade {
            warning = warning.note(
                "the upgrade goes no further until then, and the version cannot change again",
            );
        }
        Judgement::of(Effect::Deferred).saying(warning)
    }
}

/// Only for the kinds that Cluster API rolls out itself. A provider may go on regardless.
fn why_no_rollout_starts(owner: &Role, side: &Rendered) -> Option<&'static str> {
    let object = side.objects.get(owner)?;
    let is_deployment = matches!(owner, Role::Worker(WorkerKind::MachineDeployment, ..));
    if !is_deployment && side.kubeadm_kind(owner).is_none() {
        return None;
    }
    if json::annotation(object, PAUSED).is_some() {
        // See `EnsurePausedCondition`.
        Some("it is paused, so its machines are replaced only when it is unpaused")
    } else if is_deployment && json::text(object, "spec.rollout.strategy.type") == ON_DELETE {
        // See `rolloutOnDelete`.
        Some("its strategy is OnDelete, so each machine is replaced only when someone deletes it")
    } else {
        None
    }
}

/// `rolloutRollingUpdate` scales down every old MachineSet that `rolloutOnDelete` left alone.
pub fn other_strategy(role: &Role, difference: &Difference) -> Judgement {
    if difference.old.as_ref().is_none_or(|old| old != ON_DELETE) {
        return Judgement::in_place();
    }
    Judgement::possible_rollout(format!(
        "{role}: its strategy is no longer OnDelete, so changes made under OnDelete roll out now and may replace machines"
    ))
}

/// The pools that keep their version during an upgrade. See `isMachineDeploymentDeferred`.
pub fn deferred_pools(cluster: &Cluster) -> BTreeSet<Role> {
    let mut held = BTreeSet::new();
    let mut deferred = BTreeSet::new();
    for (role, topology) in cluster.machine_groups() {
        let Role::Worker(kind, ..) = role else {
            continue;
        };
        // A hold also defers every later pool of the same kind.
        if json::annotation(topology, HOLD_UPGRADES).is_some() {
            held.insert(kind);
        }
        if json::annotation(topology, DEFER_UPGRADE).is_some() || held.contains(&kind) {
            deferred.insert(role);
        }
    }
    deferred
}
