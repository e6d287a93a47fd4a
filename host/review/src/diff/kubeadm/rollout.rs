//! Which changes make KubeadmControlPlane replace its machines. See `UpToDate` in its source.

use capiwasm_fields::Difference;
use capiwasm_manifest::json;
use capiwasm_protocol::Role;
use serde_json::Value;

use super::Kind;
use super::form::{self, HEALTH_CHECK_TIMEOUTS};
use crate::diff::Finding;
use crate::diff::rules::{Judgement, schedule};

const INIT: &str = "initConfiguration";
const JOIN: &str = "joinConfiguration";

/// Fields of the configuration that `PrepareKubeadmConfigsForDiff` leaves out.
const IGNORED: [&str; 6] = [
    "clusterConfiguration.dns",
    "clusterConfiguration.controlPlaneEndpoint",
    "clusterConfiguration.apiServer.timeoutForControlPlane",
    "joinConfiguration.discovery",
    HEALTH_CHECK_TIMEOUTS[0],
    HEALTH_CHECK_TIMEOUTS[1],
];

/// v1beta1 has this under `discovery`, but it is stored as `timeouts.tlsBootstrapSeconds`, which is compared.
const DISCOVERY_TIMEOUT: &str = "joinConfiguration.discovery.timeout";

/// What `syncMachines` writes to the machines that exist, in both API versions.
const SYNCED: [&str; 8] = [
    "spec.machineTemplate.spec.deletion",
    "spec.machineTemplate.spec.readinessGates",
    "spec.machineTemplate.spec.taints",
    "spec.machineTemplate.nodeDeletionTimeout",
    "spec.machineTemplate.nodeDrainTimeout",
    "spec.machineTemplate.nodeVolumeDetachTimeout",
    "spec.machineTemplate.readinessGates",
    "spec.machineTemplate.taints",
];

/// How later machines are made, named and remediated. `UpToDate` reads none of it.
const PROCEDURES: [&str; 6] = [
    "spec.rollout.strategy",
    "spec.rolloutStrategy",
    "spec.remediation",
    "spec.remediationStrategy",
    "spec.machineNaming",
    "spec.machineNamingStrategy",
];

/// `matchesInfraMachine` compares only the template's name and kind.
const TEMPLATE_VERSION: &str = "spec.machineTemplate.infrastructureRef.apiVersion";

/// One update of a KubeadmControlPlane.
///
/// Its first machine was made from `initConfiguration`, and every later one from `joinConfiguration`.
#[derive(Default)]
pub struct Rollout {
    first_is_outdated: bool,
    joined_are_outdated: bool,
    has_one_machine: bool,
}

impl Rollout {
    pub fn new(live: &Value, new: &Value) -> Self {
        // Most updates leave the configuration alone, and converting it is their greatest cost.
        let config = Kind::ControlPlane.config();
        if live["apiVersion"] == new["apiVersion"]
            && json::get(live, config) == json::get(new, config)
        {
            return Self::default();
        }
        let old = compared_config(live);
        let new = compared_config(new);
        Self {
            first_is_outdated: old[INIT] != new[INIT] && !could_have_joined(&old, &new),
            joined_are_outdated: old[JOIN] != new[JOIN],
            has_one_machine: json::at(live, "spec.replicas").as_u64().unwrap_or(1) == 1,
        }
    }

    /// `None` for a field that KubeadmControlPlane is not known to have.
    pub fn judge(&self, difference: &Difference) -> Option<Judgement> {
        let path = &difference.path;
        if path.is_under(Kind::ControlPlane.config()) {
            Some(self.judge_config(difference))
        } else if path.is_under("spec.version") {
            Some(Judgement::rollout())
        } else if path.is_under_any(&["spec.rollout.after", "spec.rolloutAfter"]) {
            Some(schedule::rollout_after(
                &Role::ControlPlane(None),
                difference,
            ))
        } else if path.is_under_any(&["spec.rollout.before", "spec.rolloutBefore"]) {
            Some(schedule::rollout_before(difference))
        } else if path.is_under_any(&SYNCED)
            || path.is_under_any(&PROCEDURES)
            || path.is_under(TEMPLATE_VERSION)
        {
            Some(Judgement::in_place())
        } else {
            None
        }
    }

    /// See `matchesKubeadmConfig`: a machine is outdated by any field that is not left out.
    fn judge_config(&self, difference: &Difference) -> Judgement {
        let is_ignored = IGNORED.iter().any(|field| is_in_config(difference, field));
        if is_ignored && !is_in_config(difference, DISCOVERY_TIMEOUT) {
            Judgement::in_place()
        } else if is_in_config(difference, INIT) {
            self.judge_init()
        } else if is_in_config(difference, JOIN) {
            self.judge_join()
        } else {
            Judgement::rollout()
        }
    }

    fn judge_init(&self) -> Judgement {
        if !self.first_is_outdated {
            Judgement::in_place()
        } else if self.joined_are_outdated {
            Judgement::rollout()
        } else {
            Judgement::rollout().saying(Finding::warning(
                "control-plane: initConfiguration affects only the Cluster's first machine, if that machine still exists",
            ))
        }
    }

    fn judge_join(&self) -> Judgement {
        if !self.joined_are_outdated {
            Judgement::in_place()
        } else if self.first_is_outdated || !self.has_one_machine {
            Judgement::rollout()
        } else {
            Judgement::possible_rollout(
                "control-plane: a change of joinConfiguration replaces its one machine, unless that is still the Cluster's first",
            )
        }
    }
}

fn is_in_config(difference: &Difference, field: &str) -> bool {
    let path = format!("{}.{field}", Kind::ControlPlane.config());
    difference.path.is_under(&path)
}

fn compared_config(control_plane: &Value) -> Value {
    let typed = form::typed(Kind::ControlPlane, control_plane);
    let object = form::comparable(Kind::ControlPlane, &typed, &typed);
    let mut config = json::at(&object, Kind::ControlPlane.config()).clone();
    for field in IGNORED {
        json::remove(&mut config, field);
    }
    config
}

/// The first machine is also up to date if it is what a joining one would be.
fn could_have_joined(old: &Value, new: &Value) -> bool {
    ["timeouts", "patches", "skipPhases", "nodeRegistration"]
        .iter()
        .all(|field| old[INIT][field] == new[JOIN][field])
        && old[INIT]["localAPIEndpoint"] == new[JOIN]["controlPlane"]["localAPIEndpoint"]
}
