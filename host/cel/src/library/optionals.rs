//! Optional values. `or` and `orValue` are lazy, and so belong to the evaluator.

use super::Answer;
use crate::{Value, fail};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    Ok(Some(match (name, args) {
        ("optional.none", []) => Value::optional(None),
        ("optional.ofNonZeroValue", [value]) if is_zero(value) => Value::optional(None),
        ("optional.of" | "optional.ofNonZeroValue", [value]) => {
            Value::optional(Some(value.clone()))
        }
        ("hasValue", [Value::Optional(inner)]) => Value::Bool(inner.is_some()),
        ("value", [Value::Optional(Some(inner))]) => inner.read()?,
        ("value", [Value::Optional(None)]) => return fail("optional.none() dereference"),
        ("first", [Value::List(list)]) => {
            Value::optional(list.items.first().map(Value::read).transpose()?)
        }
        ("last", [Value::List(list)]) => {
            Value::optional(list.items.last().map(Value::read).transpose()?)
        }
        _ => return Ok(None),
    }))
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(list) => list.items.is_empty(),
        Value::Map(map) => map.entries.is_empty(),
        _ => value.as_whole_number() == Some(0),
    }
}
