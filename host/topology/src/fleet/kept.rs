//! Required fields that a server-side apply in v1beta1 cannot remove.
//!
//! The API server takes a field away by converting the object without it, and looking at what is
//! gone (`addBackDanglingItems` in structured-merge-diff). These fields have no `omitempty` in
//! v1beta1, so they are never gone, and the stored value stays.

use std::collections::{BTreeMap, HashMap};

use capiwasm_manifest::{Diagnostic, Document, FieldPath};
use capiwasm_protocol::ClusterName;
use serde_json::Value;

use super::Fleet;
use crate::{ClassName, Report, json};

const V1BETA1: &str = "cluster.x-k8s.io/v1beta1";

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

/// A fleet with the required fields that its files leave out, and a server-side apply keeps.
#[derive(Debug)]
pub struct Kept {
    /// What the management cluster then holds.
    pub fleet: Fleet,
    /// A warning for each field that a Cluster keeps.
    pub clusters: BTreeMap<ClusterName, Report>,
    /// A warning for each field that a class keeps.
    pub classes: BTreeMap<ClassName, Report>,
}

impl Fleet {
    /// What a server-side apply of this fleet keeps of `old`. `None` if it keeps nothing.
    pub fn kept_from(&self, old: &Self) -> Option<Kept> {
        let mut clusters = BTreeMap::new();
        for (name, documents) in &self.clusters {
            let stored = old.clusters.get(name);
            if let Some(completed) = complete(documents, stored, CLUSTER_FIELDS) {
                clusters.insert(name.clone(), completed);
            }
        }
        let mut classes = BTreeMap::new();
        for (name, entry) in &self.classes {
            let stored = old.classes.get(name).map(|entry| &entry.documents);
            if let Some(completed) = complete(&entry.documents, stored, CLASS_FIELDS) {
                classes.insert(name.clone(), completed);
            }
        }
        if clusters.is_empty() && classes.is_empty() {
            return None;
        }
        let mut kept = Kept {
            fleet: Self::new(self.documents().cloned(), self.environment.clone()),
            clusters: BTreeMap::new(),
            classes: BTreeMap::new(),
        };
        for (name, (document, report)) in clusters {
            kept.fleet.clusters.insert(name.clone(), vec![document]);
            kept.clusters.insert(name, report);
        }
        for (name, (document, report)) in classes {
            let entry = kept.fleet.classes.entry(name.clone()).or_default();
            entry.documents = vec![document];
            kept.classes.insert(name, report);
        }
        Some(kept)
    }

    fn documents(&self) -> impl Iterator<Item = &Document> {
        let classes = self.classes.values().map(|entry| &entry.documents);
        let lists = self.clusters.values().chain(classes);
        let documents = lists.chain(self.templates.values()).flatten();
        documents.chain(self.without_topology.values())
    }
}

/// The new document with the fields that it keeps, and a warning for each, if there are any.
fn complete(
    new: &[Document],
    old: Option<&Vec<Document>>,
    fields: &[&str],
) -> Option<(Document, Report)> {
    let ([new], [old]) = (new, old?.as_slice()) else {
        return None;
    };
    if new.api_version() != V1BETA1 || old.api_version() != V1BETA1 || new.value == old.value {
        return None;
    }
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
        report.add(warning.help("write the field again, or the object cannot be created anew"));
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
