//! Go's `time.Duration`, in nanoseconds.

use super::call::Parameter::Any;
use super::call::{Call, Function, fixed};
use super::math::saturating_decimal;
use crate::error::{Result, refuse};
use crate::strconv::split_sign;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("duration", &[Any], from_seconds),
    fixed("durationRound", &[Any], round),
];

const SECOND: u64 = 1_000_000_000;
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
    let Some(nanoseconds) = seconds.checked_mul(SECOND as i64) else {
        return refuse("a duration of more than 292 years, which overflows in Go");
    };
    let length = nanoseconds.unsigned_abs();
    let mut text = String::from(if seconds < 0 { "-" } else { "" });
    if length >= HOUR {
        text += &format!("{}h", length / HOUR);
    }
    if length >= MINUTE {
        text += &format!("{}m", length % HOUR / MINUTE);
    }
    Ok(format!("{text}{}s", length % MINUTE / SECOND).into())
}

fn round(call: &Call) -> Result<Value> {
    let length = match &call[0] {
        Value::String(_) => parse(call.text(0)?).unwrap_or(0),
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

/// `time.ParseDuration`, in nanoseconds.
pub fn parse(text: &str) -> Option<i64> {
    fn take<'t>(rest: &mut &'t str, wanted: fn(char) -> bool) -> &'t str {
        let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
        *rest = after;
        taken
    }
    let (negative, mut rest) = split_sign(text);
    if matches!(rest, "" | "0") {
        return rest.parse().ok();
    }
    let mut total = 0_i128;
    while !rest.is_empty() {
        let number = take(&mut rest, |c| c == '.' || c.is_ascii_digit());
        let unit = match take(&mut rest, |c| c != '.' && !c.is_ascii_digit()) {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
            return None;
        }
        total += i128::from(format!("0{whole}").parse::<u64>().ok()?) * i128::from(unit)
            + part_of(unit, fraction);
    }
    i64::try_from(if negative { -total } else { total }).ok()
}

/// `0.fraction` of `unit`, rounded as Go does it: in floating point, from the digits that fit 63 bits.
fn part_of(unit: u64, fraction: &str) -> i128 {
    let (mut numerator, mut denominator) = (0_i64, 1.0);
    for digit in fraction.bytes() {
        let Some(longer) = numerator
            .checked_mul(10)
            .and_then(|shifted| shifted.checked_add((digit - b'0').into()))
        else {
            break;
        };
        (numerator, denominator) = (longer, denominator * 10.0);
    }
    (numerator as f64 * (unit as f64 / denominator)) as i128
}
