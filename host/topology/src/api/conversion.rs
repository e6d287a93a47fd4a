//! v1beta1 to v1beta2, as the conversion webhook does it.

use capiwasm_manifest::FieldPath;
use serde_json::Value;

use super::{API_VERSION, WORKER_KINDS, duration, pool_list, split_api_version};
use crate::json;

/// Fields that move, in order. One that becomes `…Seconds` was a duration.
pub type Moves = &'static [(&'static str, &'static str)];

pub const CLASS: Moves = &[
    ("infrastructure.ref", "infrastructure.templateRef"),
    ("infrastructureNamingStrategy", "infrastructure.naming"),
];

pub const TOPOLOGY: Moves = &[
    ("class", "classRef.name"),
    ("classNamespace", "classRef.namespace"),
];

const PATCH: Moves = &[
    (
        "external.generateExtension",
        "external.generatePatchesExtension",
    ),
    (
        "external.validateExtension",
        "external.validateTopologyExtension",
    ),
];

/// For the control plane and for pools, in a class and in a topology.
pub const MACHINES: Moves = &[
    ("ref", "templateRef"),
    (
        "machineInfrastructure.ref",
        "machineInfrastructure.templateRef",
    ),
    ("template.metadata", "metadata"),
    ("template.bootstrap.ref", "bootstrap.templateRef"),
    ("template.infrastructure.ref", "infrastructure.templateRef"),
    ("namingStrategy", "naming"),
    ("nodeDrainTimeout", "deletion.nodeDrainTimeoutSeconds"),
    (
        "nodeVolumeDetachTimeout",
        "deletion.nodeVolumeDetachTimeoutSeconds",
    ),
    ("nodeDeletionTimeout", "deletion.nodeDeletionTimeoutSeconds"),
    ("machineHealthCheck", "healthCheck"),
    ("strategy.rollingUpdate.deletePolicy", "deletion.order"),
    (
        "strategy.remediation.maxInFlight",
        "healthCheck.remediation.maxInFlight",
    ),
    ("strategy", "rollout.strategy"),
];

pub const HEALTH_CHECK: Moves = &[
    ("enable", "enabled"),
    ("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds"),
    ("unhealthyConditions", "checks.unhealthyNodeConditions"),
    (
        "unhealthyMachineConditions",
        "checks.unhealthyMachineConditions",
    ),
    (
        "maxUnhealthy",
        "remediation.triggerIf.unhealthyLessThanOrEqualTo",
    ),
    ("unhealthyRange", "remediation.triggerIf.unhealthyInRange"),
    ("remediationTemplate", "remediation.templateRef"),
];

#[derive(Default)]
pub struct Converted {
    /// What moved, in order: from, to.
    pub moves: Vec<(FieldPath, FieldPath)>,
    /// Fields, by their v1beta1 path, that should be durations.
    pub bad_durations: Vec<FieldPath>,
}

/// Converts a Cluster or ClusterClass that its schema admits.
pub fn to_v1beta2(object: &mut Value) -> Converted {
    let mut converted = Converted::default();
    object["apiVersion"] = API_VERSION.into();
    if object["kind"] == "Cluster" {
        converted.cluster(&mut object["spec"]);
    } else {
        converted.class(&mut object["spec"]);
    }
    omit_empty(&mut object["spec"]);
    converted
}

impl Converted {
    fn class(&mut self, spec: &mut Value) {
        let at = json::field_path("spec");
        self.apply(spec, &at, CLASS);
        self.apply_to_items(
            spec,
            &at,
            "variables",
            &[("metadata", "deprecatedV1Beta1Metadata")],
        );
        self.apply_to_items(spec, &at, "patches", PATCH);
        self.control_plane_and_pools(spec, &at);
    }

