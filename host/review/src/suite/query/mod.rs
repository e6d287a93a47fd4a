//! A path in a suite, which finds or sets a field.

mod gap;

use std::fmt;

use capiwasm_manifest::{Diagnostic, MAX_DEPTH, json};
use capiwasm_protocol::Role;
use serde::Deserialize;
use serde_json::Value;

use crate::step::{self, Step};
pub use gap::Gap;

/// A parsed path. It displays as it was written.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Query {
    text: String,
    /// Each step, with the length of the text before it.
    steps: Vec<(usize, Step)>,
}

/// What is at the end of a path.
pub enum Found<'a> {
    /// A field, which may be null.
    Value(&'a Value),
    /// Nothing, and where the path leaves the object.
    Missing(Gap<'a>),
}

impl TryFrom<String> for Query {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut steps = Vec::new();
        let mut rest = text.as_str();
        while !rest.is_empty() || steps.is_empty() {
            let Some((step, after)) = Step::parse(rest, steps.is_empty()) else {
                return Err(format!(
                    "{text:?} is not a path; write it like spec.a[0].b[name=x][\"c.d/e\"]"
                ));
            };
            if steps.len() == MAX_DEPTH {
                return Err(format!("a path has at most {MAX_DEPTH} steps"));
            }
            steps.push((text.len() - rest.len(), step));
            rest = after;
        }
        Ok(Self { text, steps })
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Query {
    /// It is an error if the path does not fit the object's shape, or fits it twice.
    pub fn find<'a>(&'a self, object: &'a Value) -> Result<Found<'a>, Diagnostic> {
        let mut parent = object;
        for (depth, (_, step)) in self.steps.iter().enumerate() {
            let child = match (step, parent) {
                (_, Value::Null) => None,
                (Step::Key(name), Value::Object(members)) => members.get(name),
                _ => self.position(depth, parent)?.map(|index| &parent[index]),
            };
            match child {
                Some(child) => parent = child,
                None => {
                    return Ok(Found::Missing(Gap {
                        query: self,
                        depth,
                        parent,
                    }));
                }
            }
        }
        Ok(Found::Value(parent))
    }

    /// Sets the field, or removes it if `value` is null. Maps on the way are made, and a last step
    /// that finds no item adds one.
    pub fn set(&self, object: &mut Value, value: &Value) -> Result<(), Diagnostic> {
        let last = self.steps.len() - 1;
        if let Found::Missing(gap) = self.find(object)?
            && (value.is_null() || !self.can_be_made_from(gap.depth))
        {
            return Err(gap.explain(Diagnostic::error(format!("there is no {self}"))));
        }
        let mut slot = object;
        for (depth, (_, step)) in self.steps.iter().enumerate() {
            let removes = depth == last && value.is_null();
            if let Step::Key(name) = step {
                if removes {
                    slot.as_object_mut()
                        .and_then(|members| members.remove(name));
                    return Ok(());
                }
                slot = &mut slot[name];
                continue;
            }
            if slot.is_null() {
                *slot = Value::Array(Vec::new());
            }
            let position = self.position(depth, slot)?;
            let items = slot.as_array_mut().expect("only a list has a position");
            let index = position.unwrap_or(items.len());
            if removes {
                items.remove(index);
                return Ok(());
            }
            items.resize(items.len().max(index + 1), Value::Null);
            slot = &mut items[index];
        }
        slot.clone_from(value);
        Ok(())
    }

    /// Whether the steps from `depth` on can be made. Maps can, and so can a last item that is named
    /// by a key. Any other item would have to be made up.
    fn can_be_made_from(&self, depth: usize) -> bool {
        let [way @ .., (_, last)] = &self.steps[depth..] else {
            return false;
        };
        way.iter().all(|(_, step)| matches!(step, Step::Key(_))) && !matches!(last, Step::Index(_))
    }

    /// The item of `list` that a step names.
    fn position(&self, depth: usize, list: &Value) -> Result<Option<usize>, Diagnostic> {
        let here = self.before(depth);
        match (&self.steps[depth].1, list) {
            (Step::Index(index), Value::Array(items)) => {
                Ok((*index < items.len()).then_some(*index))
            }
            (Step::Item { key, value }, Value::Array(items)) => {
                let mut found = (0..items.len()).filter(|index| {
                    items[*index]
                        .get(key)
                        .is_some_and(|own| json::text_of(own) == *value)
                });
                match (found.next(), found.next()) {
                    (first, None) => Ok(first),
                    _ => Err(Diagnostic::error(format!(
                        "{here} has several items with {key}={value}"
                    ))
                    .help("name one by its position, such as [0]")),
                }
            }
            (_, Value::Array(_)) => Err(Diagnostic::error(format!("{here} is a list"))
                .help("name an item, as in [0] or [name=x]")),
            (_, Value::Object(_)) => Err(Diagnostic::error(format!("{here} is a map, not a list"))),
            _ => Err(Diagnostic::error(format!(
                "{here} is a single value, which has no fields"
            ))),
        }
    }

    /// What the field is called: its key, or for the `value` of a named item, that name.
    pub fn field_name(&self) -> &str {
        step::field_name(self.steps.iter().map(|(_, step)| step))
    }

    /// The error for a path that leads nowhere in the object, with what `shown` has there instead.
    pub fn absent(&self, role: &Role, shown: &Value) -> Diagnostic {
        let problem = Diagnostic::error(format!("{role}: {self} is absent"));
        match self.find(shown) {
            Ok(Found::Missing(gap)) => gap.explain(problem),
            _ => problem,
        }
    }

    fn before(&self, depth: usize) -> &str {
        if depth == 0 {
            "the object"
        } else {
            &self.text[..self.steps[depth].0]
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn query(text: &str) -> Query {
        Query::try_from(text.to_owned()).unwrap()
    }

    fn object() -> Value {
        json!({"spec": {"preCommands": ["a"], "a.b/c": 1, "files": [{"path": "/etc/a.conf", "mode": 7}, {"path": "x]", "mode": 7}]}})
    }

    #[test]
    fn every_kind_of_step_finds_its_field() {
        for (text, expected) in [
            ("spec.preCommands[0]", json!("a")),
            (r#"spec["a.b/c"]"#, json!(1)),
            ("spec.files[path=/etc/a.conf].mode", json!(7)),
            (r#"["spec"].files[path="x]"].path"#, json!("x]")),
        ] {
            assert!(
                matches!(query(text).find(&object()), Ok(Found::Value(found)) if *found == expected),
                "{text}"
            );
        }
    }

    #[test]
    fn other_path_languages_are_refused() {
        for text in [
            "", ".a", "a.", "a..b", "/spec/a", "$.a", "a[*]", "a[-1]", "a[]", "a[0", "a[0]b",
            "a[n=]", "a[n==v]", "a[n='v']", "a[n= v]", "a b",
        ] {
            assert!(Query::try_from(text.to_owned()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_path_that_does_not_fit_is_an_error() {
        for text in [
            "spec.files.path",
            "spec[0]",
            "spec.preCommands[0].x",
            "spec.files[mode=7]",
        ] {
            assert!(query(text).find(&object()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_gap_tells_a_mistake_from_an_absent_field() {
        let is_mistake = |text| match query(text).find(&object()) {
            Ok(Found::Missing(gap)) => gap.mistake().is_some(),
            _ => panic!("{text} is not missing"),
        };
        for text in [
            "spek.x",
            "spec.file",
            "spec.Files[0]",
            "spec.precomands",
            "spec.template.spec.files",
            "spec.files[name=a]",
        ] {
            assert!(is_mistake(text), "{text}");
        }
        for text in [
            "spec.postCommands",
            r#"spec["file"]"#,
            "spec.ntp.servers",
            "spec.files[path=b].mode",
            "spec.files[2]",
        ] {
            assert!(!is_mistake(text), "{text}");
        }
    }

    #[test]
    fn set_adds_replaces_and_removes() {
        let mut object = json!({"a": [{"n": "x"}, {"n": "y"}], "gone": 1});
        for (text, value) in [
            ("b.c", json!(1)),
            ("a[n=y].v", json!(2)),
            ("a[n=z]", json!({"n": "z"})),
            ("d[n=z]", json!({"n": "z"})),
            ("a[0]", Value::Null),
            ("gone", Value::Null),
        ] {
            query(text).set(&mut object, &value).unwrap();
        }
        assert_eq!(
            object,
            json!({"a": [{"n": "y", "v": 2}, {"n": "z"}], "b": {"c": 1}, "d": [{"n": "z"}]})
        );
        for (text, value) in [
            ("a[n=q].v", json!(1)),
            ("a[5]", json!(1)),
            ("gone", Value::Null),
            ("b.c.d", json!(1)),
        ] {
            assert!(query(text).set(&mut object, &value).is_err(), "{text}");
        }
    }
}
