//! Derives an RFC 6902 patch. Its form is part of every plugin's frozen output, which is why no
//! library chooses it: objects differ by field, and a list is appended to or else replaced whole.

use serde_json::{Map, Value};

use crate::json;

/// The patch that turns `old` into `new`, which lie below `keys`, or `None` if they are equal.
pub(crate) fn between(keys: &[&str], old: &Value, new: &Value) -> Option<String> {
    let mut differ = Differ::below(keys);
    differ.compare(old, new);
    (!differ.patch.is_empty()).then(|| differ.patch + "]")
}

/// What [`between`] would give for a document that gains `new` at `keys`, where it had nothing.
/// `first` is what it has at the first key.
pub(crate) fn creating(keys: &[&str], first: Option<&Value>, new: &Value) -> String {
    let (mut old, mut depth) = (first, 1);
    while let Some(Value::Object(parent)) = old {
        (old, depth) = (parent.get(keys[depth]), depth + 1);
    }
    let (place, missing) = keys.split_at(depth);
    let mut differ = Differ::below(place);
    differ.begin(if old.is_some() { "replace" } else { "add" }, None);
    let mut patch = differ.patch + r#","value":"#;
    for key in missing {
        patch.push('{');
        json::write_string(&mut patch, key);
        patch.push(':');
    }
    json::write(&mut patch, new);
    missing.iter().for_each(|_| patch.push('}'));
    patch + "}]"
}

struct Differ<'a> {
    keys: Vec<&'a str>,
    patch: String,
}

impl<'a> Differ<'a> {
    fn below(place: &[&'a str]) -> Self {
        let mut keys = Vec::with_capacity(16);
        keys.extend_from_slice(place);
        Self {
            keys,
            patch: String::with_capacity(1024),
        }
    }

    fn compare(&mut self, old: &'a Value, new: &'a Value) {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => self.compare_fields(old, new),
            (Value::Array(old), Value::Array(new)) if new.starts_with(old) => {
                for value in &new[old.len()..] {
                    self.emit("add", Some("-"), Some(value));
                }
            }
            _ if old != new => self.emit("replace", None, Some(new)),
            _ => {}
        }
    }

    /// Changes and removals come first, and then additions, each in the order of their keys.
    fn compare_fields(&mut self, old: &'a Map<String, Value>, new: &'a Map<String, Value>) {
        let mut kept = 0;
        for (key, old) in old {
            self.keys.push(key);
            match new.get(key) {
                Some(new) => {
                    kept += 1;
                    self.compare(old, new);
                }
                None => self.emit("remove", None, None),
            }
            self.keys.pop();
        }
        if kept < new.len() {
            for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
                self.emit("add", Some(key), Some(value));
            }
        }
    }

    fn emit(&mut self, op: &str, child: Option<&str>, value: Option<&Value>) {
        self.begin(op, child);
        if let Some(value) = value {
            self.patch.push_str(r#","value":"#);
            json::write(&mut self.patch, value);
        }
        self.patch.push('}');
    }

    /// Writes an operation up to its value.
    fn begin(&mut self, op: &str, child: Option<&str>) {
        let patch = &mut self.patch;
        patch.push(if patch.is_empty() { '[' } else { ',' });
        patch.push_str(r#"{"op":""#);
        patch.push_str(op);
        patch.push_str(r#"","path":""#);
        for key in self.keys.iter().copied().chain(child) {
            patch.push('/');
            json::write_pointer_key(patch, key);
        }
        patch.push('"');
    }
}
