//! JSON read into the Go types of a kubeadm kind, and written from them.
//!
//! A *decoded* object is JSON that has a field exactly if the Go struct's field is not zero. So it
//! keeps an empty list, which is not nil, and `false` behind a pointer. A field that the Go types
//! lack stays as it is, since a user's own CRD may have it.

use capiwasm_gostd::time;
use capiwasm_manifest::FieldPath;
use chrono::SecondsFormat;
use serde_json::Value;

use super::facts::{Facts, Field, Fields, Text};
use super::{Kind, Version};
use crate::api::duration::parse_seconds;
use crate::json;
use crate::kinds::Fault;

/// The Go types of one kind in one version.
#[derive(Clone, Copy)]
pub struct Codec {
    facts: &'static Facts,
    kind: Kind,
}

impl Codec {
    pub fn new(kind: Kind, version: Version) -> Self {
        Self {
            facts: Facts::of(version),
            kind,
        }
    }

    /// As `json.Unmarshal`. Text that Go [cannot read](Self::unreadable) stays as it is.
    pub fn decode(self, object: &mut Value) {
        self.each_struct(object, &decode_struct);
    }

    /// As `json.Marshal`, of a decoded object.
    pub fn encode(self, object: &mut Value) {
        self.each_struct(object, &encode_struct);
    }

    /// Fills in the CRD's defaults, without the cost of compiling its schema.
    pub fn fill_defaults(self, object: &mut Value) {
        self.each_struct(object, &fill_struct);
    }

    /// The fields that a CRD admits as strings, and on which decoding fails.
    pub fn unreadable(self, object: &Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        let spec = &self.facts.of_kind(self.kind)["spec"];
        let mut at = json::field_path("spec");
        self.find_unreadable(spec, &object["spec"], &mut at, &mut faults);
        faults
    }

    fn find_unreadable(
        self,
        field: &Field,
        value: &Value,
        at: &mut FieldPath,
        faults: &mut Vec<Fault>,
    ) {
        match value {
            Value::String(text) => {
                let fault = field.go.text.and_then(|form| form.fault(text));
                faults.extend(fault.map(|fault| (at.clone(), fault.into())));
            }
            Value::Array(items) => {
                let Some(item_field) = &field.items else {
                    return;
                };
                for (index, item) in items.iter().enumerate() {
                    at.push(index);
                    self.find_unreadable(item_field, item, at, faults);
                    at.pop();
                }
            }
            Value::Object(members) => {
                let fields = self.facts.fields(field);
                for (name, member) in members {
                    if let Some(field) = fields.and_then(|fields| fields.get(name)) {
                        at.push(name.as_str());
                        self.find_unreadable(field, member, at, faults);
                        at.pop();
                    }
                }
            }
            _ => {}
        }
    }

    /// Visits every struct in an object, the inner ones first.
    fn each_struct(self, object: &mut Value, visit: &impl Fn(&Fields, &mut Members)) {
        self.descend(self.facts.of_kind(self.kind), object, visit);
    }

    fn descend(self, fields: &Fields, value: &mut Value, visit: &impl Fn(&Fields, &mut Members)) {
        let Some(members) = value.as_object_mut() else {
            return;
        };
        for (name, member) in members.iter_mut() {
            let Some(field) = fields.get(name) else {
                continue;
            };
            if let Some(inner) = self.facts.fields(field) {
                self.descend(inner, member, visit);
            } else if let Some(inner) = field
                .items
                .as_ref()
                .and_then(|item| self.facts.fields(item))
            {
                for item in member.as_array_mut().into_iter().flatten() {
                    self.descend(inner, item, visit);
                }
            }
        }
        visit(fields, members);
    }
}

type Members = serde_json::Map<String, Value>;

fn decode_struct(fields: &Fields, members: &mut Members) {
    members.retain(|name, member| {
        let Some(field) = fields.get(name) else {
            return true;
        };
        if let Some(canonical) = field.go.text.and_then(|form| form.canonical(member)) {
            *member = canonical.into();
        }
        !is_zero(field, member)
    });
}

/// Whether Go would hold the value as the zero of the field's type, and so not tell it from none.
fn is_zero(field: &Field, value: &Value) -> bool {
    if field.go.pointer {
        return value.is_null();
    }
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(_) => *value == 0,
        Value::String(text) => text.is_empty() || field.go.unset.as_ref() == Some(value),
        // An empty slice or map is not nil.
        Value::Array(_) => false,
        Value::Object(members) => members.is_empty() && field.is_struct(),
    }
}

fn encode_struct(fields: &Fields, members: &mut Members) {
    members.retain(|name, member| {
        fields
            .get(name)
            .is_none_or(|field| is_written(field, member))
    });
    for (name, field) in fields {
        if let Some(unset) = &field.go.unset {
            members.entry(name).or_insert_with(|| unset.clone());
        }
    }
}

/// `omitempty` leaves out an empty list or map, but never a struct that is not zero.
fn is_written(field: &Field, value: &Value) -> bool {
    !json::is_empty(value) || field.is_struct() || field.go.pointer || field.go.keeps_empty
}

fn fill_struct(fields: &Fields, members: &mut Members) {
    for (name, field) in fields {
        if let Some(default) = &field.default
            && members.get(name).is_none_or(Value::is_null)
        {
            members.insert(name.clone(), default.clone());
        }
    }
}

impl Text {
    /// The text that Go writes for a value, where that can differ from what it read.
    fn canonical(self, value: &Value) -> Option<String> {
        match self {
            Self::Time => {
                let time = time::timestamp(value.as_str()?)?.to_utc();
                Some(time.to_rfc3339_opts(SecondsFormat::Secs, true))
            }
            Self::Quantity => value.as_i64().map(|number| number.to_string()),
            Self::Duration | Self::Token => None,
        }
    }

    fn fault(self, text: &str) -> Option<&'static str> {
        match self {
            Self::Duration if parse_seconds(text).is_none() => {
                Some("must be a duration as Go writes it, such as `90s` or `1h30m`")
            }
            Self::Time if time::timestamp(text).is_none() => {
                Some("must be a time such as 2030-01-31T12:00:00Z")
            }
            Self::Token if !is_bootstrap_token(text) => {
                Some("must be 6 lowercase letters or digits, a dot, and 16 more")
            }
            _ => None,
        }
    }
}

/// See `NewBootstrapTokenString`.
fn is_bootstrap_token(text: &str) -> bool {
    text.split_once('.').is_some_and(|(id, secret)| {
        let mut bytes = id.bytes().chain(secret.bytes());
        id.len() == 6
            && secret.len() == 16
            && bytes.all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    })
}
