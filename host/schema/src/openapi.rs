//! The OpenAPI keywords, with the verdicts and the wording of the API server's validator.

mod branches;

use std::collections::HashSet;

use capiwasm_gostd::{formats, regexp, strconv};
use serde_json::{Map, Value};

use crate::correlate::{OldItems, unchanged};
use crate::numbers::{self, Fault};
use crate::path::{Trail, as_printed};
use crate::schema::{Additional, Schema};
use crate::{Reason, Violation};

/// Checks `value`, forgiving faults in the parts that are as in `old`.
pub(crate) fn validate(schema: &Schema, value: &Value, old: Option<&Value>) -> Vec<Violation> {
    let is_map = value.is_object() && schema.values().is_some();
    let mut outcome = Outcome {
        name_prefix: if is_map { "." } else { "" },
        ..Outcome::default()
    };
    outcome.check(schema, value, old, &Trail::Root);
    if !outcome.unchecked.is_empty() {
        return outcome.unchecked;
    }
    let mut seen = HashSet::new();
    outcome
        .found
        .retain(|violation| seen.insert(violation.to_string()));
    outcome.found
}

#[derive(Default)]
struct Outcome {
    found: Vec<Violation>,
    /// Kept apart, so that no `not` or `anyOf` can turn a missing verdict into a pass.
    unchecked: Vec<Violation>,
    /// Roughly how many checks ran. Of several failed branches, the one that got furthest is shown.
    progress: usize,
    /// The API server names the entries of a map at the root with a leading dot.
    name_prefix: &'static str,
}

impl Outcome {
    fn name(&self, at: &Trail<'_>) -> String {
        match at {
            Trail::Root => String::new(),
            _ => format!("{}{}", self.name_prefix, as_printed(&at.path())),
        }
    }

    fn refuse(&mut self, at: &Trail<'_>, reason: Reason, value: &Value, complaint: &str) {
        let detail = format!("{} in body {complaint}", self.name(at));
        self.found
            .push(Violation::new(at, reason, detail).of(value));
    }

    fn wrong_type(&mut self, at: &Trail<'_>, expected: &str, actual: &str) {
        let complaint = format!("must be of type {expected}: {}", strconv::quoted(actual));
        self.refuse(at, Reason::TypeInvalid, &actual.into(), &complaint);
    }

    fn check(&mut self, schema: &Schema, value: &Value, old: Option<&Value>, at: &Trail<'_>) {
        let before = self.found.len();
        self.check_type(schema, value, at);
        if !value.is_null() {
            self.progress += 4;
            self.check_branches(schema, value, at);
        }
        match value {
            Value::String(text) => self.check_string(schema, text, value, at),
            Value::Number(number) => {
                self.report_number(schema, numbers::check(schema, number), value, at)
            }
            Value::Array(items) => self.check_array(schema, items, old, at),
            Value::Object(members) => self.check_object(schema, members, old, at),
            Value::Null | Value::Bool(_) => {}
        }
        self.check_enum(schema, value, at);
        // Validation ratcheting: an update may keep an invalid value as it is.
        if self.found.len() > before && old.is_some_and(|old| unchanged(schema, value, old)) {
            self.found.truncate(before);
        }
    }

    fn check_type(&mut self, schema: &Schema, value: &Value, at: &Trail<'_>) {
        let expected = if schema.int_or_string {
            "integer,string"
        } else {
            &schema.r#type
        };
        let format = schema.effective_format();
        if expected.is_empty() && format.is_empty() {
            return;
        }
        let passes = has_type(schema, expected, format, value);
        self.progress += 1 + usize::from(passes);
        if passes {
            return;
        }
        // With a format, the message names that and a Go type, in place of the two OpenAPI types.
        let actual = numbers::type_name(value);
        match actual {
            "integer" if !format.is_empty() => self.wrong_type(at, format, "int64"),
            "number" if !format.is_empty() => self.wrong_type(at, format, "float64"),
            "boolean" | "object" if !format.is_empty() => self.wrong_type(at, format, ""),
            _ => self.wrong_type(at, expected, actual),
        }
    }

