//! `'%s of %d'.format([a, b])`.

use capiwasm_gostd::{fixed_regex, strconv};

use super::to_text;
use crate::{Budget, Evaluated, Failure, Value, fail};

/// Text to copy, or a clause with its precision.
enum Piece<'a> {
    Text(&'a str),
    Clause(char, Option<u8>),
}

fn pieces(template: &str) -> impl Iterator<Item = Evaluated<Piece<'_>>> {
    fixed_regex!(r"(?s)[^%]+|%(?:\.([0-9]+))?(.?)")
        .captures_iter(template)
        .map(|found| {
            let Some(verb) = found.get(2) else {
                return Ok(Piece::Text(found.get_match().as_str()));
            };
            let precision = found
                .get(1)
                .map(|digits| digits.as_str().parse())
                .transpose();
            let precision = precision.map_err(|_| {
                Failure::Unsupported("a precision above 255 in format()".to_owned())
            })?;
            match verb.as_str().chars().next() {
                Some('%') => Ok(Piece::Text("%")),
                Some(verb @ ('s' | 'd' | 'f' | 'e' | 'b' | 'o' | 'x' | 'X')) => {
                    Ok(Piece::Clause(verb, precision))
                }
                _ => fail(format!(
                    "could not parse formatting clause: unrecognized formatting clause {:?}",
                    verb.as_str()
                )),
            }
        })
}

/// Checks a literal template against the number of its arguments.
pub(crate) fn check(template: &str, given: usize) -> Evaluated<()> {
    let pieces = pieces(template).collect::<Evaluated<Vec<_>>>()?;
    match pieces
        .iter()
        .filter(|piece| matches!(piece, Piece::Clause(..)))
        .count()
    {
        wanted if wanted > given => fail(format!("index {given} out of range")),
        wanted if wanted < given => fail(format!(
            "too many arguments supplied to string.format (expected {wanted}, got {given})"
        )),
        _ => Ok(()),
    }
}

pub(super) fn apply(template: &str, args: &[Value], budget: &mut Budget) -> Evaluated<String> {
    let mut text = String::new();
    let mut used = 0;
    for piece in pieces(template) {
        match piece? {
            Piece::Text(literal) => text += literal,
            Piece::Clause(verb, precision) => {
                let Some(arg) = args.get(used) else {
                    return fail(format!("index {used} out of range"));
                };
                let printed = clause(verb, precision, &arg.read()?, budget)?;
                budget.spend_on_text(printed.len() + 10)?;
                text += &printed;
                used += 1;
            }
        }
    }
    Ok(text)
}

fn clause(
    verb: char,
    precision: Option<u8>,
    value: &Value,
    budget: &mut Budget,
) -> Evaluated<String> {
    let whole = value
        .as_whole_number()
        .filter(|_| !matches!(value, Value::Double(_)));
    let sign = if whole.is_some_and(i128::is_negative) {
        "-"
    } else {
        ""
    };
    Ok(match (verb, value, whole.map(i128::unsigned_abs)) {
        ('s', Value::Null, _) => "null".to_owned(),
        ('s', Value::Type(name), _) => (*name).to_owned(),
        ('s', Value::List(list), _) => {
            let items = list.items.iter().map(|item| list_item(item, budget));
            format!("[{}]", items.collect::<Evaluated<Vec<_>>>()?.join(", "))
        }
        ('s', Value::Map(map), _) if map.is_object => return unsupported("%s of an object"),
        ('s', Value::Map(map), _) => {
            let mut entries = Vec::new();
            for (key, member) in &map.entries {
                entries.push((list_item(&key.into(), budget)?, list_item(member, budget)?));
            }
            entries.sort();
            let entries: Vec<_> = entries
                .iter()
                .map(|(key, member)| format!("{key}:{member}"))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
        ('s', ..) | ('d', _, Some(_)) => to_text(value)?,
        ('b', _, Some(number)) => format!("{sign}{number:b}"),
        ('o', _, Some(number)) => format!("{sign}{number:o}"),
        ('x', _, Some(number)) => format!("{sign}{number:x}"),
        ('X', _, Some(number)) => format!("{sign}{number:X}"),
        ('f', Value::Double(number), _) if number.abs() < 999.0 => {
            format!("{number:.*}", precision.unwrap_or(6).into())
        }
        ('d', ..) => {
            return fail(format!(
                "error during formatting: decimal clause can only be used on integers, was given {}",
                value.type_name()
            ));
        }
        _ => return unsupported(&format!("%{verb} of this {}", value.type_name())),
    })
}

/// An item of a list, or a key or value of a map.
fn list_item(item: &Value, budget: &mut Budget) -> Evaluated<String> {
    let printed = match item {
        Value::String(text) => strconv::quoted(text),
        Value::Double(number) if number.is_finite() => format!("{number:.6}"),
        Value::Bool(_)
        | Value::Int(_)
        | Value::Uint(_)
        | Value::Null
        | Value::List(_)
        | Value::Map(_) => clause('s', None, item, budget)?,
        other => return unsupported(&format!("%s of a list or map of {}", other.type_name())),
    };
    budget.spend_on_text(printed.len() + 10)?;
    Ok(printed)
}

fn unsupported(what: &str) -> Evaluated<String> {
    Err(Failure::Unsupported(format!("{what} in format()")))
}
