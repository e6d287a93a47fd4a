//! The writes that pass unread.
//!
//! Each rule is stated twice. As a `matchCondition` it keeps the write from the webhook, and so holds
//! while the webhook is down. The server applies it too, whatever configuration sent the write.

use capiwasm_manifest::{Document, json};
use capiwasm_project::{AdmissionConfig, AdmissionMode};
use capiwasm_server::Webhook;
use serde::Serialize;
use serde_json::{Value, json};

use crate::write::{Target, Write};

const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
const PAUSED: &str = "cluster.x-k8s.io/paused";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What a review reads of an object, in CEL.
const EDITED_FIELDS: [&str; 3] = [".?spec", ".metadata.?labels", ".metadata.?annotations"];

/// A class owns its templates. A Cluster without a topology owns those of its control plane and
/// pools, which are of the same kinds and lack the label of the topology controller's copies.
const OWNERS_OF_TEMPLATES: [&str; 2] = ["ClusterClass", "Cluster"];

/// An entry of a webhook's `matchConditions`. A write is reviewed only if all of them hold.
#[derive(Debug, Serialize)]
pub struct Condition {
    name: &'static str,
    expression: String,
}

/// The `matchConditions` of one webhook.
pub fn match_conditions(webhook: Webhook, config: &AdmissionConfig) -> Vec<Condition> {
    let edits = EDITED_FIELDS.map(|field| {
        format!(
            "{} != {}",
            member("object", field),
            member("oldObject", field)
        )
    });
    let mut conditions = vec![
        condition(
            "not-an-exempt-user",
            format!(
                "!(request.userInfo.username in {})",
                json!(config.exempt_users)
            ),
        ),
        condition(
            "an-edit",
            format!("request.operation != 'UPDATE' || {}", edits.join(" || ")),
        ),
        condition(
            "not-being-deleted",
            "oldObject == null || !has(oldObject.metadata.deletionTimestamp)".into(),
        ),
        condition(
            "not-deleted-for-a-move",
            format!(
                "![object, oldObject].exists(o, o != null && '{DELETE_FOR_MOVE}' in o.metadata.?annotations.orValue({{}}))"
            ),
        ),
    ];
    if webhook == Webhook::Clusters {
        let expression = "[object, oldObject].exists(o, o != null && o.?spec.topology.hasValue())";
        conditions.push(condition("has-a-topology", expression.into()));
    }
    // A webhook that only warns holds up no move, and its warning about an unpause is of use.
    if config.mode == AdmissionMode::Enforce {
        let expression = format!("!({})", step_of_a_move(webhook));
        conditions.push(condition("not-a-step-of-a-move", expression));
    }
    conditions
}

fn condition(name: &'static str, expression: String) -> Condition {
    Condition { name, expression }
}

/// CEL for a map of `object`, which is empty if the object lacks it.
fn member(object: &str, field: &str) -> String {
    format!("{object}{field}.orValue({{}})")
}

/// [`is_step_of_a_move`] in CEL.
fn step_of_a_move(webhook: Webhook) -> String {
    let created = match webhook {
        Webhook::Clusters => {
            "object.?spec.paused.orValue(false) && (has(object.spec.controlPlaneRef) || has(object.spec.infrastructureRef))".into()
        }
        Webhook::Classes => format!("'{PAUSED}' in object.metadata.?annotations.orValue({{}})"),
        Webhook::Templates => {
            format!("object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in {})", json!(OWNERS_OF_TEMPLATES))
        }
    };
    let created = format!("request.operation == 'CREATE' && {created}");
    let (in_spec, in_annotations): (&[&str], &[&str]) = match webhook {
        Webhook::Clusters => (&["paused"], &[LAST_APPLIED]),
        Webhook::Classes => (&[], &[PAUSED, LAST_APPLIED]),
        Webhook::Templates => return created,
    };
    let unchanged = [
        same_but_for(".?spec", in_spec),
        same_but_for(".metadata.?labels", &[]),
        same_but_for(".metadata.?annotations", in_annotations),
    ];
    format!(
        "{created} || request.operation == 'UPDATE' && {}",
        unchanged.join(" && ")
    )
}

/// CEL for a map that an update leaves alone, but for these keys.
fn same_but_for(field: &str, keys: &[&str]) -> String {
    let new = member("object", field);
    let old = member("oldObject", field);
    if keys.is_empty() {
        return format!("{new} == {old}");
    }
    let keys = json!(keys);
    format!(
        "{new}.all(k, k in {keys} || k in {old} && {new}[k] == {old}[k]) && {old}.all(k, k in {keys} || k in {new})"
    )
}

/// Whether the write passes unread.
pub fn is_exempt(write: &Write, config: &AdmissionConfig) -> bool {
    write.target == Target::Other
        || write.is_of_subresource
        || config.exempt_users.contains(&write.user)
        || edits_only(write, &[], &[])
        || write.old.as_ref().is_some_and(is_being_deleted)
        || write
            .objects()
            .any(|object| is_annotated(object, DELETE_FOR_MOVE))
        || write.target == Target::Cluster && !write.objects().any(has_topology)
        || config.mode == AdmissionMode::Enforce && is_step_of_a_move(write)
}

/// `clusterctl move` pauses each Cluster and class, creates them paused in the other cluster, each
/// template with its owner, and unpauses them. See `mover.go` in Cluster API v1.14.
fn is_step_of_a_move(write: &Write) -> bool {
    let created = write.new.as_ref().filter(|_| write.old.is_none());
    match write.target {
        Target::Cluster => {
            created.is_some_and(is_moved_cluster) || edits_only(write, &["paused"], &[LAST_APPLIED])
        }
        Target::Class => {
            created.is_some_and(|class| is_annotated(class, PAUSED))
                || edits_only(write, &[], &[PAUSED, LAST_APPLIED])
        }
        Target::Template | Target::Other => created.is_some_and(is_moved_template),
    }
}

fn is_moved_cluster(cluster: &Document) -> bool {
    let spec = &cluster.value["spec"];
    spec["paused"] == true
        && (spec["controlPlaneRef"].is_object() || spec["infrastructureRef"].is_object())
}

fn is_moved_template(template: &Document) -> bool {
    let owners = template.value["metadata"]["ownerReferences"].as_array();
    let mut owners = owners.into_iter().flatten();
    owners.any(|owner| {
        OWNERS_OF_TEMPLATES
            .iter()
            .any(|kind| owner["kind"] == *kind)
    })
}

fn has_topology(cluster: &Document) -> bool {
    cluster.value["spec"]["topology"].is_object()
}

fn is_being_deleted(object: &Document) -> bool {
    object.value["metadata"]["deletionTimestamp"].is_string()
}

fn is_annotated(object: &Document, key: &str) -> bool {
    object.value["metadata"]["annotations"].get(key).is_some()
}

/// Whether it is an update that leaves the spec, labels and annotations alone, but for these keys.
fn edits_only(write: &Write, in_spec: &[&str], in_annotations: &[&str]) -> bool {
    let (Some(old), Some(new)) = (&write.old, &write.new) else {
        return false;
    };
    let parts = [
        ("spec", in_spec),
        ("metadata.labels", &[]),
        ("metadata.annotations", in_annotations),
    ];
    parts
        .into_iter()
        .all(|(part, keys)| members(old, part, keys).eq(members(new, part, keys)))
}

fn members<'a>(
    object: &'a Document,
    path: &str,
    but_for: &'a [&str],
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let members = json::members(&object.value, path);
    members.filter(|(key, _)| !but_for.contains(&key.as_str()))
}
