//! Updates whose outcome is known. Those in `tests/rollouts` are also tried on Cluster API's controllers.

mod observed;
mod providers;

use std::fs;

use capiwasm_manifest::first_document;
use serde_json::{Value, json};

use super::{CONTROL_PLANE, Manifests, diff};
use crate::support::{Finished, Folder, checkout};

fn right_verdicts(found: &Value, expected: &Value) -> &'static [&'static str] {
    let lists = |key: &str| {
        expected[key]
            .as_array()
            .is_some_and(|roles| !roles.is_empty())
    };
    // The recordings had no infrastructure provider, which alone knows what follows from its object.
    let mut changes = found["changes"].as_array().into_iter().flatten();
    let changes_infrastructure = changes.any(|change| change["role"] == "infrastructure");
    if expected.get("refused").is_some() {
        &["refused"]
    } else if lists("replaced") {
        &["replaced"]
    } else if lists("unknown") || changes_infrastructure {
        &["unknown"]
    } else {
        &["changed", "unchanged"]
    }
}

#[track_caller]
fn assert_predicts(name: &str, run: &Finished, expected: &Value) {
    let found = &run.json()["clusters"][0];
    let roles = |key: &str| expected.get(key).cloned().unwrap_or(json!([]));
    let verdicts = right_verdicts(found, expected);
    assert!(
        verdicts.iter().any(|verdict| found["verdict"] == *verdict),
        "{name}: {found:#}"
    );
    assert_eq!(
        [&found["replaced"], &found["unknown"]],
        [&roles("replaced"), &roles("unknown")],
        "{name}"
    );
    assert_eq!(run.status, i32::from(verdicts == ["refused"]), "{name}");
}

#[test]
fn recorded_updates_are_predicted() {
    let cases: Vec<_> = fs::read_dir(checkout("tests/rollouts/recorded"))
        .unwrap()
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let case = case.unwrap().path().display().to_string();
        let expected = fs::read_to_string(format!("{case}/outcome.json")).unwrap();
        let apply = if case.ends_with("-client-side") {
            "client"
        } else {
            "server"
        };
        let [old, new] = ["old", "new"].map(|side| format!("{case}/{side}.yaml"));
        let run = Folder::new().run(&[
            "diff",
            &old,
            &new,
            "--capi-version=v1.13",
            "--apply",
            apply,
            "-o",
            "json",
        ]);
        assert_predicts(&case, &run, &serde_json::from_str(&expected).unwrap());
    }
}

#[test]
fn edits_are_predicted() {
    let edit = |base: &Manifests, edits: &Value| {
        let edits = edits.as_object().into_iter().flatten();
        edits.fold(base.clone(), |manifests, (target, patch)| {
            match target.as_str() {
                "controlPlane" => manifests.merged(CONTROL_PLANE, "/spec/template/spec", patch),
                "bootstrap" => {
                    manifests.merged("KubeadmConfigTemplate", "/spec/template/spec", patch)
                }
                "class" => manifests.merged("ClusterClass", "/spec", patch),
                "topology" => manifests.merged("Cluster", "/spec/topology", patch),
                other => panic!("there is no target {other}"),
            }
        })
    };
    let cases = first_document(include_str!("../../rollouts/edits.yaml")).unwrap();
    for (name, case) in cases.as_object().unwrap() {
        let old = edit(&Manifests::sample(), &case["old"]);
        let new = edit(&old, &case["new"]).with_control_plane_renamed();
        assert_predicts(name, &diff(&old, &new, &["-o", "json"]), case);
    }
}

#[test]
fn an_input_against_itself_is_unchanged() {
    let folders = |parent| {
        fs::read_dir(checkout(parent))
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let examples = folders("policies").map(|policy| policy.join("example"));
    let rendering = folders("host/topology/tests/cases/v1.13")
        .filter(|case| case.join("expected.json").exists());
    let inputs: Vec<_> = rendering.map(|case| case.join("input.yaml")).collect();
    assert!(!inputs.is_empty());
    for input in examples.chain(inputs) {
        let input = input.to_str().unwrap();
        let flags = ["--capi-version=v1.13", "--apply=client", "--fail-on=change"];
        Folder::new()
            .run(&[&["diff", input, input][..], &flags].concat())
            .expect(0, &[]);
    }
}
