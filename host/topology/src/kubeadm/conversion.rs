//! What storage does to a kubeadm object, which the API server keeps as v1beta2.
//!
//! See `webhooks/conversion` of both providers, and `conversion.go` beside their v1beta1 types.
//! Most of the effect is Go's: `files: []` is not written, and `etcd: {}` always is.

use std::collections::HashMap;

use capiwasm_gostd::time::format_seconds;
use capiwasm_manifest::FieldPath;
use serde_json::{Map, Value, json};

use super::codec::Codec;
use super::{Kind, Version};
use crate::api::duration::parse_seconds;
use crate::api::split_api_version;
use crate::json;

/// Fields of a v1beta1 configuration that v1beta2 has no place for.
const V1BETA1_ONLY: [&str; 10] = [
    "useExperimentalRetryJoin",
    "clusterConfiguration.networking",
    "clusterConfiguration.kubernetesVersion",
    "clusterConfiguration.clusterName",
    "clusterConfiguration.apiVersion",
    "clusterConfiguration.kind",
    "initConfiguration.apiVersion",
    "initConfiguration.kind",
    "joinConfiguration.apiVersion",
    "joinConfiguration.kind",
];

/// What v1beta1 does not have a field for in these is lost to a reader of v1beta1.
const V1BETA2_ONLY: [&str; 2] = ["initConfiguration.timeouts", "joinConfiguration.timeouts"];

/// Maps in v1beta1, and lists of names and values in v1beta2.
const ARGUMENTS: [&str; 6] = [
    "clusterConfiguration.apiServer.extraArgs",
    "clusterConfiguration.controllerManager.extraArgs",
    "clusterConfiguration.scheduler.extraArgs",
    "clusterConfiguration.etcd.local.extraArgs",
    "initConfiguration.nodeRegistration.kubeletExtraArgs",
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
];

const VOLUMES: [&str; 3] = [
    "clusterConfiguration.apiServer.extraVolumes",
    "clusterConfiguration.controllerManager.extraVolumes",
    "clusterConfiguration.scheduler.extraVolumes",
];

pub const INIT_HEALTH_CHECK: &str =
    "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds";
pub const JOIN_HEALTH_CHECK: &str =
    "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds";

/// Fields by their paths in v1beta1 and in v1beta2, in the order in which they move to v1beta2.
/// One that becomes `…Seconds` was a duration.
type Moves = &'static [(&'static str, &'static str)];

#[rustfmt::skip]
const CONFIG_MOVES: Moves = &[
    ("clusterConfiguration.apiServer.timeoutForControlPlane", INIT_HEALTH_CHECK),
    ("joinConfiguration.discovery.timeout", "joinConfiguration.timeouts.tlsBootstrapSeconds"),
];

const TOKEN_MOVES: Moves = &[("ttl", "ttlSeconds")];

#[rustfmt::skip]
const CONTROL_PLANE_MOVES: Moves = &[
    ("rolloutBefore", "rollout.before"),
    ("rolloutAfter", "rollout.after"),
    ("rolloutStrategy", "rollout.strategy"),
    ("machineNamingStrategy", "machineNaming"),
    ("remediationStrategy", "remediation"),
    ("remediation.retryPeriod", "remediation.retryPeriodSeconds"),
    ("remediation.minHealthyPeriod", "remediation.minHealthyPeriodSeconds"),
    ("machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef"),
    ("machineTemplate.readinessGates", "machineTemplate.spec.readinessGates"),
    ("machineTemplate.taints", "machineTemplate.spec.taints"),
    ("machineTemplate.nodeDrainTimeout", "machineTemplate.spec.deletion.nodeDrainTimeoutSeconds"),
    ("machineTemplate.nodeVolumeDetachTimeout", "machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds"),
    ("machineTemplate.nodeDeletionTimeout", "machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds"),
];

const V1BETA1_MACHINE_REFERENCE: &str = "spec.machineTemplate.infrastructureRef";

/// What the API server returns in `version`, once `object` has been written in its own.
pub fn read_as(kind: Kind, object: &Value, version: Version) -> Value {
    let mut read = stored(kind, object);
    if version == Version::V1Beta1 {
        Codec::new(kind, Version::V1Beta2).decode(&mut read);
        to_v1beta1(kind, &mut read);
        // The webhook looks up the reference's version, which v1beta2 does not store.
        if let Some(reference) = json::get(object, V1BETA1_MACHINE_REFERENCE) {
            put(&mut read, V1BETA1_MACHINE_REFERENCE, reference.clone());
        }
        Codec::new(kind, Version::V1Beta1).encode(&mut read);
    }
    read
}

