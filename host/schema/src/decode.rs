//! Reads JSON as Go reads it into a struct: unknown keys, nulls and zero values vanish, and a
//! value of the wrong type is an error.

use capiwasm_manifest::FieldPath;
use serde_json::{Map, Value};

use crate::path::Trail;
use crate::violation::stop_at;
use crate::{Reason, Violation, depth, metadata, numbers};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Text,
    Flag,
    Integer,
    Number,
    Labels,
    Annotations,
    List(&'static Shape),
    ListWithoutNulls,
    Map(&'static Shape),
    Struct(fn(&str) -> Option<Shape>),
    /// A boolean whose `false` differs from leaving it out, or else this shape.
    BooleanOr(&'static Shape),
}

pub(crate) const VARIABLE: Shape = Shape::Struct(|key| match key {
    "name" => Some(Shape::Text),
    "required" => Some(Shape::Flag),
    "metadata" | "deprecatedV1Beta1Metadata" => Some(METADATA),
    "schema" => Some(Shape::Struct(|key| {
        (key == "openAPIV3Schema").then_some(VARIABLE_SCHEMA)
    })),
    _ => None,
});
pub(crate) const CRD_SCHEMA: Shape = Shape::Struct(crd_keyword);
const VARIABLE_SCHEMA: Shape = Shape::Struct(variable_keyword);
const METADATA: Shape = Shape::Struct(|key| match key {
    "labels" => Some(Shape::Labels),
    "annotations" => Some(Shape::Annotations),
    _ => None,
});

fn variable_keyword(key: &str) -> Option<Shape> {
    Some(match key {
        "description" => Shape::Text,
        "example" => Shape::Any,
        "enum" => Shape::ListWithoutNulls,
        "minimum" | "maximum" => Shape::Integer,
        "properties" => Shape::Map(&VARIABLE_SCHEMA),
        "additionalProperties" | "items" | "not" => VARIABLE_SCHEMA,
        "allOf" | "anyOf" | "oneOf" => Shape::List(&VARIABLE_SCHEMA),
        "x-metadata" => METADATA,
        "x-kubernetes-validations" => Shape::List(&Shape::Struct(rule_keyword)),
        _ => return shared_keyword(key),
    })
}

fn crd_keyword(key: &str) -> Option<Shape> {
    const RULE: Shape = Shape::Struct(|key| match key {
        "optionalOldSelf" => Some(Shape::Flag),
        _ => rule_keyword(key),
    });
    Some(match key {
        "nullable" | "x-kubernetes-embedded-resource" => Shape::Flag,
        "minimum" | "maximum" | "multipleOf" => Shape::Number,
        "properties" => Shape::Map(&CRD_SCHEMA),
        "additionalProperties" => Shape::BooleanOr(&CRD_SCHEMA),
        "items" | "not" => CRD_SCHEMA,
        "allOf" | "anyOf" | "oneOf" => Shape::List(&CRD_SCHEMA),
        "enum" => Shape::List(&Shape::Any),
        "x-kubernetes-list-type" | "x-kubernetes-map-type" => Shape::Text,
        "x-kubernetes-list-map-keys" => Shape::List(&Shape::Text),
        "x-kubernetes-validations" => Shape::List(&RULE),
        _ => return shared_keyword(key),
    })
}

fn shared_keyword(key: &str) -> Option<Shape> {
    Some(match key {
        "type" | "format" | "pattern" => Shape::Text,
        "default" => Shape::Any,
        "required" => Shape::List(&Shape::Text),
        "minProperties" | "maxProperties" | "minItems" | "maxItems" | "minLength" | "maxLength" => {
            Shape::Integer
        }
        "uniqueItems" | "exclusiveMinimum" | "exclusiveMaximum" => Shape::Flag,
        "x-kubernetes-preserve-unknown-fields" | "x-kubernetes-int-or-string" => Shape::Flag,
        _ => return None,
    })
}

fn rule_keyword(key: &str) -> Option<Shape> {
    matches!(
        key,
        "rule" | "message" | "messageExpression" | "reason" | "fieldPath"
    )
    .then_some(Shape::Text)
}

#[derive(Default)]
pub(crate) struct Decoder {
    ignored: Vec<FieldPath>,
    found: Vec<Violation>,
}

impl Decoder {
    /// What is left of `value`, and the paths of its unknown keys.
    pub(crate) fn run(
        shape: Shape,
        value: &Value,
    ) -> Result<(Value, Vec<FieldPath>), Vec<Violation>> {
        depth::check(value)?;
        let mut decoder = Self::default();
        let decoded = decoder.decode(shape, value, &Trail::Root);
        stop_at(decoder.found)?;
        Ok((decoded, decoder.ignored))
    }

    fn decode(&mut self, shape: Shape, value: &Value, at: &Trail<'_>) -> Value {
        match (shape, value) {
            (Shape::Any, _)
            | (Shape::Text, Value::String(_))
            | (Shape::Flag | Shape::BooleanOr(_), Value::Bool(_))
            | (Shape::Number, Value::Number(_)) => value.clone(),
            (Shape::Integer, Value::Number(number)) if number.is_i64() => value.clone(),
            (Shape::Text, Value::Null) => "".into(),
            (Shape::Struct(_), Value::Null) => Map::new().into(),
            (Shape::BooleanOr(shape), _) => self.decode(*shape, value, at),
            (Shape::Labels | Shape::Annotations, _) => {
                let decoded = self.decode(Shape::Map(&Shape::Text), value, at);
                match shape {
                    Shape::Labels => metadata::check_labels(&decoded, at, &mut self.found),
                    _ => metadata::check_annotations(&decoded, at, &mut self.found),
                }
                decoded
            }
            (Shape::List(shape), Value::Array(items)) => {
                let items = items.iter().enumerate();
                items
                    .map(|(index, item)| self.decode(*shape, item, &at.index(index)))
                    .collect()
            }
            (Shape::ListWithoutNulls, Value::Array(items)) => items
                .iter()
                .filter(|item| !item.is_null())
                .cloned()
                .collect(),
            (Shape::Map(shape), Value::Object(members)) => members
                .iter()
                .map(|(key, member)| (key.clone(), self.decode(*shape, member, &at.key(key))))
                .collect(),
            (Shape::Struct(shape_of), Value::Object(members)) => self.fields(shape_of, members, at),
            _ => {
                let expected = match shape {
                    Shape::Text => "string",
                    Shape::Flag => "boolean",
                    Shape::Integer => "integer",
                    Shape::Number => "number",
                    Shape::List(_) | Shape::ListWithoutNulls => "array",
                    _ => "object",
                };
                let detail = format!(
                    "must be of type {expected}: {:?}",
                    numbers::type_name(value)
                );
                self.found
                    .push(Violation::new(at, Reason::TypeInvalid, detail));
                Value::Null
            }
        }
    }

    fn fields(
        &mut self,
        shape_of: fn(&str) -> Option<Shape>,
        members: &Map<String, Value>,
        at: &Trail<'_>,
    ) -> Value {
        let mut fields = Map::new();
        for (key, member) in members {
            let at = at.key(key);
            match shape_of(key) {
                None => self.ignored.push(at.path()),
                Some(_) if member.is_null() => {}
                Some(shape) => {
                    let decoded = self.decode(shape, member, &at);
                    if !is_zero(key, shape, &decoded) {
                        fields.insert(key.clone(), decoded);
                    }
                }
            }
        }
        fields.into()
    }
}

/// Whether Go's `omitempty` leaves the keyword out when it writes the schema again.
fn is_zero(key: &str, shape: Shape, value: &Value) -> bool {
    // These are pointers in Go, so an empty schema is still a schema.
    let is_pointer = matches!(key, "items" | "additionalProperties" | "not");
    if is_pointer || matches!(shape, Shape::Any) {
        return false;
    }
    match value {
        Value::Bool(flag) => !flag,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}
