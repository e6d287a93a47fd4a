//! `diff` against what Cluster API's controllers were seen to do. `tests/interop/updates` records that.

use std::path::Path;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::diff::{Manifests, diff};
use crate::support::{Finished, Folder, checkout};

/// How a prediction compares with what happened.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Grade {
    Right,
    /// Nothing that it says is wrong, but it leaves something open.
    Unknown,
    /// It misses a refusal, or machines that go.
    FalseSafe,
    FalseRefusal,
    /// It names machines that stay, or steps that the upgrade does not take.
    FalseAlarm,
}

fn strings(list: &Value) -> Vec<&str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).collect()
}

fn grade(report: &Value, happened: &Value) -> Grade {
    let predicted = &report["clusters"][0];
    let says_refused = predicted["verdict"] == "refused" || report["classes"] != json!([]);
    let says_unknown = predicted["verdict"] == "unknown" || predicted["unknown"] != json!([]);
    if happened["refused"].is_string() || happened["endless"] == true {
        if says_refused {
            return Grade::Right;
        }
        if predicted["verdict"] == "unknown" {
            return Grade::Unknown;
        }
        return Grade::FalseSafe;
    }
    if says_refused {
        return Grade::FalseRefusal;
    }
    if misses_machines(predicted, happened) {
        return Grade::FalseSafe;
    }
    if names_machines_that_stay(predicted, happened) || has_other_steps(predicted, happened) {
        return Grade::FalseAlarm;
    }
    if says_unknown {
        return Grade::Unknown;
    }
    Grade::Right
}

fn misses_machines(predicted: &Value, happened: &Value) -> bool {
    let unknown = strings(&predicted["unknown"]);
    let at_risk = [strings(&predicted["replaced"]), unknown.clone()].concat();
    let may_be_replaced = [
        strings(&happened["replaced"]),
        strings(&happened["providerDecides"]),
    ];
    let removed = strings(&predicted["removed"]);
    let mut scaled_down = happened["deleted"].as_object().into_iter().flatten();
    may_be_replaced
        .concat()
        .iter()
        .any(|role| !at_risk.contains(role))
        || strings(&happened["removed"])
            .iter()
            .any(|role| !removed.contains(role))
        || scaled_down.any(|(role, count)| {
            !unknown.contains(&role.as_str()) && exceeds(count, &predicted["deleted"][role])
        })
}

/// Whether more machines went than a range allows. A range with no `max` allows any number.
fn exceeds(count: &Value, range: &Value) -> bool {
    range.is_null() || range["max"].is_u64() && count.as_u64() > range["max"].as_u64()
}

fn names_machines_that_stay(predicted: &Value, happened: &Value) -> bool {
    let may_be_replaced = [
        strings(&happened["replaced"]),
        strings(&happened["providerDecides"]),
    ]
    .concat();
    let removed = strings(&happened["removed"]);
    let mut scaled_down = predicted["deleted"].as_object().into_iter().flatten();
    strings(&predicted["replaced"])
        .iter()
        .any(|role| !may_be_replaced.contains(role))
        || scaled_down.any(|(role, range)| {
            let went = happened["deleted"][role].as_u64().unwrap_or(0);
            !removed.contains(&role.as_str()) && range["min"].as_u64() > Some(went)
        })
}

/// A deferred pool halts an upgrade, and `diff` also prints the steps that follow once it is let go.
fn has_other_steps(predicted: &Value, happened: &Value) -> bool {
    let mut changes = predicted["changes"].as_array().into_iter().flatten();
    let halts = changes.any(|change| {
        change["effect"] == "deferred" && change["path"] == "spec.template.spec.version"
    });
    ["controlPlane", "workers"].iter().any(|group| {
        let printed = strings(&predicted["upgrade"][group]);
        let taken = strings(&happened["upgrade"][group]);
        printed != taken && !(halts && printed.starts_with(&taken))
    })
}

/// A grade, with what a reader needs to see why it was given.
struct Graded {
    grade: Grade,
    evidence: String,
}

impl Graded {
    fn of(name: &str, run: &Finished, happened: &Value) -> Self {
        let report = run.json();
        let grade = grade(&report, happened);
        let predicted = &report["clusters"][0];
        Self {
            grade,
            evidence: format!(
                "{grade:?}: {name}\n  happened: {happened}\n  predicted: {predicted}"
            ),
        }
    }
}

