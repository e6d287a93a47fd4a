//! The built-in kubeadm kinds in `render`, `test` and `diff`, and `--as-written`.

use std::fs;

use crate::support::{Folder, checkout};

const WORKER_SPEC: &str = "    spec:\n      joinConfiguration:";

/// A class with v1beta1 templates that renders the same with and without `--as-written`, apart from
/// what storage adds and drops.
fn sample() -> String {
    let file = checkout("host/topology/tests/cases/kubeadm/input.yaml");
    let text = fs::read_to_string(file).unwrap();
    with_files(&text, "[]").replace("controllerManager/extraArgs", "apiServer/extraArgs")
}

fn with_files(text: &str, files: &str) -> String {
    let spec = format!("    spec:\n      files: {files}\n      joinConfiguration:");
    assert!(text.contains(WORKER_SPEC));
    text.replace(WORKER_SPEC, &spec)
}

fn with_one_path_twice() -> String {
    sample().replace("files: []", "files: [{path: /a}, {path: /a}]")
}

fn suite(keys: &str, expectations: &str) -> String {
    format!(
        "{{version: 1, inputs: [input.yaml], {keys} tests: [{{name: a, expect: [{expectations}]}}]}}"
    )
}

#[test]
fn every_command_applies_the_webhooks_rules_unless_they_are_set_aside() {
    let folder = Folder::new();
    folder
        .write("old.yaml", sample())
        .write("input.yaml", with_one_path_twice())
        .write("a.test.yaml", suite("", "refused: false"));
    let commands: [&[&str]; 3] = [
        &["render", "input.yaml"],
        &["test"],
        &["diff", "old.yaml", "input.yaml"],
    ];
    for command in commands {
        let refused = folder.run(command);
        let output = format!("{}{}", refused.stdout, refused.stderr);
        assert!(output.contains("two files have the same path"), "{output}");
        refused.expect(1, &[]);
        folder
            .run(&[command, &["--as-written"]].concat())
            .expect(0, &[]);
    }

    folder.write("capiwasm.yaml", "{version: 1, asWritten: true}");
    folder.run(&["render", "input.yaml"]).expect(0, &[]);
    folder.run(&["test"]).expect(0, &[]);
    folder.write(
        "a.test.yaml",
        suite("asWritten: false,", "refused: same path"),
    );
    folder.run(&["test"]).expect(0, &[]);
}

#[test]
fn as_written_diff_does_not_know_what_replaces_a_control_plane() {
    let folder = Folder::new();
    let patched = "value:\n          profiling: 'false'";
    let edited = sample().replace(patched, "value: {v: '2'}");
    folder.write("old.yaml", sample()).write("new.yaml", edited);
    let verdict = |flags: &[&str]| {
        let run = folder.run(&[&["diff", "-o", "json", "old.yaml", "new.yaml"], flags].concat());
        run.json()["clusters"][0]["verdict"].take()
    };
    assert_eq!(verdict(&[]), "replaced");
    assert_eq!(verdict(&["--as-written"]), "unknown");
}

/// 0.1.0 wrote the two files, and took templates as written.
#[test]
fn snapshots_from_before_the_conversion_pass_until_the_objects_change() {
    let folder = Folder::new();
    for name in ["control-plane.snap", "workers.snap"] {
        let file = checkout(&format!("tests/e2e/kubeadm/{name}"));
        folder.write(name, fs::read_to_string(file).unwrap());
    }
    let expectations = "{role: control-plane, snapshot: control-plane.snap}, \
        {kind: KubeadmConfigTemplate, path: spec.template, snapshot: workers.snap}";
    folder.write("a.test.yaml", suite("", expectations));
    folder.write("input.yaml", sample());
    folder.run(&["test"]).expect(0, &[]);
    folder.write("input.yaml", sample().replace("'100'", "'110'"));
    let summary = folder.run(&["test", "-o", "json"]).expect(1, &[]).json();
    let failures = &summary["suites"][0]["tests"][0]["failures"];
    assert_eq!(failures.as_array().unwrap().len(), 2);
}

#[test]
fn an_expectation_may_spell_a_field_as_its_template_does_or_as_storage_does() {
    let cluster = "role: control-plane, path: spec.kubeadmConfigSpec.clusterConfiguration";
    let files = "kind: KubeadmConfigTemplate, path: spec.template.spec.files";
    let folder = Folder::new();
    folder.write("input.yaml", sample());
    for (expectation, status) in [
        (
            format!("{cluster}, equals: {{apiServer: {{extraArgs: {{profiling: 'false'}}}}}}"),
            0,
        ),
        (
            format!("{cluster}, equals: {{apiServer: {{extraArgs: {{profiling: 'true'}}}}}}"),
            1,
        ),
        (format!("{cluster}.etcd, absent: true"), 0),
        (format!("{cluster}.etcd, equals: {{}}"), 0),
        (format!("{cluster}.apiServer, absent: true"), 1),
        (format!("{cluster}.clusterName, equals: a"), 1),
        (format!("{files}, equals: []"), 0),
        (format!("{files}, absent: true"), 0),
    ] {
        folder.write("a.test.yaml", suite("", &format!("{{{expectation}}}")));
        let run = folder.run(&["test"]);
        assert_eq!(run.status, status, "{expectation}\n{}", run.stdout);
    }
}

#[test]
fn a_snapshot_of_a_template_that_was_not_converted_to_its_classes_version_fails() {
    let reference = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\n            kind";
    let folder = Folder::new();
    let input = sample().replace(reference, &reference.replace("v1beta1", "v1beta2"));
    let expectation = "{kind: KubeadmConfigTemplate, snapshot: workers.snap}";
    folder
        .write("input.yaml", input)
        .write("a.test.yaml", suite("", expectation));
    folder
        .run(&["test", "--as-written", "--update"])
        .expect(0, &[]);
    folder.run(&["test"]).expect(1, &[]);
}
