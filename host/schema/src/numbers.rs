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

/// See `numberValidator` in kube-openapi.
pub(crate) fn check(schema: &Schema, number: &Number) -> Vec<Fault> {
    let mut faults = Vec::new();
    let digits = match number.as_i64() {
        Some(integer) => integer.to_string(),
        None => number.as_f64().unwrap_or_default().to_string(),
    };
    if !fits(schema, &digits) {
        faults.push(Fault::Range("Checked"));
    }
    if let Some(factor) = schema.multiple_of {
        let pair = Pair::new(schema, number, factor, "MultipleOf", &mut faults);
        if !pair.is_multiple() {
            faults.push(Fault::Keyword(format!(
                "should be a multiple of {}",
                pair.printed_operand()
            )));
        }
    }
    if let Some(minimum) = schema.minimum {
        let pair = Pair::new(schema, number, minimum, "Minimum boundary", &mut faults);
        faults.extend(pair.bound_fault(Ordering::Greater, schema.exclusive_minimum));
    }
    if let Some(maximum) = schema.maximum {
        let pair = Pair::new(schema, number, maximum, "Maximum boundary", &mut faults);
        faults.extend(pair.bound_fault(Ordering::Less, schema.exclusive_maximum));
    }
    faults
}

/// A value and the number of a keyword, in the type in which the API server compares them.
#[derive(Clone, Copy)]
enum Pair {
    Integers { value: i64, operand: i64 },
    Floats { value: f64, operand: f64 },
}

impl Pair {
    /// Adds a fault under the name `keyword` if the operand itself does not fit the schema's type.
    fn new(
        schema: &Schema,
        value: &Number,
        operand: f64,
        keyword: &'static str,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let operand_fits = fits(schema, &operand.to_string());
        if !operand_fits {
            faults.push(Fault::Range(keyword));
        }
        match value.as_i64() {
            // Against an integer, the API server cuts the fraction off the keyword's number.
            Some(value) if operand_fits => Self::Integers {
                value,
                operand: operand as i64,
            },
            _ => Self::Floats {
                value: value.as_f64().unwrap_or_default(),
                operand,
            },
        }
    }

    fn printed_operand(self) -> String {
        match self {
            Self::Integers { operand, .. } => operand.to_string(),
            Self::Floats { operand, .. } => float::text(operand),
        }
    }

    fn is_multiple(self) -> bool {
        match self {
            Self::Integers { value, operand } => operand > 0 && value % operand == 0,
            // The API server multiplies by the inverse of a small factor, which rounds differently.
            Self::Floats { value, operand } if operand < 1.0 => {
                operand > 0.0 && is_integral(1.0 / operand * value)
            }
            Self::Floats { value, operand } => is_integral(value / operand),
        }
    }

    /// `wanted` is how the value must stand to the bound.
    fn bound_fault(self, wanted: Ordering, is_exclusive: bool) -> Option<Fault> {
        let order = match self {
            Self::Integers { value, operand } => Some(value.cmp(&operand)),
            Self::Floats { value, operand } => value.partial_cmp(&operand),
        };
        if order == Some(wanted) || !is_exclusive && order == Some(Ordering::Equal) {
            return None;
        }
        let word = if wanted.is_gt() { "greater" } else { "less" };
        let or_equal = if is_exclusive { "" } else { " or equal to" };
        Some(Fault::Keyword(format!(
            "should be {word} than{or_equal} {}",
            self.printed_operand()
        )))
    }
}

/// Whether a number is within the range of the schema's type and format. See `IsValueValidAgainstRange`.
fn fits(schema: &Schema, digits: &str) -> bool {
    if schema.int_or_string {
        return true;
    }
    match (schema.r#type.as_str(), schema.format.as_str()) {
        ("integer", "int32") => digits.parse::<i32>().is_ok(),
        ("integer", _) => digits.parse::<i64>().is_ok(),
        ("number", "float") => digits.parse().is_ok_and(f32::is_finite),
        _ => true,
    }
}
