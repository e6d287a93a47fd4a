//! Clusters and classes are read in v1beta2, and may have been applied in v1beta1.

use capiwasm_manifest::Document;
use serde_json::Value;

use crate::api::conversion::{CLASS, HEALTH_CHECK, MACHINES, Moves, TOPOLOGY};
use crate::api::{self, V1BETA1, WORKER_KINDS, pool_list};
use crate::json;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToV1Beta2,
    ToV1Beta1,
}

/// Whether it is one of the two kinds that capiwasm converts itself.
pub fn is_converted(object: &Value) -> bool {
    api::split_api_version(json::text(object, "apiVersion")).0 == api::GROUP
        && matches!(json::text(object, "kind"), "Cluster" | "ClusterClass")
}

/// Moves a v1beta1 set of fields to their places in v1beta2. Values are not converted.
pub fn move_to_v1beta2(kind: &str, fields: &mut Value) {
    move_fields(kind, fields, Direction::ToV1Beta2);
}

/// A Cluster or class that was applied in v1beta1, with its fields in their v1beta1 places.
/// Values are not converted, so only names, versions and references can be read from it.
pub fn as_applied_in_v1beta1(stored: &Document) -> Option<Document> {
    let mut managers = json::items(&stored.value, "metadata.managedFields").iter();
    let was_v1beta1 =
        managers.any(|entry| entry["operation"] == "Apply" && entry["apiVersion"] == V1BETA1);
    if !was_v1beta1 || !is_converted(&stored.value) {
        return None;
    }
    let mut moved = stored.clone();
    if stored.api_version() != V1BETA1 {
        move_fields(stored.kind(), &mut moved.value, Direction::ToV1Beta1);
        moved.value["apiVersion"] = V1BETA1.into();
    }
    Some(moved)
}

fn move_fields(kind: &str, object: &mut Value, direction: Direction) {
    let (place, own) = match kind {
        "Cluster" => ("spec.topology", TOPOLOGY),
        _ => ("spec", CLASS),
    };
    let Some(parent) = json::get_mut(object, place) else {
        return;
    };
    shift(parent, own, direction);
    if let Some(control_plane) = parent.get_mut("controlPlane") {
        shift_machines(control_plane, direction);
    }
    for list in WORKER_KINDS.map(pool_list) {
        for pool in json::items_mut(parent, list) {
            shift_machines(pool, direction);
        }
    }
}

/// Nothing reads a health check of the v1beta1 form, so only the way to v1beta2 goes into one.
fn shift_machines(machines: &mut Value, direction: Direction) {
    shift(machines, MACHINES, direction);
    if let Some(health) = machines.get_mut("healthCheck") {
        shift(health, HEALTH_CHECK, direction);
    }
}

fn shift(object: &mut Value, moves: Moves, direction: Direction) {
    let mut moves = moves.to_vec();
    if direction == Direction::ToV1Beta1 {
        moves = moves.iter().rev().map(|(from, to)| (*to, *from)).collect();
    }
    for (from, to) in moves {
        if let Some(value) = json::take(object, from) {
            // It fails only for a set of fields that no API server wrote.
            _ = json::set(object, to, value);
        }
    }
}
