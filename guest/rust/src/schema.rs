//! Rewrites the JSON Schema of a Rust type as the structural schema that Cluster API takes.
//!
//! An invalid schema halts every Cluster of a class, so a keyword that is not known to be safe is
//! an error here.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::{Error, Result, edit};

type Schema = Map<String, Value>;

const ANY_FIELDS: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

/// The string formats that the API server checks. The others are Rust's own.
const FORMATS: &[&str] = &[
    "byte",
    "cidr",
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "mac",
    "password",
    "uri",
    "uuid",
];

/// What the ClusterClass CRD allows of a schema's own keywords.
const LIMITS: [(&str, usize); 3] = [("description", 4096), ("pattern", 512), ("enum", 100)];

pub(crate) fn derived<T: JsonSchema>() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// `path` names the schema in errors.
pub(crate) fn structural(schema: Value, path: &str) -> Result<Value> {
    let refuse = |why: &str| {
        Error::new(format_args!(
            "variable {path} has no Cluster API schema: {why}"
        ))
    };
    let schema = match schema {
        Value::Object(schema) => without_alternatives(schema).ok_or_else(|| {
            refuse("an enum's variants hold data; use a struct of optional fields")
        })?,
        Value::Bool(true) => Schema::new(),
        _ => return Err(refuse("no value fits its type")),
    };
    if schema.contains_key("properties")
        && schema
            .get("additionalProperties")
            .is_some_and(Value::is_object)
    {
        return Err(refuse(
            "it has both fields and a flattened map; give the map a field",
        ));
    }
    let mut out = Schema::new();
    for (keyword, value) in schema {
        let mut put = |keyword: &str, value: Value| drop(out.insert(keyword.into(), value));
        match (keyword.as_str(), value) {
            ("$schema" | "$defs" | "title" | "deprecated" | "readOnly" | "writeOnly", _) => {}
            // Cluster API refuses unknown fields unless it is told to keep them.
            ("additionalProperties" | "unevaluatedProperties", Value::Bool(false)) => {}
            ("additionalProperties", Value::Bool(true)) => put(ANY_FIELDS, true.into()),
            ("additionalProperties" | "items", child) => {
                put(&keyword, structural(child, &format!("{path}[]"))?)
            }
            ("properties", Value::Object(mut fields)) => {
                for (name, child) in &mut fields {
                    *child = structural(child.take(), &format!("{path}.{name}"))?;
                }
                put(&keyword, Value::Object(fields));
            }
            ("type", types) => match non_null(types, &"null".into()).as_slice() {
                [only] => put(&keyword, only.clone()),
                _ => return Err(refuse("it must have exactly one type")),
            },
            ("enum", values) => put(&keyword, non_null(values, &Value::Null).into()),
            ("const", value) => put("enum", json!([value])),
            ("description", Value::String(text)) => put(&keyword, unwrap_lines(&text).into()),
            ("examples", mut examples) => {
                if let Some(first) = examples.get_mut(0) {
                    put("example", edit::plain(first.take()));
                }
            }
            ("default", value) => {
                // Cluster API writes defaults into the Cluster, where an empty one is only noise.
                let value = edit::plain(value);
                if ![Value::Null, json!(""), json!([]), json!({})].contains(&value) {
                    put(&keyword, value);
                }
            }
            ("format", Value::String(format)) => {
                if FORMATS.contains(&format.as_str()) {
                    put(&keyword, format.into());
                } else if let Some((minimum, maximum)) = range_of(&format) {
                    out.entry("minimum").or_insert(minimum.into());
                    out.entry("maximum").or_insert(maximum.into());
                }
            }
            ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", bound) => {
                let bound = whole(&bound)
                    .ok_or_else(|| refuse("a bound must be a whole number of 64 bits"))?;
                if let Some(inclusive) = keyword.strip_prefix("exclusive") {
                    put(&keyword, true.into());
                    put(&inclusive.to_ascii_lowercase(), bound.into());
                } else if !out.contains_key(&keyword.replacen('m', "exclusiveM", 1)) {
                    out.insert(keyword, bound.into());
                }
            }
            (
                "required"
                | "pattern"
                | "minLength"
                | "maxLength"
                | "minItems"
                | "maxItems"
                | "uniqueItems"
                | "minProperties"
                | "maxProperties"
                | "example"
                | "x-metadata"
                | "x-kubernetes-validations"
                | ANY_FIELDS
                | INT_OR_STRING,
                value,
            ) => put(&keyword, value),
            ("$ref", _) => return Err(refuse("its type contains itself")),
            ("prefixItems", _) => return Err(refuse("it is a tuple; use a struct")),
            ("patternProperties" | "propertyNames", _) => {
                return Err(refuse("a map's keys must be plain strings"));
            }
            _ => return Err(refuse(&format!("the keyword {keyword} is not supported"))),
        }
    }
    if !out.contains_key("type") && !out.contains_key(INT_OR_STRING) {
        out.insert(ANY_FIELDS.into(), true.into());
    }
    for (keyword, limit) in LIMITS {
        let length = match out.get(keyword) {
            Some(Value::String(text)) => text.chars().count(),
            Some(Value::Array(list)) => list.len(),
            _ => 0,
        };
        if length > limit {
            return Err(refuse(&format!(
                "its {keyword} has a length of {length}; the limit is {limit}"
            )));
        }
    }
    Ok(Value::Object(out))
}

