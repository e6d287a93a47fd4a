//! What CEL needs to know of a schema.

use std::fmt::Debug;

use serde::Deserialize;

/// The schema of a value, which gives it a static type.
pub trait Shape: Debug + Send + Sync {
    /// What kind of value it is.
    fn form(&self) -> Form<'_>;

    /// The schema of an object's property, or of any value of a map.
    fn member(&self, name: &str) -> Option<&dyn Shape>;

    /// The names of an object's properties.
    fn property_names(&self) -> Vec<&str>;

    /// The most bytes of a string, or items of a list or map, that Kubernetes' cost estimate assumes.
    fn max_size(&self) -> u64 {
        0
    }
}

/// One node of a schema, in OpenAPI's words.
#[derive(Clone, Copy, Default)]
pub struct Form<'a> {
    /// Empty if the schema names no type.
    pub r#type: &'a str,
    /// Empty if it names no format.
    pub format: &'a str,
    /// Whether the value may be null.
    pub nullable: bool,
    /// `x-kubernetes-int-or-string`.
    pub int_or_string: bool,
    /// `x-kubernetes-list-type`.
    pub list_type: ListType,
    /// The schema of a list's items.
    pub items: Option<&'a dyn Shape>,
    /// The schema of a map's values.
    pub values: Option<&'a dyn Shape>,
}

/// What identifies the items of a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListType {
    /// Their positions.
    #[default]
    Atomic,
    /// Their values.
    Set,
    /// Some of their fields.
    Map,
}
