//! `--assume-defaults`: a field that a patch needs is taken to be one that a provider's webhook adds.

use capiwasm_protocol::Operation;
use serde_json::{Map, Value};

use super::recording::unescape;

/// Creates the fields that an operation needs and the template lacks. Returns whether there were any.
pub fn make_room(template: &mut Value, operation: &Operation) -> bool {
    let needs_target = matches!(operation.op.as_ref(), "replace" | "remove");
    if !needs_target && operation.op != "add" {
        return false;
    }
    let mut segments = operation.path.split('/').skip(1).peekable();
    let (mut current, mut made) = (template, false);
    while let Some(segment) = segments.next() {
        let next = segments.peek();
        if next.is_none() && !needs_target {
            break;
        }
        current = match current {
            Value::Object(members) => {
                let key = unescape(segment);
                made |= !members.contains_key(&key);
                let member = members.entry(key).or_insert(Value::Null);
                // A null is as good as absent, since the API server prunes it before any webhook.
                if let Some(next) = next.filter(|_| member.is_null()) {
                    made = true;
                    // The webhook admits no list index but these two.
                    *member = match *next {
                        "-" | "0" => Value::Array(Vec::new()),
                        _ => Value::Object(Map::new()),
                    };
                }
                member
            }
            Value::Array(items) => match segment
                .parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index))
            {
                Some(item) => item,
                None => break,
            },
            _ => break,
        };
    }
    made
}
