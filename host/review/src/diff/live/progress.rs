//! Upgrades and rollouts that are under way, and what they mean for an update.

use capiwasm_manifest::json;
use capiwasm_protocol::Role;
use capiwasm_topology::{LiveCluster, Rendered, parse_version};
use serde::Serialize;
use serde_json::Value;

use crate::diff::Finding;
use crate::diff::admission::{SKIP_VERSION_CHECK, place_of_version};
use crate::diff::plan::Plan;
use crate::diff::rules::waiting::deferred_pools;

const PENDING_HOOKS: &str = "runtime.cluster.x-k8s.io/pending-hooks";

/// Something that is happening to a Cluster, its control plane or a pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Activity {
    /// To which.
    pub role: Role,
    /// What.
    pub state: Stage,
    /// The version that it still has, if it is behind or upgrading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// What an [`Activity`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// The topology controller's last reconcile failed.
    Failing,
    /// The Cluster is being deleted.
    Deleting,
    /// The control plane reports no version yet.
    Provisioning,
    /// It has not been given the Cluster's version yet.
    Behind,
    /// It has been given the Cluster's version, and machines still run another.
    Upgrading,
    /// Machines are being replaced.
    RollingOut,
}

pub fn activities(real: &LiveCluster, rendered: &Rendered) -> Vec<Activity> {
    let own = stage_of_cluster(real.cluster).map(|state| Activity {
        role: Role::Cluster,
        state,
        version: None,
    });
    let groups = real.machine_groups().filter_map(|(role, object)| {
        let (state, version) = stage_of_group(role, object, rendered)?;
        Some(Activity {
            role: role.clone(),
            state,
            version: version.map(Into::into),
        })
    });
    own.into_iter().chain(groups).collect()
}

/// Whether a control plane or pool is known to wait for the Cluster's version.
pub fn is_behind(owner: &Role, side: &Rendered) -> bool {
    let given = side.observed.versions.get(owner);
    given.is_some_and(|version| !is_same_version(version, side.cluster().version()))
}

/// A provider may store `v1.33.0` as `v1.33`.
fn is_same_version(one: &str, other: &str) -> bool {
    one == other || parse_version(one).is_some_and(|one| Some(one) == parse_version(other))
}

fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut conditions = json::items(object, "status.conditions").iter();
    let found = conditions.find(|condition| condition["type"] == name);
    found.unwrap_or(&Value::Null)
}

fn stage_of_cluster(cluster: &Value) -> Option<Stage> {
    if cluster["metadata"]["deletionTimestamp"].is_string() {
        return Some(Stage::Deleting);
    }
    let reconciled = condition(cluster, "TopologyReconciled");
    let reason = json::text(reconciled, "reason");
    (reconciled["status"] == "False" && reason.ends_with("ReconcileFailed"))
        .then_some(Stage::Failing)
}

fn stage_of_group<'a>(
    role: &Role,
    object: &'a Value,
    rendered: &'a Rendered,
) -> Option<(Stage, Option<&'a str>)> {
    let given = rendered.observed.versions.get(role)?;
    if is_behind(role, rendered) {
        return Some((Stage::Behind, Some(given)));
    }
    let status = object.get("status")?;
    let is_control_plane = *role == Role::ControlPlane(None);
    let running = running_versions(status);
    if is_control_plane && running.is_empty() {
        return Some((Stage::Provisioning, None));
    }
    if let Some(version) = running
        .into_iter()
        .find(|version| is_outdated(role, version, given))
    {
        return Some((Stage::Upgrading, Some(version)));
    }
    is_rolling_out(object).then_some((Stage::RollingOut, None))
}

/// See `CurrentStatusVersion` in Cluster API.
fn running_versions(status: &Value) -> Vec<&str> {
    let listed = json::items(status, "versions").iter();
    let mut versions: Vec<_> = listed.map(|entry| json::text(entry, "version")).collect();
    if versions.is_empty() {
        versions.push(json::text(status, "version"));
    }
    versions.retain(|version| !version.is_empty());
    versions
}

