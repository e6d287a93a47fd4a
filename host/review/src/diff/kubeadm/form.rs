//! A kubeadm object as its controller and webhooks see it, whichever way it was written.

use capiwasm_topology::{format_seconds, parse_seconds, parse_version};
use serde_json::{Value, json};

use super::{Kind, is_v1beta1};
use crate::diff::json;

/// Maps and lists of the user's own keys, in which an empty value counts.
const VERBATIM: [&str; 6] = [
    "labels",
    "annotations",
    "extraArgs",
    "kubeletExtraArgs",
    "featureGates",
    "config",
];

/// Numbers that are not pointers in Go, so that zero is the same as none.
const PLAIN_NUMBERS: [&str; 3] = [
    "bindPort",
    "certificateValidityPeriodDays",
    "caCertificateValidityPeriodDays",
];

/// Likewise booleans, which v1beta2 made into pointers.
const V1BETA1_PLAIN_BOOLEANS: [&str; 6] = [
    "append",
    "readOnly",
    "strict",
    "unsafeSkipCAVerification",
    "insecureSkipTLSVerify",
    "provideClusterInfo",
];

const V1BETA1_DURATIONS: [&str; 3] = ["timeoutForControlPlane", "timeout", "ttl"];

/// Fields of a v1beta1 configuration that are lost when it is stored as v1beta2.
const V1BETA1_ONLY: [&str; 10] = [
    "/useExperimentalRetryJoin",
    "/clusterConfiguration/networking",
    "/clusterConfiguration/kubernetesVersion",
    "/clusterConfiguration/clusterName",
    "/clusterConfiguration/apiVersion",
    "/clusterConfiguration/kind",
    "/initConfiguration/apiVersion",
    "/initConfiguration/kind",
    "/joinConfiguration/apiVersion",
    "/joinConfiguration/kind",
];

/// Maps in v1beta1, and lists of names and values in v1beta2.
pub const ARGUMENTS: [&str; 6] = [
    "/clusterConfiguration/apiServer/extraArgs",
    "/clusterConfiguration/controllerManager/extraArgs",
    "/clusterConfiguration/scheduler/extraArgs",
    "/clusterConfiguration/etcd/local/extraArgs",
    "/initConfiguration/nodeRegistration/kubeletExtraArgs",
    "/joinConfiguration/nodeRegistration/kubeletExtraArgs",
];

pub const HEALTH_CHECK_TIMEOUTS: [&str; 2] = [
    "/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
    "/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
];

/// A control plane's fields in v1beta1 and in v1beta2.
#[rustfmt::skip]
const CONTROL_PLANE_MOVES: [(&str, &str); 13] = [
    ("/rolloutBefore", "/rollout/before"),
    ("/rolloutAfter", "/rollout/after"),
    ("/rolloutStrategy", "/rollout/strategy"),
    ("/machineNamingStrategy", "/machineNaming"),
    ("/remediationStrategy/maxRetry", "/remediation/maxRetry"),
    ("/remediationStrategy/retryPeriod", "/remediation/retryPeriodSeconds"),
    ("/remediationStrategy/minHealthyPeriod", "/remediation/minHealthyPeriodSeconds"),
    ("/machineTemplate/infrastructureRef", "/machineTemplate/spec/infrastructureRef"),
    ("/machineTemplate/readinessGates", "/machineTemplate/spec/readinessGates"),
    ("/machineTemplate/taints", "/machineTemplate/spec/taints"),
    ("/machineTemplate/nodeDrainTimeout", "/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds"),
    ("/machineTemplate/nodeVolumeDetachTimeout", "/machineTemplate/spec/deletion/nodeVolumeDetachTimeoutSeconds"),
    ("/machineTemplate/nodeDeletionTimeout", "/machineTemplate/spec/deletion/nodeDeletionTimeoutSeconds"),
];

/// What counts of an object when it is compared with `other`. It is v1beta2 if either of them is.
pub fn comparable(kind: Kind, object: &Value, other: &Value) -> Value {
    let mut object = object.clone();
    // The topology controller compares a bootstrap template as it is stored, and v1beta2 is stored
    // as it is written. So there an empty list is a change.
    if is_v1beta1(&object) || kind.control_plane().is_some() {
        decode(kind, &mut object);
    } else if let Some(spec) = object.get_mut("spec") {
        drop_nulls(spec);
    }
    if !is_v1beta1(other) {
        convert(kind, &mut object);
    }
    drop_config_defaults(kind, &mut object);
    if kind == Kind::ControlPlane {
        drop_control_plane_defaults(&mut object);
    }
    object
}

/// The object as a webhook receives it, decoded into the Go types of v1beta2.
pub fn typed(kind: Kind, object: &Value) -> Value {
    let mut object = object.clone();
    decode(kind, &mut object);
    convert(kind, &mut object);
    object
}