/// The object as a webhook or controller receives it: as v1beta2, without Go's zero values.
pub fn typed(kind: Kind, object: &Value) -> Value {
    let mut typed = stored(kind, object);
    Codec::new(kind, Version::V1Beta2).decode(&mut typed);
    typed
}

/// The object [read as](read_as) `version`, without zero values and the empty lists that Go omits.
pub fn in_short(kind: Kind, object: &Value, version: Version) -> Value {
    let mut short = read_as(kind, object, version);
    let codec = Codec::new(kind, version);
    // What is read as v1beta1 has just been encoded.
    if version == Version::V1Beta2 {
        codec.decode(&mut short);
        codec.encode(&mut short);
    }
    codec.decode(&mut short);
    short
}

/// Gives `new` the timeouts that it leaves out and `old` has, if both are v1beta1. No update in that
/// version removes one, since `RestoreKubeadmConfigSpec` takes it back from an annotation.
pub fn keep_timeouts(old: &Value, new: &mut Value) {
    let config_of = |object| {
        let is_v1beta1 = Version::of(object) == Some(Version::V1Beta1);
        Kind::of(object).filter(|_| is_v1beta1).map(Kind::config)
    };
    let Some((from, to)) = config_of(old).zip(config_of(new)) else {
        return;
    };
    for (field, _) in CONFIG_MOVES {
        let place = format!("{to}.{field}");
        if let Some(timeout) = json::get(old, &format!("{from}.{field}"))
            && json::at(new, &place).is_null()
        {
            put(new, &place, timeout.clone());
        }
    }
}

/// Where a field of the [typed] object is in v1beta1.
pub fn v1beta1_path(kind: Kind, path: FieldPath) -> FieldPath {
    let Some(spec) = kind.control_plane().map(json::field_path) else {
        return path;
    };

    CONTROL_PLANE_MOVES
        .iter()
        .rev()
        .fold(path, |path, (v1beta1, v1beta2)| {
            let from = spec.join(&json::field_path(v1beta2));
            let to = spec.join(&json::field_path(v1beta1));
            json::rebase(&path, &from, &to).unwrap_or(path)
        })
}

/// v1beta2 is stored as it is written. Its defaults are filled in when it is read from storage.
fn stored(kind: Kind, object: &Value) -> Value {
    let mut object = object.clone();
    let v1beta2 = Codec::new(kind, Version::V1Beta2);
    if Version::of(&object) == Some(Version::V1Beta1) {
        let v1beta1 = Codec::new(kind, Version::V1Beta1);
        v1beta1.fill_defaults(&mut object);
        v1beta1.decode(&mut object);
        to_v1beta2(kind, &mut object);
        v1beta2.encode(&mut object);
    }
    v1beta2.fill_defaults(&mut object);
    object
}

/// From one decoded object to another.
fn to_v1beta2(kind: Kind, object: &mut Value) {
    if let Some(config) = json::get_mut(object, kind.config()) {
        config_to_v1beta2(config);
    }
    if let Some(spec) = kind
        .control_plane()
        .and_then(|at| json::get_mut(object, at))
    {
        control_plane_to_v1beta2(kind, spec);
    }
    become_version(kind, object, Version::V1Beta2);
}

fn to_v1beta1(kind: Kind, object: &mut Value) {
    if let Some(config) = json::get_mut(object, kind.config()) {
        config_to_v1beta1(config);
    }
    if let Some(spec) = kind
        .control_plane()
        .and_then(|at| json::get_mut(object, at))
    {
        move_to_v1beta1(spec, CONTROL_PLANE_MOVES);
    }
    // The conversion means to skip an empty one, but compares it with a value of another type.
    let machine_template = "spec.template.spec.machineTemplate";
    if kind == Kind::ControlPlaneTemplate && json::get(object, machine_template).is_none() {
        put(object, machine_template, json!({}));
    }
    become_version(kind, object, Version::V1Beta1);
}

/// Decoding again drops what was a pointer to zero, and is a plain zero in the other version.
fn become_version(kind: Kind, object: &mut Value, version: Version) {
    object["apiVersion"] = format!("{}/{}", kind.group(), version.name()).into();
    Codec::new(kind, version).decode(object);
}

