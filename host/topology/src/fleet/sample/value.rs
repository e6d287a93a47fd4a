//! A value that a variable's schema is likely to accept.

use capiwasm_schema::Variable;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

use super::Extent;

/// No made-up text is longer, and no made-up value has more parts, whatever the schema demands.
const MAX_SIZE: usize = 4096;

pub fn of(variable: &Variable, extent: Extent) -> Value {
    let schema = &variable.canonical()["schema"]["openAPIV3Schema"];
    // Nothing has checked that an example fits its schema.
    let choices = [(extent, true), (extent, false), (Extent::Required, false)];
    let values = choices.map(|(extent, uses_examples)| {
        let mut maker = Maker {
            extent,
            uses_examples,
            parts: 0,
        };
        maker.value(schema)
    });
    let valid = values.iter().find(|value| {
        let mut defaulted = (*value).clone();
        variable.apply_defaults(&mut defaulted);
        variable.validate(&defaulted, None).is_empty()
    });
    valid.unwrap_or(&values[0]).clone()
}

struct Maker {
    extent: Extent,
    uses_examples: bool,
    parts: usize,
}

impl Maker {
    fn value(&mut self, schema: &Value) -> Value {
        self.parts += 1;
        let example = schema.get("example").filter(|_| self.uses_examples);
        if let Some(given) = schema.get("default").or(example).or(schema["enum"].get(0)) {
            return given.clone();
        }
        if self.parts > MAX_SIZE {
            return Value::Null;
        }
        match schema["type"].as_str() {
            Some("object") => self.object(schema),
            Some("array") => {
                let least = size(schema, "minItems").max(usize::from(self.extent == Extent::All));
                (0..least).map(|_| self.value(&schema["items"])).collect()
            }
            Some("boolean") => false.into(),
            Some("integer" | "number") => number(schema).into(),
            Some(_) => text(schema).into(),
            None if schema["x-kubernetes-int-or-string"] == true => 1.into(),
            None => json!({}),
        }
    }

    fn object(&mut self, schema: &Value) -> Value {
        let alternatives = [schema, &schema["oneOf"][0], &schema["anyOf"][0]];
        let required: Vec<_> = alternatives
            .iter()
            .filter_map(|one| one["required"].as_array())
            .flatten()
            .collect();
        let mut members = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_wanted = self.extent == Extent::All
                || required.iter().any(|required| *required == name)
                || members.len() < size(schema, "minProperties");
            if is_wanted && property.get("default").is_none() {
                members.insert(name.clone(), self.value(property));
            }
        }
        if schema["additionalProperties"].is_object() {
            for number in members.len()..size(schema, "minProperties") {
                members.insert(
                    format!("key{number}"),
                    self.value(&schema["additionalProperties"]),
                );
            }
        }
        members.into()
    }
}

fn size(schema: &Value, keyword: &str) -> usize {
    schema[keyword]
        .as_u64()
        .map_or(0, |size| size.min(MAX_SIZE as u64) as usize)
}

/// 1, or the nearest that the bounds allow.
fn number(schema: &Value) -> i64 {
    // In OpenAPI 3.0, `exclusiveMinimum` and `exclusiveMaximum` are flags.
    let least = schema["minimum"].as_i64().map_or(i64::MIN, |bound| {
        bound.saturating_add((schema["exclusiveMinimum"] == true).into())
    });
    let most = schema["maximum"].as_i64().map_or(i64::MAX, |bound| {
        bound.saturating_sub((schema["exclusiveMaximum"] == true).into())
    });
    1.max(least).min(most)
}

fn text(schema: &Value) -> String {
    if let Some(pattern) = schema["pattern"]
        .as_str()
        .and_then(|pattern| regex_syntax::parse(pattern).ok())
    {
        let tries = [0, 1, size(schema, "minLength")].map(|repeats| {
            let mut text = String::new();
            add_match(&pattern, repeats, &mut text);
            text
        });
        let least = size(schema, "minLength").max(1);
        return tries
            .into_iter()
            .find(|text| text.len() >= least)
            .unwrap_or_default();
    }
    let word = match schema["format"].as_str().unwrap_or_default() {
        "byte" => "c2FtcGxl",
        "cidr" => "192.0.2.0/24",
        "date" => "2000-01-01",
        "date-time" | "datetime" => "2000-01-01T00:00:00Z",
        "duration" => "1m",
        "email" => "sample@example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "mac" => "02:00:00:00:00:01",
        "uri" => "https://example.com",
        "uuid" | "uuid4" => "00000000-0000-4000-8000-000000000000",
        _ => "sample",
    };
    let mut text = format!("{word:x<width$}", width = size(schema, "minLength"));
    if schema.get("maxLength").is_some() {
        text.truncate(size(schema, "maxLength"));
    }
    text
}

/// Adds text that matches, taking each repetition `repeats` times where it may.
fn add_match(pattern: &Hir, repeats: usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.ranges();
            let mut liked = ['a', '1', 'A'].into_iter();
            let liked = liked.find(|c| {
                ranges
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            });
            text.extend(liked.or(ranges.first().map(|range| range.start())));
        }
        HirKind::Class(Class::Bytes(_)) => text.push('a'),
        HirKind::Capture(capture) => add_match(&capture.sub, repeats, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| add_match(part, repeats, text)),
        HirKind::Alternation(choices) => {
            let mut longer = choices
                .iter()
                .filter(|choice| choice.properties().minimum_len() != Some(0));
            add_match(longer.next().unwrap_or(&choices[0]), repeats, text);
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(MAX_SIZE, |most| most as usize);
            let mut once = String::new();
            add_match(&repetition.sub, repeats, &mut once);
            let times = repeats.max(repetition.min as usize).min(most);
            *text += &once.repeat(times.min(MAX_SIZE / once.len().max(1)));
        }
    }
}
