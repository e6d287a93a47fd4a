//! What a MachineHealthCheck's CRD refuses, and a v1beta1 Cluster or class lets through.

use serde_json::Value;

use super::Fault;
use crate::{api, json};

pub fn faults(check: &Value) -> impl Iterator<Item = Fault> {
    let lists = [
        "spec.checks.unhealthyNodeConditions",
        "spec.checks.unhealthyMachineConditions",
    ];
    let timeouts = lists.map(|list| negative_timeout(check, list));
    bad_remediation_template(check)
        .into_iter()
        .chain(timeouts.into_iter().flatten())
}

fn bad_remediation_template(check: &Value) -> Vec<Fault> {
    let at = "spec.remediation.templateRef";
    let Some(reference) = json::get(check, at) else {
        return Vec::new();
    };
    api::template_ref_faults(reference)
        .into_iter()
        .map(|(path, fault)| (json::field_path(at).join(&path), fault))
        .collect()
}

fn negative_timeout(check: &Value, list: &str) -> Option<Fault> {
    let index = json::items(check, list).iter().position(|condition| {
        let seconds = condition["timeoutSeconds"].as_i64();
        seconds.is_some_and(i64::is_negative)
    })?;
    let at = json::field_path(list).index(index).key("timeoutSeconds");
    Some((at, "cannot be negative".into()))
}
