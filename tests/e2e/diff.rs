//! `capiwasm diff`.

mod contract;
mod documents;
mod emptied;
pub mod git;
mod history;
mod live;
pub mod manifests;
mod model;
mod notes;
mod output;
mod plugin_rules;
pub mod plugins;
mod profiles;
mod projects;
mod rollouts;
mod secrets;
mod sizes;
mod trust;
mod upgrades;
mod waiting;

use serde_json::{Value, json};

use crate::support::{Finished, Folder};
use manifests::Manifests;

const CONTROL_PLANE: &str = "KubeadmControlPlaneTemplate";
const ALL: [&str; 3] = [
    "control-plane",
    "MachineDeployment/md-0",
    "MachineDeployment/md-1",
];

fn diff(old: &Manifests, new: &Manifests, flags: &[&str]) -> Finished {
    let folder = Folder::new();
    folder
        .write("old.yaml", old.text())
        .write("new.yaml", new.text());
    folder.run(&[&["diff", "old.yaml", "new.yaml"], flags].concat())
}

/// The JSON of the first Cluster.
fn outcome(old: &Manifests, new: &Manifests) -> Value {
    diff(old, new, &["-o", "json"]).json()["clusters"][0].take()
}

#[track_caller]
fn assert_outcome(found: &Value, verdict: &str, replaced: &[&str], words: &str) {
    assert_eq!(
        (&found["verdict"], &found["replaced"]),
        (&json!(verdict), &json!(replaced)),
        "{found:#}"
    );
    assert!(
        found["findings"].to_string().contains(words),
        "no {words:?} in {found:#}"
    );
}

#[test]
fn each_verdict_crosses_its_levels() {
    let old = Manifests::sample();
    for (new, statuses) in [
        (old.clone(), [0, 0, 0]),
        (old.pool(0, "replicas: 5"), [1, 0, 0]),
        (old.sized("large"), [1, 1, 0]),
        (old.pool(0, "name: md-2"), [1, 1, 0]),
        (old.topology("version: v1.32.0"), [1, 1, 1]),
    ] {
        let found = ["change", "replace", "refuse"]
            .map(|level| diff(&old, &new, &["--fail-on", level]).status);
        assert_eq!(found, statuses);
    }
}

#[test]
fn sides_that_cannot_be_read_are_errors() {
    let folder = Folder::new();
    folder
        .write("fleet.yaml", Manifests::sample().text())
        .write("broken.yaml", "a: [");
    folder
        .run(&["diff", "missing", "fleet.yaml"])
        .expect(2, &["missing"]);
    folder
        .run(&["diff", "-", "-"])
        .expect(2, &["only one side"]);
    folder
        .run(&["diff", "fleet.yaml", "broken.yaml"])
        .expect(1, &["broken.yaml"]);
    folder
        .run(&["diff", "fleet.yaml", "fleet.yaml", "--cluster", "dem"])
        .expect(1, &["did you mean `demo`"]);
    let from_nothing = folder.run(&["diff", "/dev/null", "fleet.yaml"]);
    assert!(
        from_nothing
            .expect(0, &[])
            .stdout
            .contains("adds 1 Cluster with 4 machines")
    );
}

#[test]
fn a_broken_class_fails_even_if_no_cluster_uses_it() {
    let mut old = Manifests::sample();
    let mut spare = old.object("ClusterClass").clone();
    spare["metadata"]["name"] = "spare".into();
    old.0.push(spare);
    let new = old.with(
        "ClusterClass",
        "/spec/infrastructure/templateRef",
        "name: missing",
    );
    let found = diff(&old, &new, &["-o", "json"]).expect(1, &[]).json();
    assert_eq!(
        [
            &found["passed"],
            &found["summary"]["unchanged"],
            &found["classes"][0]["name"]
        ],
        [&json!(false), &json!(1), &json!("spare")]
    );
}
