//! A rule's `fieldPath`, such as `.limits['example.com/gpu']`.

use capiwasm_gostd::strconv;
use capiwasm_manifest::Segment;

use crate::schema::Schema;

pub(crate) fn resolve(mut rest: &str, mut schema: &Schema) -> Result<Vec<Segment>, String> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        let name = match token(&mut rest)? {
            "." => token(&mut rest)?.to_owned(),
            "[" => {
                let name = unquote(token(&mut rest)?)?;
                match token(&mut rest)? {
                    "]" => name,
                    other => return Err(format!("expected ] but got {other}")),
                }
            }
            other => return Err(format!("expected [ or . but got: {other}")),
        };
        schema = schema
            .member(&name)
            .ok_or("does not refer to a valid field")?;
        segments.push(Segment::Key(name));
    }
    Ok(segments)
}

/// Takes a delimiter, a quoted name or a bare name off the front.
fn token<'a>(rest: &mut &'a str) -> Result<&'a str, &'static str> {
    let end = match rest.as_bytes() {
        [] => return Err("unexpected end of JSON path"),
        bytes @ [b'\'', ..] => bytes
            .windows(2)
            .position(|pair| pair[0] != b'\\' && pair[1] == b'\'')
            .map(|start| start + 2),
        _ => rest.find(['.', '[', ']']).map(|start| start.max(1)),
    };
    let token;
    (token, *rest) = rest.split_at(end.unwrap_or(rest.len()));
    Ok(token)
}

fn unquote(token: &str) -> Result<String, String> {
    let inner = token
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''));
    let mut chars = inner
        .ok_or_else(|| format!("expected single quoted string but got {token}"))?
        .chars();
    let mut name = String::new();
    while let Some(next) = chars.next() {
        name.push(match next {
            '\\' => match chars.next().unwrap_or('\\') {
                literal @ ('\'' | '\\') => literal,
                letter => strconv::control_character(letter).ok_or_else(|| {
                    format!("invalid string literal: invalid escape char \\{letter}")
                })?,
            },
            other => other,
        });
    }
    Ok(name)
}
