//! Pairs the parts of an updated value with what they were before.

use std::collections::HashMap;

use capiwasm_cel::ListType;
use serde_json::Value;

use crate::lists::map_key;
use crate::schema::Schema;

/// The former items of a list. Only those of a `map` list can be told apart.
pub(crate) struct OldItems<'a> {
    list: &'a Schema,
    by_key: HashMap<Value, &'a Value>,
}

impl<'a> OldItems<'a> {
    pub(crate) fn new(list: &'a Schema, old: Option<&'a Value>) -> Self {
        let items = old
            .and_then(Value::as_array)
            .filter(|_| list.list_type == ListType::Map);
        // Reversed, so that the first of two items with one key wins.
        let by_key = items
            .into_iter()
            .flatten()
            .rev()
            .map(|item| (map_key(list, item), item))
            .collect();
        Self { list, by_key }
    }

    pub(crate) fn get(&self, item: &Value) -> Option<&'a Value> {
        if self.by_key.is_empty()
            || self
                .list
                .list_map_keys
                .iter()
                .any(|key| item.get(key).is_none())
        {
            return None;
        }
        self.by_key.get(&map_key(self.list, item)).copied()
    }
}

/// Whether the API server forgives faults in `new`. It never does where a field has no schema.
pub(crate) fn unchanged(schema: &Schema, new: &Value, old: &Value) -> bool {
    match (new, old, &schema.items) {
        (Value::Object(new), Value::Object(old), _) => {
            new.len() == old.len()
                && new.iter().all(|(key, new)| {
                    schema
                        .member(key)
                        .zip(old.get(key))
                        .is_some_and(|(schema, old)| unchanged(schema, new, old))
                })
        }
        (Value::Array(items), Value::Array(former), Some(item_schema))
            if schema.list_type == ListType::Map =>
        {
            let old = OldItems::new(schema, Some(old));
            items.len() == former.len()
                && items.iter().all(|item| {
                    old.get(item)
                        .is_some_and(|old| unchanged(item_schema, item, old))
                })
        }
        _ => new == old,
    }
}
