//! Sprig's functions on lists. A `must` form differs only in how it fails, which a template cannot see.

use std::collections::HashSet;

use super::call::Parameter::{Any, Int, Text};
use super::call::{Call, Function, fixed, variadic};
use super::compare::deep_equal;
use super::math::to_int;
use crate::error::{Result, fail, refuse};
use crate::format;
use crate::value::{Element, List, Value};

pub const FUNCTIONS: &[Function] = &[
    variadic("list tuple", &[], Any, |call| {
        list(call, call.arguments.iter().cloned())
    }),
    fixed("append push mustAppend mustPush", &[Any, Any], |call| {
        list(
            call,
            call.list(0, "Cannot push on type %s")?
                .items()
                .iter()
                .chain([&call[1]])
                .cloned(),
        )
    }),
    fixed("prepend mustPrepend", &[Any, Any], |call| {
        list(
            call,
            [&call[1]]
                .into_iter()
                .chain(call.list(0, "Cannot prepend on type %s")?.items().iter())
                .cloned(),
        )
    }),
    fixed("first mustFirst", &[Any], |call| {
        Ok(call
            .list(0, "Cannot find first on type %s")?
            .items()
            .first()
            .cloned()
            .unwrap_or(Value::Nil))
    }),
    fixed("last mustLast", &[Any], |call| {
        Ok(call
            .list(0, "Cannot find last on type %s")?
            .items()
            .last()
            .cloned()
            .unwrap_or(Value::Nil))
    }),
    fixed("rest mustRest", &[Any], |call| {
        remainder(
            call,
            call.list(0, "Cannot find rest on type %s")?
                .items()
                .split_first(),
        )
    }),
    fixed("initial mustInitial", &[Any], |call| {
        remainder(
            call,
            call.list(0, "Cannot find initial on type %s")?
                .items()
                .split_last(),
        )
    }),
    fixed("reverse mustReverse", &[Any], |call| {
        list(
            call,
            call.list(0, "Cannot find reverse on type %s")?
                .items()
                .iter()
                .rev()
                .cloned(),
        )
    }),
    fixed("compact mustCompact", &[Any], |call| {
        list(
            call,
            call.context
                .items(call.list(0, "Cannot compact on type %s")?)?
                .into_iter()
                .filter(Value::is_true),
        )
    }),
    fixed("uniq mustUniq", &[Any], unique),
    variadic("without mustWithout", &[Any], Any, without),
    fixed("has mustHas", &[Any, Any], |call| {
        Ok((!call[1].is_nil()
            && contains(
                call,
                &call.list(1, "Cannot find has on type %s")?.items(),
                &call[0],
            )?)
        .into())
    }),
    variadic("slice mustSlice", &[Any], Any, slice),
    variadic("concat", &[], Any, concat),
    fixed("chunk mustChunk", &[Int, Any], chunk),
    fixed("toStrings", &[Any], |call| {
        to_strings(call, &call[0]).map(Value::List)
    }),
    fixed("join", &[Text, Any], |call| {
        Ok(format::join(
            call.context,
            to_strings(call, &call[1])?.items().iter(),
            call.bytes(0),
        )?
        .into())
    }),
    fixed("sortAlpha", &[Any], sort),
];

fn list(call: &Call, items: impl IntoIterator<Item = Value>) -> Result<Value> {
    call.context.list(Element::Any, items)
}

fn remainder(call: &Call, split: Option<(&Value, &[Value])>) -> Result<Value> {
    split.map_or(Ok(List::nil(Element::Any)), |(_, items)| {
        list(call, items.iter().cloned())
    })
}

fn contains(call: &Call, items: &[Value], wanted: &Value) -> Result<bool> {
    for item in items {
        if deep_equal(call.context, wanted, item, 0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unique(call: &Call) -> Result<Value> {
    let (mut kept, mut strings) = (Vec::new(), HashSet::new());
    for item in call
        .context
        .items(call.list(0, "Cannot find uniq on type %s")?)?
    {
        let is_new = match &item {
            Value::String(bytes) => call
                .context
                .budget
                .spend_bytes(bytes.len())
                .map(|()| strings.insert(bytes.clone()))?,
            _ => !contains(call, &kept, &item)?,
        };
        kept.extend(is_new.then_some(item));
    }
    list(call, kept)
}

fn without(call: &Call) -> Result<Value> {
    let mut kept = Vec::new();
    for item in call
        .context
        .items(call.list(0, "Cannot find without on type %s")?)?
    {
        if !contains(call, &call.arguments[1..], &item)? {
            kept.push(item);
        }
    }
    list(call, kept)
}

fn slice(call: &Call) -> Result<Value> {
    let whole = call.list(0, "list should be type of slice or array but %s")?;
    let length = whole.len() as i64;
    if length == 0 {
        return Ok(Value::Nil);
    }
    let start = call.arguments.get(1).map_or(Ok(0), to_int)?;
    let end = call.arguments.get(2).map_or(Ok(length), to_int)?;
    if !(0..=end).contains(&start) {
        return fail("reflect.Value.Slice: slice index out of bounds");
    }
    if end > length {
        return refuse(format!(
            "`slice` up to {end} of a list of {length}: Go fails or shows spare items, depending on the list's capacity"
        ));
    }
    Ok(Value::List(whole.slice(start as usize..end as usize)))
}

fn concat(call: &Call) -> Result<Value> {
    let mut items = Vec::new();
    for index in call.indexes(0) {
        items.extend(
            call.context
                .items(call.list(index, "Cannot concat type %s as list")?)?,
        );
    }
    if items.is_empty() {
        Ok(List::nil(Element::Any))
    } else {
        list(call, items)
    }
}

fn chunk(call: &Call) -> Result<Value> {
    let items = call.list(1, "Cannot chunk type %s")?.items();
    let Ok(size @ 1..) = usize::try_from(call.int(0)) else {
        return refuse("`chunk` with a size below 1");
    };
    let chunks = items
        .chunks(size)
        .map(|chunk| list(call, chunk.iter().cloned()));
    call.context
        .list(Element::List, chunks.collect::<Result<Vec<_>>>()?)
}

/// A `[]string` is returned itself, not copied. Nil items are dropped.
fn to_strings(call: &Call, value: &Value) -> Result<List> {
    let items = match value {
        Value::List(list) if list.element == Element::String => return Ok(list.clone()),
        Value::List(list) => call.context.items(list)?,
        single => vec![single.clone()],
    };
    let texts = items
        .iter()
        .filter(|item| !item.is_nil())
        .map(|item| Ok(call.show(item)?.into()));
    // Strings hold no lists or dicts, so the context need not know of this list.
    Ok(List::new(Element::String, texts.collect::<Result<_>>()?))
}

/// Sorts a `[]string` in place, as Sprig does.
fn sort(call: &Call) -> Result<Value> {
    fn bytes(item: &Value) -> &[u8] {
        if let Value::String(bytes) = item {
            bytes
        } else {
            &[]
        }
    }
    let list = match &call[0] {
        Value::Nil => to_strings(call, &"<nil>".into())?,
        value => to_strings(call, value)?,
    };
    call.context.budget.spend(list.len())?;
    call.context
        .budget
        .spend_bytes(list.items().iter().map(|item| bytes(item).len()).sum())?;
    list.items_mut()
        .sort_by(|left, right| bytes(left).cmp(bytes(right)));
    Ok(Value::List(list))
}
