//! What is wrong in the file alone.

use std::{env, fs};

use capiwasm_project::Config;
use capiwasm_review::suite::Suite;
use schemars::generate::SchemaSettings;

use super::{ACCEPTED, SUITE, fleet, suite};
use crate::support::checkout;

#[test]
fn a_mistake_in_a_suite_is_an_error_with_its_line() {
    let folder = fleet();
    let field = |check: &str| format!("expect: [{{role: cluster, path: kind, {check}}}]");
    let expect = |check: &str| format!("replicas: {{general: 1}}, expect: [{check}]");
    for (test, words) in [
        (
            format!("varables: {{}}, {ACCEPTED}"),
            "did you mean `variables`",
        ),
        (format!("apply: server, {ACCEPTED}"), "no change to apply"),
        (format!("set: [{{path: spec}}], {ACCEPTED}"), "value"),
        (format!("{ACCEPTED}, {ACCEPTED}"), "expect"),
        ("cluster: staging".into(), "expect"),
        ("expect: [replaces: []]".into(), "this test has none"),
        (field("equal: x"), "did you mean `equals`"),
        (field("equals: "), "checks nothing"),
        (field("equals: x, matches: x"), "more than one check"),
        (field("contains: ''"), "everything contains"),
        (field("contains: []"), "everything contains"),
        (field("lacks: {}"), "everything contains"),
        (field("matches: '.*'"), "matches any text"),
        (field("matches: '('"), "not a regular expression"),
        (field("refused: x"), "about the whole Cluster"),
        (expect(""), "no expectation"),
        (expect("{}"), "checks nothing"),
        (expect("{role: cluster, absent: true}"), "needs a `path`"),
        (
            expect("{path: spec.x, absent: true}"),
            "a `role` or a `kind`",
        ),
        (
            expect("{role: controlplane, path: spec.x, absent: true}"),
            "is not a role",
        ),
        (
            expect("{role: cluster, path: /spec/x, absent: true}"),
            "is not a path",
        ),
        (expect("refused: true"), "any message"),
        (expect("warns: ' '"), "any message"),
        (
            expect("refused: x, replaces: []"),
            "a Cluster that is refused",
        ),
        (expect("replaces: [infrastructure]"), "no machines"),
        (expect("sameAs: []"), "names no inputs"),
        (expect("snapshot: ../x.yaml"), "in the suite's folder"),
        (expect("snapshot: a/../../x.yaml"), "in the suite's folder"),
        (
            expect(&format!("snapshot: {}/x.yaml", folder.path().display())),
            "in the suite's folder",
        ),
        (expect("snapshot: ./"), "in the suite's folder"),
        (
            "cluster: '*', expect: [snapshot: x.yaml]".into(),
            "name a folder",
        ),
        (expect("snapshot: b.test.yaml"), "another kind of file"),
        (
            expect("snapshot: sub/capiwasm.yaml"),
            "another kind of file",
        ),
    ] {
        folder
            .test(&[ACCEPTED, &test], &["--update"])
            .expect(2, &[words, "a.test.yaml:5:"]);
    }
    let good = suite(&[ACCEPTED, ACCEPTED]);
    for (text, words) in [
        (good.replace("t1", "t0"), "already a test named"),
        (
            good.replace("version: 1", "version: 2"),
            "version 2 is unknown",
        ),
        ("version: 2\nnewKey: 1\n".into(), "version 2 is unknown"),
        (format!("{good}---\n{good}"), "one YAML document"),
        ("version: 1\ntests: []\n".into(), "has no test"),
        (String::new(), "one YAML document"),
    ] {
        folder.write(SUITE, text).run(&["test"]).expect(2, &[words]);
    }
}

#[test]
fn generated_schemas_are_current() {
    let generator = || SchemaSettings::draft07().into_generator();
    for (file, schema) in [
        (
            "schemas/suite.json",
            generator().into_root_schema_for::<Suite>(),
        ),
        (
            "schemas/config.json",
            generator().into_root_schema_for::<Config>(),
        ),
        (
            "schemas/profile.json",
            generator().into_root_schema_for::<capiwasm_profile::File>(),
        ),
    ] {
        let text = format!("{:#}\n", schema.as_value());
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(checkout(file), &text).unwrap();
        }
        assert!(
            fs::read_to_string(checkout(file)).is_ok_and(|found| found == text),
            "{file} is stale; run `make generate`"
        );
    }
}
