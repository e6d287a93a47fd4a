//! Sprig's arithmetic and conversions. Integers wrap, and what is no number counts as 0.

use capiwasm_gostd::strconv::{parse_float, parse_integer, split_sign};

use super::call::Parameter::{Any, Float, Int, Text};
use super::call::{Call, Function, fixed, variadic};
use super::decimal::{Decimal, decimals};
use crate::error::{Result, fail, refuse};
use crate::format;
use crate::value::{Element, Value};

pub const FUNCTIONS: &[Function] = &[
    fixed("int", &[Any], |call| to_int(&call[0]).map(Value::Int)),
    fixed("int64", &[Any], |call| to_int(&call[0]).map(Value::Int64)),
    fixed("float64", &[Any], |call| {
        to_float(&call[0]).map(Value::Float)
    }),
    fixed("atoi", &[Text], |call| {
        Ok(Value::Int(saturating_decimal(call.text(0)?)))
    }),
    fixed("toDecimal", &[Any], |call| {
        let octal = String::from_utf8(call.show(&call[0])?).unwrap_or_default();
        Ok(Value::Int64(i64::from_str_radix(&octal, 8).unwrap_or(0)))
    }),
    fixed("add1", &[Any], |call| {
        Ok(Value::Int64(to_int(&call[0])?.wrapping_add(1)))
    }),
    variadic("add", &[], Any, |call| integers(call, i64::wrapping_add)),
    fixed("sub", &[Any, Any], |call| integers(call, i64::wrapping_sub)),
    variadic("mul", &[Any], Any, |call| integers(call, i64::wrapping_mul)),
    fixed("div", &[Any, Any], |call| divide(call, i64::wrapping_div)),
    fixed("mod", &[Any, Any], |call| divide(call, i64::wrapping_rem)),
    variadic("max biggest", &[Any], Any, |call| integers(call, i64::max)),
    variadic("min", &[Any], Any, |call| integers(call, i64::min)),
    variadic("maxf", &[Any], Any, |call| extreme(call, f64::INFINITY)),
    variadic("minf", &[Any], Any, |call| extreme(call, f64::NEG_INFINITY)),
    fixed("floor", &[Any], |call| {
        Ok(to_float(&call[0])?.floor().into())
    }),
    fixed("ceil", &[Any], |call| Ok(to_float(&call[0])?.ceil().into())),
    variadic("round", &[Any, Int], Float, round),
    fixed("add1f", &[Any], |call| {
        decimals(call, &[call[0].clone(), Value::Int(1)], Decimal::add)
    }),
    variadic("addf", &[], Any, |call| {
        decimals(call, call.arguments, Decimal::add)
    }),
    variadic("subf", &[Any], Any, |call| {
        decimals(call, call.arguments, Decimal::subtract)
    }),
    variadic("mulf", &[Any], Any, |call| {
        decimals(call, call.arguments, Decimal::multiply)
    }),
    variadic("divf", &[Any], Any, |call| {
        decimals(call, call.arguments, Decimal::divide)
    }),
    fixed("until", &[Int], |call| {
        call.context
            .list(Element::Int, count(0, call.int(0), call.int(0).signum()))
    }),
    fixed("untilStep", &[Int, Int, Int], |call| {
        call.context
            .list(Element::Int, count(call.int(0), call.int(1), call.int(2)))
    }),
    variadic("seq", &[], Int, sequence),
];

pub fn to_int(value: &Value) -> Result<i64> {
    const RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
    Ok(match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Float(number) if RANGE.contains(number) => *number as i64,
        Value::Float(_) => {
            return refuse(
                "an integer from a float beyond the range of int64: it depends on the controller's processor",
            );
        }
        Value::String(bytes) => {
            let text = without_fraction(str::from_utf8(bytes).unwrap_or_default());
            parse_integer(text)
                .and_then(|number| number.try_into().ok())
                .unwrap_or(0)
        }

        _ => value.integer().unwrap_or(0) as i64,
    })
}

