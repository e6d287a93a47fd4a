//! Whether today's JSON holds all that was recorded.

use serde_json::{Value, json};

#[track_caller]
pub fn assert_holds(what: &str, recorded: &Value, today: &Value) {
    if let Err(problem) = holds(recorded, today) {
        panic!("{what}: {problem:.2000}");
    }
}

/// An object may gain keys and a list items. `"<text>"` and `"<number>"` stand for any such value.
fn holds(recorded: &Value, today: &Value) -> Result<(), String> {
    match (recorded, today) {
        (Value::Object(recorded), Value::Object(today)) => {
            recorded.iter().try_for_each(|(key, value)| {
                let found = today.get(key).ok_or(format!(".{key} is gone"))?;
                holds(value, found).map_err(|problem| format!(".{key}{problem}"))
            })
        }
        (Value::Array(recorded), Value::Array(today)) => {
            let mut rest = today.iter();
            for (index, item) in recorded.iter().enumerate() {
                let next = rest.clone().next().map(|next| holds(item, next));
                if !rest.any(|found| holds(item, found).is_ok()) {
                    let problem = next.and_then(Result::err).unwrap_or(" is gone".into());
                    return Err(format!("[{index}]{problem}"));
                }
            }
            Ok(())
        }
        (_, Value::String(_)) if recorded == "<text>" => Ok(()),
        (_, Value::Number(_)) if recorded == "<number>" => Ok(()),
        _ if recorded == today => Ok(()),
        _ => Err(format!(" was {recorded}, and is {today}")),
    }
}

#[test]
fn only_additions_pass() {
    let recorded = json!({"a": [1, {"b": "<text>"}], "c": "<number>", "d": null});
    let with = |key: &str, value: Value| {
        let mut today = json!({"a": [1, {"b": "x"}], "c": 2, "d": null});
        today[key] = value;
        holds(&recorded, &today).err().unwrap_or_default()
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
