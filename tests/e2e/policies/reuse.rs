//! A plugin is not run again on what it has read before. That must never give one Cluster another's answer.

use std::collections::BTreeSet;

use super::*;
use crate::support::Guest;

const HOST: &str = "capiwasm:plugin/host@1.0.0";

/// How many different messages a policy gives the two Clusters, if it reports the `length` bytes at `text`
/// after `read`. That code has `$i`: the machine template of the last pool.
fn different_messages(sides: &Sides, read: &str, text: &str, length: &str) -> usize {
    let imports = [
        ("template.role", "role"),
        ("template.spec", "spec"),
        ("template.builtin", "builtin"),
        ("topology.builtin", "cluster"),
    ];
    let imports = imports.map(|(method, name)| {
        format!(r#"(import "{HOST}" "[method]{method}" (func ${name} (param i32 i32)))"#)
    });
    let compare = format!(
        r#"(func (export "capiwasm:plugin/changes@1.0.0#compare") (param $before i32) (param $after i32) (result i32)
            (local $i i32)
            (call $templates (local.get $after) (i32.const 16))
            (local.set $i (i32.load (i32.add (i32.load (i32.const 16)) (i32.shl (i32.sub (i32.load (i32.const 20)) (i32.const 1)) (i32.const 2)))))
            {read}
            (call $report `T1a` (i32.const 0) (i32.const 0) `` {text} {length})
            (call $drop-topology (local.get $before)) (call $drop-topology (local.get $after)) (i32.const 0))"#
    );
    // Imports come before all else in a module.
    let guest = Guest::new("")
        .with(&format!("{} {compare}", imports.join(" ")))
        .importing("", "export capiwasm:plugin/changes@1.0.0;")
        .needing_1_1();
    sides.write(BOTH, "rules.wasm", guest.build());
    // On one thread, the second Cluster is sure to find the first one's call.
    let mut diff = sides
        .0
        .command(&["diff", "old", "new", "-o=json", "--show-values"]);
    let report = Finished::of(diff.env("RAYON_NUM_THREADS", "1"), "")
        .expect(1, &[])
        .json();
    let clusters = report["clusters"].as_array().unwrap().iter();
    let findings = clusters.flat_map(|cluster| cluster["findings"].as_array().unwrap());
    let own: Vec<_> = findings.filter(|found| found["rule"] == "T1a").collect();
    assert_eq!(own.len(), 2, "{report:#}");
    BTreeSet::from_iter(own.iter().map(|found| found["message"].as_str())).len()
}

/// Two Clusters of one shape, which differ in their names, one pool's name and its instance type.
fn twins() -> Sides {
    let sides = Sides::new();
    sides.shell(
        "for side in old new; do
            sed 's/name: shop/name: twin/; s/name: general/name: other/; s/m7i.2xlarge/m7i.xlarge/' $side/fleet/shop.yaml >$side/fleet/staging.yaml
        done",
    );
    sides.replace_workers().list(BOTH, "source: rules.wasm");
    sides
}

fn word(address: u32) -> String {
    format!("(i32.load (i32.const {address}))")
}

#[test]
fn each_thing_that_a_plugin_can_read_tells_clusters_apart() {
    let sides = twins();
    for read in [
        "$role (local.get $i)",
        "$builtin (local.get $i)",
        "$object (local.get $i)",
        "$holder (local.get $i)",
        "$cluster (local.get $before)",
        "$cluster (local.get $after)",
    ] {
        let read = format!("(call {read} (i32.const 32))");
        assert_eq!(
            different_messages(&sides, &read, &word(32), &word(36)),
            2,
            "{read}"
        );
    }
    // These return an option.
    for read in [
        "$cost",
        "$spec (local.get $i)",
        "$builtin-at (local.get $i) `machineDeployment.name`",
    ] {
        let read = format!("(call {read} (i32.const 32))");
        assert_eq!(
            different_messages(&sides, &read, &word(36), &word(40)),
            2,
            "{read}"
        );
    }
}

#[test]
fn the_number_of_templates_and_which_are_alike_tell_them_apart() {
    let sides = twins();
    let as_a_letter =
        |number: &str| format!("(i32.store8 (i32.const 64) (i32.add (i32.const 65) {number}))");
    let (text, length) = ("(i32.const 64)", "(i32.const 1)");
    let first_like_the_last = "(i32.load (i32.add (i32.load (i32.const 32)) (i32.shl (i32.sub (i32.load (i32.const 36)) (i32.const 1)) (i32.const 2))))";
    let alike = format!(
        "(call $first-alike (local.get $after) (i32.const 32)) {}",
        as_a_letter(first_like_the_last)
    );
    let count = as_a_letter(&word(20));
    assert_eq!(different_messages(&sides, &count, text, length), 1);
    assert_eq!(different_messages(&sides, &alike, text, length), 2);
    sides.edit(
        BOTH,
        STAGING,
        "        - name: batch\n          class: worker\n          replicas: 8\n",
        "",
    );
    assert_eq!(different_messages(&sides, &count, text, length), 2);
}