pub fn to_float(value: &Value) -> Result<f64> {
    Ok(match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Float(number) => *number,
        Value::String(bytes) => {
            parse_float(str::from_utf8(bytes).unwrap_or_default())?.unwrap_or(0.0)
        }
        _ => value.integer().unwrap_or(0) as f64,
    })
}

/// Sprig's `cast` cuts the fraction off a plain decimal before it parses the rest, so `"1.9"` is 1.
fn without_fraction(text: &str) -> &str {
    let Some((whole, fraction)) = text.split_once('.') else {
        return text;
    };
    let mut digits = split_sign(whole).1.bytes().chain(fraction.bytes());
    if digits.all(|byte| byte.is_ascii_digit()) {
        whole
    } else {
        text
    }
}

/// `strconv.ParseInt` in base 10 with its error ignored: 0 for bad syntax, the nearest for a huge number.
pub fn saturating_decimal(text: &str) -> i64 {
    let (negative, digits) = split_sign(text);
    // Rust's parser would take a second sign.
    if digits.starts_with('+') {
        return 0;
    }
    let magnitude = match digits.parse::<u64>() {
        Ok(magnitude) => magnitude,
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => u64::MAX,
        Err(_) => 0,
    };
    if negative {
        0_i64.saturating_sub_unsigned(magnitude)
    } else {
        0_i64.saturating_add_unsigned(magnitude)
    }
}

fn integers(call: &Call, combine: fn(i64, i64) -> i64) -> Result<Value> {
    let numbers = call
        .arguments
        .iter()
        .map(to_int)
        .collect::<Result<Vec<_>>>()?;
    Ok(Value::Int64(
        numbers.into_iter().reduce(combine).unwrap_or(0),
    ))
}

fn divide(call: &Call, combine: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&call[1])? == 0 {
        fail("runtime error: integer divide by zero")
    } else {
        integers(call, combine)
    }
}

/// The argument nearest to `infinity`. NaN beats all but that infinity itself.
fn extreme(call: &Call, infinity: f64) -> Result<Value> {
    let numbers = call
        .arguments
        .iter()
        .map(to_float)
        .collect::<Result<Vec<_>>>()?;
    if !numbers.contains(&infinity) && numbers.iter().any(|number| number.is_nan()) {
        return Ok(f64::NAN.into());
    }
    let numbers = numbers.into_iter().filter(|number| !number.is_nan());
    let found = if infinity > 0.0 {
        numbers.max_by(f64::total_cmp)
    } else {
        numbers.min_by(f64::total_cmp)
    };
    Ok(found.unwrap_or(infinity).into())
}

fn round(call: &Call) -> Result<Value> {
    let places = call.int(1);
    if places.unsigned_abs() > 22 {
        return refuse("`round` to more than 22 places, where powers of ten are no longer exact");
    }
    let power = 10_u128.pow(places.unsigned_abs() as u32) as f64;
    let scale = if places < 0 { 1.0 / power } else { power };
    let scaled = scale * to_float(&call[0])?;
    let threshold = call.arguments.get(2).map_or(Ok(0.5), to_float)?;
    Ok((if scaled.fract() >= threshold {
        scaled.ceil()
    } else {
        scaled.floor()
    } / scale)
        .into())
}

/// Counts as Go's loop does, even where that overflows and so goes on until a limit stops it.
fn count(start: i64, stop: i64, step: i64) -> impl Iterator<Item = Value> {
    let numbers = std::iter::successors(Some(start), move |number| Some(number.wrapping_add(step)));
    numbers
        .take_while(move |&number| (step > 0 && number < stop) || (step < 0 && number > stop))
        .map(Value::Int)
}

fn sequence(call: &Call) -> Result<Value> {
    let (start, step, end) = match call.arguments.len() {
        1 => (1, None, call.int(0)),
        2 => (call.int(0), None, call.int(1)),
        3 => (call.int(0), Some(call.int(1)), call.int(2)),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = count(
        start,
        end.wrapping_add(direction),
        step.unwrap_or(direction),
    );
    let numbers = numbers
        .map(|number| call.context.budget.spend(1).map(|()| number))
        .collect::<Result<Vec<_>>>()?;
    Ok(format::join(call.context, &numbers, b" ")?.into())
}
