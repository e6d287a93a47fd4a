//! Go's `time.Duration`, in nanoseconds.

use capiwasm_gostd::time::{self, SECOND};

use super::call::Parameter::Any;
use super::call::{Call, Function, fixed};
use super::math::saturating_decimal;
use crate::error::{Result, refuse};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("duration", &[Any], from_seconds),
    fixed("durationRound", &[Any], round),
];

const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Only a string or an `int64` counts: Sprig takes any other number for 0.
fn from_seconds(call: &Call) -> Result<Value> {
    let seconds = match &call[0] {
        Value::String(_) => saturating_decimal(call.text(0)?),
        Value::Int64(seconds) => *seconds,
        _ => 0,
    };
    if seconds.checked_mul(SECOND as i64).is_none() {
        return refuse("a duration of more than 292 years, which overflows in Go");
    }
    Ok(time::format_seconds(seconds).into())
}

fn round(call: &Call) -> Result<Value> {
    let length = match &call[0] {
        Value::String(_) => time::duration(call.text(0)?).unwrap_or(0),
        Value::Int64(nanoseconds) => *nanoseconds,
        Value::Time(_) => return refuse("`durationRound` of a time: it reads the clock"),
        _ => 0,
    };
    let length = length.unsigned_abs();
    let units = [
        (365 * DAY, "y"),
        (30 * DAY, "mo"),
        (DAY, "d"),
        (HOUR, "h"),
        (MINUTE, "m"),
        (SECOND, "s"),
    ];
    let unit = units.into_iter().find(|&(size, _)| length > size);
    Ok(unit
        .map_or("0s".into(), |(size, name)| {
            format!("{}{name}", length / size)
        })
        .into())
}
