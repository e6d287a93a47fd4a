//! Values from JSON, with or without a schema, and back.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose::PAD};
use capiwasm_gostd::time;
use serde_json::{Number, Value as Json};

use crate::value::{Key, Value};
use crate::{Evaluated, Failure, Shape, has_type};

impl Value {
    /// JSON as an admission policy sees it: maps and lists of `dyn`.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => Self::from_number(number),
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json)),
            Json::Object(members) => Self::from_members(
                members
                    .iter()
                    .map(|(name, member)| (name.as_str(), Self::from_json(member))),
            ),
        }
    }

    /// A map with these members.
    pub fn from_members<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = members
            .into_iter()
            .map(|(name, member)| (Key::String(name.into()), member));
        Self::map(entries.collect(), false)
    }

    /// Go writes a whole number without a point, so the API server reads it as an integer.
    fn from_number(number: &Number) -> Self {
        let double = number.as_f64().unwrap_or(f64::NAN);
        let is_whole = double.fract() == 0.0 && double.abs() < i64::MAX as f64;
        match number.as_i64() {
            Some(whole) => Self::Int(whole),
            None if is_whole => Self::Int(double as i64),
            None => Self::Double(double),
        }
    }

    /// The value as JSON, if it is made of JSON's types alone.
    pub fn to_json(&self) -> Evaluated<Json> {
        Ok(match self {
            Self::Null => Json::Null,
            Self::Bool(truth) => (*truth).into(),
            Self::Int(number) => (*number).into(),
            Self::Uint(number) => (*number).into(),
            Self::Double(number) if number.is_finite() => (*number).into(),
            Self::String(text) => (&**text).into(),
            Self::List(list) => list
                .items
                .iter()
                .map(Self::to_json)
                .collect::<Evaluated<_>>()?,
            Self::Map(map) => {
                let members = map.entries.iter().map(|(key, member)| match key {
                    Key::String(name) => Ok((name.to_string(), member.to_json()?)),
                    _ => Err(no_form("a map whose keys are not strings")),
                });
                Json::Object(members.collect::<Evaluated<_>>()?)
            }
            other => return Err(no_form(&format!("this {}", other.type_name()))),
        })
    }

    /// JSON as a validation rule sees it under `shape`.
    pub fn from_shaped(shape: &dyn Shape, json: &Json) -> Self {
        let schema = shape.form();
        let converted = match (json, schema.r#type) {
            (Json::Null, _) => schema.nullable.then_some(Self::Null),
            (Json::String(text), _) if schema.int_or_string => Some(Self::text(text)),
            (number, _) if schema.int_or_string => number.as_i64().map(Self::Int),
            (_, "integer") => json.as_i64().map(Self::Int),
            (_, "number") => json.as_f64().map(Self::Double),
            (_, "boolean") => json.as_bool().map(Self::Bool),
            (Json::String(text), "string") => Self::from_string(schema.format, text),
            (Json::Array(items), "array") => schema.items.map(|item_schema| {
                Self::list_of_type(
                    items
                        .iter()
                        .map(|item| Self::from_shaped(item_schema, item))
                        .collect(),
                    schema.list_type,
                )
            }),
            (Json::Object(members), "object") => {
                let is_object = schema.values.is_none();

                let entries = members.iter().map(|(name, member)| {
                    let member = Self::from_member(shape.member(name), member, is_object);
                    (Key::String(name.as_str().into()), member)
                });
                Some(Self::map(entries.collect(), is_object))
            }
            _ => None,
        };
        converted.unwrap_or_else(|| {
            let why = match json {
                Json::String(_) if schema.r#type == "string" => {
                    format!("Invalid {} formatted string", schema.format)
                }
                _ => format!("invalid data, expected {}", schema.r#type),
            };
            Self::Invalid(why.into())
        })
    }

    /// A rule cannot see a member that has no type, or a null field of an object. A map's value may be null.
    fn from_member(shape: Option<&dyn Shape>, member: &Json, is_in_object: bool) -> Self {
        if is_in_object && member.is_null() {
            return Self::Hidden("null".into());
        }
        match shape {
            Some(shape) if has_type(shape) => Self::from_shaped(shape, member),
            _ => Self::Hidden(member.to_string().into()),
        }
    }

    fn from_string(format: &str, text: &str) -> Option<Self> {
        // The format's check wants the standard alphabet, yet CEL decodes with the URL one.
        const BASE64: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::URL_SAFE,
            PAD.with_decode_allow_trailing_bits(true),
        );
        match format {
            "duration" => time::loose_duration(text).map(Self::Duration),
            "date" => time::date(text).map(Self::Timestamp),
            "date-time" => time::timestamp(text).map(Self::Timestamp),
            "byte" => BASE64
                .decode(text)
                .ok()
                .map(|bytes| Self::Bytes(bytes.into())),
            _ => Some(Self::text(text)),
        }
    }
}

fn no_form(what: &str) -> Failure {
    Failure::Error(format!("{what} cannot be written as JSON"))
}
