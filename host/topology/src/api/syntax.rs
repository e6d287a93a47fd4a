//! Kubernetes' rules for names, labels and annotations.

use std::net::IpAddr;

use capiwasm_manifest::FieldPath;
use serde_json::Value;

use super::Field;
use crate::Report;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

const NOT_A_STRING: &str = "must be a string; quote it";
pub const SUBDOMAIN_RULE: &str = "up to 253 lowercase letters, digits, `-` and `.`, with a letter or digit at both ends and beside each dot";
pub const LABEL_VALUE_RULE: &str =
    "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at both ends";
pub const KEY_RULE: &str = "an optional DNS name and `/`, then up to 63 letters, digits, `-`, `_` and `.`, \
    with a letter or digit at both ends";

fn is_word(text: &str, is_end: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()]
        .iter()
        .all(|end| end.is_some_and(|end| is_end(*end)))
        && bytes
            .iter()
            .all(|byte| is_end(*byte) || inner.contains(byte))
}

pub fn is_subdomain(name: &str) -> bool {
    let is_end = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    name.len() <= 253 && name.split('.').all(|label| is_word(label, is_end, b"-"))
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty()
        || value.len() <= 63 && is_word(value, |byte| byte.is_ascii_alphanumeric(), b"-_.")
}

pub fn is_qualified_name(key: &str) -> bool {
    let (prefix, name) = key
        .split_once('/')
        .map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_subdomain) && !name.is_empty() && is_label_value(name)
}

pub fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        let bits = address
            .parse()
            .map(|address: IpAddr| if address.is_ipv4() { 32 } else { 128 });
        !length.starts_with('+')
            && matches!((bits, length.parse::<u8>()), (Ok(bits), Ok(length)) if length <= bits)
    })
}

/// What is wrong with the `labels` and `annotations` of `metadata`, each with its path from there.
pub fn metadata_faults(metadata: &Value) -> Vec<(FieldPath, String)> {
    let mut faults = Vec::new();
    for (section, is_label) in [("labels", true), ("annotations", false)] {
        let entries = match &metadata[section] {
            Value::Null => continue,
            Value::Object(entries) => entries,
            _ => {
                faults.push((
                    FieldPath::keys([section]),
                    "must be a map of strings".into(),
                ));
                continue;
            }
        };
        let mut bytes = 0;
        for (key, value) in entries {
            bytes += key.len() + value.as_str().map_or(0, str::len);
            let is_valid_key =
                is_qualified_name(key) || !is_label && is_qualified_name(&key.to_lowercase());
            let fault = match value {
                _ if !is_valid_key => format!("a key must be {KEY_RULE}"),
                Value::String(text) if is_label && !is_label_value(text) => {
                    format!("a label's value must be {LABEL_VALUE_RULE}")
                }
                Value::String(_) | Value::Null => continue,
                _ => NOT_A_STRING.into(),
            };
            faults.push((FieldPath::keys([section, key]), fault));
        }
        if !is_label && bytes > MAX_ANNOTATION_BYTES {
            faults.push((
                FieldPath::keys([section]),
                format!("may hold at most {MAX_ANNOTATION_BYTES} bytes"),
            ));
        }
    }
    faults
}

pub fn check_metadata(metadata: &Field, report: &mut Report) {
    for (path, fault) in metadata_faults(metadata.value) {
        report.add(metadata.below(&path).error(fault));
    }
}

/// Checks an object's own `metadata`.
pub fn check_identity(metadata: &Field, report: &mut Report) {
    let identity = ["name", "namespace"].map(|key| metadata.get(key));
    let is_text = |field: &Field| field.value.is_string() || field.value.is_null();
    if let Some(field) = identity.iter().find(|field| !is_text(field)) {
        return report.add(field.error(NOT_A_STRING));
    }
    if !is_subdomain(metadata.text("name")) {
        report.add(
            metadata
                .get("name")
                .error(format_args!("a name must be {SUBDOMAIN_RULE}")),
        );
    }
    let namespace = metadata.text("namespace");
    if !is_subdomain(namespace) || namespace.contains('.') || namespace.len() > 63 {
        report.add(metadata.get("namespace").error(format_args!(
            "{namespace:?} is not a namespace: up to 63 lowercase letters, digits and `-`"
        )));
    }
    check_metadata(metadata, report);
}
