//! Numbers as Go parses them, and as they are after a trip through JSON.

use capiwasm_gostd::strconv;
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
    // Only `ParseUint` reads numbers above the range of `int64`, and it takes no sign.
    let is_signed = text.starts_with(['+', '-']);
    strconv::parse_integer(text).filter(|integer| !is_signed || i64::try_from(*integer).is_ok())
}

/// A decimal float. One that overflows is none, and so stays a string.
pub(super) fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|float: &f64| float.is_finite())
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
