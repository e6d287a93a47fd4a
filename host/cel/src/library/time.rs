//! The parts of timestamps and durations.

use capiwasm_gostd::is_match;
use chrono::{DateTime, Datelike, FixedOffset, Timelike};

use super::Answer;
use crate::{Evaluated, Failure, Value, fail};

type Timestamp = DateTime<FixedOffset>;

pub(super) const SECOND: i128 = 1_000_000_000;

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    let part = match (name, args) {
        ("getHours", [Value::Duration(nanos)]) => Some(nanos / 3_600_000_000_000),
        ("getMinutes", [Value::Duration(nanos)]) => Some(nanos / 60_000_000_000),
        ("getSeconds", [Value::Duration(nanos)]) => Some(nanos / 1_000_000_000),
        ("getMilliseconds", [Value::Duration(nanos)]) => Some(nanos / 1_000_000),
        (_, [Value::Timestamp(at)]) => part(name, &at.to_utc().fixed_offset()),
        (_, [Value::Timestamp(at), Value::String(zone)]) if name.starts_with("get") => {
            part(name, &at.with_timezone(&offset(zone)?))
        }
        _ => None,
    };
    Ok(part.map(Value::Int))
}

fn part(name: &str, at: &Timestamp) -> Option<i64> {
    Some(i64::from(match name {
        "getFullYear" => return Some(at.year().into()),
        "getMonth" => at.month0(),
        "getDayOfYear" => at.ordinal0(),
        "getDayOfMonth" => at.day0(),
        "getDate" => at.day(),
        "getDayOfWeek" => at.weekday().num_days_from_sunday(),
        "getHours" => at.hour(),
        "getMinutes" => at.minute(),
        "getSeconds" => at.second(),
        "getMilliseconds" => at.timestamp_subsec_millis(),
        _ => return None,
    }))
}

fn offset(zone: &str) -> Evaluated<FixedOffset> {
    let written = if zone == "UTC" { "+00:00" } else { zone };
    let offset = written
        .parse()
        .ok()
        .filter(|_| is_match!("^[-+]..:..$", written));
    offset.ok_or_else(|| {
        Failure::Unsupported(format!(
            "the time zone {zone:?} (use UTC or an offset such as +02:00)"
        ))
    })
}

/// Since 1970.
pub(super) fn nanos(at: &Timestamp) -> i128 {
    i128::from(at.timestamp()) * SECOND + i128::from(at.timestamp_subsec_nanos())
}

pub(super) fn shift(at: &Timestamp, by: i128) -> Evaluated {
    let total = nanos(at) + by;
    let seconds = total.div_euclid(SECOND).try_into().ok();
    match seconds
        .and_then(|seconds| DateTime::from_timestamp(seconds, total.rem_euclid(SECOND) as u32))
    {
        Some(moved) if (1..=9999).contains(&moved.year()) => {
            Ok(Value::Timestamp(moved.with_timezone(at.offset())))
        }
        _ => fail("timestamp overflow"),
    }
}
