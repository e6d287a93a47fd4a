//! A profile that travels in a plugin's artifact, from `push` to `diff` and `test`.

use std::fs;

use serde_json::json;

use super::registry::Registry;
use super::run;
use crate::support::{Folder, Guest, checkout};

fn profile(effect: &str) -> String {
    format!(
        "version: 1
provider: sample
versions: '>=1.0.0 <2.0.0'
kinds:
  - kind: SampleCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    changes: [{{paths: [region], effect: {effect}, why: the plugin's profile says so}}]
"
    )
}

/// A class that does not name the plugin, and its Cluster in this region.
fn fleet(region: &str) -> String {
    let sample = checkout("tests/rollouts/recorded/template-image/old.yaml");
    fs::read_to_string(sample).unwrap().replace("north", region)
}

/// Pushes a plugin with this profile, and pulls it into `file`.
fn publish(folder: &Folder, registry: &Registry, profile: &str, file: &str) -> String {
    folder
        .write("bare.wasm", Guest::new("").build())
        .write("profile.yaml", profile);
    let source = registry.source();
    let pushed = run(
        folder,
        &["push", "bare.wasm", &source, "--profile=profile.yaml"],
    );
    let entry = pushed.expect(0, &[]).stdout.clone();
    assert_eq!(
        run(folder, &["pull", &source, file]).expect(0, &[]).stdout,
        entry
    );
    entry
}

#[test]
fn a_pushed_profile_applies_by_kind_unless_the_user_has_another() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let entry = publish(&folder, &registry, &profile("refused"), "pulled.wasm");
    folder
        .write("old.yaml", fleet("north"))
        .write("new.yaml", fleet("south"));
    folder.write("own.yaml", profile("inPlace"));
    let diff = |keys: &str| {
        folder.write(
            "capiwasm.yaml",
            format!("version: 1\n{keys}\nplugins:\n{entry}"),
        );
        run(&folder, &["diff", "old.yaml", "new.yaml", "-o=json"])
    };
    for (keys, verdict) in [
        ("profiles: [own.yaml]", "changed"),
        ("providers: {sample: v2.0.0}", "unknown"),
        ("providers: {sample: v1.2.0}", "refused"),
    ] {
        assert_eq!(
            diff(keys).json()["clusters"][0]["verdict"],
            verdict,
            "{keys}"
        );
    }
    diff("providers: {sampel: v1.2.0}").expect(2, &["did you mean `sample`"]);
    let origin = json!({"type": "plugin", "name": "test"});
    assert_eq!(diff("").json()["profiles"][0]["origin"], origin);

    let test = json!({"name": "a", "variables": {"region": "south"}, "apply": "server", "expect": [{"refused": "profile says so"}]});
    let suite = json!({"version": 1, "inputs": ["old.yaml"], "tests": [test]});
    folder.write("a.test.yaml", suite.to_string());
    run(&folder, &["test", "a.test.yaml"]).expect(0, &[]);
}

#[test]
fn inspect_shows_the_profile_and_an_edit_of_it_gets_a_note() {
    let (folder, registry) = (Folder::new(), Registry::new());
    for (side, region, effect) in [("old", "north", "refused"), ("new", "south", "inPlace")] {
        folder
            .write(&format!("{side}/fleet.yaml"), fleet(region))
            .write(
                &format!("{side}/capiwasm.yaml"),
                "version: 1\nplugins: [{name: test, source: test.wasm}]",
            );
        publish(
            &folder,
            &registry,
            &profile(effect),
            &format!("{side}/test.wasm"),
        );
    }
    let found = run(&folder, &["diff", "old", "new", "-o=json"]).json();
    assert_eq!(found["clusters"][0]["verdict"], "changed");
    assert!(
        found["notes"]
            .to_string()
            .contains("profiles that its plugins carry"),
        "{found:#}"
    );

    // A change may not lower the cost that the old side's policies limit.
    let budget = fs::read(checkout("examples/policies/replace-budget.yaml")).unwrap();
    let config = "version: 1\nplugins: [{name: test, source: test.wasm}]\npolicies: [{source: .budget.yaml}]";
    folder
        .write("old/.budget.yaml", budget)
        .write("old/capiwasm.yaml", config);
    let found = run(&folder, &["diff", "old", "new", "-o=json"]).json();
    assert_eq!(found["clusters"][0]["verdict"], "refused");

    let inspect = |format| run(&folder, &["inspect", "old/test.wasm", "-o", format]);
    assert_eq!(inspect("profile").stdout, profile("refused"));
    assert_eq!(
        inspect("json").json()["profile"],
        json!({
            "provider": "sample", "versions": ">=1.0.0 <2.0.0", "evidence": "read",
            "kinds": [{"kind": "SampleCluster", "apiVersions": ["v1beta2"]}],
        })
    );
    assert!(
        inspect("text")
            .stdout
            .ends_with("read:\n  SampleCluster (v1beta2)\n")
    );
    assert!(
        inspect("markdown")
            .stdout
            .ends_with("|---|---|\n| SampleCluster | v1beta2 |\n")
    );
    run(&folder, &["inspect", "bare.wasm", "-o=profile"]).expect(2, &["carries no profile"]);
}

#[test]
fn a_bad_profile_stops_offline_commands_and_no_hook() {
    let (folder, registry) = (Folder::new(), Registry::new());
    publish(&folder, &registry, &profile("refused"), "test.wasm");
    let bad = profile("refuses");
    folder
        .write("bad.yaml", &bad)
        .write("fleet.yaml", fleet("north"));
    run(
        &folder,
        &[
            "push",
            "bare.wasm",
            &registry.source(),
            "--profile=bad.yaml",
        ],
    )
    .expect(2, &["bad.yaml:8"]);

    let mut component = fs::read(folder.path().join("test.wasm")).unwrap();
    let start = component.len() - bad.len();
    component[start..].copy_from_slice(bad.as_bytes());
    folder.plugin(&component, "");
    for command in [&["render", "fleet.yaml"][..], &["inspect", "test.wasm"]] {
        run(&folder, command).expect(2, &["the profile of plugin test:8"]);
    }
    folder.generate().expect(0, &[]);
}
