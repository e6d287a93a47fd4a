//! Numbers as Kubernetes reads them: an int64 where the text is one, and otherwise a float64.

use std::cmp::Ordering;

use capiwasm_gostd::float;
use serde_json::{Number, Value};

use crate::schema::Schema;

/// The name of a value's type in OpenAPI.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Whether the API server takes a float for an integer, which it does within a tolerance.
pub(crate) fn is_integral(float: f64) -> bool {
    const LARGEST: f64 = ((1_u64 << 53) - 1) as f64;
    // Go's conversion to uint64 wraps a negative number, which then never comes close.
    let whole = float as i64 as u64 as f64;
    float.abs() <= LARGEST
        && (float.fract() == 0.0 || (float - whole).abs() / (float.abs() + whole) < 1e-9)
}

/// Rewrites every number as Go does by reading it into a float64 and printing that.
pub(crate) fn pass_through_float(value: &mut Value) {
    const EXACT: i64 = 1 << 53;
    match value {
        Value::Number(number)
            if number
                .as_i64()
                .is_some_and(|integer| (-EXACT..=EXACT).contains(&integer)) => {}
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or_default();
            let digits = float.to_string();
            let whole = digits
                .parse::<i64>()
                .map(Value::from)
                .or_else(|_| digits.parse::<u64>().map(Value::from));
            *value = whole.unwrap_or(float.into());
        }
        Value::Array(items) => items.iter_mut().for_each(pass_through_float),
        Value::Object(members) => members.values_mut().for_each(pass_through_float),
        _ => {}
    }
}

pub(crate) enum Fault {
    /// A number, named as the API server names it, does not fit the schema's type and format.
    Range(&'static str),
    /// The value breaks a keyword. This is the end of a sentence about it.
    Keyword(String),
}

pub(crate) fn check(schema: &Schema, number: &Number) -> Vec<Fault> {
    let float = number.as_f64().unwrap_or_default();
    let mut faults = Vec::new();
    let digits = number
        .as_i64()
        .map_or_else(|| float.to_string(), |integer| integer.to_string());
    if !fits(schema, &digits) {
        faults.push(Fault::Range("Checked"));
    }
    let keywords = [
        ("MultipleOf", schema.multiple_of, None),
        (
            "Minimum boundary",
            schema.minimum,
            Some((Ordering::Greater, "greater", schema.exclusive_minimum)),
        ),
        (
            "Maximum boundary",
            schema.maximum,
            Some((Ordering::Less, "less", schema.exclusive_maximum)),
        ),
    ];
    for (name, operand, bound) in keywords {
        let Some(operand) = operand else { continue };
        let operand_fits = fits(schema, &operand.to_string());
        if !operand_fits {
            faults.push(Fault::Range(name));
        }
        // Against an integer, the API server cuts the fraction off the keyword's number.
        let integers = number
            .as_i64()
            .filter(|_| operand_fits)
            .map(|integer| (integer, operand as i64));
        let printed =
            integers.map_or_else(|| float::text(operand), |(_, operand)| operand.to_string());
        if let Some((wanted, word, exclusive)) = bound {
            let order = integers.map_or(float.partial_cmp(&operand), |(a, b)| Some(a.cmp(&b)));
            if order != Some(wanted) && (exclusive || order != Some(Ordering::Equal)) {
                let or_equal = if exclusive { "" } else { " or equal to" };
                faults.push(Fault::Keyword(format!(
                    "should be {word} than{or_equal} {printed}"
                )));
            }
        } else if !is_multiple(float, operand, integers) {
            faults.push(Fault::Keyword(format!("should be a multiple of {printed}")));
        }
    }
    faults
}

fn is_multiple(float: f64, factor: f64, integers: Option<(i64, i64)>) -> bool {
    match integers {
        Some((integer, factor)) => factor > 0 && integer % factor == 0,
        None if factor < 1.0 => factor > 0.0 && is_integral(1.0 / factor * float),
        None => is_integral(float / factor),
    }
}

fn fits(schema: &Schema, digits: &str) -> bool {
    match (schema.r#type.as_str(), schema.format.as_str()) {
        _ if schema.int_or_string => true,
        ("integer", "int32") => digits.parse::<i32>().is_ok(),
        ("integer", _) => digits.parse::<i64>().is_ok(),
        ("number", "float") => digits.parse().is_ok_and(f32::is_finite),
        _ => true,
    }
}
