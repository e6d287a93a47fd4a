//! Conversions between types.

use capiwasm_gostd::{fixed_regex, float};
use chrono::SecondsFormat;

use super::operators::{narrow, unsigned};
use super::{Answer, time};
use crate::{Evaluated, Failure, Value, fail};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    use Value::{Bytes, Double, Duration, Int, Timestamp, Uint};
    let [value] = args else { return Ok(None) };

    Ok(Some(match (name, value) {
        ("dyn", _) | ("duration", Duration(_)) | ("timestamp", Timestamp(_)) => value.clone(),
        ("bool" | "int" | "uint" | "double" | "bytes", _) if name == value.type_name() => {
            value.clone()
        }
        ("type", _) => Value::Type(value.type_name()),
        ("string", _) => Value::text(to_text(value)?),
        ("int", Uint(number)) => Int(narrow((*number).into())?),
        // cel-go refuses the least int64 too, since the double may have been rounded to it.
        ("int", Double(number)) if number.is_nan() || *number <= i64::MIN as f64 => {
            return fail("integer overflow");
        }
        ("int", Double(number)) => Int(narrow(*number as i128)?),
        ("int", Duration(nanos)) => Int(*nanos),
        ("int", Timestamp(at)) => Int(at.timestamp()),
        ("uint", Int(number)) => Uint(unsigned((*number).into())?),
        ("uint", Double(number)) => {
            Uint(unsigned(if *number >= 0.0 { *number as i128 } else { -1 })?)
        }
        ("double", Int(number)) => Double(*number as f64),
        ("double", Uint(number)) => Double(*number as f64),
        ("bytes", Value::String(text)) => Bytes(text.as_bytes().into()),
        ("timestamp", Int(seconds)) => {
            time::shift(&Default::default(), i128::from(*seconds) * time::SECOND)?
        }
        ("bool" | "int" | "uint" | "double" | "duration" | "timestamp", Value::String(text)) => {
            parse(name, text)?
        }
        _ => return Ok(None),
    }))
}

fn parse(target: &str, text: &str) -> Evaluated {
    let (parsed, target) = match (target, text) {
        ("bool", "1" | "t" | "T" | "true" | "True" | "TRUE") => (Some(Value::Bool(true)), target),
        ("bool", "0" | "f" | "F" | "false" | "False" | "FALSE") => {
            (Some(Value::Bool(false)), target)
        }
        ("int", _) => (text.parse().ok().map(Value::Int), target),
        ("uint", _) if !text.starts_with('+') => (text.parse().ok().map(Value::Uint), target),
        ("double", _) if text.contains(['x', 'X']) && text.contains(['p', 'P']) => {
            return Err(Failure::Unsupported(
                "double() of a hexadecimal number".to_owned(),
            ));
        }
        ("double", _) => (parse_double(text).map(Value::Double), target),
        ("duration", _) => (
            capiwasm_gostd::time::duration(text).map(Value::Duration),
            "google.protobuf.Duration",
        ),
        ("timestamp", _) => (
            capiwasm_gostd::time::timestamp(text)
                .map(|at| time::shift(&at, 0))
                .transpose()?,
            "google.protobuf.Timestamp",
        ),
        _ => (None, target),
    };
    parsed.map_or_else(
        || fail(format!("type conversion error from 'string' to '{target}'")),
        Ok,
    )
}

/// Go refuses digits that overflow, where Rust gives infinity. Both read the word `inf`.
fn parse_double(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    let has_digits = text.contains(|c: char| c.is_ascii_digit());
    (number.is_finite() || !has_digits).then_some(number)
}

/// `string(value)`.
pub(crate) fn to_text(value: &Value) -> Evaluated<String> {
    Ok(match value {
        Value::String(text) => text.to_string(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(number) => float::text(*number),
        Value::Bytes(bytes) => String::from_utf8(bytes.to_vec())
            .or_else(|_| fail("invalid UTF-8 in bytes, cannot convert to string"))?,
        Value::Duration(nanos) => format!(
            "{}s",
            (nanos / 1_000_000_000) as f64 + (nanos % 1_000_000_000) as f64 / 1e9
        ),
        Value::Timestamp(at) => {
            let text = at.to_rfc3339_opts(SecondsFormat::Nanos, true);
            fixed_regex!(r"\.?0*(Z|[-+]..:..)$")
                .replace(&text, "$1")
                .into_owned()
        }
        Value::Ip(address) => address.to_string(),
        Value::Cidr(network) => network.to_string(),
        _ => return Err(Failure::no_overload()),
    })
}
