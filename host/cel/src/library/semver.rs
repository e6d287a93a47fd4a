//! Semantic versions.

use std::rc::Rc;

use semver::Version;

use super::Answer;
use crate::{Value, fail};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    Ok(Some(match (name, args) {
        ("semver" | "isSemver", [Value::String(text), rest @ ..]) => {
            let version = match rest {
                [Value::Bool(true)] => Version::parse(&normalize(text)),
                _ => Version::parse(text),
            };
            match version {
                _ if name == "isSemver" => Value::Bool(version.is_ok()),
                Ok(version) => Value::Semver(Rc::new(version)),
                Err(error) => return fail(format!("invalid semantic version: {error}")),
            }
        }
        ("major", [Value::Semver(version)]) => Value::Int(version.major as i64),
        ("minor", [Value::Semver(version)]) => Value::Int(version.minor as i64),
        ("patch", [Value::Semver(version)]) => Value::Int(version.patch as i64),
        _ => return Ok(None),
    }))
}

/// Drops a `v` and leading zeros, and fills in a missing minor or patch number.
fn normalize(text: &str) -> String {
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(without_zeros)
        .collect();
    parts.resize(3, "0".to_owned());
    parts.join(".")
}
