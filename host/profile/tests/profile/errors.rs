//! Profiles that are wrong.

use capiwasm_profile::Profile;

use crate::text;

fn assert_refused(text: &str, line: usize, words: &str) {
    let error = Profile::parse("acme.yaml", text).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("acme.yaml:{line}:")) && error.contains(words),
        "{text}\n{error}"
    );
}

#[test]
fn a_bad_entry_names_its_line() {
    for (line, words) in [
        ("chnages: []", "did you mean `changes`?"),
        ("otherwise: replace", "did you mean `replaced`?"),
        ("contract: v1", "v1beta2"),
        ("versions: 1.2.3", "is not a range of releases"),
        ("versions: '>=one'", "is not a range of releases"),
        ("changes: [{paths: [a]}]", "effect"),
        (
            "changes: [{paths: [], effect: refused}]",
            "`paths` is empty",
        ),
        (
            "changes: [{paths: [a..b], effect: refused}]",
            "is not a path",
        ),
        ("changes: [{paths: [''], effect: refused}]", "is not a path"),
        (
            "changes: [{paths: ['a[0]'], effect: refused}]",
            "is not a path",
        ),
        (
            "changes: [{paths: [spec.a], effect: refused}]",
            "must not name `spec`",
        ),
        (
            "changes: [{paths: ['@versoin'], effect: refused}]",
            "@version",
        ),
        (
            "changes: [{paths: [a], effect: refused, when: 'old.a =='}]",
            "not valid CEL",
        ),
        (
            "changes: [{paths: [a], effect: refused, when: has(self.a)}]",
            "not valid CEL",
        ),
        (
            "changes: [{paths: [a], effect: refused, id: a b}]",
            "cannot be a rule's id",
        ),
        (
            "edits: [{paths: [a], effect: replaced}]",
            "write refused, inPlace or unknown",
        ),
        ("defaults: [{path: a}]", "exactly one of"),
        (
            "defaults: [{path: a, value: 1, expr: '1'}]",
            "exactly one of",
        ),
        (
            "defaults: [{path: '@version', value: 1}]",
            "cannot be used here",
        ),
        ("defaults: [{path: a, expr: old.a}]", "not valid CEL"),
        ("lists: {a: sett}", "a list of fields, or `set`"),
        ("lists: {a: []}", "has no key field"),
        ("arguments: {kube-proxy: [a]}", "kubelet"),
    ] {
        assert_refused(&text(line), 7, words);
    }
}

#[test]
fn a_bad_header_names_its_line() {
    let good = text("");
    assert_refused(
        &good.replace("version: 1", "version: 2"),
        1,
        "version 2 is unknown",
    );
    assert_refused(
        &good.replace("acme", "a/b"),
        2,
        "cannot be a provider's name",
    );
    assert_refused(
        &good.replace("example.com", "example.com/v1"),
        5,
        "no version",
    );
    assert_refused(&good.replace("[v1]", "[]"), 6, "must list versions");
    let again = "  - {kind: BoxTemplate, group: example.com, apiVersions: [v1]}";
    assert_refused(&format!("{good}{again}"), 7, "Box v1 has two entries");
}
