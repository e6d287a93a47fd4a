//! Whether Helm can validate values without fetching anything.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Whether a `values.schema.json` refers only to its own parts, and to a draft that Helm has built in.
pub fn is_self_contained(schema: &[u8]) -> bool {
    serde_json::from_slice(schema).is_ok_and(|schema| refers_inward(&schema))
}

fn refers_inward(value: &Value) -> bool {
    static DRAFT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$";
        Regex::new(pattern).expect("a valid pattern")
    });
    match value {
        Value::Array(items) => items.iter().all(refers_inward),
        Value::Object(members) => {
            members
                .iter()
                .all(|(key, member)| match (key.as_str(), member) {
                    ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(to)) => {
                        to.starts_with('#')
                    }
                    ("$schema", Value::String(draft)) => DRAFT.is_match(draft),
                    _ => refers_inward(member),
                })
        }
        _ => true,
    }
}
