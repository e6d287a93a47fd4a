//! `matches`, `find` and `findAll`.

use std::collections::HashMap;

use regex::Regex;

use super::strings::at_most;
use crate::cel::{Budget, Evaluated, Failure, Value};
use crate::go;

/// The cost of compiling a pattern that was put together at run time.
const COMPILING: usize = 10_000;

pub(in crate::cel) fn search(
    name: &str,
    args: &[Value],
    literals: &HashMap<String, Regex>,
    budget: &mut Budget,
) -> Evaluated {
    let [Value::String(text), Value::String(pattern), limit @ ..] = args else {
        return Err(Failure::no_overload());
    };
    budget.spend(
        (text.len() + 1)
            .div_ceil(10)
            .saturating_mul(pattern.len().div_ceil(4)),
    )?;
    let compiled;
    let regex = match literals.get(&**pattern) {
        Some(regex) => regex,
        None => {
            budget.spend(COMPILING)?;
            compiled = go::regexp(pattern).map_err(Failure::Error)?;
            &compiled
        }
    };
    Ok(match name {
        "matches" => Value::Bool(regex.is_match(text)),
        "find" => Value::text(regex.find(text).map_or("", |found| found.as_str())),
        _ => Value::list(
            regex
                .find_iter(text)
                .take(at_most(limit)?)
                .map(|found| Value::text(found.as_str())),
        ),
    })
}
