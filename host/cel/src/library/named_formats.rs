//! `format.dns1123Label().validate(text)` and the other named formats.

use capiwasm_gostd::{formats, names};

use super::Answer;
use crate::Value;

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    Ok(match (name, args) {
        ("format.named", [Value::String(name)]) => Some(Value::optional(named(name))),
        ("validate", [Value::Format(name), Value::String(text)]) => {
            faults(name, text).map(|faults| {
                Value::optional(
                    (!faults.is_empty()).then(|| Value::list(faults.iter().map(Value::text))),
                )
            })
        }
        _ => name
            .strip_prefix("format.")
            .filter(|_| args.is_empty())
            .and_then(named),
    })
}

/// The format of this name, if there is one.
fn named(name: &str) -> Option<Value> {
    faults(name, "").map(|_| Value::Format(name.into()))
}

/// What is wrong with `text`, or `None` if there is no such format.
fn faults(format: &str, text: &str) -> Option<Vec<String>> {
    let complaint = match format {
        "dns1123Label" => return Some(names::dns1123_label(text)),
        "dns1123Subdomain" => return Some(names::dns1123_subdomain(text)),
        "dns1035Label" => return Some(names::dns1035_label(text)),
        "qualifiedName" => return Some(names::qualified_name(text)),
        "labelValue" => return Some(names::label_value(text)),
        "dns1123LabelPrefix" | "dns1123SubdomainPrefix" | "dns1035LabelPrefix" => {
            // Kubernetes puts a letter in place of a trailing dash and the character before it.
            let masked = match text.char_indices().nth_back(1) {
                Some((end, _)) if text.ends_with('-') => format!("{}a", &text[..end]),
                _ => text.to_owned(),
            };
            return faults(format.trim_end_matches("Prefix"), &masked);
        }
        "uri" => "invalid URI",
        "uuid" => "does not match the UUID format",
        "byte" => "invalid base64",
        "date" => "invalid date",
        "datetime" => "invalid datetime",
        _ => return None,
    };
    Some(if formats::check_for(format)?(text) {
        Vec::new()
    } else {
        vec![complaint.to_owned()]
    })
}