/// Folds away `anyOf` and `oneOf`, as they arise from an `Option`, an enum whose variants have
/// doc comments, and an integer or string. Other alternatives give `None`.
fn without_alternatives(mut schema: Schema) -> Option<Schema> {
    let Some(Value::Array(mut alternatives)) =
        schema.remove("anyOf").or_else(|| schema.remove("oneOf"))
    else {
        return Some(schema);
    };
    alternatives.retain(|alternative| alternative["type"] != "null");
    let has_type = |name| {
        alternatives
            .iter()
            .any(|alternative| alternative["type"] == name)
    };
    if let Some((names, meanings)) = unit_variants(&alternatives) {
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.into());
        describe_variants(&mut schema, meanings);
    } else if alternatives.len() == 2 && has_type("integer") && has_type("string") {
        schema.insert(INT_OR_STRING.into(), true.into());
    } else if let [Value::Object(only)] = alternatives.as_mut_slice() {
        // A field's doc comment wins over its type's, but keeps what the variants mean.
        if let Some(Value::String(description)) = schema.remove("description") {
            only.insert("description".into(), description.into());
        }
        let mut folded = without_alternatives(std::mem::take(only))?;
        folded.append(&mut schema);
        return Some(folded);
    } else {
        return None;
    }
    Some(schema)
}

/// The names of an enum's variants and a line for each that has a doc comment.
fn unit_variants(alternatives: &[Value]) -> Option<(Vec<Value>, Vec<String>)> {
    let (mut names, mut meanings) = (Vec::new(), Vec::new());
    for variant in alternatives {
        if let Some(name) = variant["const"].as_str() {
            names.push(name.into());
            meanings.extend(
                variant["description"]
                    .as_str()
                    .map(|meaning| format!("- `{name}`: {meaning}")),
            );
        } else if variant["type"] == "string" && alternatives.len() > 1 {
            names.extend_from_slice(variant["enum"].as_array()?);
        } else {
            return None;
        }
    }
    Some((names, meanings))
}

fn describe_variants(schema: &mut Schema, meanings: Vec<String>) {
    if !meanings.is_empty() {
        let lead = schema
            .get("description")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let description = format!("{lead}\n\n{}", meanings.join("\n"));
        schema.insert("description".into(), description.trim_start().into());
    }
}

fn non_null(values: Value, null: &Value) -> Vec<Value> {
    let mut values = match values {
        Value::Array(values) => values,
        only => vec![only],
    };
    values.retain(|value| value != null);
    values
}

/// The range of the integer types that schemars leaves unbounded and JSON can exceed.
fn range_of(format: &str) -> Option<(i64, i64)> {
    match format {
        "int32" | "int" => Some((i32::MIN.into(), i32::MAX.into())),
        // `usize` has 32 bits in WebAssembly.
        "uint32" | "uint" => Some((0, u32::MAX.into())),
        _ => None,
    }
}

fn whole(number: &Value) -> Option<i64> {
    let exact = |float: &f64| float.fract() == 0.0 && float.abs() < 2f64.powi(53);
    number
        .as_i64()
        .or_else(|| number.as_f64().filter(exact).map(|float| float as i64))
}

/// Joins the lines of each paragraph, so that wrapping a doc comment anew changes no schema.
fn unwrap_lines(text: &str) -> String {
    let paragraph = |text: &str| {
        let items = text
            .split("\n- ")
            .map(|item| item.lines().map(str::trim).collect::<Vec<_>>().join(" "));
        items.collect::<Vec<_>>().join("\n- ")
    };
    text.split("\n\n")
        .map(paragraph)
        .collect::<Vec<_>>()
        .join("\n\n")
}
