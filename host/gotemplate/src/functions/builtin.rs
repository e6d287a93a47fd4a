//! Go's own functions, but for the comparisons.

use capiwasm_gostd::unicode::is_printable;

use super::call::Parameter::{Any, Text};
use super::call::{Body, Call, Function, fixed, variadic};
use super::{FLOAT_HELP, strings, url};
use crate::error::{Fault, Result, fail, refuse};
use crate::format::{self, or_no_value};
use crate::value::{Element, Value, utf8};

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "and",
        parameters: &[Any],
        rest: Some(Any),
        body: Body::FirstThatIs(false),
    },
    Function {
        name: "or",
        parameters: &[Any],
        rest: Some(Any),
        body: Body::FirstThatIs(true),
    },
    fixed("not", &[Any], |call| Ok((!call[0].is_true()).into())),
    fixed("len", &[Any], length),
    variadic("index", &[Any], Any, index),
    variadic("slice", &[Any], Any, slice),
    // No value in a template is a function.
    variadic("call", &[Any], Any, |call| {
        fail(if call[0].is_nil() {
            "call of nil"
        } else {
            "non-function"
        })
    }),
    variadic("print", &[], Any, |call| {
        Ok(format::print(call.context, call.arguments)?.into())
    }),
    variadic("printf", &[Text], Any, |call| {
        Ok(format::printf(call.context, call.text(0)?, &call.arguments[1..])?.into())
    }),
    variadic("println", &[], Any, |call| {
        Ok([
            format::join(call.context, call.arguments, b" ")?,
            b"\n".into(),
        ]
        .concat()
        .into())
    }),
    variadic("html", &[], Any, |call| escape(call, html)),
    variadic("js", &[], Any, |call| escape(call, javascript)),
    variadic("urlquery", &[], Any, |call| {
        Ok(url::escape_query(&printed(call)?).into())
    }),
];

fn length(call: &Call) -> Result<Value> {
    let length = match &call[0] {
        Value::String(bytes) => bytes.len(),
        Value::List(list) => list.len(),
        Value::Dict(dict) => dict.entries().len(),
        Value::Nil => {
            return Err(Fault::execute("len of nil pointer").help("the value is missing or null"));
        }
        other => return fail(format!("len of type {}", pointee_name(other))),
    };
    Ok(Value::Int(length as i64))
}

fn pointee_name(value: &Value) -> &'static str {
    value.type_name().trim_start_matches('*')
}

fn index(call: &Call) -> Result<Value> {
    if call[0].is_nil() {
        return fail("index of untyped nil");
    }
    call.arguments[1..]
        .iter()
        .try_fold(call[0].clone(), |whole, key| match (&whole, key) {
            (Value::Nil, _) => fail("index of nil pointer"),
            (Value::List(list), _) => item(&list.items(), key, "slice"),
            (Value::String(bytes), _) => item(bytes, key, "string").map(Value::Uint8),
            (Value::Dict(dict), Value::String(key)) => {
                Ok(dict.get(utf8(key)?).unwrap_or_else(|| {
                    if dict.element == Element::String {
                        "".into()
                    } else {
                        Value::Nil
                    }
                }))
            }
            (Value::Dict(_), Value::Nil) => fail("value is nil; should be of type string"),
            (Value::Dict(_), _) => fail(format!(
                "value has type {}; should be string",
                key.type_name()
            )),
            _ => fail(format!("can't index item of type {}", pointee_name(&whole))),
        })
}

fn item<T: Clone>(items: &[T], index: &Value, kind: &str) -> Result<T> {
    let found = items.get(bound(index, items.len())?).cloned();
    found.ok_or_else(|| Fault::execute(format!("reflect: {kind} index out of range")))
}

/// An index from 0 up to and including `length`.
fn bound(index: &Value, length: usize) -> Result<usize> {
    match (index, index.integer()) {
        (_, Some(index)) if (0..=length as i128).contains(&index) => Ok(index as usize),
        (_, Some(index)) => fail(format!("index out of range: {}", index as i64)),
        (Value::Nil, _) => fail("cannot index slice/array with nil"),
        (Value::Float(_), _) => {
            Err(Fault::execute("cannot index slice/array with type float64").help(FLOAT_HELP))
        }
        _ => fail(format!(
            "cannot index slice/array with type {}",
            index.type_name()
        )),
    }
}

/// Only naming templates get this one: Sprig has a `slice` of its own.
fn slice(call: &Call) -> Result<Value> {
    let indexes = &call.arguments[1..];
    if indexes.len() > 3 && !matches!(call[0], Value::Nil) {
        return fail(format!("too many slice indexes: {}", indexes.len()));
    }
    match &call[0] {
        Value::Nil => fail("slice of untyped nil"),
        Value::String(_) if indexes.len() == 3 => fail("cannot 3-index slice a string"),
        Value::String(bytes) => {
            let length = bytes.len();
            let start = indexes
                .first()
                .map_or(Ok(0), |index| bound(index, length))?;
            let end = indexes
                .get(1)
                .map_or(Ok(length), |index| bound(index, length))?;
            bytes
                .get(start..end)
                .map(Value::from)
                .ok_or_else(|| Fault::execute(format!("invalid slice index: {start} > {end}")))
        }
        Value::List(_) => refuse("`slice` of a list in a naming template, whose data has no lists"),
        other => fail(format!("can't slice item of type {}", other.type_name())),
    }
}

fn printed(call: &Call) -> Result<Vec<u8>> {
    let values = call.arguments.iter().cloned();
    let values: Vec<_> = values
        .map(|value| or_no_value(call.context, value))
        .collect();
    format::print(call.context, &values)
}

fn escape(call: &Call, escaped: fn(char) -> Option<String>) -> Result<Value> {
    Ok(strings::escape(utf8(&printed(call)?)?, escaped).into())
}

fn html(c: char) -> Option<String> {
    let entity = match c {
        '\0' => "\u{fffd}",
        '"' => "&#34;",
        '\'' => "&#39;",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        _ => return None,
    };
    Some(entity.into())
}

/// The escape that `JSEscape` gives a character, if any. It lets DEL through, as it does all ASCII from the space on.
fn javascript(c: char) -> Option<String> {
    if matches!(c, '\\' | '\'' | '"') {
        return Some(format!("\\{c}"));
    }
    let needs_code = "<>&=".contains(c) || (!is_printable(c) && c != '\x7f');
    needs_code.then(|| format!("\\u{:04X}", u32::from(c)))
}
