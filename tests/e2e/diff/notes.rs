//! What qualifies a verdict is in every format, and so is what differs in a long line.

use serde_json::json;

use super::git::commit;
use super::{Manifests, diff};
use crate::support::Folder;

#[track_caller]
fn assert_noted(folder: &Folder, flags: &[&str], kind: &str, words: &str) {
    let run = |format| folder.run(&[&["diff", "git:HEAD", ".", "-o", format], flags].concat());
    for format in ["text", "markdown"] {
        let run = run(format);
        assert!(run.stdout.contains(words), "no {words:?} in {run:#?}");
    }
    let found = run("json").json();
    let mut notes = found["notes"].as_array().unwrap().iter();
    assert!(
        notes.any(|note| note["type"] == kind && note["message"].as_str().unwrap().contains(words)),
        "{found:#}"
    );
}

#[test]
fn a_file_from_the_working_tree_is_noted() {
    let folder = Folder::new();
    folder.write("all.yaml", Manifests::sample().text());
    commit(&folder);
    folder.write("job.env", "A=1\n");
    assert_noted(
        &folder,
        &["--env-file", "job.env"],
        "workingTree",
        "job.env is not in git:HEAD",
    );
}

#[test]
fn a_check_that_the_change_weakens_is_noted() {
    let config = |plugin: &str, rest: &str| {
        format!(
            "version: 1\nplugins: [{{name: kubeadm, source: 'builtin:kubeadm', {plugin}}}]\n{rest}\n"
        )
    };
    let exception =
        |clusters| format!("exceptions: [{{rule: KUB02, clusters: [{clusters}], reason: r}}]");
    let kept = format!("rules: {{KUB08: error}}, {}", exception("a/b"));
    let folder = Folder::new();
    folder
        .write("all.yaml", Manifests::sample().text())
        .write("capiwasm.yaml", config(&kept, ""));
    commit(&folder);
    assert_eq!(
        folder.run(&["diff", "git:HEAD", ".", "-o", "json"]).json()["notes"],
        json!([])
    );
    for (config, words) in [
        (
            config("rules: {KUB01: 'off'}", ""),
            "turns off the rule KUB01 of the plugin kubeadm",
        ),
        (
            config("rules: {KUB08: warning}", ""),
            "makes the rule KUB08 of the plugin kubeadm a warning",
        ),
        (config("", ""), "no longer makes the rule KUB08"),
        (
            config(&exception("a/b, c/d"), ""),
            "the rule KUB02 of the plugin kubeadm for c/d",
        ),
        (
            config(&kept, "assumeDefaults: true"),
            "turns on assumeDefaults",
        ),
        (
            config(&kept, "inputs: [all.yaml]"),
            "so other files are reviewed",
        ),
        (config(&kept, "capiVersion: v1.13"), "from v1.14 to v1.13"),
    ] {
        folder.write("capiwasm.yaml", config);
        assert_noted(&folder, &[], "loosened", words);
    }
}

#[test]
fn a_result_that_is_not_exact_promises_nothing() {
    let assuming = Manifests::sample().with(
        "ClusterClass",
        "/spec/patches/1/definitions/0/jsonPatches/0",
        "{op: replace, path: /spec/template/spec/filledInByWebhook}",
    );
    let folder = Folder::new();
    folder.write("all.yaml", assuming.text());
    commit(&folder);
    assert_noted(
        &folder,
        &["--assume-defaults"],
        "notExact",
        "not exact for default/demo",
    );
    let text = diff(&assuming, &assuming, &["--assume-defaults"]).stdout;
    assert!(
        text.starts_with("1 Cluster: 1 unchanged. The result is not exact.\n"),
        "{text}"
    );
}

#[test]
fn markdown_shows_what_differs_in_a_long_line() {
    let with = |content: &str| {
        Manifests::sample()
            .bootstrap(&json!({"files": [{"path": "/x", "content": content}]}).to_string())
    };
    let words = "apt-get install päckage; ".repeat(100);
    let one_word = "é".repeat(1500);
    for (old, new, shown) in [
        (
            format!("{words}reboot"),
            format!("{words}halt"),
            &["reboot", "halt"][..],
        ),
        (words.clone(), format!("{words}halt"), &["halt"]),
        (
            format!("{one_word}è{one_word}"),
            format!("{one_word}ê{one_word}"),
            &["è", "ê"],
        ),
        (
            format!("{words}one {words}two {words}three {words}"),
            format!("{words}uno {words}dos {words}tres {words}"),
            &["one", "two", "three", "uno", "dos", "tres"],
        ),
        (
            format!("a\n{words}reboot\n"),
            format!("a\nshort\n{words}halt\n"),
            &["reboot", "short", "halt"],
        ),
        (
            one_word.clone(),
            format!("first {words}last"),
            &["first", "last"],
        ),
    ] {
        let markdown = diff(&with(&old), &with(&new), &["-o", "markdown"]).stdout;
        assert!(
            shown.iter().all(|word| markdown.contains(word)),
            "{markdown}"
        );
        assert!(markdown.len() < 2500, "{markdown}");
    }
}