    fn cluster(&mut self, spec: &mut Value) {
        // These are pointers or have `omitempty` in v1beta2, and conversion turns their zero into none.
        json::remove_if(spec, "paused", |paused| paused == false);
        for port in ["controlPlaneEndpoint.port", "clusterNetwork.apiServerPort"] {
            json::remove_if(spec, port, |port| port == 0);
        }
        // A v1beta2 reference has a group and no version, which the controller looks up in the CRD.
        for reference in ["infrastructureRef", "controlPlaneRef"] {
            if let Some(reference) = spec.get_mut(reference) {
                reference["apiGroup"] = split_api_version(json::text(reference, "apiVersion"))
                    .0
                    .into();
                json::retain_keys(reference, &["apiGroup", "kind", "name"]);
            }
        }
        if let Some(topology) = spec.get_mut("topology") {
            let at = json::field_path("spec.topology");
            self.apply(topology, &at, TOPOLOGY);
            json::take(topology, "rolloutAfter");
            drop_definition_from(topology, "variables");
            self.control_plane_and_pools(topology, &at);
        }
    }

    fn control_plane_and_pools(&mut self, parent: &mut Value, at: &FieldPath) {
        if let Some(control_plane) = parent.get_mut("controlPlane") {
            self.machines(control_plane, &at.key("controlPlane"));
        }
        for list in WORKER_KINDS.map(pool_list) {
            let at = at.join(&json::field_path(list));
            for (index, pool) in json::items_mut(parent, list).iter_mut().enumerate() {
                self.machines(pool, &at.index(index));
            }
        }
    }

    fn machines(&mut self, machines: &mut Value, at: &FieldPath) {
        self.apply(machines, at, MACHINES);
        drop_definition_from(machines, "variables.overrides");
        if let Some(health) = machines.get_mut("healthCheck") {
            let at = at.key("healthCheck");
            self.apply(health, &at, HEALTH_CHECK);
            for list in [
                "checks.unhealthyNodeConditions",
                "checks.unhealthyMachineConditions",
            ] {
                self.apply_to_items(health, &at, list, &[("timeout", "timeoutSeconds")]);
            }
        }
    }

    fn apply_to_items(&mut self, parent: &mut Value, at: &FieldPath, list: &str, moves: Moves) {
        let at = at.join(&json::field_path(list));
        for (index, item) in json::items_mut(parent, list).iter_mut().enumerate() {
            self.apply(item, &at.index(index), moves);
        }
    }

    fn apply(&mut self, object: &mut Value, at: &FieldPath, moves: Moves) {
        for (from, to) in moves {
            let Some(mut value) = json::take(object, from) else {
                continue;
            };
            let from = at.join(&json::field_path(from));
            if to.ends_with("Seconds") {
                match value.as_str().and_then(duration::parse_seconds) {
                    Some(seconds) => value = seconds.into(),
                    None => self
                        .bad_durations
                        .push(original_path(&self.moves, from.clone())),
                }
            } else if to.ends_with("templateRef") {
                json::retain_keys(&mut value, &["apiVersion", "kind", "name"]);
            }
            json::set(object, to, value).expect("the schema admits only objects on the way");
            self.moves.push((from, at.join(&json::field_path(to))));
        }
    }
}

/// Where a field was before `moves`.
pub fn original_path(moves: &[(FieldPath, FieldPath)], path: FieldPath) -> FieldPath {
    moves.iter().rev().fold(path, |path, (from, to)| {
        json::rebase(&path, to, from).unwrap_or(path)
    })
}

/// v1beta2 has no `definitionFrom`, since all definitions of a variable must now be equal.
fn drop_definition_from(parent: &mut Value, list: &str) {
    for variable in json::items_mut(parent, list) {
        json::take(variable, "definitionFrom");
    }
}

/// Leaves out what Go's `omitempty` and `omitzero` do. Users' own JSON and maps stay as they are.
fn omit_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(omit_empty),
        Value::Object(members) => members.retain(|key, member| match key.as_str() {
            "value" | "schema" => true,
            "labels" | "annotations" | "settings" => !json::is_empty(member),
            _ => {
                omit_empty(member);
                !json::is_empty(member)
            }
        }),
        _ => {}
    }
}
