//! A schema as CEL sees it: the type of its values, and the sizes that the cost estimate assumes.

use std::sync::LazyLock;

use capiwasm_cel::{Form, Shape, has_type};
use serde::Deserialize;
use serde_json::json;

use crate::schema::Schema;

/// Without a limit in the schema, Kubernetes assumes that a value fills a whole request.
const REQUEST_BYTES: u64 = 3 << 20;

/// The members that a resource has though its schema need not declare them.
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let metadata = json!({"type": "object", "properties": {"name": text, "generateName": text}});
    Schema::deserialize(
        json!({"properties": {"apiVersion": text, "kind": text, "metadata": metadata}}),
    )
    .expect("the literal above is a schema")
});

impl Shape for Schema {
    fn form(&self) -> Form<'_> {
        Form {
            r#type: &self.r#type,
            format: &self.format,
            nullable: self.nullable,
            int_or_string: self.int_or_string,
            list_type: self.list_type,
            items: self.items.as_deref().map(as_shape),
            values: self.values().map(as_shape),
        }
    }

    fn member(&self, name: &str) -> Option<&dyn Shape> {
        let implied = RESOURCE.properties.get(name).filter(|_| self.is_resource);
        implied.or_else(|| Schema::member(self, name)).map(as_shape)
    }

    fn property_names(&self) -> Vec<&str> {
        self.properties.keys().map(String::as_str).collect()
    }

    fn max_size(&self) -> u64 {
        max_size(self)
    }
}

fn as_shape(schema: &Schema) -> &dyn Shape {
    schema
}

/// Whether CEL has the value as a string, and not as bytes or a time.
fn is_text(schema: &Schema) -> bool {
    schema.r#type == "string"
        && !schema.int_or_string
        && !matches!(
            schema.format.as_str(),
            "byte" | "duration" | "date" | "date-time"
        )
}

/// How many values of this schema fit in a request.
pub(crate) fn max_occurrences(schema: &Schema) -> u64 {
    REQUEST_BYTES / (min_json_bytes(schema) + 1)
}

/// The length of the shortest JSON that fits the schema, as Kubernetes estimates it.
fn min_json_bytes(schema: &Schema) -> u64 {
    match (schema.r#type.as_str(), schema.format.as_str()) {
        ("boolean", _) => 4,
        ("string", "duration") => 3,
        ("string", "date") => 12,
        ("string", "date-time") => 21,
        ("string" | "array", _) => 2,
        ("object", _) => {
            let required = schema
                .required
                .iter()
                .filter_map(|name| schema.properties.get_key_value(name));
            let written =
                required.filter(|(_, property)| property.default.is_none() && has_type(*property));
            2 + written
                .map(|(name, property)| name.len() as u64 + min_json_bytes(property) + 4)
                .sum::<u64>()
        }
        _ => 1,
    }
}

/// See `SchemaDeclType` in the API server's CEL package.
fn max_size(schema: &Schema) -> u64 {
    // The two bytes are the value's own brackets or quotes.
    let room = REQUEST_BYTES - 2;
    if let Some(items) = &schema.items {
        limit(schema.max_items).unwrap_or_else(|| room / (min_json_bytes(items) + 1))
    } else if let Some(values) = schema.values() {
        limit(schema.max_properties).unwrap_or_else(|| room / (min_json_bytes(values) + 6))
    } else if is_text(schema) {
        let longest_option = schema
            .r#enum
            .iter()
            .map(|option| option.as_str().map_or(0, str::len) as u64)
            .max();
        // A character takes up to four bytes.
        limit(schema.max_length)
            .map(|characters| characters.saturating_mul(4))
            .or(longest_option)
            .unwrap_or(room)
    } else {
        0
    }
}

fn limit(keyword: Option<i64>) -> Option<u64> {
    keyword.map(|limit| limit.max(0) as u64)
}
