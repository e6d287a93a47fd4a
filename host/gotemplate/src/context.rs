//! What one run of a template owns: its lists and dicts, and its budget.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::artifact::Artifacts;
use crate::error::Result;
use crate::limits::{Budget, deeper};
use crate::order::KeyOrder;
use crate::value::{Dict, Element, Entries, List, Value};

/// What a list, a dict or one entry of a dict costs, for the memory that it takes.
pub const ALLOCATION_STEPS: usize = 4;

/// Makes every list and dict of a run, and empties them all when dropped. A dict that contains
/// itself is so freed, and a long chain of lists is freed without recursion.
pub struct Context<'a> {
    pub budget: &'a Budget,
    pub order: KeyOrder,
    pub artifacts: Artifacts,
    /// The regular expressions whose compilation this run has paid for.
    pub patterns: RefCell<HashSet<String>>,
    lists: RefCell<Vec<List>>,
    dicts: RefCell<Vec<Dict>>,
}

impl<'a> Context<'a> {
    pub fn new(budget: &'a Budget, order: KeyOrder) -> Self {
        Self {
            budget,
            order,
            artifacts: Artifacts::default(),
            patterns: RefCell::default(),
            lists: RefCell::default(),
            dicts: RefCell::default(),
        }
    }

    pub fn list(&self, element: Element, items: impl IntoIterator<Item = Value>) -> Result<Value> {
        self.budget.spend(ALLOCATION_STEPS)?;
        let paid = items
            .into_iter()
            .map(|item| self.budget.spend(1).map(|()| item));
        let list = List::new(element, paid.collect::<Result<_>>()?);
        self.lists.borrow_mut().push(list.clone());
        Ok(Value::List(list))
    }

    pub fn strings<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Result<Value> {
        self.list(Element::String, texts.into_iter().map(Value::from))
    }

    pub fn dict(
        &self,
        element: Element,
        entries: impl IntoIterator<Item = (Rc<str>, Value)>,
    ) -> Result<Dict> {
        // The first node of a B-tree has room for many entries.
        self.budget.spend(4 * ALLOCATION_STEPS)?;
        let paid = entries
            .into_iter()
            .map(|entry| self.pay_for_key(&entry.0).map(|()| entry));
        let dict = Dict::new(element, paid.collect::<Result<Entries>>()?);
        self.dicts.borrow_mut().push(dict.clone());
        Ok(dict)
    }

    /// A copy of a list's items, paid for.
    pub fn items(&self, list: &List) -> Result<Vec<Value>> {
        self.budget.spend(list.len())?;
        Ok(list.items().to_vec())
    }

    /// A copy of a dict's entries in key order, paid for.
    pub fn entries(&self, dict: &Dict) -> Result<Vec<(Rc<str>, Value)>> {
        let entries = dict.entries();
        let copies = entries.iter().map(|(key, value)| {
            self.pay_for_key(key)?;
            Ok((key.clone(), value.clone()))
        });
        copies.collect()
    }

    fn pay_for_key(&self, key: &str) -> Result<()> {
        self.budget.spend(ALLOCATION_STEPS)?;
        self.budget.spend_bytes(key.len())
    }

    /// What Go's `json.Unmarshal` makes of `json`.
    pub fn import(&self, json: &Json, depth: usize) -> Result<Value> {
        Ok(match json {
            Json::Null => Value::Nil,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => number.as_f64().map_or(Value::Nil, Value::Float),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                let items = items.iter().map(|item| self.import(item, deeper(depth)?));
                self.list(Element::Any, items.collect::<Result<Vec<_>>>()?)?
            }
            Json::Object(members) => {
                let entries = members.iter().map(|(key, member)| {
                    Ok((key.as_str().into(), self.import(member, deeper(depth)?)?))
                });
                self.dict(Element::Any, entries.collect::<Result<Vec<_>>>()?)?
                    .into()
            }
        })
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        self.lists.get_mut().iter().for_each(List::release);
        self.dicts
            .get_mut()
            .iter()
            .for_each(|dict| dict.entries_mut().clear());
    }
}
