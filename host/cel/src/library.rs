//! The functions and operators that `signatures.txt` declares.

mod convert;
mod format;
mod lists;
mod named_formats;
mod network;
mod operators;
mod optionals;
mod patterns;
mod quantity;
mod semver;
mod strings;
mod time;

pub(super) use convert::to_text;
pub(super) use format::check as check_format;
pub(super) use lists::sort_by_key;
pub(super) use patterns::search;
pub(super) use quantity::Quantity;

use super::{Budget, Evaluated, Failure, Value};

/// A library's answer, which is `None` if it has no such function for these arguments.
type Answer = Evaluated<Option<Value>>;

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Evaluated {
    if let Some(value) = operators::call(name, args, budget)? {
        return Ok(value);
    }
    // Any function may read all of a string that it is given.
    for arg in args {
        match arg {
            Value::String(text) => budget.spend_on_text(text.len())?,
            Value::Bytes(bytes) => budget.spend_on_text(bytes.len())?,
            Value::Url(url) => budget.spend_on_text(url.byte_count())?,
            _ => {}
        }
    }
    for library in [strings::call, lists::call] {
        if let Some(value) = library(name, args, budget)? {
            return Ok(value);
        }
    }
    let plain = [
        convert::call,
        optionals::call,
        time::call,
        network::call,
        quantity::call,
        semver::call,
        named_formats::call,
    ];
    let answer = plain
        .iter()
        .find_map(|library| library(name, args).transpose());
    answer.unwrap_or_else(|| Err(Failure::no_overload()))
}
