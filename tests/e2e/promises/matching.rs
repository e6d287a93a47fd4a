//! Whether today's JSON holds all that was recorded.

use serde_json::{Value, json};

/// Which lists may have gained items.
#[derive(Clone, Copy)]
pub enum Lists<'a> {
    /// They are results, such as the pools that are replaced: one more item is another answer.
    /// Only those that [`is_catalogue`] names may grow.
    Exact,
    /// The same, except for the lists under these keys, of which a recording has only some items.
    ExactBut(&'a [Value]),
    /// They list what the product has, such as labels' values or the objects of an installation.
    Growing,
}

#[track_caller]
pub fn assert_holds(what: &str, lists: Lists, recorded: &Value, today: &Value) {
    if let Err(problem) = holds(lists, recorded, today) {
        panic!("{what}: {problem:.2000}");
    }
}

/// An object may gain keys. `"<text>"` and `"<number>"` stand for any such value.
pub fn holds(lists: Lists, recorded: &Value, today: &Value) -> Result<(), String> {
    match (recorded, today) {
        (Value::Object(recorded), Value::Object(today)) => {
            recorded.iter().try_for_each(|(key, value)| {
                let found = today.get(key).ok_or(format!(".{key} is gone"))?;
                let held = match (value, found) {
                    (Value::Array(recorded), Value::Array(today))
                        if is_catalogue(key, found) || is_excerpt(key, lists) =>
                    {
                        has_all_items_in_order(lists, recorded, today)
                    }
                    _ => holds(lists, value, found),
                };
                held.map_err(|problem| format!(".{key}{problem}"))
            })
        }
        (Value::Array(recorded), Value::Array(today)) => match lists {
            Lists::Exact | Lists::ExactBut(_) => has_the_same_items(lists, recorded, today),
            Lists::Growing => has_all_items_in_order(lists, recorded, today),
        },
        (_, Value::String(_)) if recorded == "<text>" => Ok(()),
        (_, Value::Number(_)) if recorded == "<number>" => Ok(()),
        _ if recorded == today => Ok(()),
        _ => Err(format!(" was {recorded}, and is {today}")),
    }
}

/// The docs let a release add hooks, and entries to a diff's `classes`. A message's notes are wording.
fn is_catalogue(key: &str, list: &Value) -> bool {
    match key {
        "classes" | "handlers" | "hooks" => true,
        "notes" => list[0].is_string(),
        _ => false,
    }
}

fn is_excerpt(key: &str, lists: Lists) -> bool {
    matches!(lists, Lists::ExactBut(excerpts) if excerpts.contains(&key.into()))
}

fn has_the_same_items(lists: Lists, recorded: &[Value], today: &[Value]) -> Result<(), String> {
    if recorded.len() != today.len() {
        return Err(format!(
            " had {} items, and is {}",
            recorded.len(),
            json!(today)
        ));
    }
    for (index, (item, found)) in recorded.iter().zip(today).enumerate() {
        holds(lists, item, found).map_err(|problem| format!("[{index}]{problem}"))?;
    }
    Ok(())
}

fn has_all_items_in_order(lists: Lists, recorded: &[Value], today: &[Value]) -> Result<(), String> {
    let mut rest = today.iter();
    for (index, item) in recorded.iter().enumerate() {
        let next = rest.clone().next().map(|next| holds(lists, item, next));
        if !rest.any(|found| holds(lists, item, found).is_ok()) {
            let problem = next.and_then(Result::err).unwrap_or(" is gone".into());
            return Err(format!("[{index}]{problem}"));
        }
    }
    Ok(())
}

#[test]
fn only_additions_pass() {
    let recorded = json!({"a": [1, {"b": "<text>"}], "c": "<number>", "d": null});
    let with = |key: &str, value: Value| {
        let mut today = json!({"a": [1, {"b": "x"}], "c": 2, "d": null});
        today[key] = value;
        holds(Lists::Growing, &recorded, &today)
            .err()
            .unwrap_or_default()
    };
    for (key, value, problem) in [
        ("new", json!(1), ""),
        ("a", json!([0, 1, 2, {"b": "y", "new": 1}]), ""),
        ("a", json!([1]), ".a[1] is gone"),
        ("a", json!([{"b": "x"}, 1]), ".a[1] is gone"),
        ("a", json!([1, {"renamed": "x"}]), ".a[1].b is gone"),
        (
            "a",
            json!([1, {"b": 1}]),
            r#".a[1].b was "<text>", and is 1"#,
        ),
        ("c", json!("2"), r#".c was "<number>", and is "2""#),
        ("d", json!(0), ".d was null, and is 0"),
    ] {
        assert_eq!(with(key, value), problem);
    }
}

#[test]
fn a_list_of_results_cannot_grow() {
    for (key, recorded, today, problem) in [
        (
            "replaced",
            json!([]),
            json!(["a"]),
            r#".replaced had 0 items, and is ["a"]"#,
        ),
        (
            "replaced",
            json!([1, 2]),
            json!([2, 1]),
            ".replaced[0] was 1, and is 2",
        ),
        (
            "tests",
            json!([{"failures": []}]),
            json!([{"failures": [1]}]),
            ".tests[0].failures had 0 items, and is [1]",
        ),
        (
            "tests",
            json!([{"a": 1}]),
            json!([{"a": 1, "new": [1]}]),
            "",
        ),
        ("handlers", json!([1]), json!([1, 2]), ""),
        ("notes", json!([]), json!(["a remark"]), ""),
        (
            "notes",
            json!([]),
            json!([{}]),
            ".notes had 0 items, and is [{}]",
        ),
    ] {
        let found = holds(Lists::Exact, &json!({key: recorded}), &json!({key: today}));
        assert_eq!(found.err().unwrap_or_default(), problem);
    }
}
