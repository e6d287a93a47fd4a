//! `diff` against what the topology controller did behind the providers' own webhooks. `tests/interop/providers` records that.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, checkout};

fn roles(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

/// No provider's controller ran, so the recording is silent on the roles that are left to one.
fn agrees(predicted: &Value, happened: &Value) -> bool {
    if happened["refused"].is_string() {
        return predicted["verdict"] == "refused";
    }
    let left_to_provider = roles(&happened["providerDecides"]);
    let mut replaced = roles(&predicted["replaced"]);
    replaced.retain(|role| !left_to_provider.contains(role));
    replaced.sort_by_key(Value::to_string);
    predicted["verdict"] != "refused"
        && predicted["unknown"] == json!([])
        && replaced == roles(&happened["replaced"])
}

#[test]
fn updates_behind_real_webhooks_are_predicted() {
    let cases: Vec<_> = fs::read_dir(checkout("tests/providers/updates"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for case in cases {
        let file = |name: &str| case.join(name).display().to_string();
        let run = Folder::new().run(&["diff", &file("old.yaml"), &file("new.yaml"), "-o", "json"]);
        let predicted = &run.json()["clusters"][0];
        let happened = fs::read_to_string(file("outcome.json")).unwrap();
        let happened: Value = serde_json::from_str(&happened).unwrap();
        if !agrees(predicted, &happened) {
            let name = case.display();
            wrong.push(format!(
                "{name}\n  happened: {happened}\n  predicted: {predicted}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
