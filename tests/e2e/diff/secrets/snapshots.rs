//! Snapshots, and what a failing test shows.

use std::fs;

use super::{printed, run, sides, with_file};
use crate::support::Folder;

const SUITE: &str = "version: 1
inputs: [new.yaml]
tests:
  - name: a
    expect:
      - {role: MachineDeployment/md-0/bootstrap, path: spec.template.spec.files, snapshot: a.snap}
";

/// What 0.1.0 writes for [`folder`].
const WITH_SECRET: &str =
    "# capiwasm snapshot, version 1. `capiwasm test --update` rewrites this file.
MachineDeployment/md-0/bootstrap:
- content: |
    login = hunter22
    timeout = 1
  path: /etc/registry
";

fn folder(login: &str, timeout: u8) -> Folder {
    let fleet = with_file(&format!("login = ${{A}}\ntimeout = {timeout}\n"));
    let folder = sides(&fleet, &fleet, &format!("A={login}"));
    folder.write("a.test.yaml", SUITE);
    folder
}

fn snapshot(folder: &Folder) -> String {
    fs::read_to_string(folder.path().join("a.snap")).unwrap()
}

#[test]
fn a_new_snapshot_is_the_same_for_any_secret() {
    let first = folder("hunter22", 1);
    run(&first, "test --env-file ci.env --update --show-values").expect(0, &[]);
    let written = snapshot(&first);
    assert_eq!(written, WITH_SECRET.replace("hunter22", "${A}"));
    run(
        folder("other", 1).write("a.snap", &written),
        "test --env-file ci.env",
    )
    .expect(0, &[]);
    let text = printed(
        folder("hunter22", 2).write("a.snap", &written),
        "test --env-file ci.env",
    );
    assert!(
        text.contains("-    timeout = 1") && text.contains("+    timeout = 2"),
        "{text}"
    );
    assert!(!text.contains("hunter22"), "{text}");
}

#[test]
fn a_snapshot_with_a_secret_still_passes_and_an_update_removes_the_secret() {
    let same = folder("hunter22", 1);
    run(same.write("a.snap", WITH_SECRET), "test --env-file ci.env").expect(0, &[]);
    run(&same, "test --env-file ci.env --update").expect(0, &[]);
    assert!(!snapshot(&same).contains("hunter22"));

    for (login, timeout, words) in [("hunter22", 2, "-    timeout = 1"), ("hunter23", 1, "${A}")] {
        let changed = folder(login, timeout);
        let failed = run(
            changed.write("a.snap", WITH_SECRET),
            "test --env-file ci.env",
        );
        let text = &failed.expect(1, &[]).stdout;
        assert!(text.contains(words) && !text.contains("hunter2"), "{text}");
    }
}

#[test]
fn checks_see_the_real_value_and_failures_do_not_show_it() {
    let folder = folder("hunter22", 1);
    let check = |check: &str| {
        let field =
            "role: MachineDeployment/md-0/bootstrap, path: 'spec.template.spec.files[0].content'";
        let suite = format!(
            "version: 1\ninputs: [new.yaml]\ntests: [{{name: a, expect: [{{{field}, {check}}}]}}]\n"
        );
        run(folder.write("a.test.yaml", suite), "test --env-file ci.env")
    };
    check("contains: login = hunter22").expect(0, &[]);
    for failing in [
        "lacks: hunter22",
        "contains: timeout = 2",
        "equals: login = hunter22",
        "absent: true",
    ] {
        let failed = check(failing);
        let text = &failed.expect(1, &[]).stdout;
        assert!(
            text.contains("login = ${A}") && !text.contains("hunter22"),
            "{text}"
        );
    }
    assert!(printed(&folder, "test --env-file ci.env --show-values").contains("login = hunter22"));
}

#[test]
fn the_value_of_a_secret_is_in_no_report_whatever_its_variable_is_called() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: '${A}'}}";
    let fleet = with_file("login = ${A}\ntimeout = 1\n").and(secret);
    let folder = sides(&fleet, &fleet, "A=hunter22");
    let failing = "      - {kind: KubeadmConfigTemplate, path: spec, absent: true}\n";
    folder.write("a.test.yaml", format!("{SUITE}{failing}envFile: ci.env\n"));
    let output = printed(&folder, "test --update --junit report.xml");
    let report = fs::read_to_string(folder.path().join("report.xml")).unwrap();
    for text in [output, report, snapshot(&folder)] {
        assert!(
            text.contains("login = (hidden)") && !text.contains("hunter22"),
            "{text}"
        );
    }
}
