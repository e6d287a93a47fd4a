//! Functions on strings. Positions count characters.

use capiwasm_gostd::strconv;

use super::{Answer, format};
use crate::{Budget, Evaluated, Failure, Value, fail};

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Answer {
    use Value::{Bool, Int, String as Text};
    let [Text(text), rest @ ..] = args else {
        return Ok(None);
    };
    Ok(Some(match (name, rest) {
        ("size", []) => Int(length(text)),
        ("contains", [Text(part)]) => Bool(text.contains(&**part)),
        ("startsWith", [Text(part)]) => Bool(text.starts_with(&**part)),
        ("endsWith", [Text(part)]) => Bool(text.ends_with(&**part)),
        ("lowerAscii", []) => Value::text(text.to_ascii_lowercase()),
        ("upperAscii", []) => Value::text(text.to_ascii_uppercase()),
        ("trim", []) => Value::text(text.trim()),
        ("strings.quote", []) => Value::text(quote(text)),
        ("format", [Value::List(list)]) => Value::text(format::apply(text, &list.items, budget)?),
        ("charAt", [Int(index)]) => Value::text(
            text[byte_at(text, *index)?..]
                .chars()
                .take(1)
                .collect::<String>(),
        ),
        ("substring", [Int(start)]) => Value::text(&text[byte_at(text, *start)?..]),
        ("substring", [Int(start), Int(end)]) if start > end => {
            return fail(format!(
                "invalid substring range. start: {start}, end: {end}"
            ));
        }
        ("substring", [Int(start), Int(end)]) => {
            Value::text(&text[byte_at(text, *start)?..byte_at(text, *end)?])
        }
        ("indexOf", [Text(part)]) => position(text, text.find(&**part)),
        ("lastIndexOf", [Text(part)]) => position(text, text.rfind(&**part)),
        ("indexOf" | "lastIndexOf", [Text(part), Int(from)]) if *from >= length(text) => {
            Int(if part.is_empty() { length(text) } else { -1 })
        }
        ("indexOf", [Text(part), Int(from)]) => {
            let start = byte_at(text, *from)?;
            position(text, text[start..].find(&**part).map(|found| start + found))
        }
        ("lastIndexOf", [Text(part), Int(from)]) => {
            let end = text.floor_char_boundary(byte_at(text, *from)? + part.len());
            position(text, text[..end].rfind(&**part))
        }
        ("replace", [Text(old), Text(new), limit @ ..]) => {
            let count = text.matches(&**old).take(at_most(limit)?).count();
            budget.spend_on_text(count.saturating_mul(new.len()))?;
            Value::text(text.replacen(&**old, new, count))
        }
        ("split", [Text(separator), limit @ ..]) => {
            let parts = split(text, separator, at_most(limit)?);
            budget.spend(parts.len() / 5)?;
            Value::list(parts.into_iter().map(Value::text))
        }
        _ => return Ok(None),
    }))
}

/// A trailing count. Without one, or with a negative one, there is no limit.
pub(super) fn at_most(limit: &[Value]) -> Evaluated<usize> {
    match limit {
        [] => Ok(usize::MAX),
        [Value::Int(count)] => Ok((*count).try_into().unwrap_or(usize::MAX)),
        _ => Err(Failure::no_overload()),
    }
}

fn length(text: &str) -> i64 {
    text.chars().count() as i64
}

fn position(text: &str, byte: Option<usize>) -> Value {
    Value::Int(byte.map_or(-1, |byte| length(&text[..byte])))
}

fn byte_at(text: &str, index: i64) -> Evaluated<usize> {
    let mut starts = text
        .char_indices()
        .map(|(byte, _)| byte)
        .chain([text.len()]);
    let byte = usize::try_from(index)
        .ok()
        .and_then(|index| starts.nth(index));
    byte.map_or_else(|| fail(format!("index out of range: {index}")), Ok)
}

fn split<'a>(text: &'a str, separator: &str, limit: usize) -> Vec<&'a str> {
    if !separator.is_empty() {
        return text.splitn(limit, separator).collect();
    }
    // Rust matches the empty separator before the first character and after the last; Go does not.
    let skip_first = usize::from(limit > 0);
    text.splitn(limit.saturating_add(skip_first), "")
        .filter(|part| !part.is_empty())
        .collect()
}

/// Unlike Go's `%q`, this escapes only what has a letter of its own.
fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "abfnrtv"
            .chars()
            .find(|letter| strconv::control_character(*letter) == Some(character))
        {
            Some(letter) => quoted.extend(['\\', letter]),
            None if matches!(character, '"' | '\\') => quoted.extend(['\\', character]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}
