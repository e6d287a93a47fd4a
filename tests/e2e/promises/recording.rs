//! Turns today's output into a recording, which leaves out what is not promised.

use serde_json::{Map, Value};

/// Their text is wording, the spelling of a path, or a hash that follows the toolchain.
const FREE_TEXTS: [&str; 10] = [
    "difference",
    "digest",
    "error",
    "file",
    "help",
    "manifestDigest",
    "message",
    "notes",
    "timestamp",
    "why",
];
/// They follow the speed of the sandbox, its default limits, or which token a message points at.
const FREE_NUMBERS: [&str; 8] = [
    "column",
    "duration_ms",
    "fuel",
    "fuelLimit",
    "line",
    "memory",
    "memoryLimit",
    "size",
];
/// Of the objects that `manifests` prints, only names, labels and ports are promised.
const INSTALLED: [&str; 15] = [
    "apiVersion",
    "clientConfig",
    "containerPort",
    "containers",
    "items",
    "kind",
    "metadata",
    "name",
    "namespace",
    "path",
    "port",
    "service",
    "spec",
    "template",
    "webhooks",
];

/// `value`, which is under `key`, with `"<text>"` and `"<number>"` for what may change.
pub fn promised(key: &str, value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let members = members.iter();
            members
                .map(|(key, member)| (key.clone(), promised(key, member)))
                .collect::<Map<_, _>>()
                .into()
        }
        // How many remarks a message has is part of its wording.
        Value::Array(items) if key == "notes" && value[0].is_string() => {
            vec![promised(key, &items[0])].into()
        }
        Value::Array(items) => items.iter().map(|item| promised(key, item)).collect(),
        Value::String(text) if FREE_TEXTS.contains(&key) || is_free(text) => "<text>".into(),
        Value::Number(_) if FREE_NUMBERS.contains(&key) => "<number>".into(),
        _ => value.clone(),
    }
}

/// Several words are wording. An address or a temporary folder differs between runs, and a path may get tidier.
fn is_free(text: &str) -> bool {
    text.contains(' ')
        || text.contains("127.0.0.1")
        || text.contains("/.tmp")
        || text.contains("/../")
}

/// What is promised of the output of `manifests`.
pub fn installed(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members
                .iter()
                .filter_map(|(key, member)| match key.as_str() {
                    "labels" | "ports" => Some((key.clone(), member.clone())),
                    _ => INSTALLED
                        .contains(&key.as_str())
                        .then(|| (key.clone(), installed(member))),
                });
            kept.collect::<Map<_, _>>().into()
        }
        Value::Array(items) => items.iter().map(installed).collect(),
        _ => value.clone(),
    }
}
