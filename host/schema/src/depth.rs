//! The bound on nesting that lets every walk in this crate be plain recursion.

use serde_json::Value;

use crate::path::Trail;
use crate::{Reason, Violation};

/// Levels of objects and arrays in a schema or a value.
const MAX_DEPTH: usize = 128;

pub(crate) fn check(value: &Value) -> Result<(), Vec<Violation>> {
    if fits(value, MAX_DEPTH) {
        return Ok(());
    }
    let detail = format!("nested more than {MAX_DEPTH} levels deep");
    Err(vec![Violation::new(
        &Trail::Root,
        Reason::Unchecked,
        detail,
    )])
}

fn fits(value: &Value, room: usize) -> bool {
    match value {
        Value::Array(items) => room > 0 && items.iter().all(|item| fits(item, room - 1)),
        Value::Object(members) => room > 0 && members.values().all(|member| fits(member, room - 1)),
        _ => true,
    }
}
