//! `diff` asks plugins about Clusters in batches. That must change nothing in its report.

use super::plugins::{objecting, quoting_the_cost, validating};
use super::*;

/// For about 60 Clusters, which are judged seven at a time on one thread, and one by one on eight.
#[track_caller]
fn same_report_either_way(sides: &Sides, status: i32) -> Value {
    let [together, one_by_one] = ["1", "8"].map(|threads| {
        let mut diff = sides.0.command(&["diff", "old", "new", "-o", "json"]);
        let run = Finished::of(diff.env("RAYON_NUM_THREADS", threads), "");
        run.expect(status, &[]).json()
    });
    assert_eq!(together, one_by_one);
    together
}

/// Adds `copy-10` to `copy-67`, each labelled with its number. The batches start at 10, 17, 24 and so on.
fn with_copies() -> Sides {
    let sides = Sides::new();
    sides.shell(
        r#"for side in old new; do for n in $(seq 10 67); do
            sed "s/name: staging/name: copy-$n/; s/tier: staging/number: n$n/" $side/fleet/staging.yaml >$side/fleet/copy-$n.yaml
        done; done"#,
    );
    sides
}

/// Each finding of a policy as `CLUSTER POLICY LEVEL`.
fn objections(report: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for cluster in report["clusters"].as_array().unwrap() {
        let findings = cluster["findings"].as_array().unwrap().iter();
        for finding in findings.filter(|finding| finding["policy"].is_string()) {
            let words = [&cluster["name"], &finding["policy"], &finding["level"]];
            found.push(words.map(|word| word.as_str().unwrap()).join(" "));
        }
    }
    found.sort();
    found
}

#[test]
fn a_first_objection_amid_a_batch_is_reported_like_a_later_one() {
    let sides = with_copies();
    let entries = [
        "{name: early, source: rules.wasm, selector: 'number in (n12,n13,n40)'}",
        "{name: late, source: rules.wasm, selector: 'number in (n40,n41)'}",
        "{name: mild, source: rules.wasm, selector: number=n55, rules: {T1: warning}}",
        "{name: quiet, source: quiet.wasm}",
    ];
    sides.write(BOTH, "rules.wasm", objecting());
    sides.write(BOTH, "quiet.wasm", validating(""));
    for entry in entries {
        sides.list(BOTH, entry);
    }
    // What a new Cluster breaks is not forgiven, and `copy-41` breaks `machine-sizes` too.
    sides.shell("rm old/fleet/copy-12.yaml old/fleet/copy-41.yaml old/fleet/copy-55.yaml");
    sides.edit(NEW, "fleet/copy-41.yaml", "c7i.large", "t3.micro");
    assert_eq!(
        objections(&same_report_either_way(&sides, 1)),
        [
            "copy-12 early error",
            "copy-13 early warning",
            "copy-40 early warning",
            "copy-40 late warning",
            "copy-41 late error",
            "copy-41 machine-sizes error",
            "copy-41 machine-sizes error",
            "copy-55 mild warning",
        ]
    );
}

#[test]
fn a_plugin_that_traps_amid_a_batch_fails_closed() {
    let sides = with_copies();
    sides
        .write(NEW, "rules.wasm", validating("unreachable"))
        .list(NEW, "{source: rules.wasm, selector: number=n20}");
    let report = same_report_either_way(&sides, 1);
    assert_eq!(objections(&report), ["copy-20 rules error"]);
}

#[test]
fn clusters_that_are_judged_together_keep_their_own_findings() {
    let sides = Sides::new();
    sides
        .write(BOTH, "rules.wasm", quoting_the_cost())
        .list(BOTH, "source: rules.wasm");
    let staging = fs::read_to_string(sides.0.path().join("old").join(STAGING)).unwrap();
    let mut expected = Vec::new();
    for number in 10..68 {
        let name = format!("copy-{number}");
        let file = format!("fleet/{name}.yaml");
        let cluster = staging.replace("name: staging", &format!("name: {name}"));
        let (on, verdict) = [
            (BOTH, "unchanged"),
            (BOTH, "replaced"),
            (NEW, "added"),
            (OLD, "removed"),
        ][number % 4];
        sides.write(on, &file, cluster);
        if verdict == "replaced" {
            sides.edit(NEW, &file, "c7i.large", "c7i.xlarge");
        }
        if verdict != "unchanged" {
            expected.push(format!("{name}: {name} is {verdict}"));
        }
    }

    let together = same_report_either_way(&sides, 1);
    let mut quoted = Vec::new();
    for cluster in together["clusters"].as_array().unwrap() {
        for finding in cluster["findings"].as_array().unwrap() {
            let message = finding["message"].as_str().unwrap();
            if let Some(cost) = message.strip_prefix("rules/T1b: ") {
                let cost: Value = serde_json::from_str(cost).unwrap();
                let [owner, name, verdict] = [
                    &cluster["name"],
                    &cost["metadata"]["name"],
                    &cost["verdict"],
                ]
                .map(|text| text.as_str().unwrap());
                quoted.push(format!("{owner}: {name} is {verdict}"));
            }
        }
    }
    quoted.sort();
    assert_eq!(quoted, expected);
}
