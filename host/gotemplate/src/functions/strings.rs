//! Sprig's functions on strings. Their lengths and offsets count bytes.

use std::collections::HashSet;

use capiwasm_gostd::strconv::quote;

use super::call::Parameter::{Any, Int, Text};
use super::call::{Call, Function, fixed, variadic};
use crate::error::{Result, fail};
use crate::format;
use crate::limits::{append, check_text};
use crate::value::{Element, Value};

pub const FUNCTIONS: &[Function] = &[
    fixed("hello", &[], |_| Ok("Hello!".into())),
    fixed("toString", &[Any], |call| Ok(call.show(&call[0])?.into())),
    fixed("trim", &[Text], |call| Ok(call.text(0)?.trim().into())),
    fixed("trimAll trimall", &[Text, Text], |call| {
        let unwanted: HashSet<char> = call.text(0)?.chars().collect();
        Ok(call.text(1)?.trim_matches(|c| unwanted.contains(&c)).into())
    }),
    fixed("trimPrefix", &[Text, Text], |call| {
        Ok(call
            .bytes(1)
            .strip_prefix(call.bytes(0))
            .unwrap_or(call.bytes(1))
            .into())
    }),
    fixed("trimSuffix", &[Text, Text], |call| {
        Ok(call
            .bytes(1)
            .strip_suffix(call.bytes(0))
            .unwrap_or(call.bytes(1))
            .into())
    }),
    fixed("hasPrefix", &[Text, Text], |call| {
        Ok(call.bytes(1).starts_with(call.bytes(0)).into())
    }),
    fixed("hasSuffix", &[Text, Text], |call| {
        Ok(call.bytes(1).ends_with(call.bytes(0)).into())
    }),
    fixed("contains", &[Text, Text], |call| {
        Ok(call.text(1)?.contains(call.text(0)?).into())
    }),
    fixed("replace", &[Text, Text, Text], |call| {
        Ok(replace(call.text(2)?, call.text(0)?, call.text(1)?)?.into())
    }),
    fixed("repeat", &[Int, Text], |call| {
        Ok(repeat(call.text(1)?, call.int(0))?.into())
    }),
    fixed("indent", &[Int, Text], |call| Ok(indent(call)?.into())),
    fixed("nindent", &[Int, Text], |call| {
        Ok(format!("\n{}", indent(call)?).into())
    }),
    fixed("plural", &[Text, Text, Int], |call| {
        Ok(call[usize::from(call.int(2) != 1)].clone())
    }),
    fixed("trunc", &[Int, Text], truncate),
    fixed("substr", &[Int, Int, Text], substring),
    fixed("abbrev", &[Int, Text], |call| {
        Ok(abbreviate(call.bytes(1), 0, call.int(0)).into())
    }),
    fixed("abbrevboth", &[Int, Int, Text], |call| {
        let (offset, width, text) = (call.int(0), call.int(1), call.bytes(2));
        Ok(if offset > 0 && width < 7 {
            text.into()
        } else {
            abbreviate(text, offset, width).into()
        })
    }),
    fixed("wrap", &[Int, Text], |call| {
        wrap(call.bytes(1), call.int(0), b"", false)
    }),
    fixed("wrapWith", &[Int, Text, Text], |call| {
        wrap(call.bytes(2), call.int(0), call.bytes(1), true)
    }),
    fixed("nospace", &[Text], |call| {
        let text = latin1(call.bytes(0));
        Ok(if text.contains(char::is_whitespace) {
            text.replace(char::is_whitespace, "").into()
        } else {
            call[0].clone()
        })
    }),
    fixed("initials", &[Text], |call| {
        Ok(latin1(call.bytes(0))
            .split_whitespace()
            .filter_map(|word| word.chars().next())
            .collect::<String>()
            .into())
    }),
    variadic("cat", &[], Any, |call| spaced(call, |text| text)),
    variadic("quote", &[], Any, |call| {
        spaced(call, |text| quote(&text, '"', false).into())
    }),
    variadic("squote", &[], Any, |call| {
        spaced(call, |text| [b"'", &text[..], b"'"].concat())
    }),
    fixed("splitList", &[Text, Text], |call| {
        call.context
            .strings(split(call.text(1)?, call.text(0)?, -1))
    }),
    fixed("split", &[Text, Text], |call| {
        numbered(call, split(call.text(1)?, call.text(0)?, -1))
    }),
    fixed("splitn", &[Text, Int, Text], |call| {
        numbered(call, split(call.text(2)?, call.text(0)?, call.int(1)))
    }),
];

