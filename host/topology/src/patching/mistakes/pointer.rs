//! JSON pointers, as text.

use capiwasm_protocol::carried::Copied;
use serde_json::Value;

/// As [`Value::pointer`], which allocates twice for each segment. This runs for every operation.
pub fn get<'a>(document: &'a Value, pointer: &str) -> Option<&'a Value> {
    if pointer.contains('~') {
        return document.pointer(pointer);
    }
    let mut segments = pointer.split('/').skip(1);
    segments.try_fold(document, |parent, segment| match parent {
        Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
        _ => parent.get(segment),
    })
}

/// The pointer of keys that are joined with dots.
pub fn of_keys(keys: &str) -> String {
    format!("/{}", keys.replace('.', "/"))
}

pub fn child(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// What follows `parent` in `pointer`, if that is `parent` itself or a field below it.
pub fn below<'a>(pointer: &'a str, parent: &str) -> Option<&'a str> {
    let rest = pointer.strip_prefix(parent)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

/// Where the field at `pointer` of a template is in its object, if the controller copies it.
pub fn in_object(pointer: &str, copied: &[Copied]) -> Option<String> {
    copied
        .iter()
        .find_map(|field| Some(of_keys(field.to) + below(pointer, &of_keys(field.from))?))
}
