//! Checks of the settings that a class and a topology both have for the control plane and pools.

use capiwasm_gostd::names;
use serde_json::Value;

use super::{Field, syntax};
use crate::Report;

const MIN_NODE_STARTUP_SECONDS: i64 = 30;

/// Whether the settings define a health check. `enabled` alone only switches one on or off.
pub fn has_health_check(machines: &Value) -> bool {
    ["checks", "remediation"]
        .iter()
        .any(|part| machines["healthCheck"].get(part).is_some())
}

/// The checks that the webhooks of both kinds make of a control plane's or a pool's settings.
pub fn check(machines: &Field, report: &mut Report) {
    if let Some(metadata) = machines.find("metadata") {
        syntax::check_metadata(&metadata, report);
    }
    for taint in machines.find("taints").iter().flat_map(Field::items) {
        if let Some(fault) = taint_fault(taint.text("key")) {
            report.add(taint.get("key").error(fault));
        }
    }
    check_startup_timeout(machines, report);
    check_amounts(machines, report);
    if let Some(update) = machines.find("rollout.strategy.rollingUpdate")
        && update.value["maxSurge"] == 0
        && update.value["maxUnavailable"] == 0
    {
        report.add(update.error("maxUnavailable and maxSurge cannot both be 0"));
    }
}

/// See `validateMachineHealthCheckNodeStartupTimeoutSeconds`. Zero turns the check off.
fn check_startup_timeout(machines: &Field, report: &mut Report) {
    if let Some(timeout) = machines.find("healthCheck.checks.nodeStartupTimeoutSeconds")
        && let Some(seconds) = timeout.value.as_i64()
        && seconds != 0
        && seconds < MIN_NODE_STARTUP_SECONDS
    {
        report.add(timeout.error(format_args!(
            "must be at least {MIN_NODE_STARTUP_SECONDS}s, or 0 for no limit"
        )));
    }
}

/// The schema lets these be any string, and the webhooks pass them to `GetScaledValueFromIntOrPercent`.
fn check_amounts(machines: &Field, report: &mut Report) {
    for path in [
        "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo",
        "healthCheck.remediation.maxInFlight",
        "rollout.strategy.rollingUpdate.maxSurge",
        "rollout.strategy.rollingUpdate.maxUnavailable",
    ] {
        if let Some(amount) = machines.find(path)
            && amount
                .value
                .as_str()
                .is_some_and(|text| !is_percentage(text))
        {
            report.add(amount.error("must be an integer or a percentage, such as 2 or \"40%\""));
        }
    }
}

fn is_percentage(text: &str) -> bool {
    text.strip_suffix('%')
        .is_some_and(|number| number.parse::<i64>().is_ok())
}

/// See `ValidateMachineTaints`.
pub fn taint_fault(key: &str) -> Option<String> {
    let fault = match key.split_once('/') {
        Some(("node.cluster.x-k8s.io", "uninitialized" | "outdated-revision")) => {
            "Cluster API sets this taint itself"
        }
        Some(("node.kubernetes.io", name)) if name != "out-of-service" => {
            "of the taints under node.kubernetes.io/, only out-of-service is allowed"
        }
        Some(("node.cloudprovider.kubernetes.io", _)) => {
            "taints under node.cloudprovider.kubernetes.io/ are not allowed"
        }
        Some(("node-role.kubernetes.io", "master")) => {
            "this taint is obsolete since Kubernetes 1.24, and not allowed"
        }
        _ => {
            return (!names::is_qualified_name(key))
                .then(|| format!("a key must be {}", syntax::KEY_RULE));
        }
    };
    Some(fault.into())
}
