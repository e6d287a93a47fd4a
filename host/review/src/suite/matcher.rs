//! What a field is held to.

use capiwasm_manifest::{Diagnostic, to_yaml};
use capiwasm_protocol::Role;
use regex::Regex;
use serde_json::Value;

use super::Failure;
use super::bounds::Bounds;
use super::query::{Found, Query};
use crate::secrets::Mask;

#[derive(Debug)]
pub enum Matcher {
    Equals(Value),
    Contains(Value),
    Lacks(Value),
    Matches(Regex),
    Within(Bounds),
    Absent,
    Present,
}

impl Matcher {
    /// The operand of `contains` or `lacks`.
    pub fn part(value: &Value) -> Result<Value, Diagnostic> {
        match value.as_str() == Some("") || is_empty_collection(value) {
            true => Err(Diagnostic::error(format!("everything contains {value}"))
                .help("to expect an empty value, use `equals`")),
            false => Ok(value.clone()),
        }
    }

    pub fn pattern(pattern: &str) -> Result<Self, Diagnostic> {
        let regex = Regex::new(pattern).map_err(|error| {
            Diagnostic::error("this is not a regular expression").note(error.to_string())
        })?;
        // A pattern that matches both no text and all characters can hardly fail.
        let every_character: String = (' '..='~').collect();
        if regex.is_match("") && regex.is_match(&every_character) {
            return Err(Diagnostic::error(format!("{pattern:?} matches any text"))
                .help("anchor it with ^ and $, or use `absent: false`"));
        }
        Ok(Self::Matches(regex))
    }

    /// `mask` is only asked for if the check fails.
    pub fn check<'m, 'a: 'm>(
        &self,
        role: &Role,
        object: &Value,
        path: &Query,
        mask: impl Fn() -> &'m Mask<'a>,
    ) -> Result<(), Failure> {
        let found = match path.find(object).map_err(|problem| about(role, problem))? {
            Found::Value(found) => found,
            Found::Missing(gap) if matches!(self, Self::Absent) => {
                return gap
                    .mistake()
                    .map_or(Ok(()), |mistake| Err(about(role, mistake).into()));
            }
            Found::Missing(_) => {
                return Err(path.absent(role, &mask().value(role, "", object)).into());
            }
        };
        let Some(problem) = self.problem_with(found) else {
            return Ok(());
        };
        let problem = Diagnostic::error(format!("{role}: {path} {problem}"));
        let name = path.field_name();
        let shown = mask().value(role, name, found);
        let Self::Equals(expected) = self else {
            return Err(problem
                .note(format!("it is:\n{}", text_of(&shown).trim_end()))
                .into());
        };
        let expected = mask().expected(role, name, expected, found);
        let show = if expected.is_string() && shown.is_string() {
            text_of
        } else {
            to_yaml
        };
        Err(Failure::differing(problem, &show(&expected), &show(&shown)))
    }

    /// What is wrong with a field that is present, as words that follow its path.
    fn problem_with(&self, found: &Value) -> Option<String> {
        match self {
            Self::Present => None,
            Self::Absent => Some("is present".into()),
            Self::Equals(expected) => (!equal(found, expected)).then(|| "has another value".into()),
            Self::Within(bounds) => bounds.problem_with(found),
            Self::Matches(regex) => match found.as_str() {
                Some(text) => (!regex.is_match(text)).then(|| "does not match".into()),
                None => Some("is not text".into()),
            },
            Self::Contains(part) | Self::Lacks(part) => match (self, pieces_held(found, part)) {
                (_, None) => Some(format!("has a type that cannot contain {part}")),
                (Self::Contains(_), Some(held)) => held
                    .contains(&false)
                    .then(|| format!("does not contain {part}")),
                (_, Some(held)) => held
                    .contains(&true)
                    .then(|| format!("contains {part}, and must not")),
            },
        }
    }
}

fn about(role: &Role, problem: Diagnostic) -> Diagnostic {
    Diagnostic {
        message: format!("{role}: {}", problem.message),
        ..problem
    }
}

