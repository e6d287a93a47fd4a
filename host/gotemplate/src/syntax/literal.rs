//! The values of number, character and string literals.

use capiwasm_gostd::strconv::{control_character, parse_float, parse_integer, quoted};

use crate::error::{Fault, Result};

/// An untyped constant. It takes the type of the parameter that it is passed to.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    Float(f64),
    Complex,
}

pub fn number(text: &str) -> Result<Number> {
    if let Some(parts) = text.strip_suffix('i') {
        let splits = parts
            .match_indices(['+', '-'])
            .map(|(at, _)| parts.split_at(at));
        for (real, imaginary) in splits.chain([("0", parts)]) {
            if parse_float(real)?.and(parse_float(imaginary)?).is_some() {
                return Ok(Number::Complex);
            }
        }
        return Err(illegal(text));
    }
    let is_signed = text.starts_with(['+', '-']);
    match parse_integer(text).filter(|&integer| !is_signed || i64::try_from(integer).is_ok()) {
        // Go takes the digit in `-0xE` for an exponent.
        Some(integer) if is_signed && text.contains(['e', 'E']) => {
            Ok(Number::Float(integer as f64))
        }
        Some(integer) => Ok(Number::Integer(integer)),
        None => match parse_float(text)? {
            Some(float) if text.contains(['.', 'e', 'E', 'p', 'P']) => Ok(Number::Float(float)),
            Some(_) => Err(Fault::parse(format!("integer overflow: {}", quoted(text)))),
            None => Err(illegal(text)),
        },
    }
}

fn illegal(number: &str) -> Fault {
    Fault::parse(format!("illegal number syntax: {}", quoted(number)))
}

pub fn character(text: &str) -> Result<Number> {
    let mut rest = &text[1..text.len() - 1];
    let code = match unescape(&mut rest, '\'')? {
        Unit::Byte(byte) => byte.into(),
        Unit::Character(c) => u32::from(c),
    };
    if !rest.is_empty() {
        return Err(Fault::parse(format!(
            "malformed character constant: {text}"
        )));
    }
    Ok(Number::Integer(code.into()))
}

pub fn string(text: &str) -> Result<Vec<u8>> {
    let mut rest = &text[1..text.len() - 1];
    if text.starts_with('`') {
        return Ok(rest.replace('\r', "").into_bytes());
    }
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        match unescape(&mut rest, '"')? {
            Unit::Byte(byte) => bytes.push(byte),
            Unit::Character(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Ok(bytes)
}

enum Unit {
    Byte(u8),
    Character(char),
}

/// Takes one character or escape sequence off `rest`.
fn unescape(rest: &mut &str, delimiter: char) -> Result<Unit> {
    let text = *rest;
    let mut chars = text.chars();
    let (length, unit) = match (chars.next(), chars.next()) {
        (Some('\\'), Some('x')) => (4, code(text, 2..4, 16).and_then(byte)),
        (Some('\\'), Some('0'..='7')) => (4, code(text, 1..4, 8).and_then(byte)),
        (Some('\\'), Some('u')) => (6, code(text, 2..6, 16).and_then(rune)),
        (Some('\\'), Some('U')) => (10, code(text, 2..10, 16).and_then(rune)),
        (Some('\\'), Some(c)) if c == '\\' || c == delimiter => (2, Some(Unit::Character(c))),
        (Some('\\'), Some(c)) => (
            2,
            control_character(c).and_then(|control| byte(control.into())),
        ),
        (first, _) => (first.map_or(0, char::len_utf8), first.map(Unit::Character)),
    };
    let unit = unit.ok_or_else(|| {
        Fault::parse("invalid syntax")
            .help("double each backslash, or put the string in backquotes")
    })?;
    *rest = &text[length..];
    Ok(unit)
}

/// The number that these bytes of an escape spell.
fn code(text: &str, digits: std::ops::Range<usize>, radix: u32) -> Option<u32> {
    let digits = text.get(digits).filter(|digits| !digits.starts_with('+'))?;
    u32::from_str_radix(digits, radix).ok()
}

/// `\x` and octal escapes stand for one byte, which need not be valid UTF-8.
fn byte(code: u32) -> Option<Unit> {
    u8::try_from(code).ok().map(Unit::Byte)
}

fn rune(code: u32) -> Option<Unit> {
    char::from_u32(code).map(Unit::Character)
}
