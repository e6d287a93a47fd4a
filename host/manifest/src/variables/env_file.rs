//! Files of `NAME=value` lines.

use std::collections::BTreeMap;

const NOT_EXPANDED: &str = "an env file expands neither `${...}` nor `$(...)`: write the value out, or put it in single quotes to keep it as text";

/// The variables of a file, or a line number and what is wrong there.
pub(super) fn parse(text: &str) -> Result<BTreeMap<String, String>, (usize, &'static str)> {
    let mut variables = BTreeMap::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if is_blank(line) {
            continue;
        }
        let (name, value) = line
            .strip_prefix("export ")
            .unwrap_or(line)
            .split_once('=')
            .map(|(name, value)| (name.trim(), value))
            .filter(|(name, _)| {
                !name.is_empty() && name.chars().all(super::substitute::is_name_character)
            })
            .ok_or((number, "expected NAME=value"))?;
        let mut chars = value.trim_start().chars();
        let value = match chars.next() {
            Some(quote @ ('"' | '\'')) => {
                quoted(quote, chars.as_str(), lines.by_ref().map(|(line, _)| line))
            }
            _ => unquoted(value),
        };
        variables.insert(name.to_owned(), value.map_err(|message| (number, message))?);
    }
    Ok(variables)
}

fn is_blank(text: &str) -> bool {
    text.trim_start()
        .chars()
        .next()
        .is_none_or(|first| first == '#')
}

fn unquoted(text: &str) -> Result<String, &'static str> {
    // As in a shell, a `#` within a word starts no comment.
    let comment = text
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|at| text[..*at].ends_with([' ', '\t']));
    let value = text[..comment.unwrap_or(text.len())].trim();
    if value.contains("${") || value.contains("$(") {
        return Err(NOT_EXPANDED);
    }
    Ok(value.to_owned())
}

/// Reads up to the closing quote as a shell does, on further lines if need be.
fn quoted<'a>(
    quote: char,
    first: &'a str,
    further: impl Iterator<Item = &'a str>,
) -> Result<String, &'static str> {
    let mut value = String::new();
    'lines: for line in [first].into_iter().chain(further) {
        let mut chars = line.chars();
        while let Some(c) = chars.next() {
            let rest = chars.as_str();
            if c == quote {
                return if is_blank(rest) {
                    Ok(value)
                } else {
                    Err("only a comment may follow the closing quote")
                };
            }
            // Within single quotes, no character is special.
            if quote == '\'' {
                value.push(c);
                continue;
            }
            match c {
                '\\' if rest.is_empty() => continue 'lines,
                '\\' if rest.starts_with(['"', '\\', '$', '`']) => value.extend(chars.next()),
                '$' if rest.starts_with(['{', '(']) => return Err(NOT_EXPANDED),
                _ => value.push(c),
            }
        }
        value.push('\n');
    }
    Err("this quote is never closed")
}
