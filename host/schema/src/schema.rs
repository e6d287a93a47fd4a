//! One node of a structural schema.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use capiwasm_cel::ListType;
use capiwasm_gostd::formats;
use serde::Deserialize;
use serde_json::Value;

use crate::path::Trail;
use crate::rules::Rule;
use crate::violation::stop_at;
use crate::{Reason, Violation, defaults};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Schema {
    /// Empty if the schema names no type.
    pub r#type: String,
    pub format: String,
    pub nullable: bool,
    pub default: Option<Value>,
    pub example: Option<Value>,
    pub r#enum: Vec<Value>,

    pub properties: BTreeMap<String, Schema>,
    pub additional_properties: Option<Additional>,
    pub required: Vec<String>,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,

    pub items: Option<Box<Schema>>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub unique_items: bool,

    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    pub pattern: Option<String>,

    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<f64>,

    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Box<Schema>>,

    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub preserves_unknown: bool,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub int_or_string: bool,
    /// Whether this is a whole object, with `apiVersion`, `kind` and `metadata`.
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub is_resource: bool,
    #[serde(rename = "x-kubernetes-list-type")]
    pub list_type: ListType,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub list_map_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-map-type")]
    pub map_type: String,
    #[serde(rename = "x-kubernetes-validations")]
    pub rules: Vec<Rule>,

    #[serde(skip)]
    has_rules: OnceLock<bool>,
    /// How many values the default has, once its own defaults are filled in.
    #[serde(skip)]
    pub default_size: OnceLock<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum Additional {
    Allowed(bool),
    Schema(Box<Schema>),
}

impl Schema {
    /// Reads what [`Decoder`](crate::decode::Decoder) has let through.
    pub(crate) fn read(decoded: &Value, at: &Trail<'_>) -> Result<Self, Vec<Violation>> {
        // Unoptimised, the derived code needs many kilobytes of stack for each level.
        const STACK: usize = 16 << 20;
        let schema = stacker::maybe_grow(STACK / 4, STACK, || Self::deserialize(decoded))
            .map_err(|error| vec![Violation::new(at, Reason::Invalid, error.to_string())])?;
        let mut found = Vec::new();
        defaults::check_sizes(&schema, at, &mut found);
        stop_at(found).map(|()| schema)
    }

    /// The schema's format, or nothing if the API server ignores it for the schema's type.
    pub(crate) fn effective_format(&self) -> &str {
        let r#type = if self.int_or_string { "" } else { &self.r#type };
        match (r#type, self.format.as_str()) {
            (_, "") => "",
            ("integer", format @ ("int32" | "int64"))
            | ("number", format @ ("float" | "double")) => format,
            ("" | "string", format) if formats::check_for(format).is_some() => format,
            _ => "",
        }
    }

    /// The schema of a map's values.
    pub(crate) fn values(&self) -> Option<&Self> {
        match &self.additional_properties {
            Some(Additional::Schema(schema)) => Some(schema),
            _ => None,
        }
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Self> {
        self.properties.get(key).or_else(|| self.values())
    }

    /// Whether there is a CEL rule here or below.
    pub(crate) fn has_rules(&self) -> bool {
        *self.has_rules.get_or_init(|| {
            let mut children = self
                .properties
                .values()
                .chain(self.values())
                .chain(self.items.as_deref());
            !self.rules.is_empty() || children.any(Self::has_rules)
        })
    }

    /// Visits the members or items of `value` that this schema describes.
    pub(crate) fn each_child(
        &self,
        value: &Value,
        at: &Trail<'_>,
        mut visit: impl FnMut(&Self, &Value, &Trail<'_>),
    ) {
        match (value, &self.items) {
            (Value::Object(members), _) => {
                for (key, member) in members {
                    if let Some(schema) = self.member(key) {
                        visit(schema, member, &at.key(key));
                    }
                }
            }
            (Value::Array(items), Some(schema)) => {
                for (index, item) in items.iter().enumerate() {
                    visit(schema, item, &at.index(index));
                }
            }
            _ => {}
        }
    }

    /// Visits the schemas of `items`, `additionalProperties` and `properties`.
    pub(crate) fn each_part(&self, at: &Trail<'_>, mut visit: impl FnMut(Part, &Self, &Trail<'_>)) {
        if let Some(items) = &self.items {
            visit(Part::Items, items, &at.key("items"));
        }
        if let Some(values) = self.values() {
            visit(Part::Values, values, &at.key("additionalProperties"));
        }
        for (name, property) in &self.properties {
            visit(Part::Property, property, &at.key("properties").key(name));
        }
    }

    /// Visits the schemas of `allOf`, `anyOf`, `oneOf` and `not`.
    pub(crate) fn each_branch(&self, at: &Trail<'_>, mut visit: impl FnMut(&Self, &Trail<'_>)) {
        for (keyword, branches) in [
            ("allOf", &self.all_of),
            ("anyOf", &self.any_of),
            ("oneOf", &self.one_of),
        ] {
            for (index, branch) in branches.iter().enumerate() {
                visit(branch, &at.key(keyword).index(index));
            }
        }
        if let Some(branch) = &self.not {
            visit(branch, &at.key("not"));
        }
    }
}

/// What a schema is to its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Items,
    Values,
    Property,
}