/// `text` with each character for which `escaped` has a replacement replaced.
pub fn escape(text: &str, escaped: impl Fn(char) -> Option<String>) -> String {
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        match escaped(c) {
            Some(replacement) => result += &replacement,
            None => result.push(c),
        }
    }
    result
}

/// `nospace` and `initials` take each byte for a character, and so garble all but ASCII.
fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn replace(text: &str, old: &str, new: &str) -> Result<String> {
    let count = text.matches(old).count();
    check_text((text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())))?;
    Ok(text.replace(old, new))
}

fn repeat(text: &str, count: i64) -> Result<String> {
    let count = usize::try_from(count).or_else(|_| fail("strings: negative Repeat count"))?;
    check_text(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn indent(call: &Call) -> Result<String> {
    let margin = repeat(" ", call.int(0))?;
    let indented = replace(call.text(1)?, "\n", &format!("\n{margin}"))?;
    Ok(margin + &indented)
}

fn truncate(call: &Call) -> Result<Value> {
    let text = call.bytes(1);
    let kept = text
        .len()
        .min(call.int(0).unsigned_abs().try_into().unwrap_or(usize::MAX));
    Ok(if call.int(0) < 0 {
        &text[text.len() - kept..]
    } else {
        &text[..kept]
    }
    .into())
}

fn substring(call: &Call) -> Result<Value> {
    let (start, end, text) = (call.int(0), call.int(1), call.bytes(2));
    let length = text.len() as i64;
    let end = if start >= 0 && !(0..=length).contains(&end) {
        length
    } else {
        end
    };
    if !(start.max(0)..=length).contains(&end) {
        return fail("runtime error: slice bounds out of range");
    }
    Ok(text[start.max(0) as usize..end as usize].into())
}

/// At most `width` bytes from around `offset`, with dots for what is left out.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || text.len() as i64 <= width {
        return text.into();
    }
    let room = width as usize - 3;
    match offset.clamp(0, (text.len() - room) as i64) as usize {
        ..=4 => [&text[..room], b"..."].concat(),
        offset => [b"...", &abbreviate(&text[offset..], 0, room as i64)[..]].concat(),
    }
}

fn wrap(mut rest: &[u8], width: i64, newline: &[u8], breaks_words: bool) -> Result<Value> {
    let newline = if newline.is_empty() { b"\n" } else { newline };
    let width = usize::try_from(width.max(1)).unwrap_or(usize::MAX);

    let mut wrapped = Vec::new();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        // The line ends at its last space. A word that is longer than a line is cut, or else runs over.
        let (end, next) = match rest[..=width].iter().rposition(|byte| *byte == b' ') {
            Some(space) => (space, space + 1),
            None if breaks_words => (width, width),
            None => match rest.iter().position(|byte| *byte == b' ') {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        append(&mut wrapped, [&rest[..end], newline].concat())?;
        rest = &rest[next..];
    }
    wrapped.extend(rest);
    Ok(wrapped.into())
}

/// The arguments that are not nil, each dressed up, with spaces between them.
fn spaced(call: &Call, dress: fn(Vec<u8>) -> Vec<u8>) -> Result<Value> {
    let present = call.arguments.iter().filter(|value| !value.is_nil());
    let parts = present
        .map(|value| Ok(dress(call.show(value)?).into()))
        .collect::<Result<Vec<Value>>>()?;
    Ok(format::join(call.context, &parts, b" ")?.into())
}

/// `strings.SplitN`: a negative `limit` is none, and an empty separator splits into characters.
fn split<'t>(text: &'t str, separator: &'t str, limit: i64) -> impl Iterator<Item = &'t str> {
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    // Rust also finds an empty separator before the first character and after the last.
    let by_character = separator.is_empty();
    let skipped = usize::from(by_character);
    let parts = text.splitn(limit.saturating_add(skipped), separator);
    parts
        .skip(skipped)
        .filter(move |part| !by_character || !part.is_empty())
}

fn numbered<'t>(call: &Call, parts: impl Iterator<Item = &'t str>) -> Result<Value> {
    let entries = parts
        .enumerate()
        .map(|(index, part)| (format!("_{index}").into(), part.into()));
    Ok(call.context.dict(Element::String, entries)?.into())
}
