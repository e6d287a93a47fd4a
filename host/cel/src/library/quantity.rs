//! Kubernetes quantities, such as `1.5Gi` and `100m`.

use capiwasm_gostd::fixed_regex;

use super::Answer;
use crate::{Evaluated, Failure, Value, fail};

const UNIT: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    pub nanos: i128,
    /// Kubernetes decides this by how the number is written: `1000m` and `1.0` are not integers.
    is_written_whole: bool,
}

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    Ok(Some(match (name, args) {
        ("isQuantity", [Value::String(text)]) => Value::Bool(Written::parse(text).is_some()),
        ("quantity", [Value::String(text)]) => match Written::parse(text) {
            Some(written) => Value::Quantity(written.quantity().ok_or_else(too_large)?),
            None => {
                return fail(
                    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
                );
            }
        },
        ("sign", [Value::Quantity(quantity)]) => Value::Int(quantity.nanos.signum() as i64),
        ("isInteger", [Value::Quantity(quantity)]) => Value::Bool(quantity.as_integer().is_some()),
        ("asInteger", [Value::Quantity(quantity)]) => match quantity.as_integer() {
            Some(integer) => Value::Int(integer),
            None => return fail("cannot convert value to integer"),
        },
        ("asApproximateFloat", [Value::Quantity(quantity)]) => Value::Double(
            (quantity.nanos / UNIT) as f64 + (quantity.nanos % UNIT) as f64 / UNIT as f64,
        ),
        ("add", [Value::Quantity(quantity), other]) => quantity.plus(other, 1)?,
        ("sub", [Value::Quantity(quantity), other]) => quantity.plus(other, -1)?,
        _ => return Ok(None),
    }))
}

fn too_large() -> Failure {
    Failure::Unsupported("a quantity above 1e29, or with more than 38 digits".to_owned())
}

impl Quantity {
    fn as_integer(self) -> Option<i64> {
        (self.nanos / UNIT)
            .try_into()
            .ok()
            .filter(|_| self.is_written_whole)
    }

    fn plus(self, other: &Value, sign: i128) -> Evaluated {
        let other = match other {
            Value::Quantity(other) => *other,
            Value::Int(integer) => Self {
                nanos: i128::from(*integer) * UNIT,
                is_written_whole: true,
            },
            _ => return Err(Failure::no_overload()),
        };
        let nanos = other
            .nanos
            .checked_mul(sign)
            .and_then(|other| self.nanos.checked_add(other))
            .ok_or_else(too_large)?;
        Ok(Value::Quantity(Self {
            nanos,
            is_written_whole: self.is_written_whole && other.is_written_whole,
        }))
    }
}

/// `digits` × 10^`scale` × 1024^`binary`.
struct Written {
    is_negative: bool,
    digits: String,
    scale: i64,
    binary: u32,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let parts =
            fixed_regex!(r"^([-+]?)0*([0-9]*)\.?([0-9]*)([KMGTPE]i|[numkMGTPE]?|[eE][-+]?[0-9]+)$")
                .captures(text);
        let (_, [sign, whole, fraction, suffix]) = parts.filter(|_| !text.is_empty())?.extract();
        let (power, binary) = powers_of(suffix)?;
        let digits = format!("{}{fraction}", if whole.is_empty() { "0" } else { whole });
        Some(Self {
            is_negative: sign == "-",
            digits,
            scale: power - fraction.len() as i64,
            binary,
        })
    }

    fn quantity(&self) -> Option<Quantity> {
        let mantissa = self
            .digits
            .parse::<u128>()
            .ok()?
            .checked_mul(1024_u128.pow(self.binary))?;
        let shift = 10_u128.checked_pow((self.scale + 9).unsigned_abs().try_into().ok()?);
        // Anything finer than a nano is rounded away from zero.
        let nanos = if self.scale >= -9 {
            mantissa.checked_mul(shift?)?
        } else {
            mantissa.div_ceil(shift.unwrap_or(u128::MAX))
        };
        let nanos = i128::try_from(nanos).ok()?;
        // `ParseQuantity` caps a binary quantity, and no other.
        let nanos = if self.binary > 0 {
            nanos.min(i128::from(i64::MAX) * UNIT)
        } else {
            nanos
        };
        // Kubernetes keeps an int64 only where the count of digits makes it sure of one.
        let max_digits = if self.binary > 0 {
            14 - 3 * i64::from(self.binary)
        } else {
            18
        };
        let is_written_whole = self.scale >= 0 && self.digits.len() as i64 <= max_digits;
        Some(Quantity {
            nanos: if self.is_negative { -nanos } else { nanos },
            is_written_whole,
        })
    }
}

/// The powers of 10 and of 1024 that a suffix stands for.
fn powers_of(suffix: &str) -> Option<(i64, u32)> {
    if suffix.is_empty() {
        return Some((0, 0));
    }
    // Each letter is 1,000 times the one before it, and the space stands for the unit.
    if suffix.len() == 1 {
        return Some((("num kMGTPE".find(suffix)? as i64 - 3) * 3, 0));
    }
    match suffix.strip_suffix('i') {
        Some(letter) => Some((0, " KMGTPE".find(letter)? as u32)),
        None => Some((suffix[1..].parse::<i32>().ok()?.into(), 0)),
    }
}
