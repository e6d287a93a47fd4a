//! Sprig's functions on dicts. `set`, `unset` and the merges change their first argument.

use std::collections::HashSet;
use std::rc::Rc;

use super::call::Parameter::{Any, Map, Text};
use super::call::{Call, Function, fixed, variadic};
use crate::context::{ALLOCATION_STEPS, Context};
use crate::error::{Result, fail, refuse};
use crate::limits::deeper;
use crate::value::{Dict, Element, Value, utf8};

pub const FUNCTIONS: &[Function] = &[
    variadic("dict", &[], Any, from_pairs),
    fixed("get", &[Map, Text], |call| {
        Ok(call.dict(0).get(call.text(1)?).unwrap_or_else(|| "".into()))
    }),
    fixed("hasKey", &[Map, Text], |call| {
        Ok(call.dict(0).get(call.text(1)?).is_some().into())
    }),
    fixed("set", &[Map, Text, Any], |call| {
        if call.dict(0).is_nil {
            return fail("assignment to entry in nil map");
        }
        call.context.budget.spend(ALLOCATION_STEPS)?;
        call.dict(0)
            .entries_mut()
            .insert(call.text(1)?.into(), call[2].clone());
        Ok(call[0].clone())
    }),
    fixed("unset", &[Map, Text], |call| {
        call.dict(0).entries_mut().remove(call.text(1)?);
        Ok(call[0].clone())
    }),
    variadic("pluck", &[Text], Map, |call| {
        let key = call.text(0)?;
        call.context
            .budget
            .spend_bytes(key.len() * call.arguments.len())?;
        call.context.list(
            Element::Any,
            call.indexes(1)
                .filter_map(|index| call.dict(index).get(key)),
        )
    }),
    variadic("pick", &[Map], Text, |call| {
        let found = named_keys(call)?
            .into_iter()
            .filter_map(|key| Some((key.into(), call.dict(0).get(key)?)));
        dict(call, found)
    }),
    variadic("omit", &[Map], Text, |call| {
        let unwanted = named_keys(call)?;
        dict(
            call,
            call.context
                .entries(call.dict(0))?
                .into_iter()
                .filter(|(key, _)| !unwanted.contains(&**key)),
        )
    }),
    variadic("keys", &[], Map, |call| {
        call.context
            .strings(listed(call, "keys")?.iter().map(|(key, _)| &**key))
    }),
    fixed("values", &[Map], |call| {
        call.context.list(
            Element::Any,
            listed(call, "values")?.into_iter().map(|(_, value)| value),
        )
    }),
    variadic("dig", &[], Any, dig),
    variadic("merge mustMerge", &[Map], Map, |call| merge(call, false)),
    variadic("mergeOverwrite mustMergeOverwrite", &[Map], Map, |call| {
        merge(call, true)
    }),
    fixed("deepCopy mustDeepCopy", &[Any], |call| match call[0] {
        Value::Nil => fail("reflect: call of reflect.Value.Type on zero Value"),
        _ => deep_copy(call.context, &call[0], 0),
    }),
];

fn dict(call: &Call, entries: impl IntoIterator<Item = (Rc<str>, Value)>) -> Result<Value> {
    Ok(call.context.dict(Element::Any, entries)?.into())
}

fn from_pairs(call: &Call) -> Result<Value> {
    let entries = call.arguments.chunks(2).map(|pair| {
        Ok((
            utf8(&call.show(&pair[0])?)?.into(),
            pair.get(1).cloned().unwrap_or_else(|| "".into()),
        ))
    });
    dict(call, entries.collect::<Result<Vec<_>>>()?)
}

fn named_keys<'c>(call: &'c Call) -> Result<HashSet<&'c str>> {
    call.indexes(1).map(|index| call.text(index)).collect()
}

/// The entries of each argument, in an order that Go leaves to chance.
fn listed(call: &Call, function: &'static str) -> Result<Vec<(Rc<str>, Value)>> {
    let mut all = Vec::new();
    for index in call.indexes(0) {
        let mut entries = call.context.entries(call.dict(index))?;
        call.context
            .order
            .arrange(function, call.offset, &mut entries);
        all.extend(entries);
    }
    Ok(all)
}