/// Text of several lines as it is, so that a difference shows by line.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains('\n') => text.clone(),
        _ => to_yaml(value),
    }
}

fn is_empty_collection(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|members| members.is_empty())
}

/// Kubernetes does not tell `1.0` from `1`.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

/// For each item or key of `part`, whether `whole` has it. `None` if it never could.
fn pieces_held(whole: &Value, part: &Value) -> Option<Vec<bool>> {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => Some(vec![whole.contains(part)]),
        (Value::Object(whole), Value::Object(part)) => Some(
            part.iter()
                .map(|(key, wanted)| whole.get(key).is_some_and(|found| fits(found, wanted)))
                .collect(),
        ),
        (Value::Array(items), _) => {
            let wanted = part
                .as_array()
                .map_or(std::slice::from_ref(part), Vec::as_slice);
            wanted
                .iter()
                .map(|wanted| has_item(items, wanted))
                .collect()
        }
        _ => None,
    }
}

/// `None` if no item has the wanted type. A `lacks` would then pass whatever the list contained.
fn has_item(items: &[Value], wanted: &Value) -> Option<bool> {
    let is_comparable = items.is_empty() || items.iter().any(|item| same_type(item, wanted));
    is_comparable.then(|| items.iter().any(|item| fits(item, wanted)))
}

/// Below the field itself, a map or a list need only contain what is wanted. Text must be equal,
/// and so must an empty map or list, which any other would contain.
fn fits(found: &Value, wanted: &Value) -> bool {
    let is_collection = wanted.is_array() || wanted.is_object();
    if is_collection && !is_empty_collection(wanted) && same_type(found, wanted) {
        return pieces_held(found, wanted).is_some_and(|held| !held.contains(&false));
    }
    equal(found, wanted)
}

fn same_type(a: &Value, b: &Value) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn contains_and_lacks_are_never_both_true_and_fail_on_the_wrong_type() {
        let files = json!([{"path": "/a", "owner": "root", "tags": ["x", "y"]}, {"path": "/b"}]);
        for (whole, part, expected) in [
            (json!("abc"), json!("bc"), (true, false)),
            (json!("abc"), json!("d"), (false, true)),
            (json!("a1"), json!(1), (false, false)),
            (json!(["ab", "c"]), json!("a"), (false, true)),
            (json!(["a", "c"]), json!(["c", "a"]), (true, false)),
            (json!(["a", "c"]), json!(["a", "b"]), (false, false)),
            (json!([1]), json!(1.0), (true, false)),
            (
                files.clone(),
                json!({"path": "/a", "tags": ["y"]}),
                (true, false),
            ),
            (
                files.clone(),
                json!({"path": "/b", "owner": "root"}),
                (false, true),
            ),
            (files.clone(), json!({"tags": []}), (false, true)),
            (files, json!("/a"), (false, false)),
            (
                json!({"a": "xy", "b": 2}),
                json!({"a": "xy"}),
                (true, false),
            ),
            (json!({"a": "xy"}), json!({"a": "x"}), (false, true)),
            (json!({"a": 1}), json!("a"), (false, false)),
        ] {
            let path = Query::try_from("field".to_owned()).unwrap();
            let mask = Mask::default();
            let passes = |matcher: Matcher| {
                matcher
                    .check(&Role::Cluster, &json!({"field": whole}), &path, || &mask)
                    .is_ok()
            };
            let found = (
                passes(Matcher::Contains(part.clone())),
                passes(Matcher::Lacks(part.clone())),
            );
            assert_eq!(found, expected, "{whole} and {part}");
        }
    }

    #[test]
    fn a_pattern_must_be_able_to_fail() {
        for pattern in ["", ".*", "^.*$", "a|", "x?", "("] {
            assert!(Matcher::pattern(pattern).is_err(), "{pattern}");
        }
        for pattern in ["^$", "^[^#]*$", ".+", "^a?$"] {
            assert!(Matcher::pattern(pattern).is_ok(), "{pattern}");
        }
    }
}
