//! `matches`, `find` and `findAll`.

use std::collections::HashSet;

use capiwasm_gostd::{Error, regexp};

use super::strings::at_most;
use crate::{Budget, Evaluated, Failure, Value};

/// The cost of compiling a pattern that was put together at run time.
const COMPILING: usize = 2_000;
/// More literal patterns than this may push each other out of the cache.
const STAY_COMPILED: usize = 32;

pub(crate) fn search(
    name: &str,
    args: &[Value],
    literals: &HashSet<String>,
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
    if !literals.contains(&**pattern) || literals.len() > STAY_COMPILED {
        budget.spend(COMPILING)?;
    }
    Ok(match name {
        "matches" => Value::Bool(regexp::is_match(pattern, text).map_err(failure)?),
        "find" => Value::text(
            regexp::find_all(pattern, text, 1)
                .map_err(failure)?
                .concat(),
        ),
        _ => {
            let found = regexp::find_all(pattern, text, at_most(limit)?).map_err(failure)?;
            budget.spend(found.len())?;
            Value::list(found.iter().map(Value::text))
        }
    })
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Invalid(why) => Failure::Error(why),
        why => Failure::Unsupported(format!("this use of a pattern ({why})")),
    }
}
