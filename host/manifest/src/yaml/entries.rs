//! The entries of a map, whose keys go-yaml compares before it makes them strings.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::scalar::Scalar;

/// With its text, this tells one of go-yaml's keys from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KeyType {
    String,
    BoolOrInteger,
    /// A key's text has only 32 of these bits.
    Float(u64),
}

impl KeyType {
    pub fn of(key: &Scalar<'_>) -> Self {
        match key {
            Scalar::String(_) => Self::String,
            Scalar::Float(float) => Self::Float(float.to_bits()),
            _ => Self::BoolOrInteger,
        }
    }
}

/// The keys that were not written as strings. Most maps have none.
pub(super) type KeyTypes = BTreeMap<String, KeyType>;

#[derive(Clone, Default)]
pub(super) struct Entries {
    pub map: Map<String, Value>,
    pub types: KeyTypes,
}

impl Entries {
    /// Adds or replaces an entry.
    pub fn insert(
        &mut self,
        key: String,
        written: KeyType,
        value: Value,
    ) -> Result<(), &'static str> {
        if written != type_of(&self.types, &key) {
            if self.map.contains_key(&key) {
                return Err(
                    "this key equals another once both are strings, and Kubernetes keeps one at random",
                );
            }
            self.types.insert(key.clone(), written);
        }
        self.map.insert(key, value);
        Ok(())
    }

    /// Unlike the YAML standard, go-yaml lets a merge replace the keys before it.
    pub fn merge(&mut self, Self { map, types }: Self) -> Result<(), &'static str> {
        map.into_iter().try_for_each(|(key, value)| {
            let written = type_of(&types, &key);
            self.insert(key, written, value)
        })
    }
}

fn type_of(types: &KeyTypes, key: &str) -> KeyType {
    types.get(key).copied().unwrap_or(KeyType::String)
}
