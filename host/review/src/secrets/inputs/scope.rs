//! What the fields above a value, and its variable's schema, say of its secrecy.

use capiwasm_manifest::is_field_name;
use serde_json::{Map, Value};

use crate::secrets::rules::{self, Secrecy};

/// What the fields above a value say about it.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    pub name: &'a str,
    pub secrecy: Secrecy,
    pub variable: Option<&'a str>,
    /// Within a variable, its schema in each class.
    pub schemas: Vec<&'a Value>,
}

impl<'a> Scope<'a> {
    pub fn below(&self, name: &'a str, secrecy: Secrecy, schemas: Vec<&'a Value>) -> Self {
        let is_password = schemas.iter().any(|schema| schema["format"] == "password");
        Self {
            name,
            secrecy: if is_password {
                Secrecy::Declared
            } else {
                secrecy
            },
            variable: self.variable,
            schemas,
        }
    }

    pub fn member(&self, map: &'a Map<String, Value>, key: &'a str) -> Self {
        let schemas = self.schemas.iter().filter_map(|schema| {
            let declared = schema["properties"].get(key);
            declared.or_else(|| schema.get("additionalProperties"))
        });
        let secrecy = self.secrecy.of_map(self.name, map).of_member(map, key);
        self.below(rules::name_of(map, key), secrecy, schemas.collect())
    }

    pub fn item(&self) -> Self {
        let schemas = self.schemas.iter().filter_map(|schema| schema.get("items"));
        self.below(self.name, self.secrecy, schemas.collect())
    }

    /// Whether a key of this map is the user's own, and as secret as the values.
    pub fn hides_key(&self, key: &str) -> bool {
        let is_declared = self
            .schemas
            .iter()
            .any(|schema| schema["properties"].get(key).is_some());
        self.secrecy == Secrecy::Declared
            && self.variable.is_some()
            && !is_declared
            && !is_field_name(key)
    }

    pub fn alternative_to(&self, value: &Value) -> Option<Value> {
        let allowed = self
            .schemas
            .iter()
            .filter_map(|schema| schema["enum"].as_array());
        allowed.flatten().find(|other| *other != value).cloned()
    }
}
