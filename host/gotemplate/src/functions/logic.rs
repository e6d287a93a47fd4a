//! Sprig's defaults, conditions and reflection.

use super::call::Parameter::{Any, Bool, Text};
use super::call::{Function, fixed, variadic};
use super::compare::deep_equal;
use crate::error::fail;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    variadic("default", &[Any], Any, |call| {
        Ok(call
            .arguments
            .get(1)
            .filter(|given| given.is_true())
            .unwrap_or(&call[0])
            .clone())
    }),
    fixed("empty", &[Any], |call| Ok((!call[0].is_true()).into())),
    variadic("coalesce", &[], Any, |call| {
        Ok(call
            .arguments
            .iter()
            .find(|value| value.is_true())
            .cloned()
            .unwrap_or(Value::Nil))
    }),
    variadic("all", &[], Any, |call| {
        Ok(call.arguments.iter().all(Value::is_true).into())
    }),
    variadic("any", &[], Any, |call| {
        Ok(call.arguments.iter().any(Value::is_true).into())
    }),
    fixed("ternary", &[Any, Any, Bool], |call| {
        Ok(call[usize::from(!call[2].is_true())].clone())
    }),
    fixed("fail", &[Text], |call| {
        fail(String::from_utf8_lossy(call.bytes(0)))
    }),
    fixed("deepEqual", &[Any, Any], |call| {
        Ok(deep_equal(call.context, &call[0], &call[1], 0)?.into())
    }),
    fixed("typeOf", &[Any], |call| Ok(call[0].type_name().into())),
    fixed("kindOf", &[Any], |call| Ok(call[0].kind().into())),
    fixed("typeIs", &[Text, Any], |call| {
        Ok((call.bytes(0) == call[1].type_name().as_bytes()).into())
    }),
    fixed("kindIs", &[Text, Any], |call| {
        Ok((call.bytes(0) == call[1].kind().as_bytes()).into())
    }),
    fixed("typeIsLike", &[Text, Any], |call| {
        let name = call[1].type_name();
        Ok([name, name.trim_start_matches('*')]
            .map(str::as_bytes)
            .contains(&call.bytes(0))
            .into())
    }),
];
