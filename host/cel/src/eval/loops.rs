//! Runs the macros that bind variables, such as `all` and `map`.

use std::collections::BTreeMap;

use super::{Evaluator, decide};
use crate::ast::{Access, Expr, Loop, LoopKind};
use crate::value::{Key, Value};
use crate::{Evaluated, Failure, charges, fail, library, mismatch};

/// An index or key, and the item or value at it. A loop with one variable binds `single`.
struct Turn<'r> {
    range: &'r Value,
    key: Value,
    item: Value,
    single: Value,
}

impl<'r> Turn<'r> {
    /// One variable gets the item of a list or the content of an optional.
    fn of_item(range: &'r Value, key: Value, item: &Value) -> Self {
        Self {
            range,
            key,
            item: item.clone(),
            single: item.clone(),
        }
    }

    /// One variable gets the key of a map.
    fn of_entry(range: &'r Value, key: &Key, value: &Value) -> Self {
        Self {
            range,
            key: key.into(),
            item: value.clone(),
            single: key.into(),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn each(&mut self, each: &'a Loop) -> Evaluated {
        let range = self.eval(&each.range)?;

        match (&range, each.kind) {
            (Value::Optional(None), LoopKind::OptMap | LoopKind::OptFlatMap) => Ok(range.clone()),
            (Value::Optional(Some(inner)), LoopKind::OptFlatMap) => {
                self.within(each, &Turn::of_item(&range, Value::Null, inner), &each.body)
            }
            (Value::Optional(Some(inner)), LoopKind::OptMap) => Ok(Value::optional(Some(
                self.within(each, &Turn::of_item(&range, Value::Null, inner), &each.body)?,
            ))),
            (_, LoopKind::OptMap | LoopKind::OptFlatMap) => Err(Failure::no_overload()),
            (Value::List(list), _) => self.fold(
                each,
                (0..)
                    .zip(&list.items)
                    .map(|(index, item)| Turn::of_item(&range, Value::Int(index), item)),
            ),
            (Value::Map(map), _) => {
                let visible = map
                    .entries
                    .iter()
                    .filter(|(_, value)| !matches!(value, Value::Hidden(_)));
                self.fold(
                    each,
                    visible.map(|(key, value)| Turn::of_entry(&range, key, value)),
                )
            }
            _ => Err(mismatch::of_range(&range)),
        }
    }

    /// Evaluates `expr` with the loop's variables bound.
    fn within(&mut self, each: &'a Loop, turn: &Turn<'_>, expr: &'a Expr) -> Evaluated {
        self.budget.spend(1)?;
        if let Some(trace) = &mut self.trace {
            trace.record(turn.range, &turn.key, Access::Plain);
        }
        let outer = self.variables.len();
        let values = if each.variables.len() == 1 {
            [&turn.single; 2]
        } else {
            [&turn.key, &turn.item]
        };
        self.variables.extend(
            each.variables
                .iter()
                .map(String::as_str)
                .zip(values.into_iter().cloned()),
        );
        let value = self.eval(expr);
        self.variables.truncate(outer);
        value
    }

    fn fold<'r>(&mut self, each: &'a Loop, turns: impl Iterator<Item = Turn<'r>>) -> Evaluated {
        // These stop at the first decisive item, and it overrules an error in an earlier one.
        if matches!(each.kind, LoopKind::All | LoopKind::Exists) {
            return decide(
                each.kind == LoopKind::Exists,
                turns.map(|turn| self.within(each, &turn, &each.body)),
            );
        }
        let mut results = Vec::new();
        for turn in turns {
            if let Some(filter) = &each.filter
                && !self.within(each, &turn, filter)?.as_bool()?
            {
                continue;
            }
            let result = self.within(each, &turn, &each.body)?;
            if !matches!(each.kind, LoopKind::Filter | LoopKind::ExistsOne) || result.as_bool()? {
                results.push((turn, result));
            }
        }
        let results = results.into_iter();
        match each.kind {
            LoopKind::ExistsOne => Ok(Value::Bool(results.len() == 1)),
            LoopKind::Filter => Ok(Value::list(results.map(|(turn, _)| turn.single))),
            LoopKind::SortBy => {
                let pairs: Vec<_> = results.map(|(turn, key)| (key, turn.single)).collect();
                let charge = charges::all_pairs(pairs.len(), pairs.first().map(|(key, _)| key));
                self.budget
                    .spend_at_least(charge, |budget| library::sort_by_key(pairs, budget))
            }
            LoopKind::ToMap => {
                let entries = results.map(|(turn, value)| Ok((Key::of(&turn.key)?, value)));
                Ok(Value::map(entries.collect::<Evaluated<_>>()?, false))
            }
            LoopKind::ToEntries => self.merge(results.map(|(_, map)| map)),
            _ => Ok(Value::list(results.map(|(_, item)| item))),
        }
    }

    fn merge(&mut self, maps: impl Iterator<Item = Value>) -> Evaluated {
        let mut merged = BTreeMap::new();
        for map in maps {
            let Value::Map(map) = map else {
                return Err(Failure::no_overload());
            };
            self.budget.spend(map.entries.len())?;
            for (key, value) in &map.entries {
                if merged.insert(key.clone(), value.clone()).is_some() {
                    return fail(format!(
                        "insert failed: key {} already exists",
                        library::to_text(&key.into())?
                    ));
                }
            }
        }
        Ok(Value::map(merged, false))
    }
}