fn config_to_v1beta2(config: &mut Value) {
    for field in V1BETA1_ONLY {
        json::take(config, field);
    }
    for field in ARGUMENTS {
        if let Some(slot) = json::get_mut(config, field)
            && let Some(arguments) = slot.as_object()
        {
            let given = arguments.iter().filter(|(_, value)| !value.is_null());
            *slot = given
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect();
        }
    }
    for field in VOLUMES {
        json::remove_if(config, field, json::is_empty);
        share_read_only(json::items_mut(config, field));
    }
    // A plain `false` becomes a pointer to it here, and nil everywhere else.
    for partition in json::items_mut(config, "diskSetup.partitions") {
        if partition.get("layout").is_none() {
            put(partition, "layout", false.into());
        }
    }
    for token in json::items_mut(config, "initConfiguration.bootstrapTokens") {
        move_to_v1beta2(token, TOKEN_MOVES);
    }
    move_to_v1beta2(config, CONFIG_MOVES);
    // v1beta1 has one timeout for the control plane, and v1beta2 has it in both configurations.
    if let Some(seconds) = json::get(config, INIT_HEALTH_CHECK).cloned() {
        put(config, JOIN_HEALTH_CHECK, seconds);
    }
}

/// `RestoreBoolIntentKubeadmConfigSpec` takes `readOnly` from the first volume with the same path.
fn share_read_only(volumes: &mut [Value]) {
    let mut by_path = HashMap::new();
    for volume in volumes {
        let own = json::take(volume, "readOnly");
        let path = json::text(volume, "hostPath").to_owned();
        if let Some(first) = by_path.entry(path).or_insert(own) {
            put(volume, "readOnly", first.clone());
        }
    }
}

fn config_to_v1beta1(config: &mut Value) {
    for field in ARGUMENTS {
        if let Some(slot) = json::get_mut(config, field)
            && let Some(arguments) = slot.as_array()
        {
            *slot = arguments_as_map(arguments).into();
        }
    }
    for token in json::items_mut(config, "initConfiguration.bootstrapTokens") {
        move_to_v1beta1(token, TOKEN_MOVES);
    }
    move_to_v1beta1(config, CONFIG_MOVES);
    for field in V1BETA2_ONLY {
        json::remove_if(config, field, |_| true);
    }
}

/// See `ConvertFromArgs`. Of two arguments with one name, the last wins.
fn arguments_as_map(arguments: &[Value]) -> Map<String, Value> {
    let entries = arguments.iter().map(|argument| {
        let value = json::text(argument, "value");
        (json::text(argument, "name").to_owned(), Value::from(value))
    });
    entries.collect()
}

fn control_plane_to_v1beta2(kind: Kind, spec: &mut Value) {
    if let Some(reference) = json::get_mut(spec, "machineTemplate.infrastructureRef") {
        let (group, _) = split_api_version(json::text(reference, "apiVersion"));
        *reference =
            json!({"apiGroup": group, "kind": reference["kind"], "name": reference["name"]});
    }
    json::remove_if(spec, "machineTemplate.taints", json::is_empty);
    // This duration is no pointer in v1beta1, so zero is taken to mean that it is not set.
    json::remove_if(spec, "remediationStrategy.retryPeriod", is_zero_duration);
    if kind == Kind::ControlPlaneTemplate
        && let Some(Value::Object(strategy)) = spec.get_mut("rolloutStrategy")
    {
        strategy.entry("type").or_insert("RollingUpdate".into());
    }
    move_to_v1beta2(spec, CONTROL_PLANE_MOVES);
}

fn is_zero_duration(duration: &Value) -> bool {
    duration
        .as_str()
        .is_some_and(|text| !text.contains(|c| matches!(c, '1'..='9')))
}

fn move_to_v1beta2(parent: &mut Value, moves: Moves) {
    for (from, to) in moves {
        if let Some(value) = json::take(parent, from) {
            let duration = value.as_str().filter(|_| to.ends_with("Seconds"));
            let seconds = duration.and_then(parse_seconds).map(Value::from);
            put(parent, to, seconds.unwrap_or(value));
        }
    }
}

fn move_to_v1beta1(parent: &mut Value, moves: Moves) {
    for (to, from) in moves.iter().rev() {
        if let Some(value) = json::get(parent, from).cloned() {
            json::remove_if(parent, from, |_| true);
            let duration = value.as_i64().map(format_seconds).map(Value::from);
            put(parent, to, duration.unwrap_or(value));
        }
    }
}

/// Does nothing below a field that is not an object, which the kind's schema refuses.
pub fn put(parent: &mut Value, path: &str, value: Value) {
    _ = json::set(parent, path, value);
}