fn dig(call: &Call) -> Result<Value> {
    fn mistyped<T>(value: &Value, wanted: &str) -> Result<T> {
        let got = if value.is_nil() {
            "nil"
        } else {
            value.type_name()
        };
        fail(format!(
            "interface conversion: interface {{}} is {got}, not {wanted}"
        ))
    }
    let [keys @ .., default, root] = call.arguments else {
        return fail("dig needs at least three arguments");
    };
    if keys.is_empty() {
        return fail("dig needs at least three arguments");
    }
    let keys = keys.iter().map(|key| {
        if let Value::String(key) = key {
            utf8(key)
        } else {
            mistyped(key, "string")
        }
    });
    let mut current = root.clone();
    for key in keys.collect::<Result<Vec<_>>>()? {
        let found = match &current {
            Value::Dict(dict) if dict.element == Element::Any => dict.get(key),
            other => return mistyped(other, "map[string]interface {}"),
        };
        let Some(found) = found else {
            return Ok(default.clone());
        };
        current = found;
    }
    Ok(current)
}

fn merge(call: &Call, overwrites: bool) -> Result<Value> {
    let mut target = call.dict(0).clone();
    for source in call.indexes(1).map(|index| call.dict(index)) {
        if target.is_nil && !source.is_nil {
            target = call.context.dict(Element::Any, [])?;
        }
        Merge {
            context: call.context,
            overwrites,
            changed: HashSet::new(),
            read: HashSet::new(),
        }
        .dicts(&target, source, 0)?;
    }
    Ok(target.into())
}

struct Merge<'a> {
    context: &'a Context<'a>,
    overwrites: bool,
    changed: HashSet<usize>,
    read: HashSet<usize>,
}

impl Merge<'_> {
    fn dicts(&mut self, target: &Dict, source: &Dict, depth: usize) -> Result<()> {
        let (into, from) = (target.identity(), source.identity());
        if target.is_nil || into == from {
            return Ok(());
        }
        self.read.insert(from);
        if self.changed.contains(&from) || self.read.contains(&into) || !self.changed.insert(into) {
            return refuse(
                "a merge that meets the same dict twice: the result depends on Go's random order of keys",
            );
        }
        if target.element != source.element {
            return refuse("a merge of the result of `split` with another kind of dict");
        }
        for (key, new) in self.context.entries(source)? {
            let old = target.get(&key).unwrap_or(Value::Nil);
            let replaces = match (&old, &new) {
                (_, Value::Nil) => self.overwrites,
                (Value::Dict(inner), Value::Dict(more)) => {
                    self.dicts(inner, more, deeper(depth)?)?;
                    !old.is_true()
                }
                // mergo would merge the structs field by field.
                (old, new) if !old.is_nil() && (is_struct(old) || is_struct(new)) => {
                    return refuse(
                        "a merge of a version, a time or a certificate with another value",
                    );
                }
                // mergo takes `false`, `0` and `""` for unset, so even `merge` replaces those.
                _ => self.overwrites || !old.is_true(),
            };
            if replaces {
                target.entries_mut().insert(key, new);
            }
        }
        Ok(())
    }
}

fn is_struct(value: &Value) -> bool {
    matches!(value.kind(), "ptr" | "struct")
}

fn deep_copy(context: &Context, value: &Value, depth: usize) -> Result<Value> {
    match value {
        Value::List(list) if !list.is_nil => context.list(
            list.element,
            list.items()
                .iter()
                .map(|item| deep_copy(context, item, deeper(depth)?))
                .collect::<Result<Vec<_>>>()?,
        ),
        Value::Dict(dict) if !dict.is_nil => {
            let entries = context
                .entries(dict)?
                .into_iter()
                .map(|(key, member)| Ok((key, deep_copy(context, &member, deeper(depth)?)?)));
            Ok(context
                .dict(dict.element, entries.collect::<Result<Vec<_>>>()?)?
                .into())
        }
        Value::VersionPointer(_) | Value::Version(_) => refuse("`deepCopy` of a version"),
        _ => Ok(value.clone()),
    }
}
