//! Derives an RFC 6902 patch. Its form is part of every plugin's frozen output, which is why no
//! library chooses it: objects differ by field, and a list is appended to or else replaced whole.

use serde::Serialize;
use serde_json::Value;

use crate::Result;

#[derive(Serialize)]
struct Operation<'a> {
    op: &'static str,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
}

/// The patch that turns `old` into `new`, or `None` if they are equal.
pub(crate) fn between(old: &Value, new: &Value) -> Result<Option<String>> {
    let mut differ = Differ::default();
    differ.compare(old, new);
    if differ.operations.is_empty() {
        return Ok(None);
    }
    Ok(Some(serde_json::to_string(&differ.operations)?))
}

#[derive(Default)]
struct Differ<'a> {
    keys: Vec<&'a str>,
    operations: Vec<Operation<'a>>,
}

impl<'a> Differ<'a> {
    fn compare(&mut self, old: &'a Value, new: &'a Value) {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => {
                for (key, old) in old {
                    self.keys.push(key);
                    match new.get(key) {
                        Some(new) => self.compare(old, new),
                        None => self.emit("remove", None, None),
                    }
                    self.keys.pop();
                }
                for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
                    self.emit("add", Some(key), Some(value));
                }
            }
            (Value::Array(old), Value::Array(new)) if new.starts_with(old) => {
                for value in &new[old.len()..] {
                    self.emit("add", Some("-"), Some(value));
                }
            }
            _ if old != new => self.emit("replace", None, Some(new)),
            _ => {}
        }
    }

    fn emit(&mut self, op: &'static str, child: Option<&str>, value: Option<&'a Value>) {
        let mut path = String::with_capacity(96);
        for key in self.keys.iter().copied().chain(child) {
            path.push('/');
            if key.contains(['~', '/']) {
                path.push_str(&key.replace('~', "~0").replace('/', "~1"));
            } else {
                path.push_str(key);
            }
        }
        self.operations.push(Operation { op, path, value });
    }
}
