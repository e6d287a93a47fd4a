//! The way that the controller takes from one Kubernetes version to another.

mod check;
mod sources;

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::{Role, UpgradePlan, UpgradeRequest};

use crate::{Fleet, Rendered};
use sources::Source;

/// Far more than any upgrade has. Only an extension that answers differently each time could pass it.
const MAX_MOVES: usize = 200;

/// One rollout of an upgrade.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// The control plane goes to this version.
    ControlPlane(String),
    /// The pools go to this version.
    Workers(String),
}

impl Move {
    /// The versions that some moves take the control plane and the pools through.
    pub fn plan(moves: &[Self]) -> UpgradePlan {
        let mut plan = UpgradePlan::default();
        for next in moves {
            match next {
                Self::ControlPlane(version) => plan.control_plane.push(version.clone()),
                Self::Workers(version) => plan.workers.push(version.clone()),
            }
        }
        plan
    }
}

/// A moment in an upgrade. See [`Cluster::at_step`](crate::Cluster::at_step).
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The version of the control plane and of each pool. One that is not listed has the Cluster's.
    pub versions: BTreeMap<Role, String>,
    /// The pools that the controller patches at this moment, but does not write.
    pub waiting: BTreeSet<Role>,
}

/// Why an upgrade has no plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlanError {
    /// The plan comes from an extension that cannot be asked.
    NotAsked {
        /// As the class names it.
        handler: String,
        /// Why not.
        reason: String,
    },
    /// The extension answers with a failure.
    Failed {
        /// As the class names it.
        handler: String,
        /// In the extension's words.
        reason: String,
    },
    /// The controller fails on every reconcile, for this reason.
    Invalid(String),
}

impl Fleet {
    /// The rollouts that take a Cluster from the version of `live` to that of `after`.
    ///
    /// Like `ComputeUpgradePlan` in Cluster API, it gets a new plan before each of them.
    pub fn upgrade_moves(&self, live: &Rendered, after: &Rendered) -> Result<Vec<Move>, PlanError> {
        let target = after.cluster().version();
        let mut control_plane = live.cluster().version().to_owned();
        let has_pools = after
            .objects
            .keys()
            .any(|role| matches!(role, Role::Worker(..)) && live.objects.contains_key(role));
        let mut workers = has_pools.then(|| control_plane.clone());
        let source = Source::of(after.class(), &self.environment().extensions);
        let mut moves = Vec::new();
        while moves.len() < MAX_MOVES {
            let request = UpgradeRequest {
                cluster: &after.objects[&Role::Cluster],
                control_plane: &control_plane,
                workers: workers.as_deref(),
                target,
            };
            let Some(next) = next_move(&source, request)? else {
                return Ok(moves);
            };
            match &next {
                Move::ControlPlane(version) => control_plane.clone_from(version),
                Move::Workers(version) => workers = Some(version.clone()),
            }
            moves.push(next);
        }
        Err(PlanError::Invalid(format!(
            "the plan has not reached {target} after {MAX_MOVES} steps"
        )))
    }
}

/// See `computeControlPlaneVersion`: the control plane goes on, unless the pools are due at its version.
fn next_move(source: &Source, request: UpgradeRequest) -> Result<Option<Move>, PlanError> {
    if check::is_done(request).map_err(PlanError::Invalid)? {
        return Ok(None);
    }
    let plan = check::complete(source.plan(request)?, request).map_err(PlanError::Invalid)?;
    let control_plane = plan.control_plane.into_iter().next();
    let workers = plan.workers.into_iter().next();
    if workers.as_deref() == Some(request.control_plane) || control_plane.is_none() {
        return Ok(workers.map(Move::Workers));
    }
    Ok(control_plane.map(Move::ControlPlane))
}