/// Whether machines that run this version show an upgrade under way.
fn is_outdated(role: &Role, running: &str, given: &str) -> bool {
    if *role == Role::ControlPlane(None) {
        is_older(running, given)
    } else {
        !is_same_version(running, given)
    }
}

/// See `IsUpgrading` in Cluster API, for which another build tag counts as older too.
fn is_older(running: &str, given: &str) -> bool {
    let (Some(running), Some(given)) = (parse_version(running), parse_version(given)) else {
        return false;
    };
    running.cmp_precedence(&given).is_le() && running != given
}

/// By its condition. A provider that sets none is rolling out while some replicas are not up to date.
fn is_rolling_out(group: &Value) -> bool {
    let status = &group["status"];
    let up_to_date = status["upToDateReplicas"]
        .as_u64()
        .or(status["updatedReplicas"].as_u64());
    match condition(group, "RollingOut")["status"].as_str() {
        Some(said @ ("True" | "False")) => said == "True",
        _ => up_to_date.is_some() && up_to_date < status["replicas"].as_u64(),
    }
}

pub fn weigh(real: &LiveCluster, activities: &[Activity], plan: &mut Plan) {
    if plan.applied.version() != plan.live.cluster().version() {
        weigh_new_version(real, activities, plan);
    } else {
        weigh_end_of_deferral(activities, plan);
    }
}

/// See `validateTopologyVersionUpdate` in Cluster API.
fn weigh_new_version(real: &LiveCluster, activities: &[Activity], plan: &mut Plan) {
    let mut obstacles: Vec<_> = activities.iter().filter_map(obstacle).collect();
    let hooks = json::annotation(real.cluster, PENDING_HOOKS).unwrap_or_default();
    if hooks.split(',').any(|hook| hook == "AfterClusterUpgrade") {
        obstacles.push("the AfterClusterUpgrade hook of the last upgrade is pending".into());
    }
    let is_checked = json::annotation(plan.applied.value(), SKIP_VERSION_CHECK).is_none();
    if let Some(first) = obstacles.first() {
        if is_checked {
            let at = place_of_version(&plan.applied);
            let refusal =
                Finding::error(format!("spec.topology.version cannot change while {first}"));
            return plan.refuse(refusal.at(at).help("wait until that has finished"));
        }
        let why =
            format!("the version changes while {first}, so the upgrade's steps are not known");
        return plan.doubts.about_all(plan.live, Finding::unknown(why));
    }
    // Before v1.14, a pool's status does not say which versions its machines have.
    for (role, pool) in real
        .machine_groups()
        .filter(|(role, _)| matches!(role, Role::Worker(..)))
    {
        if is_checked && is_rolling_out(pool) && running_versions(&pool["status"]).is_empty() {
            plan.doubts.about(
                role.clone(),
                Finding::unknown(format!(
                    "{role}: it is rolling out. If that is an upgrade, Cluster API refuses any new version"
                )),
            );
        }
    }
}

fn obstacle(activity: &Activity) -> Option<String> {
    let Activity { role, state, .. } = activity;
    let version = activity.version.as_deref().unwrap_or_default();
    match state {
        Stage::Provisioning => Some(format!("{role} is being provisioned")),
        Stage::Behind => Some(format!("{role} is still at {version}")),
        Stage::Upgrading => Some(format!("{role} still has machines at {version}")),
        Stage::Failing | Stage::Deleting | Stage::RollingOut => None,
    }
}

/// A deferred pool halts an upgrade of several steps. Its release lets the rest go on too.
fn weigh_end_of_deferral(activities: &[Activity], plan: &mut Plan) {
    let released = &deferred_pools(plan.live.cluster()) - &deferred_pools(&plan.applied);
    if !is_behind(&Role::ControlPlane(None), plan.live)
        || !released.iter().any(|pool| is_behind(pool, plan.live))
    {
        return;
    }
    let why = Finding::unknown(
        "a pool's upgrade is no longer deferred, so the rest of the Cluster's upgrade may go on too",
    );
    for behind in activities.iter().filter(|one| one.state == Stage::Behind) {
        plan.doubts.about(behind.role.clone(), why.clone());
    }
}
