//! Semantic versions.

use std::rc::Rc;

use capiwasm_gostd::strconv::quoted;
use semver::Version;

use super::Answer;
use crate::{Value, fail};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    Ok(Some(match (name, args) {
        ("semver" | "isSemver", [Value::String(text), rest @ ..]) => {
            let text = match rest {
                [Value::Bool(true)] => normalize(text),
                _ => text.to_string(),
            };
            let version = Version::parse(&text);
            if name == "isSemver" {
                return Ok(Some(Value::Bool(version.is_ok())));
            }
            match version {
                Ok(version) => Value::Semver(Rc::new(version)),
                Err(error) => {
                    return fail(
                        fault_in_numbers(&text)
                            .unwrap_or_else(|| format!("invalid semantic version: {error}")),
                    );
                }
            }
        }
        ("major", [Value::Semver(version)]) => Value::Int(version.major as i64),
        ("minor", [Value::Semver(version)]) => Value::Int(version.minor as i64),
        ("patch", [Value::Semver(version)]) => Value::Int(version.patch as i64),
        _ => return Ok(None),
    }))
}

/// What is wrong with the three numbers, in the words of blang/semver, which Kubernetes uses.
fn fault_in_numbers(text: &str) -> Option<String> {
    if text.is_empty() {
        return Some("Version string empty".into());
    }
    let [major, minor, rest] = text.splitn(3, '.').collect::<Vec<_>>()[..] else {
        return Some("No Major.Minor.Patch elements found".into());
    };
    let patch = rest.split(['+', '-']).next()?;
    [("Major", major), ("Minor", minor), ("Patch", patch)]
        .into_iter()
        .find_map(|(name, digits)| {
            if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return Some(format!(
                    "Invalid character(s) found in {} number {}",
                    name.to_lowercase(),
                    quoted(digits)
                ));
            }
            (digits.len() > 1 && digits.starts_with('0')).then(|| {
                format!(
                    "{name} number must not contain leading zeroes {}",
                    quoted(digits)
                )
            })
        })
}

/// Drops a `v` and leading zeros, and fills in a missing minor or patch number.
fn normalize(text: &str) -> String {
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(without_zeros)
        .collect();
    parts.resize(3, "0".to_owned());
    parts.join(".")
}

/// One zero stays if the number is zero, as in `00-rc`.
fn without_zeros(part: &str) -> String {
    if part.len() <= 1 {
        return part.to_owned();
    }
    let rest = part.trim_start_matches('0');
    if rest.starts_with(|first: char| first.is_ascii_digit()) {
        rest.to_owned()
    } else {
        format!("0{rest}")
    }
}
