//! Go's comparisons, and `reflect.DeepEqual`.

use std::rc::Rc;

use super::FLOAT_HELP;
use super::call::Parameter::Any;
use super::call::{Call, Function, fixed, variadic};
use crate::context::Context;
use crate::error::{Fault, Result, fail, refuse};
use crate::limits::deeper;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    variadic("eq", &[Any], Any, equals_any),
    fixed("ne", &[Any, Any], |call| {
        Ok((!equal(&call[0], &call[1])?).into())
    }),
    fixed("lt", &[Any, Any], |call| {
        Ok(less(&call[0], &call[1])?.into())
    }),
    fixed("ge", &[Any, Any], |call| {
        Ok((!less(&call[0], &call[1])?).into())
    }),
    fixed("le", &[Any, Any], |call| {
        Ok(at_most(&call[0], &call[1])?.into())
    }),
    fixed("gt", &[Any, Any], |call| {
        Ok((!at_most(&call[0], &call[1])?).into())
    }),
];

fn equals_any(call: &Call) -> Result<Value> {
    if call.arguments.len() < 2 {
        return fail("missing argument for comparison");
    }
    for other in &call.arguments[1..] {
        if equal(&call[0], other)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn is_basic(value: &Value) -> bool {
    value.integer().is_some()
        || matches!(value, Value::Bool(_) | Value::Float(_) | Value::String(_))
}

fn is_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil,
        Value::Dict(dict) => dict.is_nil,
        _ => value.is_nil(),
    }
}

fn incompatible(left: &Value, right: &Value) -> Result<bool> {
    let message = format!(
        "incompatible types for comparison: {} and {}",
        left.type_name(),
        right.type_name()
    );
    let fault = Fault::execute(message);

    Err(if is_mixed(left, right) || is_mixed(right, left) {
        fault.help(FLOAT_HELP)
    } else {
        fault
    })
}

/// A variable's number is a float and a literal such as `3` is not, which is the usual cause.
fn is_mixed(float: &Value, integer: &Value) -> bool {
    matches!(float, Value::Float(_)) && integer.integer().is_some()
}

fn equal(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.integer(), right.integer()) {
        return Ok(left == right);
    }
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Float(left), Value::Float(right)) => Ok(left == right),
        (Value::String(left), Value::String(right)) => Ok(left == right),
        (Value::VersionPointer(left), Value::VersionPointer(right)) => Ok(Rc::ptr_eq(left, right)),
        (Value::Version(left), Value::Version(right)) => Ok(left == right),
        (Value::Certificate(left), Value::Certificate(right)) => Ok(left == right),
        (Value::Time(_), Value::Time(_)) => {
            refuse("the comparison of times as structs; use `.Equal`")
        }
        _ => equal_without_operator(left, right),
    }
}

/// What Go's `eq` says of two values that `==` cannot compare by content. The order of its tests
/// decides which error a template gets.
fn equal_without_operator(left: &Value, right: &Value) -> Result<bool> {
    let are_both_nil = is_nil(left) && is_nil(right);
    if left.is_nil() || right.is_nil() {
        return Ok(are_both_nil);
    }
    if is_basic(left) || is_basic(right) {
        return incompatible(left, right);
    }
    if left.kind() != right.kind() {
        return fail("non-comparable types");
    }
    // Two structs that get here have different types. A nil list or dict can be compared with any other.
    if is_nil(left) || is_nil(right) || left.kind() == "struct" {
        return Ok(are_both_nil);
    }
    Err(Fault::execute("non-comparable type").help("compare lists and dicts with `deepEqual`"))
}

fn less(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.integer(), right.integer()) {
        return Ok(left < right);
    }
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => Ok(left < right),
        (Value::String(left), Value::String(right)) => Ok(left < right),
        (left, right) if is_basic(left) && is_basic(right) && left.kind() != right.kind() => {
            incompatible(left, right)
        }
        _ => fail("invalid type for comparison"),
    }
}

fn at_most(left: &Value, right: &Value) -> Result<bool> {
    Ok(less(left, right)? || equal(left, right)?)
}

pub fn deep_equal(context: &Context, left: &Value, right: &Value, depth: usize) -> Result<bool> {
    context.budget.spend(1)?;
    if left.type_name() != right.type_name() || is_nil(left) != is_nil(right) {
        return Ok(false);
    }

    match (left, right) {
        (Value::List(left), Value::List(right)) => Ok(left.is_same(right)
            || (left.len() == right.len()
                && all_equal(
                    context,
                    left.items().iter().zip(right.items().iter()),
                    depth,
                )?)),
        (Value::Dict(left), Value::Dict(right)) if left.identity() == right.identity() => Ok(true),
        (Value::Dict(left), Value::Dict(right)) => {
            let (left, right) = (context.entries(left)?, context.entries(right)?);
            let pairs = left.iter().zip(&right);
            Ok(left.len() == right.len()
                && pairs.clone().all(|(left, right)| left.0 == right.0)
                && all_equal(
                    context,
                    pairs.map(|(left, right)| (&left.1, &right.1)),
                    depth,
                )?)
        }
        (Value::VersionPointer(left), Value::VersionPointer(right)) => Ok(left == right),
        _ => {
            context.budget.spend_bytes(left.text_bytes())?;
            equal(left, right)
        }
    }
}

/// For the members of two lists or dicts that are at `depth`.
fn all_equal<'v>(
    context: &Context,
    pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
    depth: usize,
) -> Result<bool> {
    for (left, right) in pairs {
        if !deep_equal(context, left, right, deeper(depth)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}
