//! Fills in defaults, from the top down.

use serde_json::Value;

use crate::schema::Schema;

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
