//! Lists whose order means nothing.

use std::collections::HashMap;

use capiwasm_manifest::json;
use serde_json::Value;

use crate::{Sides, Step};

/// What makes an item of a list the same item on both sides.
#[derive(Clone, Copy, Debug)]
pub enum Pairing<'a> {
    /// Its values for these fields, each of which is keys joined with dots.
    ByKeys(&'a [String]),
    /// Its whole value.
    AsSet,
}

impl Pairing<'_> {
    /// Each item's position on each side. `None` if two items of one side have the same identity.
    pub fn pairs(self, lists: Sides<&[Value]>) -> Option<Vec<Sides<Option<usize>>>> {
        let mut pairs = Vec::new();
        let mut by_identity = HashMap::new();
        for (index, item) in lists.old.iter().enumerate() {
            if by_identity.insert(self.identity(item), index).is_some() {
                return None;
            }
            pairs.push(Sides {
                old: Some(index),
                new: None,
            });
        }
        for (index, item) in lists.new.iter().enumerate() {
            let position = *by_identity.entry(self.identity(item)).or_insert_with(|| {
                pairs.push(Sides::default());
                pairs.len() - 1
            });
            if pairs[position].new.replace(index).is_some() {
                return None;
            }
        }
        Some(pairs)
    }

    fn identity(self, item: &Value) -> String {
        let Self::ByKeys(keys) = self else {
            return item.to_string();
        };
        let values = keys.iter().map(|key| json::at(item, key).clone());
        values.collect::<Value>().to_string()
    }

    /// A path can name an item by one plain key. Any other item is named by its position.
    pub(crate) fn step_to(self, item: &Value, index: usize) -> Step {
        if let Self::ByKeys([key]) = self
            && let Some(value) = item[key].as_str()
        {
            return Step::Item {
                key: key.clone(),
                value: value.into(),
            };
        }
        Step::Index(index)
    }
}
