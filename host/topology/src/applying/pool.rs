//! What a pool's own webhook and CRD refuse, and those of Cluster and class let through.

use capiwasm_gostd::names;
use capiwasm_manifest::FieldPath;
use capiwasm_protocol::WorkerKind;
use serde_json::Value;

use super::Fault;
use crate::api::{AUTOSCALER_SIZES, syntax};
use crate::json;

const CONTROL_PLANE_TAINT: &str = "node-role.kubernetes.io/control-plane";
const SKIP_PREFLIGHT_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";
const PREFLIGHT_CHECKS: [&str; 5] = [
    "All",
    "KubeadmVersionSkew",
    "KubernetesVersionSkew",
    "ControlPlaneIsStable",
    "ControlPlaneVersionSkew",
];

pub fn faults(kind: WorkerKind, pool: &Value) -> impl Iterator<Item = Fault> {
    let is_deployment = kind == WorkerKind::MachineDeployment;
    let faults = [
        forbidden_taints(kind, pool),
        negative_replicas(pool),
        negative_seconds(pool),
        unreadable_autoscaler_size(pool),
        unknown_preflight_check(pool).filter(|_| is_deployment),
        rollout_without_room(pool).filter(|_| is_deployment),
        name_unfit_for_a_label(pool).filter(|_| is_deployment),
    ];
    faults.into_iter().flatten()
}

/// The webhook's `Default` makes a missing maxUnavailable 0, and `validateRolloutStrategy` then refuses two zeros.
fn rollout_without_room(pool: &Value) -> Option<Fault> {
    let strategy = &pool["spec"]["rollout"]["strategy"];
    let update = &strategy["rollingUpdate"];
    let is_stuck = strategy["type"] != "OnDelete"
        && update["maxSurge"] == 0
        && update["maxUnavailable"].is_null();
    is_stuck.then(|| {
        (
            json::field_path("spec.rollout.strategy.rollingUpdate"),
            "maxUnavailable and maxSurge cannot both be 0, and maxUnavailable is 0 unless it is set".into(),
        )
    })
}

/// A MachineDeployment's machines carry its name in a label.
fn name_unfit_for_a_label(pool: &Value) -> Option<Fault> {
    let at = "metadata.name";
    let fault = format!("must be a label value: {}", syntax::LABEL_VALUE_RULE);
    (!names::is_label_value(json::text(pool, at))).then(|| (json::field_path(at), fault))
}

/// The MachinePool's webhook allows no taints yet. For the other rule, see `validateMachineTaintsForWorkers`.
fn forbidden_taints(kind: WorkerKind, pool: &Value) -> Option<Fault> {
    let at = "spec.template.spec.taints";
    let taints = json::items(pool, at);

    let fault = if kind == WorkerKind::MachinePool && !taints.is_empty() {
        "a MachinePool cannot have taints"
    } else if taints
        .iter()
        .any(|taint| taint["key"] == CONTROL_PLANE_TAINT)
    {
        "a worker cannot have the control plane's taint"
    } else {
        return None;
    };
    Some((json::field_path(at), fault.into()))
}

/// No schema bounds them, but the API server does for every kind with a `scale` subresource.
fn negative_replicas(pool: &Value) -> Option<Fault> {
    let is_negative = pool["spec"]["replicas"].as_i64()? < 0;
    is_negative.then(|| {
        (
            json::field_path("spec.replicas"),
            "cannot be negative".into(),
        )
    })
}

fn negative_seconds(pool: &Value) -> Option<Fault> {
    let machine = &pool["spec"]["template"]["spec"];
    let timeouts = machine["deletion"].as_object().into_iter().flatten();
    timeouts
        .map(|(_, seconds)| seconds)
        .chain([&machine["minReadySeconds"]])
        .find(|seconds| seconds.as_i64().is_some_and(i64::is_negative))?;
    Some((
        json::field_path("spec.template.spec"),
        "timeouts and minReadySeconds cannot be negative".into(),
    ))
}

/// The webhook reads the sizes only to give a pool its replicas, and only if it has both.
fn unreadable_autoscaler_size(pool: &Value) -> Option<Fault> {
    if pool["spec"].get("replicas").is_some() {
        return None;
    }
    let [smallest, largest] = AUTOSCALER_SIZES.map(|key| annotation(pool, key));
    let (at, _) = [smallest?, largest?]
        .into_iter()
        .find(|(_, size)| size.parse::<i32>().is_err())?;
    Some((at, "must be a 32-bit integer".into()))
}

/// See `validateSkippedMachineSetPreflightChecks`.
fn unknown_preflight_check(pool: &Value) -> Option<Fault> {
    let (at, checks) = annotation(pool, SKIP_PREFLIGHT_CHECKS)?;
    let are_known = checks.is_empty()
        || checks
            .split(',')
            .all(|check| PREFLIGHT_CHECKS.contains(&check.trim()));
    (!are_known).then(|| (at, format!("may list only {}", PREFLIGHT_CHECKS.join(", "))))
}

fn annotation<'a>(pool: &'a Value, key: &str) -> Option<(FieldPath, &'a str)> {
    let value = pool["metadata"]["annotations"][key].as_str()?;
    Some((FieldPath::keys(["metadata", "annotations", key]), value))
}
