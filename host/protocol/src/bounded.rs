//! Reads a request's lists and objects in memory that is bounded whatever their shape.
//!
//! A few bytes of JSON can become hundreds once parsed, so entries are counted as they are read.
//! Each bound is above what Cluster API's own validation lets it send.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, Expected, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{Item, Variable};

/// A Cluster has at most 2,000 MachineDeployments and 2,000 MachinePools, with two templates each.
const MAX_ITEMS: usize = 10_000;

/// A Cluster has at most 1,000 variables, and a pool 1,000 overrides. `builtin` is one more.
const MAX_VARIABLES: usize = 2_000;

/// Overrides are stored in the Cluster, of which etcd takes 1.5 MiB. Each is sent twice.
const MAX_VARIABLES_OF_ALL_ITEMS: usize = 200_000;

/// Settings are stored in two objects, the ExtensionConfig and the class.
const MAX_SETTINGS: usize = 10_000;
const MAX_SETTINGS_BYTES: usize = 4 << 20;

/// Serde's own error quotes the string, which escapes can make six times as long.
fn unexpected_string<E: Error>(expected: &dyn Expected) -> E {
    E::invalid_type(Unexpected::Other("a string"), expected)
}

/// A struct that must be written as an object. Serde would also read a list as its fields in order.
#[derive(Deserialize)]
#[serde(transparent, bound = "T: Deserialize<'de>")]
pub(crate) struct FromObject<T>(#[serde(deserialize_with = "object")] pub T);

pub(crate) fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_any(Members(PhantomData))
}

struct Members<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(members))
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<T, E> {
        Err(unexpected_string(&self))
    }
}

pub(crate) fn variables<'de: 'a, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Variable<'a>>, D::Error> {
    deserializer.deserialize_any(List {
        what: "variables in one list",
        most: MAX_VARIABLES,
        variables_in: |_| 0,
    })
}

pub(crate) fn items<'de: 'a, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Item<'a>>, D::Error> {
    deserializer.deserialize_any(List {
        what: "items",
        most: MAX_ITEMS,
        variables_in: |item: &Item| item.variables.len(),
    })
}

struct List<T> {
    what: &'static str,
    most: usize,
    variables_in: fn(&T) -> usize,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Vec<T>, A::Error> {
        let mut list = Vec::new();
        let mut variables = 0;
        while let Some(FromObject(entry)) = entries.next_element()? {
            if list.len() == self.most {
                return Err(too_many(self.most, self.what));
            }
            variables += (self.variables_in)(&entry);
            if variables > MAX_VARIABLES_OF_ALL_ITEMS {
                return Err(too_many(
                    MAX_VARIABLES_OF_ALL_ITEMS,
                    "variables in all its items",
                ));
            }
            list.push(entry);
        }
        Ok(list)
    }

    /// Go writes an empty list as `null`.
    fn visit_unit<E: Error>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Vec<T>, E> {
        Err(unexpected_string(&self))
    }
}

pub(crate) fn settings<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    deserializer.deserialize_any(Settings)
}

struct Settings;

impl<'de> Visitor<'de> for Settings {
    type Value = BTreeMap<String, String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut settings = BTreeMap::new();
        let mut bytes = 0;
        while let Some((key, value)) = entries.next_entry::<String, String>()? {
            if settings.len() == MAX_SETTINGS {
                return Err(too_many(MAX_SETTINGS, "settings"));
            }
            bytes += key.len() + value.len();
            if bytes > MAX_SETTINGS_BYTES {
                return Err(too_many(MAX_SETTINGS_BYTES >> 20, "MiB of settings"));
            }
            settings.insert(key, value);
        }
        Ok(settings)
    }

    /// Go writes an empty map as `null`.
    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(BTreeMap::new())
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Self::Value, E> {
        Err(unexpected_string(&self))
    }
}

fn too_many<E: Error>(most: usize, what: &str) -> E {
    E::custom(format_args!("it has more than {most} {what}"))
}
