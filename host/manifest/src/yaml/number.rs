//! Numbers as Go parses them, and as they are after a trip through JSON.

use serde_json::Number;

/// A finite float as Kubernetes holds it: Go writes `1e3` as `1000`, which is then an integer.
pub(super) fn after_json(float: f64) -> Option<Number> {
    // Through text, because Go pads the shortest digits with zeros, and a cast would not.
    let integer = (float.fract() == 0.0).then(|| float.to_string().parse::<i64>().ok());
    integer
        .flatten()
        .map(Number::from)
        .or_else(|| Number::from_f64(float))
}

/// An integer in the range of `int64` or `uint64`, with Go's prefixes and a leading 0 for octal.
pub(super) fn parse_integer(text: &str) -> Option<i128> {
    // go-yaml has a second rule for binary, which takes a sign after the prefix.
    if let Some(Ok(binary)) = text
        .strip_prefix("0b")
        .map(|rest| i64::from_str_radix(rest, 2))
    {
        return Some(binary.into());
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let integer = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    (unsigned.len() == text.len() || i64::try_from(integer).is_ok()).then_some(integer)
}

/// A decimal float. One that overflows is none, and so stays a string.
pub(super) fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|float: &f64| float.is_finite())
}

/// Whether each `_` stands between digits, which `strconv.ParseFloat` demands.
pub(super) fn underscores_separate_digits(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

/// A float as a map key: Go's shortest `%g`, at 32 bits.
pub(super) fn float_key(float: f64) -> String {
    let float = float as f32;
    let scientific = format!("{float:e}");
    let parts = scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..6)) => float.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific
            .to_lowercase()
            .replace("inf", ".inf")
            .replace("nan", ".nan"),
    }
}
