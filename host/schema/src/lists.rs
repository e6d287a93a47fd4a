//! Uniqueness in lists of type `set` and `map`.

use std::collections::HashMap;

use capiwasm_cel::ListType;
use serde_json::Value;

use crate::path::Trail;
use crate::schema::Schema;
use crate::{Reason, Violation};

/// The members that identify an item of a `map` list, as an object.
pub(crate) fn map_key(list: &Schema, item: &Value) -> Value {
    list.list_map_keys
        .iter()
        .filter_map(|key| Some((key.clone(), item.get(key)?.clone())))
        .collect()
}

pub(crate) fn duplicates(schema: &Schema, value: &Value) -> Vec<Violation> {
    let mut found = Vec::new();
    walk(schema, value, &Trail::Root, &mut found);
    found
}

fn walk(schema: &Schema, value: &Value, at: &Trail<'_>, found: &mut Vec<Violation>) {
    if let Value::Array(items) = value {
        check(schema, items, at, found);
    }
    schema.each_child(value, at, |schema, child, at| {
        walk(schema, child, at, found)
    });
}

fn check(schema: &Schema, items: &[Value], at: &Trail<'_>, found: &mut Vec<Violation>) {
    let keys = match schema.list_type {
        ListType::Atomic => return,
        ListType::Set => items.to_vec(),
        ListType::Map => {
            if let Some(index) = items
                .iter()
                .position(|item| !item.is_object() && !item.is_null())
            {
                let detail = "must be an object for an array of list-type map";
                return found.push(Violation::invalid(
                    &at.index(index),
                    items[index].clone(),
                    detail,
                ));
            }
            items.iter().map(|item| map_key(schema, item)).collect()
        }
    };
    let mut counts = HashMap::new();
    for (index, key) in keys.iter().enumerate() {
        let count = counts.entry(key).or_insert(0_usize);
        *count += 1;
        // The API server reports each duplicate once, at its second occurrence.
        if *count == 2 {
            found.push(Violation::new(&at.index(index), Reason::Duplicate, "").of(key));
        }
    }
}
