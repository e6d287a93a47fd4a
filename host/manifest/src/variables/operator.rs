//! What the operators of `${...}` do in drone/envsubst, which is not always what they do in bash.

use capiwasm_gostd::unicode;

use super::glob;
use crate::MAX_INPUT_BYTES;

/// Every operator, the longer before any that it starts with.
pub(super) const ALL: [&str; 20] = [
    ":=", ":-", ":?", ":+", ":", "=", ",,", "^^", ",^", "^,", ",", "^", "##", "#", "%%", "%", "//",
    "/#", "/%", "/",
];

pub(super) fn apply(operator: &str, value: &str, arguments: &[String]) -> Result<String, String> {
    let first = arguments.first().map_or("", String::as_str);
    let second = arguments.get(1).map(String::as_str);
    let (head, tail) = value.split_at(value.ceil_char_boundary(1));
    Ok(match (operator, second) {
        // Unlike in bash, all five give a default.
        ("=" | ":=" | ":-" | ":?" | ":+", _) if value.is_empty() => first.to_owned(),
        (",", _) => lowercase(head) + tail,
        (",,", _) => lowercase(value),
        ("^", _) => uppercase(head) + tail,
        ("^^", _) => uppercase(value),
        ("#" | "##", _) => trim_start(value, first, operator == "##")?,
        // envsubst reverses the pattern as text, so `[ab]` does not work at the end of a value.
        ("%" | "%%", _) => reversed(&trim_start(
            &reversed(value),
            &reversed(first),
            operator == "%%",
        )?),
        (":", _) => substring(value, first, second)
            .ok_or("this substring has a negative length or splits a character")?
            .to_owned(),
        ("/", _) => value.replacen(first, second.unwrap_or_default(), 1),
        ("//", Some(new))
            if value.matches(first).count().saturating_mul(new.len()) > MAX_INPUT_BYTES =>
        {
            return Err(too_large());
        }
        ("//", _) => value.replace(first, second.unwrap_or_default()),
        ("/#", Some(new)) if value.starts_with(first) => format!("{new}{}", &value[first.len()..]),
        ("/%", Some(new)) if value.ends_with(first) => {
            format!("{}{new}", &value[..value.len() - first.len()])
        }
        _ => value.to_owned(),
    })
}

pub(super) fn too_large() -> String {
    format!(
        "the substituted text is larger than the limit of {} MiB",
        MAX_INPUT_BYTES >> 20
    )
}

/// `strings.ToLower`.
fn lowercase(text: &str) -> String {
    text.chars().map(unicode::to_lower).collect()
}

/// `strings.ToUpper`.
fn uppercase(text: &str) -> String {
    text.chars().map(unicode::to_upper).collect()
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn trim_start(value: &str, pattern: &str, longest: bool) -> Result<String, &'static str> {
    let end = glob::matching_prefix(pattern, value, longest)
        .ok_or("clusterctl may split a character of several bytes with this pattern")?;
    Ok(value[end..].to_owned())
}

/// Counts bytes. An argument that is no integer leaves the value whole.
fn substring<'a>(value: &'a str, start: &str, length: Option<&str>) -> Option<&'a str> {
    let (Ok(start), Ok(length)) = (
        start.parse::<isize>(),
        length.map(str::parse::<isize>).transpose(),
    ) else {
        return Some(value);
    };
    let start = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_add_signed(start));
    let end = length.map_or(Some(value.len()), |length| start.checked_add_signed(length))?;
    if end >= value.len() {
        value.get(start.min(value.len())..)
    } else {
        value.get(start..end)
    }
}
