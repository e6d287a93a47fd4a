//! The schemas of the kubeadm kinds' CRDs, put together from the facts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use capiwasm_protocol::CapiVersion;
use capiwasm_schema::CrdSchema;
use serde_json::{Map, Value, json};

use super::facts::{Facts, Field, Fields};
use super::{Kind, Version};
use crate::crds::Schema;

/// These fields are most of a schema, and few objects have many of them. Compiling them all would
/// add a third to the time that one Cluster takes.
const LARGE_FIELDS: [&str; 8] = [
    "bootstrapTokens",
    "discovery",
    "diskSetup",
    "etcd",
    "extraEnvs",
    "extraVolumes",
    "timeouts",
    "users",
];

/// A release's schema for a kind, without the large fields that an object lacks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Recipe {
    kind: Kind,
    version: Version,
    release: CapiVersion,
    left_out: BTreeSet<&'static str>,
}

/// The schema that a release's CRD has for a kind.
pub fn whole_schema(kind: Kind, version: Version, release: CapiVersion) -> Schema<'static> {
    let left_out = BTreeSet::new();
    compiled(Recipe {
        kind,
        version,
        release,
        left_out,
    })
}

/// A smaller schema that treats `object` as the [whole](whole_schema) one does.
pub fn schema_for(
    kind: Kind,
    version: Version,
    release: CapiVersion,
    object: &Value,
) -> Schema<'static> {
    let mut left_out = BTreeSet::from(LARGE_FIELDS);
    remove_keys_of(&object["spec"], &mut left_out);
    compiled(Recipe {
        kind,
        version,
        release,
        left_out,
    })
}

/// Each schema is compiled once, and kept.
fn compiled(recipe: Recipe) -> Schema<'static> {
    type Compiled = &'static (Value, CrdSchema);
    static SCHEMAS: Mutex<BTreeMap<Recipe, Compiled>> = Mutex::new(BTreeMap::new());

    let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
    let (source, compiled) = *schemas
        .entry(recipe)
        .or_insert_with_key(|recipe| Box::leak(Box::new(recipe.compile())));
    Schema { source, compiled }
}

fn remove_keys_of(value: &Value, names: &mut BTreeSet<&str>) {
    for item in value.as_array().into_iter().flatten() {
        remove_keys_of(item, names);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        names.remove(key.as_str());
        remove_keys_of(member, names);
    }
}

impl Recipe {
    fn compile(&self) -> (Value, CrdSchema) {
        let mut source = json!({"type": "object"});
        source["properties"] = self.properties(Facts::of(self.version).of_kind(self.kind));
        let compiled = CrdSchema::compile(&source).expect("the facts are structural schemas");
        (source, compiled)
    }

    fn properties(&self, fields: &Fields) -> Value {
        let mut properties = Map::new();
        for (name, field) in fields {
            let is_released = field.since.is_none_or(|since| since <= self.release);
            if is_released && !self.left_out.contains(name.as_str()) {
                properties.insert(name.clone(), self.schema(field));
            }
        }
        properties.into()
    }

    fn schema(&self, field: &Field) -> Value {
        let mut schema = Value::from(field.other_keywords.clone());
        if let Some(default) = &field.default {
            schema["default"] = default.clone();
        }
        if let Some(items) = &field.items {
            schema["items"] = self.schema(items);
        }
        if let Some(fields) = Facts::of(self.version).fields(field) {
            schema["properties"] = self.properties(fields);
        }
        schema
    }
}