fn decode(kind: Kind, object: &mut Value) {
    let v1beta1 = is_v1beta1(object);
    for field in V1BETA1_ONLY.iter().filter(|_| v1beta1) {
        json::take(object, &format!("{}{field}", kind.config()));
    }
    if let Some(spec) = object.get_mut("spec") {
        drop_zero_values(spec, v1beta1);
    }
    json::drop_default(object, "/spec", json!({}));
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn drop_zero_values(value: &mut Value, v1beta1: bool) {
    if let Some(items) = value.as_array_mut() {
        for item in items {
            drop_zero_values(item, v1beta1);
        }
    } else if let Some(members) = value.as_object_mut() {
        members.retain(|key, member| {
            let key = key.as_str();
            if V1BETA1_DURATIONS.contains(&key)
                && let Some(seconds) = member.as_str().and_then(parse_seconds)
            {
                *member = format_seconds(seconds).into();
            } else if !VERBATIM.contains(&key) {
                drop_zero_values(member, v1beta1);
            }
            match member {
                Value::Null => false,
                Value::Bool(false) => !(v1beta1 && V1BETA1_PLAIN_BOOLEANS.contains(&key)),
                Value::Number(_) => *member != 0 || !PLAIN_NUMBERS.contains(&key),
                // These two are pointers. An empty list of taints turns off kubeadm's own.
                _ => !json::is_empty(member) || matches!(key, "taints" | "controlPlane"),
            }
        });
    }
}

/// From v1beta1, once decoded, to v1beta2.
fn convert(kind: Kind, object: &mut Value) {
    if !is_v1beta1(object) {
        return;
    }
    object["apiVersion"] = format!("{}/v1beta2", json::group(object)).into();
    if let Some(config) = object.pointer_mut(kind.config()) {
        convert_config(config);
    }
    let Some(spec) = kind.control_plane().and_then(|at| object.pointer_mut(at)) else {
        return;
    };
    if let Some(reference) = spec.pointer_mut("/machineTemplate/infrastructureRef") {
        *reference = json!({"apiGroup": json::group(reference), "kind": reference["kind"], "name": reference["name"]});
    }
    for (from, to) in CONTROL_PLANE_MOVES {
        relocate(spec, from, &[to]);
    }
}

fn convert_config(config: &mut Value) {
    for pointer in ARGUMENTS {
        if let Some(slot) = config.pointer_mut(pointer)
            && let Some(arguments) = slot.as_object()
        {
            let item = |(name, value)| json!({"name": name, "value": value});
            *slot = arguments.iter().map(item).collect();
        }
    }
    relocate(
        config,
        "/clusterConfiguration/apiServer/timeoutForControlPlane",
        &HEALTH_CHECK_TIMEOUTS,
    );
    relocate(
        config,
        "/joinConfiguration/discovery/timeout",
        &["/joinConfiguration/timeouts/tlsBootstrapSeconds"],
    );
    let tokens = config.pointer_mut("/initConfiguration/bootstrapTokens");
    for token in tokens.and_then(Value::as_array_mut).into_iter().flatten() {
        relocate(token, "/ttl", &["/ttlSeconds"]);
    }
}

/// Moves a field. A duration becomes a number where the new name says so.
fn relocate(parent: &mut Value, from: &str, targets: &[&str]) {
    let Some(value) = json::take(parent, from) else {
        return;
    };
    for to in targets {
        let duration = value.as_str().filter(|_| to.ends_with("Seconds"));
        let seconds = duration.and_then(parse_seconds).map(Value::from);
        json::put(parent, to, seconds.unwrap_or_else(|| value.clone()));
    }
}

/// Those of `ApplyPreviousKubeadmConfigDefaults`.
pub fn drop_config_defaults(kind: Kind, object: &mut Value) {
    #[rustfmt::skip]
    let defaults = [
        ("/format", "cloud-config"),
        ("/initConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
        ("/joinConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
        ("/joinConfiguration/discovery/file/kubeConfig/user/exec/apiVersion", "client.authentication.k8s.io/v1"),
    ];
    for (field, default) in defaults {
        json::drop_default(object, &format!("{}{field}", kind.config()), default);
    }
}

pub fn drop_strategy_defaults(spec: &mut Value) {
    for strategy in ["/rollout/strategy", "/rolloutStrategy"] {
        json::drop_default(spec, &format!("{strategy}/type"), "RollingUpdate");
        json::drop_default(spec, &format!("{strategy}/rollingUpdate/maxSurge"), 1);
    }
}

fn drop_control_plane_defaults(object: &mut Value) {
    let spec = &mut object["spec"];
    drop_strategy_defaults(spec);
    if spec["replicas"].is_null() {
        json::put(spec, "/replicas", 1.into());
    }
    let join = "/kubeadmConfigSpec/joinConfiguration/controlPlane";
    json::drop_default(spec, join, json!({}));
    let version = parse_version(json::text(spec, "/version"));
    if version.is_some_and(|version| version.major == 1 && (31..36).contains(&version.minor)) {
        let gate =
            "/kubeadmConfigSpec/clusterConfiguration/featureGates/ControlPlaneKubeletLocalMode";
        json::drop_default(spec, gate, true);
    }
}
