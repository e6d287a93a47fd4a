//! Arithmetic, comparison and membership.

use super::{Answer, time};
use crate::ListType;
use crate::compare::contains;
use crate::value::List;
use crate::{Budget, Evaluated, Failure, Value, fail};

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Answer {
    use Value::{Bool, Bytes, Double, Duration, Int, Timestamp, Uint};
    Ok(Some(match (name, args) {
        ("!_", [Bool(truth)]) => Bool(!truth),
        ("-_", [Int(number)]) => Int(narrow(-i128::from(*number))?),
        ("-_", [Double(number)]) => Double(-number),
        ("_==_", [left, right]) => Bool(left.equals(right, budget)?),
        ("_!=_", [left, right]) => Bool(!left.equals(right, budget)?),
        ("_<_" | "isLessThan", [left, right]) => Bool(left.order(right, budget)?.is_lt()),
        ("_>_" | "isGreaterThan", [left, right]) => Bool(left.order(right, budget)?.is_gt()),
        ("_<=_", [left, right]) => Bool(left.order(right, budget)?.is_le()),
        ("_>=_", [left, right]) => Bool(left.order(right, budget)?.is_ge()),
        ("compareTo", [left, right]) => Int(left.order(right, budget)? as i64),
        ("@in", [item, Value::List(list)]) => Bool(contains(&list.items, item, budget)?),
        ("@in", [key, Value::Map(map)]) => Bool(map.get(key)?.is_some()),
        ("_+_", [Value::String(left), Value::String(right)]) => {
            budget.spend_on_text(left.len() + right.len())?;
            Value::text([&**left, right].concat())
        }
        ("_+_", [Bytes(left), Bytes(right)]) => {
            budget.spend_on_text(left.len() + right.len())?;
            Bytes([&**left, right].concat().into())
        }
        ("_+_", [Value::List(left), Value::List(right)]) => concatenate(left, right, budget)?,
        ("_+_", [Timestamp(at), Duration(by)] | [Duration(by), Timestamp(at)]) => {
            time::shift(at, (*by).into())?
        }
        ("_-_", [Timestamp(at), Duration(by)]) => time::shift(at, -i128::from(*by))?,
        ("_-_", [Timestamp(end), Timestamp(start)]) => {
            Duration(narrow(time::nanos(end) - time::nanos(start))?)
        }
        ("_+_" | "_-_", [Duration(left), Duration(right)]) => {
            Duration(narrow(whole(name, *left, *right)?)?)
        }
        ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", [Int(left), Int(right)]) => {
            Int(narrow(whole(name, *left, *right)?)?)
        }
        ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", [Uint(left), Uint(right)]) => {
            Uint(unsigned(whole(name, *left, *right)?)?)
        }
        ("_+_", [Double(left), Double(right)]) => Double(left + right),
        ("_-_", [Double(left), Double(right)]) => Double(left - right),
        ("_*_", [Double(left), Double(right)]) => Double(left * right),
        ("_/_", [Double(left), Double(right)]) => Double(left / right),
        _ => return Ok(None),
    }))
}

pub(super) fn narrow(number: i128) -> Evaluated<i64> {
    number.try_into().or_else(|_| fail("integer overflow"))
}

pub(super) fn unsigned(number: i128) -> Evaluated<u64> {
    number
        .try_into()
        .or_else(|_| fail("unsigned integer overflow"))
}

/// Integer arithmetic in 128 bits. The caller narrows the result, and so finds any overflow.
fn whole<T: Into<i128>>(operator: &str, left: T, right: T) -> Evaluated<i128> {
    let (left, right): (i128, i128) = (left.into(), right.into());
    match (operator, right) {
        ("_+_", _) => Ok(left + right),
        ("_-_", _) => Ok(left - right),
        ("_*_", _) => Ok(left.saturating_mul(right)),
        ("_/_", 0) => fail("division by zero"),
        ("_/_", _) => Ok(left / right),
        (_, 0) => fail("modulus by zero"),
        // The remainder would fit, but cel-go refuses it because the quotient does not.
        (_, -1) if left == i128::from(i64::MIN) => fail("integer overflow"),
        _ => Ok(left % right),
    }
}

/// The left list's type decides: to a `set`, `+` adds only the items that it lacks.
fn concatenate(left: &List, right: &List, budget: &mut Budget) -> Evaluated {
    if left.list_type == ListType::Map {
        return Err(Failure::Unsupported(
            "`+` on a list of x-kubernetes-list-type map".to_owned(),
        ));
    }
    budget.spend(left.items.len() + right.items.len())?;
    let mut items = left.items.clone();
    for item in &right.items {
        if left.list_type == ListType::Atomic || !contains(&items, item, budget)? {
            items.push(item.clone());
        }
    }
    Ok(Value::list_of_type(items, left.list_type))
}
