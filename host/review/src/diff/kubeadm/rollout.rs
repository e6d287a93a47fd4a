//! Which changes make KubeadmControlPlane replace its machines. See `UpToDate` in its source.

use serde_json::Value;

use super::Kind;
use super::form::{self, HEALTH_CHECK_TIMEOUTS};
use crate::diff::effects::{Judgement, rollout_after};
use crate::diff::fields::Difference;
use crate::diff::{Effect, Finding, json};

/// Fields of the configuration that it leaves out when it compares.
const IGNORED: [&str; 6] = [
    "/clusterConfiguration/dns",
    "/clusterConfiguration/controlPlaneEndpoint",
    "/clusterConfiguration/apiServer/timeoutForControlPlane",
    "/joinConfiguration/discovery",
    HEALTH_CHECK_TIMEOUTS[0],
    HEALTH_CHECK_TIMEOUTS[1],
];

const IN_PLACE: [&str; 9] = [
    "/metadata",
    "/spec/replicas",
    "/spec/machineTemplate",
    "/spec/rollout/strategy",
    "/spec/rolloutStrategy",
    "/spec/remediation",
    "/spec/remediationStrategy",
    "/spec/machineNaming",
    "/spec/machineNamingStrategy",
];

/// One update of a KubeadmControlPlane.
///
/// Its first machine was made from `initConfiguration`, and every later one from `joinConfiguration`.
pub struct Rollout {
    first_is_outdated: bool,
    joined_are_outdated: bool,
    has_one_machine: bool,
}

impl Rollout {
    pub fn new(live: &Value, new: &Value) -> Self {
        let config = |object| {
            let typed = form::typed(Kind::ControlPlane, object);
            let object = form::comparable(Kind::ControlPlane, &typed, &typed);
            let mut config = json::at(&object, Kind::ControlPlane.config()).clone();
            for field in IGNORED {
                json::take(&mut config, field);
            }
            config
        };
        let (old, new) = (config(live), config(new));
        let (init, join) = ("initConfiguration", "joinConfiguration");
        // The first machine is also up to date if it is what a joining one would be.
        let first_could_have_joined = ["timeouts", "patches", "skipPhases", "nodeRegistration"]
            .iter()
            .all(|field| old[init][field] == new[join][field])
            && old[init]["localAPIEndpoint"] == new[join]["controlPlane"]["localAPIEndpoint"];
        Self {
            first_is_outdated: old[init] != new[init] && !first_could_have_joined,
            joined_are_outdated: old[join] != new[join],
            has_one_machine: json::at(live, "/spec/replicas").as_u64().unwrap_or(1) == 1,
        }
    }

    pub fn judge(&self, difference: &Difference) -> Judgement {
        let is_under = |pointer: &str| difference.path.is_under(pointer);
        let config = |field: &str| is_under(&format!("{}{field}", Kind::ControlPlane.config()));
        // This one is stored outside `discovery`.
        let is_ignored =
            IGNORED.into_iter().any(config) && !config("/joinConfiguration/discovery/timeout");
        if is_ignored || IN_PLACE.into_iter().any(is_under) {
            Effect::InPlace.into()
        } else if config("/initConfiguration") {
            self.judge_init()
        } else if config("/joinConfiguration") {
            self.judge_join()
        } else if config("") || is_under("/spec/version") {
            Effect::Replaced.into()
        } else if is_under("/spec/rollout/after") || is_under("/spec/rolloutAfter") {
            rollout_after(difference)
        } else if is_under("/spec/rollout/before") || is_under("/spec/rolloutBefore") {
            let days = |side: usize| difference.values[side].as_ref().and_then(Value::as_u64);
            match days(1) > days(0) {
                true => Judgement::unknown(
                    "control-plane: machines are replaced if their certificates expire within the new number of days",
                ),
                false => Effect::InPlace.into(),
            }
        } else {
            Judgement::unknown(
                "control-plane: a field changes that KubeadmControlPlane is not known to have",
            )
        }
    }

    fn judge_init(&self) -> Judgement {
        match (self.first_is_outdated, self.joined_are_outdated) {
            (false, _) => Effect::InPlace.into(),
            (true, true) => Effect::Replaced.into(),
            (true, false) => Judgement {
                effect: Effect::Replaced,
                finding: Some(Finding::warning(
                    "control-plane: initConfiguration concerns only the Cluster's first machine, if that is still there",
                )),
            },
        }
    }

    fn judge_join(&self) -> Judgement {
        if !self.joined_are_outdated {
            Effect::InPlace.into()
        } else if self.first_is_outdated || !self.has_one_machine {
            Effect::Replaced.into()
        } else {
            Judgement::unknown(
                "control-plane: a change of joinConfiguration replaces its one machine, unless that is still the Cluster's first",
            )
        }
    }
}
