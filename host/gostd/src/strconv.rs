//! The parts of Go's `strconv` that read numbers and quote strings.

use crate::unicode::{is_printable, runes};
use crate::{Result, refuse};

/// Whether `text` starts with a minus, and what follows its sign.
pub fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

/// An integer as Go source spells it: with a sign, a base prefix and underscores.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    if digits.ends_with('_') || digits.contains("__") || digits.contains(['+', '-']) {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// `ParseFloat`, with `None` for any of its errors.
pub fn parse_float(text: &str) -> Result<Option<f64>> {
    let text = text.to_ascii_lowercase();
    let (negative, unsigned) = split_sign(&text);
    let is_hex = unsigned.starts_with("0x");
    if !underscores_separate_digits(unsigned, if is_hex { 16 } else { 10 })
        || unsigned.starts_with(['+', '-'])
    {
        return Ok(None);
    }
    let magnitude = match unsigned.replace('_', "").as_str() {
        "inf" | "infinity" => Some(f64::INFINITY),
        "nan" => (text == "nan").then_some(f64::NAN),
        hex if is_hex => parse_hex_float(&hex[2..])?,
        decimal => decimal
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite()),
    };
    Ok(magnitude.map(|magnitude| if negative { -magnitude } else { magnitude }))
}

/// Whether each `_` of a number without a sign stands between digits, or after `0x`. See `underscoreOK`.
pub fn underscores_separate_digits(text: &str, radix: u32) -> bool {
    text.match_indices('_').all(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        (before.ends_with(|c: char| c.is_digit(radix)) || before == "0x")
            && after.starts_with(|c: char| c.is_digit(radix))
    })
}

fn parse_hex_float(text: &str) -> Result<Option<f64>> {
    let Some((mantissa, exponent)) = text.split_once('p') else {
        return Ok(None);
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();

    if !all_digits(&digits, 16) || !all_digits(split_sign(exponent).1, 10) {
        return Ok(None);
    }
    match (u64::from_str_radix(&digits, 16), exponent.parse::<i32>()) {
        (Ok(mantissa), Ok(exponent @ -900..=900)) if fraction.len() <= 16 => {
            // Within these bounds the power of two is a normal float, so only the mantissa is rounded.
            let exponent = exponent - 4 * fraction.len() as i32;
            Ok(Some(
                mantissa as f64 * f64::from_bits(((exponent + 1023) as u64) << 52),
            ))
        }
        _ => refuse("a hexadecimal float this long, large or small"),
    }
}

fn all_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_digit(radix))
}

/// `Quote` and `QuoteRune`, or with `ascii_only` their `ToASCII` forms.
pub fn quote(bytes: &[u8], delimiter: char, ascii_only: bool) -> String {
    let mut quoted = String::from(delimiter);
    for rune in runes(bytes) {
        match rune {
            Ok(c) if c == delimiter || c == '\\' => quoted.extend(['\\', c]),
            Ok(c) if is_printable(c) && (c.is_ascii() || !ascii_only) => quoted.push(c),
            Ok(c @ '\x07'..='\r') => quoted.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
            Ok(c @ ..='\x7f') => quoted += &format!("\\x{:02x}", u32::from(c)),
            Ok(c @ ..='\u{ffff}') => quoted += &format!("\\u{:04x}", u32::from(c)),
            Ok(c) => quoted += &format!("\\U{:08x}", u32::from(c)),
            Err(byte) => quoted += &format!("\\x{byte:02x}"),
        }
    }
    quoted.push(delimiter);
    quoted
}

/// `text` as `%q` shows it.
pub fn quoted(text: &str) -> String {
    quote(text.as_bytes(), '"', false)
}

/// What a letter after a backslash stands for.
pub fn control_character(letter: char) -> Option<char> {
    let mut controls = "abtnvfr".chars().zip('\x07'..='\r');
    controls.find_map(|(name, control)| (name == letter).then_some(control))
}
