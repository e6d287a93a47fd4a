//! Suites that have the same inputs and settings share one reading of them.

use capiwasm_review::suite::Suite;

use crate::support::Folder;

const FLEET: &str = include_str!("../../../host/topology/tests/topology/mistakes.yaml");

fn suite(keys: &str, test: &str) -> String {
    format!("version: 1\n{keys}\ntests: [{{name: a, {test}}}]\n")
}

#[test]
fn inputs_are_read_once_and_no_suite_sees_the_changes_of_another() {
    let folder = Folder::new();
    let replicas =
        |count| format!("expect: [{{role: control-plane, path: spec.replicas, equals: {count}}}]");
    let scaled = format!("replicas: {{control-plane: 5}}, {}", replicas(5));
    let input = "{command: [sh, -c, 'echo read >> reads; cat fleet.txt']}";
    folder
        .write("fleet.txt", FLEET)
        .write("capiwasm.yaml", format!("version: 1\ninputs: [{input}]"))
        .write("a/a.test.yaml", suite("config: ../capiwasm.yaml", &scaled))
        .write("b.test.yaml", suite("", &replicas(3)))
        .write(
            "c/d/c.test.yaml",
            suite("config: ../../capiwasm.yaml", &replicas(3)),
        )
        .run(&["test", "--allow-exec"])
        .expect(0, &[]);
    let reads = std::fs::read_to_string(folder.path().join("reads"));
    assert_eq!(reads.unwrap(), "read\n");
}

#[test]
fn suites_with_other_settings_do_not_share() {
    let folder = Folder::new();
    let field =
        |path, value| format!("expect: [{{role: control-plane, path: {path}, equals: {value}}}]");
    folder
        .write(
            "fleet.yaml",
            FLEET.replace("image: placeholder", "image: ${IMAGE}"),
        )
        .write("a.env", "IMAGE=a")
        .write("b.env", "IMAGE=b");
    let rows = [
        ("envFile: a.env", field("spec.image", "a")),
        ("envFile: b.env", field("spec.image", "b")),
        ("namespace: a", field("metadata.namespace", "a")),
        ("namespace: b", field("metadata.namespace", "b")),
        ("", field("metadata.namespace", "default")),
        ("envFile: a.env", field("spec.image", "a")),
    ];
    for (index, (keys, test)) in rows.iter().enumerate() {
        let keys = format!("inputs: [fleet.yaml]\n{keys}");
        folder.write(&format!("{index}.test.yaml"), suite(&keys, test));
    }
    let report = folder.run(&["test", "-o", "json"]).expect(0, &[]).json();
    assert_eq!(report["summary"]["passed"], rows.len());
}

/// The keys come from the suite's schema, so a new one fails here until it is known to sharing.
#[test]
fn each_setting_of_a_suite_gives_it_inputs_of_its_own() {
    let schema = schemars::schema_for!(Suite).to_value();
    let keys = schema["properties"].as_object().unwrap().keys();
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
        metadata: {name: as.a.test}, spec: {group: a.test, names: {kind: A}, versions: []}}";
    let config = "version: 1\ninputs: [{command: [sh, -c, 'echo read >> reads; cat fleet.txt']}]";
    let folder = Folder::new();
    folder
        .write("fleet.txt", FLEET)
        .write("capiwasm.yaml", config)
        .write("other.yaml", config)
        .write("a.env", "A=a")
        .write("crd.yaml", crd)
        .write("a.test.yaml", suite("", "expect: [refused: false]"));
    for key in keys {
        let value = match key.as_str() {
            "version" | "tests" | "cluster" | "selector" | "inputs" => continue,
            "config" => "other.yaml",
            "capiVersion" => "v1.13",
            "namespace" => "other",
            "envFile" => "a.env",
            "crds" => "[crd.yaml]",
            _ => "true",
        };
        let other = suite(&format!("{key}: {value}"), "expect: [refused: false]");
        folder.write("reads", "").write("b.test.yaml", other);
        folder.run(&["test", "--allow-exec"]).expect(0, &[]);
        let reads = std::fs::read_to_string(folder.path().join("reads"));
        assert_eq!(reads.unwrap(), "read\nread\n", "{key}");
    }
}
