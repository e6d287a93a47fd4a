//! Go's text for durations, which v1beta1 has where v1beta2 has seconds.

const SECOND: i64 = 1_000_000_000;

/// The whole seconds of a duration such as `1h30m`, at most `i32::MAX`.
pub fn parse_seconds(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanoseconds = 0_i64;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        nanoseconds = nanoseconds.checked_add(nanoseconds_of(number, unit)?)?;
        rest = tail;
        if rest.is_empty() {
            let seconds = (nanoseconds / SECOND).min(i32::MAX.into());
            return Some(if text.starts_with('-') {
                -seconds
            } else {
                seconds
            });
        }
    }
}

fn nanoseconds_of(number: &str, unit: &str) -> Option<i64> {
    let unit = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
        return None;
    }
    // Go takes as many digits of the fraction as fit, and scales them in floating point.
    let digits = |digits: &str| format!("0{digits}").parse::<i64>().ok();
    let mut lengths = (0..=fraction.len().min(64)).rev();
    let (length, numerator) =
        lengths.find_map(|length| Some((length, digits(&fraction[..length])?)))?;
    let part = numerator as f64 * (unit as f64 / 10_f64.powi(length as i32));
    digits(whole)?.checked_mul(unit)?.checked_add(part as i64)
}

/// Such as `1m30s` or `2h0m0s`.
pub fn format_seconds(seconds: i64) -> String {
    let sign = if seconds < 0 { "-" } else { "" };
    let seconds = seconds.unsigned_abs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, s) => format!("{sign}{s}s"),
        (0, m, s) => format!("{sign}{m}m{s}s"),
        (h, m, s) => format!("{sign}{h}h{m}m{s}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_and_written_as_go_does() {
        let table: Vec<(String, Option<(i64, String)>)> =
            serde_json::from_str(include_str!("durations.json")).unwrap();
        for (text, expected) in table {
            let got = parse_seconds(&text).map(|seconds| (seconds, format_seconds(seconds)));
            assert_eq!(got, expected, "{text:?}");
        }
    }
}