#[track_caller]
fn assert_none_is_wrong(all: &[Graded]) {
    let wrong: Vec<_> = all
        .iter()
        .filter(|graded| !matches!(graded.grade, Grade::Right | Grade::Unknown))
        .map(|graded| graded.evidence.as_str())
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// The documents of a base by name, which is what a row's patches apply to.
fn base(version: &str) -> Value {
    let documents = Manifests::read(&format!("tests/rollouts/random/{version}.yaml")).0;
    documents
        .into_iter()
        .map(|document| {
            let name = document["metadata"]["name"].as_str().unwrap().to_owned();
            (name, document)
        })
        .collect()
}

fn patched(documents: &Value, patch: &Value) -> Value {
    let mut patched = documents.clone();
    if !patch.is_null() {
        let patch: json_patch::Patch = serde_json::from_value(patch.clone()).unwrap();
        json_patch::patch(&mut patched, &patch).unwrap();
    }
    patched
}

fn side(documents: &Value) -> Manifests {
    Manifests(documents.as_object().unwrap().values().cloned().collect())
}

fn replay(line: &str) -> Graded {
    let row: Value = serde_json::from_str(line).unwrap();
    let old = patched(&base(row["base"].as_str().unwrap()), &row["old"]);
    let new = patched(&old, &row["new"]);
    let flags = ["--apply", row["apply"].as_str().unwrap(), "-o", "json"];
    let run = diff(&side(&old), &side(&new), &flags);
    let name = format!("seed {}, {}", row["seed"], row["edits"]);
    Graded::of(&name, &run, &row["outcome"])
}

/// Grades every row of a table in `tests/rollouts/random`, and returns how many there are.
fn replay_table(name: &str) -> usize {
    let table = fs::read_to_string(checkout(&format!("tests/rollouts/random/{name}"))).unwrap();
    let lines: Vec<_> = table.lines().collect();
    let workers = thread::available_parallelism().unwrap().get();
    let all: Vec<Graded> = thread::scope(|scope| {
        let shares: Vec<_> = lines
            .chunks(lines.len().div_ceil(workers))
            .map(|share| scope.spawn(|| share.iter().copied().map(replay).collect::<Vec<_>>()))
            .collect();
        shares
            .into_iter()
            .flat_map(|share| share.join().unwrap())
            .collect()
    });
    let count = |grade| all.iter().filter(|graded| graded.grade == grade).count();
    println!(
        "{name}, {} edits: {} false \"safe\", {} false refusals, {} unknown, {} false alarms",
        all.len(),
        count(Grade::FalseSafe),
        count(Grade::FalseRefusal),
        count(Grade::Unknown),
        count(Grade::FalseAlarm),
    );
    assert_none_is_wrong(&all);
    assert!(count(Grade::Unknown) * 10 < all.len());
    all.len()
}

#[test]
fn random_edits_give_no_false_safe_and_no_false_refusal() {
    assert!(replay_table("outcomes.jsonl") >= 500);
}

#[test]
fn emptied_objects_give_no_false_safe_and_no_false_refusal() {
    assert!(replay_table("emptied.jsonl") >= 100);
}

fn replay_case(case: &Path) -> Graded {
    let old = case.join("old.yaml");
    let old = if old.exists() {
        old.to_str().unwrap()
    } else {
        "/dev/null"
    };
    let new = case.join("new.yaml");
    let name = case.display().to_string();
    let apply = if name.ends_with("-client-side") {
        "--apply=client"
    } else {
        "--apply=server"
    };
    let run = Folder::new().run(&["diff", old, new.to_str().unwrap(), apply, "-o", "json"]);
    let happened = fs::read_to_string(case.join("outcome.json")).unwrap();
    Graded::of(&name, &run, &serde_json::from_str(&happened).unwrap())
}

#[test]
fn written_updates_are_predicted() {
    let cases = fs::read_dir(checkout("tests/rollouts/observed")).unwrap();
    let all: Vec<_> = cases
        .map(|case| replay_case(&case.unwrap().path()))
        .collect();
    assert!(!all.is_empty());
    assert_none_is_wrong(&all);
}

#[test]
fn each_wrong_prediction_gets_its_grade() {
    let pool = "MachineDeployment/md-0";
    let nothing = json!({});
    let replaced = json!({"replaced": [pool]});
    let refused = json!({"refused": "no", "verdict": "refused"});
    let two_deleted = json!({"deleted": {pool: 2}});
    let range = |min: u64, max: u64| json!({"deleted": {pool: {"min": min, "max": max}}});
    for (predicted, happened, expected) in [
        (&nothing, &replaced, Grade::FalseSafe),
        (&nothing, &json!({"removed": [pool]}), Grade::FalseSafe),
        (&nothing, &json!({"endless": true}), Grade::FalseSafe),
        (&nothing, &two_deleted, Grade::FalseSafe),
        (&range(1, 1), &two_deleted, Grade::FalseSafe),
        (&replaced, &refused, Grade::FalseSafe),
        (&refused, &replaced, Grade::FalseRefusal),
        (&replaced, &nothing, Grade::FalseAlarm),
        (&range(3, 3), &two_deleted, Grade::FalseAlarm),
        (&json!({"unknown": [pool]}), &replaced, Grade::Unknown),
        (&range(0, 2), &two_deleted, Grade::Right),
    ] {
        let mut cluster = json!({"verdict": "changed", "unknown": []});
        json_patch::merge(&mut cluster, predicted);
        let report = json!({"clusters": [cluster], "classes": []});
        assert_eq!(grade(&report, happened), expected, "{predicted} {happened}");
    }
}
