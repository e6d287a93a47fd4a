//! The type that PyYAML gives a plain scalar (`yaml/resolver.py`).

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Null,
    True,
    False,
    Number,
    Date,
    /// `=` and `<<`, which `safe_load` refuses as values.
    Reserved,
}

impl Type {
    pub fn of(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Self::True,
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Self::False,
            "=" | "<<" => Self::Reserved,
            _ if is_integer(unsigned(text)) || is_float(text) => Self::Number,
            _ if is_date(text) => Self::Date,
            _ => Self::Text,
        }
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

fn is_integer(text: &str) -> bool {
    if let Some(digits) = text.strip_prefix("0b") {
        !digits.is_empty() && has_only_digits(digits, 2)
    } else if let Some(digits) = text.strip_prefix("0x") {
        !digits.is_empty() && has_only_digits(digits, 16)
    } else if text.starts_with('0') {
        has_only_digits(text, 8)
    } else {
        is_whole_part(text)
    }
}

fn is_float(text: &str) -> bool {
    if matches!(unsigned(text), ".inf" | ".Inf" | ".INF")
        || matches!(text, ".nan" | ".NaN" | ".NAN")
    {
        return true;
    }
    match text.split_once('.') {
        None => false,
        Some(("", fraction)) => starts_with_digit(fraction) && is_fraction(fraction),
        Some((whole, fraction)) if whole.contains(':') => {
            is_whole_part(unsigned(whole)) && has_only_digits(fraction, 10)
        }
        Some((whole, fraction)) => is_whole_part(unsigned(whole)) && is_fraction(fraction),
    }
}

/// A decimal number, which may go on in base 60, as an IPv6 address such as `2001:0:0:0:0:0:0:1` does.
fn is_whole_part(text: &str) -> bool {
    let mut parts = text.split(':');
    let first = parts.next().unwrap_or_default();
    starts_with_digit(first)
        && has_only_digits(first, 10)
        && parts.all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

/// An exponent must have a sign.
fn is_fraction(text: &str) -> bool {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "+0"));
    has_only_digits(digits, 10)
        && exponent.strip_prefix(['-', '+']).is_some_and(|power| {
            !power.is_empty() && power.bytes().all(|byte| byte.is_ascii_digit())
        })
}

fn is_date(text: &str) -> bool {
    text.len() == 10
        && text.bytes().enumerate().all(|(index, byte)| match index {
            4 | 7 => byte == b'-',
            _ => byte.is_ascii_digit(),
        })
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// An `_` may stand among the digits.
fn has_only_digits(text: &str, radix: u32) -> bool {
    text.chars()
        .all(|digit| digit == '_' || digit.is_digit(radix))
}
