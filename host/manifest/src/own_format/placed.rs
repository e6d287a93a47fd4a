//! Values of a config or a suite that know their place in the file.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_saphyr::Spanned;

use super::{FILE, File};
use crate::Location;

/// A value that remembers where [`parse_own_format`](super::parse_own_format) read it, for errors that are found later.
#[derive(Clone, Debug, Default)]
pub struct Placed<T> {
    value: T,
    place: Option<(Arc<File>, serde_saphyr::Location)>,
}

impl<T> Placed<T> {
    /// Where it was read, unless it came from no file.
    pub fn location(&self) -> Option<Location> {
        self.place.as_ref().map(|(file, place)| file.locate(*place))
    }

    /// A value that was derived from this one, and so has its place.
    pub fn with<U>(&self, value: U) -> Placed<U> {
        let place = self.place.clone();
        Placed { value, place }
    }
}

impl<T> From<T> for Placed<T> {
    fn from(value: T) -> Self {
        Self { value, place: None }
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned {
            value, referenced, ..
        } = Spanned::deserialize(deserializer)?;
        Ok(Self {
            value,
            place: FILE
                .with_borrow(Clone::clone)
                .map(|file| (file, referenced)),
        })
    }
}

impl<T: Serialize> Serialize for Placed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Placed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