    fn check_enum(&mut self, schema: &Schema, value: &Value, at: &Trail<'_>) {
        if schema.r#enum.is_empty() || schema.r#enum.iter().any(|option| is_option(value, option)) {
            return;
        }
        let options = schema.r#enum.iter().map(|option| match option {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        });
        let options: Vec<_> = options.collect();
        self.found
            .push(Violation::not_supported(at, value, &options));
    }

    fn check_string(&mut self, schema: &Schema, text: &str, value: &Value, at: &Trail<'_>) {
        self.progress += 1;
        // The API server stops at the first of these three that fails.
        if let Some(max) = schema.max_length.filter(|max| length(text) > *max) {
            self.found.push(Violation::too_long(at, max));
        } else if let Some(min) = schema.min_length.filter(|min| length(text) < *min) {
            self.refuse(
                at,
                Reason::Invalid,
                value,
                &format!("should be at least {min} chars long"),
            );
        } else if let Some(pattern) = &schema.pattern {
            match regexp::is_match(pattern, text) {
                Ok(true) => {}
                Ok(false) => self.refuse(
                    at,
                    Reason::Invalid,
                    value,
                    &format!("should match '{pattern}'"),
                ),
                Err(why) => {
                    let why = why.to_string();
                    let detail = format!("the pattern '{pattern}': {why}");
                    self.unchecked
                        .push(Violation::new(at, Reason::Unchecked, detail));
                }
            }
        }
        let format = schema.effective_format();
        if formats::check_for(format).is_some_and(|is_valid| !is_valid(text)) {
            self.wrong_type(at, format, text);
        }
    }

    fn report_number(
        &mut self,
        schema: &Schema,
        faults: Vec<Fault>,
        value: &Value,
        at: &Trail<'_>,
    ) {
        self.progress += 2;
        for fault in faults {
            match fault {
                Fault::Keyword(complaint) => self.refuse(at, Reason::Invalid, value, &complaint),
                Fault::Range(what) => {
                    let format = match schema.effective_format() {
                        "" => "(default format)".to_owned(),
                        format => format!("with format {format}"),
                    };
                    let detail = format!(
                        "{what} value must be of type {} {format} in {}",
                        schema.r#type,
                        self.name(at)
                    );
                    self.found.push(Violation::invalid(at, "", detail));
                }
            }
        }
    }

    fn check_count(
        &mut self,
        count: usize,
        min: Option<i64>,
        max: Option<i64>,
        noun: &str,
        at: &Trail<'_>,
    ) {
        if let Some(min) = min.filter(|min| (count as i64) < *min) {
            self.refuse(
                at,
                Reason::Invalid,
                &count.into(),
                &format!("should have at least {min} {noun}"),
            );
        }
        if let Some(max) = max.filter(|max| count as i64 > *max) {
            let detail = format!(
                "must have at most {max} item{}",
                if max == 1 { "" } else { "s" }
            );
            self.found
                .push(Violation::new(at, Reason::TooMany, detail).of(&count.into()));
        }
    }

    fn check_array(
        &mut self,
        schema: &Schema,
        items: &[Value],
        old: Option<&Value>,
        at: &Trail<'_>,
    ) {
        self.progress += 2;
        if let Some(item_schema) = &schema.items {
            let old = OldItems::new(schema, old);
            for (index, item) in items.iter().enumerate() {
                self.check(item_schema, item, old.get(item), &at.index(index));
            }
        }
        self.check_count(items.len(), schema.min_items, schema.max_items, "items", at);
        if schema.unique_items && items.iter().collect::<HashSet<_>>().len() < items.len() {
            self.refuse(
                at,
                Reason::Invalid,
                &"".into(),
                "shouldn't contain duplicates",
            );
        }
    }

    fn check_object(
        &mut self,
        schema: &Schema,
        members: &Map<String, Value>,
        old: Option<&Value>,
        at: &Trail<'_>,
    ) {
        self.progress += 1;
        self.check_count(
            members.len(),
            schema.min_properties,
            schema.max_properties,
            "properties",
            at,
        );
        for (key, member) in members {
            if let Some(member_schema) = schema.member(key) {
                self.check(
                    member_schema,
                    member,
                    old.and_then(|old| old.get(key)),
                    &at.key(key),
                );
            } else if matches!(
                schema.additional_properties,
                Some(Additional::Allowed(false))
            ) {
                let detail = format!("{}.{key} in body is a forbidden property", self.name(at));
                self.found
                    .push(Violation::invalid(at, key.as_str(), detail));
            }
        }
        for name in schema
            .required
            .iter()
            .filter(|name| !members.contains_key(*name))
        {
            self.found
                .push(Violation::new(&at.key(name), Reason::Required, ""));
        }
    }
}

/// See `typeValidator` in kube-openapi. `expected` lists the allowed types, with commas between.
fn has_type(schema: &Schema, expected: &str, format: &str, value: &Value) -> bool {
    let actual = numbers::type_name(value);
    if lists(expected, actual) {
        return true;
    }
    match actual {
        "null" => schema.nullable || expected.is_empty(),
        "integer" => lists(expected, "number"),
        "number" => lists(expected, "integer") && value.as_f64().is_some_and(numbers::is_integral),
        // A quirk of the API server: a string with a format may be an array.
        "string" | "array" => {
            !format.is_empty() && !lists(expected, "number") && !lists(expected, "integer")
        }
        _ => false,
    }
}

fn lists(types: &str, name: &str) -> bool {
    types.split(',').any(|listed| listed == name)
}

/// See `basicCommonValidator`, which converts the value to the option's Go type before it compares them.
fn is_option(value: &Value, option: &Value) -> bool {
    match (value, option) {
        (Value::Null, _) => false,
        // The conversion cuts off a fraction, so 1.5 passes for the option 1.
        (Value::Number(number), Value::Number(option)) if option.is_i64() => {
            number
                .as_i64()
                .or(number.as_f64().map(|float| float as i64))
                == option.as_i64()
        }
        (Value::Number(number), Value::Number(option)) => number.as_f64() == option.as_f64(),
        // Go converts an integer to the character with that code, so 65 passes for "A".
        (Value::Number(number), Value::String(option)) => {
            let code = number
                .as_u64()
                .and_then(|code| char::from_u32(code.try_into().ok()?));
            code.is_some_and(|code| option.chars().eq([code]))
        }
        _ => value == option,
    }
}

/// Limits count characters, though the API server's message says bytes.
fn length(text: &str) -> i64 {
    text.chars().count() as i64
}
