//! Remembers which specs the built-in rules have accepted, since a fleet has few that differ.

use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock};

use capiwasm_gostd::names;
use capiwasm_protocol::CapiVersion;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Kind;
use crate::api::syntax;
use crate::json;

/// The built-in rules never change, so their verdicts hold for every class and fleet.
static ACCEPTED: RwLock<BTreeSet<Fingerprint>> = RwLock::new(BTreeSet::new());

/// All that the verdict on an object's `spec` depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(kind: Kind, object: &Value, release: CapiVersion) -> Self {
        let mut text = Vec::new();

        add(&mut text, kind.name(), &object["apiVersion"]);
        match object["spec"].as_object() {
            Some(spec) if kind == Kind::ControlPlane => {
                for (name, field) in spec {
                    match name.as_str() {
                        "machineTemplate" => add(&mut text, name, &without_own_names(field)),
                        _ => add(&mut text, name, field),
                    }
                }
            }
            _ => add(&mut text, "spec", &object["spec"]),
        }
        let digest = Sha256::new_with_prefix([release as u8]).chain_update(text);
        Self(digest.finalize().into())
    }

    pub fn was_accepted(self) -> bool {
        let accepted = ACCEPTED.read().unwrap_or_else(PoisonError::into_inner);
        accepted.contains(&self)
    }

    pub fn accept(self) {
        let mut accepted = ACCEPTED.write().unwrap_or_else(PoisonError::into_inner);
        accepted.insert(self);
    }
}

/// Names and values are written as JSON, so that no two specs run together into the same text.
fn add(text: &mut Vec<u8>, name: &str, value: &Value) {
    serde_json::to_writer(text, &(name, value)).expect("JSON can be written");
}

/// A control plane's `machineTemplate` names its Cluster, in labels and in the reference. One valid
/// label or name is as good as another.
fn without_own_names(machine_template: &Value) -> Value {
    let mut machine_template = machine_template.clone();
    if syntax::metadata_faults(&machine_template["metadata"]).is_empty()
        && let Some(Value::Object(labels)) = json::get_mut(&mut machine_template, "metadata.labels")
    {
        labels.clear();
    }
    for field in ["infrastructureRef.name", "spec.infrastructureRef.name"] {
        if let Some(name) = json::get_mut(&mut machine_template, field)
            && name.as_str().is_some_and(names::is_dns_subdomain)
        {
            *name = "valid".into();
        }
    }
    machine_template
}
