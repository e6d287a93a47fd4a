//! `starters.jsonl` is what a real API server said of the same objects, with the starter policies installed.
//! `tests/interop/policies` records it.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;

#[test]
fn diff_says_what_the_api_server_says() {
    let mut violated = BTreeSet::new();
    for line in include_str!("starters.jsonl").lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let [file, from, to] = ["file", "from", "to"].map(|key| row[key].as_str().unwrap());
        let sides = Sides::new();
        let mut said = BTreeSet::new();
        for finding in sides
            .edit(NEW, file, from, to)
            .findings(i32::from(row["said"] != json!([])))
        {
            let policy = finding["policy"].as_str().unwrap();
            let (_, words) = finding["message"]
                .as_str()
                .unwrap()
                .split_once(": ")
                .unwrap();
            said.insert(format!("{policy}: {words}"));
            violated.insert(policy.to_owned());
        }
        assert_eq!(json!(said), row["said"], "{row}");
    }
    assert_eq!(violated.len(), 5, "{violated:?}");
}
