//! Finds one value in JSON text. Plugins ask each pool for one of its builtin variables, so this
//! reads no further than it must, and builds nothing.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The text at a dotted path of a JSON object, unless that is absent or null.
pub fn value_at<'a>(object: &'a str, path: &str) -> Option<&'a str> {
    let mut found = None;
    let search = Search {
        path,
        found: &mut found,
    };
    // Serde can be stopped early only by an error, so its result says nothing.
    _ = search.deserialize(&mut serde_json::Deserializer::from_str(object));
    found.map(RawValue::get)
}

struct Search<'a, 'json> {
    path: &'a str,
    found: &'a mut Option<&'json RawValue>,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'json> DeserializeSeed<'json> for Search<'_, 'json> {
    type Value = ();

    fn deserialize<D: Deserializer<'json>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'json> Visitor<'json> for Search<'_, 'json> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'json>>(self, mut members: A) -> Result<(), A::Error> {
        let (wanted, rest) = match self.path.split_once('.') {
            Some((wanted, rest)) => (wanted, Some(rest)),
            None => (self.path, None),
        };
        while let Some(Key(key)) = members.next_key()? {
            if key != wanted {
                members.next_value::<IgnoredAny>()?;
                continue;
            }
            match rest {
                Some(path) => members.next_value_seed(Search { path, ..self })?,
                None => *self.found = members.next_value()?,
            }
            return Err(A::Error::custom(""));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::value_at;

    #[test]
    fn a_path_leads_through_objects_only() {
        let json = r#"{"z": {"b": 0}, "a": {"x": [{"b": 1}], "\u0062": {"c": [2]}, "n": null}}"#;
        assert_eq!(value_at(json, "a.b.c"), Some("[2]"));
        assert_eq!(value_at(json, "z"), Some(r#"{"b": 0}"#));
        for absent in ["b", "a.n", "a.n.c", "a.x.b", "a.b.c.0", "z.c", ""] {
            assert_eq!(value_at(json, absent), None, "{absent}");
        }
    }
}
