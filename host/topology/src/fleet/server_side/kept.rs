//! Required fields that a server-side apply in v1beta1 cannot remove.
//!
//! The API server takes a field away by converting the object without it, and looking at what is
//! gone (`addBackDanglingItems` in structured-merge-diff). These fields have no `omitempty` in
//! v1beta1, so they are never gone, and the stored value stays.

use std::collections::HashMap;

use capiwasm_manifest::{Diagnostic, Document, FieldPath};
use serde_json::Value;

use super::V1BETA1;
use crate::{Report, json};

/// `list[key]` stands for each item of a list whose items are paired by that key.
const CLUSTER_FIELDS: &[&str] = &[
    "spec.topology.class",
    "spec.topology.version",
    "spec.topology.variables[name].value",
    "spec.topology.controlPlane.variables.overrides[name].value",
    "spec.topology.workers.machineDeployments[name].class",
    "spec.topology.workers.machineDeployments[name].variables.overrides[name].value",
    "spec.topology.workers.machinePools[name].class",
    "spec.topology.workers.machinePools[name].variables.overrides[name].value",
];

const CLASS_FIELDS: &[&str] = &[
    "spec.infrastructure.ref",
    "spec.controlPlane.ref",
    "spec.workers.machineDeployments[class].template.bootstrap.ref",
    "spec.workers.machineDeployments[class].template.infrastructure.ref",
    "spec.workers.machinePools[class].template.bootstrap.ref",
    "spec.workers.machinePools[class].template.infrastructure.ref",
];

/// `new` with the fields that it keeps of `old`, and a warning for each. `None` if it keeps none.
pub fn complete(new: &Document, old: &Document) -> Option<(Document, Report)> {
    if new.api_version() != V1BETA1 || old.api_version() != V1BETA1 || new.value == old.value {
        return None;
    }
    let fields = if new.kind() == "Cluster" {
        CLUSTER_FIELDS
    } else {
        CLASS_FIELDS
    };
    let mut completed = new.clone();
    let mut paths = Vec::new();
    for field in fields {
        let root = FieldPath::root();
        keep(&mut completed.value, &old.value, field, &root, &mut paths);
    }
    let mut report = Report::default();
    for path in &paths {
        let message = format!("{path} is left out, but server-side apply keeps its stored value");
        let warning = Diagnostic::warning(message).at(new.locate(path));
        report.add(
            warning
                .help("add the field again, since a new object cannot be created from this file"),
        );
    }
    (!paths.is_empty()).then_some((completed, report))
}

/// Copies `field` from `old` where `new` lacks it, and adds each such place to `kept`.
fn keep(new: &mut Value, old: &Value, field: &str, at: &FieldPath, kept: &mut Vec<FieldPath>) {
    let Some((list, rest)) = field.split_once('[') else {
        if let (None, Some(stored)) = (json::get(new, field), json::get(old, field))
            && json::set(new, field, stored.clone()).is_ok()
        {
            kept.push(at.join(&json::field_path(field)));
        }
        return;
    };
    let (key, below) = rest.split_once("].").expect("a field follows a list's key");
    let stored: HashMap<_, _> = json::items(old, list)
        .iter()
        .map(|item| (json::text(item, key), item))
        .collect();
    let at = at.join(&json::field_path(list));
    for (index, item) in json::items_mut(new, list).iter_mut().enumerate() {
        if let Some(stored) = stored.get(json::text(item, key)).copied() {
            keep(item, stored, below, &at.index(index), kept);
        }
    }
}
