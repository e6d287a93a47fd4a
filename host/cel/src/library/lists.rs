//! Functions on lists, and on lists as sets.

use std::cmp::Ordering;

use super::Answer;
use crate::compare::{all, contains, position};
use crate::{Budget, Evaluated, Failure, Value, fail};

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Answer {
    Ok(Some(match (name, args) {
        ("size", [Value::List(list)]) => Value::Int(list.items.len() as i64),
        ("size", [Value::Map(map)]) => Value::Int(map.entries.len() as i64),
        ("size", [Value::Bytes(bytes)]) => Value::Int(bytes.len() as i64),
        ("lists.range", [Value::Int(count @ ..0)]) => {
            return fail(format!(
                "lists.range: size must be non-negative, got {count}"
            ));
        }
        ("lists.range", [Value::Int(count)]) => {
            budget.spend((*count).try_into().unwrap_or(usize::MAX))?;
            Value::list((0..*count).map(Value::Int))
        }
        // Other libraries have these. They do not read the items, so they must not be charged for them.
        ("first" | "last" | "dyn" | "type" | "optional.of", _) => return Ok(None),
        (_, [Value::List(list), rest @ ..]) => return traverse(name, &list.items, rest, budget),
        _ => return Ok(None),
    }))
}

/// The functions that may read every item.
fn traverse(name: &str, items: &[Value], args: &[Value], budget: &mut Budget) -> Answer {
    use Value::{Bool, Int, List};
    budget.spend(items.len())?;

    Ok(Some(match (name, args) {
        ("indexOf", [wanted]) => index(position(items, wanted, budget)?),
        ("lastIndexOf", [wanted]) => {
            index(position(items.iter().rev(), wanted, budget)?.map(|back| items.len() - 1 - back))
        }
        ("isSorted", []) => Bool(all(items.windows(2), |pair| {
            Ok(pair[0].order(&pair[1], budget)?.is_le())
        })?),
        ("min", []) => extreme(name, items, Ordering::Less, budget)?,
        ("max", []) => extreme(name, items, Ordering::Greater, budget)?,
        ("sum", []) if items.first().is_some_and(has_no_sum) => return Ok(None),
        ("sum", []) if !items.is_empty() => {
            items[1..].iter().try_fold(items[0].read()?, |sum, item| {
                super::call("_+_", &[sum, item.read()?], budget)
            })?
        }
        ("sort", []) => sort_by_key(
            items
                .iter()
                .map(|item| (item.clone(), item.clone()))
                .collect(),
            budget,
        )?,
        ("reverse", []) => Value::list(items.iter().rev().cloned()),
        ("slice", [Int(start), Int(end)]) => slice(items, *start, *end)?,
        ("distinct", []) => {
            let mut kept = Vec::new();
            for item in items {
                if !contains(&kept, item, budget)? {
                    kept.push(item.clone());
                }
            }
            Value::list(kept)
        }
        ("flatten", []) => Value::list(flatten(items, 1, budget)?),
        ("flatten", [Int(..0)]) => return fail("level must be non-negative"),
        ("flatten", [Int(levels)]) => Value::list(flatten(items, *levels, budget)?),
        ("join", []) => join(items, "", budget)?,
        ("join", [Value::String(separator)]) => join(items, separator, budget)?,
        ("optional.unwrap" | "unwrapOpt", []) => {
            let inner = items
                .iter()
                .map(Value::as_optional)
                .collect::<Evaluated<Vec<_>>>()?;
            Value::list(inner.into_iter().flatten().cloned())
        }
        ("sets.contains", [List(other)]) => Bool(covers(items, &other.items, budget)?),
        ("sets.equivalent", [List(other)]) => {
            Bool(covers(items, &other.items, budget)? && covers(&other.items, items, budget)?)
        }
        ("sets.intersects", [List(other)]) => Bool(!all(items, |item| {
            Ok(!contains(&other.items, item, budget)?)
        })?),
        _ => return Ok(None),
    }))
}

/// A position, or -1 for none.
fn index(found: Option<usize>) -> Value {
    Value::Int(found.map_or(-1, |index| index as i64))
}

/// Whether each of `others` is among `items`.
fn covers(items: &[Value], others: &[Value], budget: &mut Budget) -> Evaluated<bool> {
    all(others, |other| contains(items, other, budget))
}

/// Kubernetes has no `sum` of these types, though `+` would join some of them.
fn has_no_sum(item: &Value) -> bool {
    use Value::{Bool, Bytes, List, Map, Null, String};
    matches!(
        item,
        String(_) | Bytes(_) | List(_) | Map(_) | Bool(_) | Null
    )
}

fn extreme(name: &str, items: &[Value], better: Ordering, budget: &mut Budget) -> Evaluated {
    let Some(first) = items.first() else {
        return fail(format!("{name} called on empty list"));
    };
    items
        .iter()
        .try_fold(first, |best, item| {
            Ok(if item.order(best, budget)? == better {
                item
            } else {
                best
            })
        })?
        .read()
}

fn slice(items: &[Value], start: i64, end: i64) -> Evaluated {
    let why = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start > end => {
            "start index must be less than or equal to end index".to_owned()
        }
        (Ok(_), Ok(end)) if end > items.len() => format!("list is length {}", items.len()),
        (Ok(start), Ok(end)) => return Ok(Value::list(items[start..end].to_vec())),
        _ => "negative indexes not supported".to_owned(),
    };
    fail(format!("cannot slice({start}, {end}), {why}"))
}

fn flatten(items: &[Value], levels: i64, budget: &mut Budget) -> Evaluated<Vec<Value>> {
    budget.spend(items.len())?;
    let mut flat = Vec::new();
    for item in items {
        match item {
            Value::List(inner) if levels > 0 => {
                flat.extend(flatten(&inner.items, levels - 1, budget)?)
            }
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn join(items: &[Value], separator: &str, budget: &mut Budget) -> Evaluated {
    let mut parts = Vec::new();
    for item in items {
        let Value::String(text) = item else {
            return Err(Failure::no_overload());
        };
        budget.spend_on_text(text.len() + separator.len())?;
        parts.push(&**text);
    }
    Ok(Value::text(parts.join(separator)))
}

/// The second of each pair, in the order of the first.
pub(crate) fn sort_by_key(mut pairs: Vec<(Value, Value)>, budget: &mut Budget) -> Evaluated {
    // This proves the order total, which the sort needs, and pays for the sort's comparisons.
    let rounds = pairs.len().max(2).ilog2();
    for (key, _) in &pairs {
        if key.type_name() != pairs[0].0.type_name() {
            return fail("list elements must have the same type");
        }
        (0..rounds).try_for_each(|_| key.order(key, budget).map(drop))?;
    }
    pairs.sort_by(|(ours, _), (theirs, _)| {
        ours.order(theirs, &mut Budget::default())
            .unwrap_or(Ordering::Equal)
    });
    Ok(Value::list(pairs.into_iter().map(|(_, item)| item)))
}
