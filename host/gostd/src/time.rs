//! Dates, times and durations. A duration is a count of nanoseconds.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime};

use crate::strconv::split_sign;
use crate::{fixed_regex, is_match};

/// A second, in nanoseconds.
pub const SECOND: u64 = 1_000_000_000;

/// Midnight UTC of a day written as `2006-01-02`.
pub fn date(text: &str) -> Option<DateTime<FixedOffset>> {
    let day: NaiveDate = Some(text)
        .filter(|text| is_match!("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", text))?
        .parse()
        .ok()?;
    Some(day.and_time(NaiveTime::MIN).and_utc().fixed_offset())
}

/// RFC 3339 as Go reads it: capital letters only, and no leap second.
pub fn timestamp(text: &str) -> Option<DateTime<FixedOffset>> {
    let is_strict = is_match!("^.{10}T..:..:[0-5][^z]*$", text);
    DateTime::parse_from_rfc3339(text)
        .ok()
        .filter(|_| is_strict)
}

/// The names of each unit, and its length. The last name may be followed by more letters.
const UNITS: [(&[&str], i64); 8] = [
    (&["ns", "nano"], 1),
    (&["us", "µs", "micro"], 1_000),
    (&["ms", "milli"], 1_000_000),
    (&["s", "sec"], 1_000_000_000),
    (&["m", "min"], 60_000_000_000),
    (&["h", "hr", "hour"], 3_600_000_000_000),
    (&["d", "day"], 86_400_000_000_000),
    (&["w", "wk", "week"], 604_800_000_000_000),
];

fn unit_length(name: &str) -> Option<i64> {
    let (_, length) = UNITS.iter().find(|(names, _)| {
        names.contains(&name) || names.last().is_some_and(|last| name.starts_with(last))
    })?;
    Some(*length)
}

/// The `duration` format: Go's, or any text with a count and a unit in it, such as `3 days`.
pub fn loose_duration(text: &str) -> Option<i64> {
    duration(text).or_else(|| {
        let mut total = None;
        for term in fixed_regex!(r"([0-9]+)[ \t\n\f\r]*([A-Za-zµ]+)").captures_iter(text) {
            let count: i64 = term[1].parse().ok()?;
            if let Some(unit) = unit_length(&term[2].to_lowercase()) {
                total = Some(count.wrapping_mul(unit).wrapping_add(total.unwrap_or(0)));
            }
        }
        total
    })
}

/// `time.ParseDuration`, in nanoseconds.
pub fn duration(text: &str) -> Option<i64> {
    fn take<'t>(rest: &mut &'t str, wanted: fn(char) -> bool) -> &'t str {
        let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
        *rest = after;
        taken
    }
    let (negative, mut rest) = split_sign(text);
    match rest {
        "" => return None,
        // Only zero needs no unit.
        "0" => return Some(0),
        _ => {}
    }
    let mut total = 0_i128;
    while !rest.is_empty() {
        let number = take(&mut rest, |c| c == '.' || c.is_ascii_digit());
        let unit = match take(&mut rest, |c| c != '.' && !c.is_ascii_digit()) {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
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

/// `Duration.String` of a whole number of seconds, such as `1m30s` or `2h0m0s`.
pub fn format_seconds(seconds: i64) -> String {
    let sign = if seconds < 0 { "-" } else { "" };
    let seconds = seconds.unsigned_abs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, s) => format!("{sign}{s}s"),
        (0, m, s) => format!("{sign}{m}m{s}s"),
        (h, m, s) => format!("{sign}{h}h{m}m{s}s"),
    }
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
