//! The strings at a pattern of paths.

use capiwasm_sdk::prelude::Value;

/// The strings that `pattern` matches below `root`, each with its path. In `users.*.name` the `*`
/// is any entry of a list or a map, and a final `**` is anything at any depth.
///
/// A value of another type is passed over: an error here could not be excepted as a rule can.
pub fn select<'a>(root: &'a Value, pattern: &str) -> Vec<(String, &'a str)> {
    let mut found = Vec::new();
    collect(root, pattern, String::new(), &mut found);
    found
}

fn collect<'a>(value: &'a Value, pattern: &str, path: String, found: &mut Vec<(String, &'a str)>) {
    let (step, rest) = match pattern.split_once('.') {
        Some(parts) => parts,
        None if pattern == "**" => ("*", pattern),
        None => (pattern, ""),
    };
    match value {
        Value::String(text) if matches!(pattern, "" | "**") => found.push((path, text.as_str())),
        Value::Array(items) if step == "*" => {
            for (index, item) in items.iter().enumerate() {
                collect(item, rest, format!("{path}[{index}]"), found);
            }
        }
        Value::Object(fields) if step == "*" => {
            for (key, field) in fields {
                collect(field, rest, below(&path, key), found);
            }
        }
        Value::Object(fields) => {
            if let Some(field) = fields.get(step) {
                collect(field, rest, below(&path, step), found);
            }
        }
        _ => {}
    }
}

fn below(path: &str, key: &str) -> String {
    if key.contains('.') {
        format!("{path}[{key:?}]")
    } else if path.is_empty() {
        key.into()
    } else {
        [path, ".", key].concat()
    }
}
