//! Checks of names, labels and annotations, with messages that are shorter than the API server's.

use capiwasm_gostd::names::{
    MAX_ANNOTATION_BYTES, is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name,
};
use capiwasm_manifest::FieldPath;
use serde_json::Value;

use super::Field;
use crate::Report;

const NOT_A_STRING: &str = "must be a string; quote it";
pub const SUBDOMAIN_RULE: &str = "up to 253 lowercase letters, digits, `-` and `.`, with a letter or digit at both ends and beside each dot";
pub const LABEL_VALUE_RULE: &str =
    "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at both ends";
pub const KEY_RULE: &str = "an optional DNS name and `/`, then up to 63 letters, digits, `-`, `_` and `.`, \
    with a letter or digit at both ends";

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
            let fault = entry_fault(key, value, is_label);
            faults.extend(fault.map(|fault| (FieldPath::keys([section, key]), fault)));
        }
        if !is_label && bytes > MAX_ANNOTATION_BYTES {
            faults.push((
                FieldPath::keys([section]),
                format!("may contain at most {MAX_ANNOTATION_BYTES} bytes"),
            ));
        }
    }
    faults
}

/// See `ValidateLabels` and `ValidateAnnotations`. Only an annotation's key may have capitals in its prefix.
fn entry_fault(key: &str, value: &Value, is_label: bool) -> Option<String> {
    let is_valid_key =
        is_qualified_name(key) || !is_label && is_qualified_name(&key.to_lowercase());
    if !is_valid_key {
        return Some(format!("a key must be {KEY_RULE}"));
    }
    match value {
        Value::String(text) if is_label && !is_label_value(text) => {
            Some(format!("a label's value must be {LABEL_VALUE_RULE}"))
        }
        // Go decodes a null as an empty string.
        Value::String(_) | Value::Null => None,
        _ => Some(NOT_A_STRING.into()),
    }
}

pub fn check_metadata(metadata: &Field, report: &mut Report) {
    for (path, fault) in metadata_faults(metadata.value) {
        report.add(metadata.below(&path).error(fault));
    }
}

/// Checks an object's own `metadata`.
pub fn check_identity(metadata: &Field, report: &mut Report) {
    // YAML reads an unquoted `name: 123` as a number.
    for field in ["name", "namespace"].map(|key| metadata.get(key)) {
        if !field.value.is_string() && !field.value.is_null() {
            return report.add(field.error(NOT_A_STRING));
        }
    }
    if !is_dns_subdomain(metadata.text("name")) {
        report.add(
            metadata
                .get("name")
                .error(format_args!("a name must be {SUBDOMAIN_RULE}")),
        );
    }
    let namespace = metadata.text("namespace");
    if !is_dns_label(namespace) {
        report.add(metadata.get("namespace").error(format_args!(
            "{namespace:?} is not a namespace: up to 63 lowercase letters, digits and `-`"
        )));
    }
    check_metadata(metadata, report);
}
