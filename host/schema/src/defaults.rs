//! Fills in defaults, from the top down.

use serde_json::Value;

use crate::path::Trail;
use crate::schema::Schema;
use crate::{Reason, Violation};

/// Defaults within the default items of lists multiply, so a short schema could fill all memory.
const MAX_VALUES: usize = 100_000;

pub(crate) fn apply(schema: &Schema, value: &mut Value) {
    if let Some(default) = schema
        .default
        .as_ref()
        .filter(|_| value.is_null() && !schema.nullable)
    {
        *value = default.clone();
    }
    match (value, &schema.items) {
        (Value::Object(members), _) => {
            for (name, property) in &schema.properties {
                if let Some(default) = &property.default
                    && !members.contains_key(name)
                {
                    members.insert(name.clone(), default.clone());
                }
            }
            for (key, member) in members {
                if let Some(schema) = schema.member(key) {
                    apply(schema, member);
                }
            }
        }
        (Value::Array(items), Some(schema)) => {
            items.iter_mut().for_each(|item| apply(schema, item))
        }
        _ => {}
    }
}

/// Removes the null members that are neither allowed nor replaced by a default.
pub(crate) fn drop_nulls(schema: &Schema, value: &mut Value) {
    match (value, &schema.items) {
        (Value::Object(members), _) => members.retain(|key, member| {
            let Some(schema) = schema.member(key) else {
                return true;
            };
            drop_nulls(schema, member);
            !member.is_null() || schema.nullable || schema.default.is_some()
        }),
        (Value::Array(items), Some(schema)) => {
            items.iter_mut().for_each(|item| drop_nulls(schema, item))
        }
        _ => {}
    }
}

/// Refuses the outermost defaults that would grow too large.
pub(crate) fn check_sizes(schema: &Schema, at: &Trail<'_>, found: &mut Vec<Violation>) {
    if default_size(schema) > MAX_VALUES {
        let detail =
            format!("has more than {MAX_VALUES} values once nested defaults are filled in");
        return found.push(Violation::new(
            &at.key("default"),
            Reason::Unchecked,
            detail,
        ));
    }
    schema.each_part(at, |_, part, at| check_sizes(part, at, found));
}

fn default_size(schema: &Schema) -> usize {
    *schema.default_size.get_or_init(|| {
        schema
            .default
            .as_ref()
            .map_or(0, |default| defaulted_size(schema, default))
    })
}

fn defaulted_size(schema: &Schema, value: &Value) -> usize {
    let mut size = 1_usize;
    schema.each_child(value, &Trail::Root, |schema, child, _| {
        size = size.saturating_add(if child.is_null() {
            default_size(schema)
        } else {
            defaulted_size(schema, child)
        });
    });
    let missing = schema
        .properties
        .iter()
        .filter(|(name, _)| value.is_object() && value.get(name).is_none());
    missing
        .map(|(_, property)| default_size(property))
        .fold(size, usize::saturating_add)
}
