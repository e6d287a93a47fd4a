//! The defaults that a revision's Clusters have stored. That a Cluster keeps its default under
//! server-side apply is recorded in `tests/rollouts/recorded/default-changed`.

use serde_json::{Value, json};

use super::git::{commit, git};
use super::{ALL, Manifests, assert_outcome};
use crate::support::{Finished, Folder};

/// The sample, with a variable `flavour` that every machine gets and that the Cluster leaves out.
fn with_default(default: &str) -> Manifests {
    let mut fleet = Manifests::sample();
    let mut machine = fleet.object("ClusterClass")["spec"]["controlPlane"]["machineInfrastructure"]
        ["templateRef"]
        .clone();
    machine.as_object_mut().unwrap().remove("name");
    let classes = fleet.object("ClusterClass")["spec"]["workers"]["machineDeployments"].clone();
    let names: Vec<_> = (classes.as_array().unwrap().iter())
        .map(|class| &class["class"])
        .collect();
    machine["matchResources"] =
        json!({"controlPlane": true, "machineDeploymentClass": {"names": names}});
    let set = json!({"op": "add", "path": "/spec/template/spec/flavour", "valueFrom": {"variable": "flavour"}});
    let patch =
        json!({"name": "flavour", "definitions": [{"selector": machine, "jsonPatches": [set]}]});
    let schema = json!({"openAPIV3Schema": {"type": "string", "default": default}});
    let variables = &mut fleet.object("ClusterClass")["spec"]["variables"];
    let variable = json!({"name": "flavour", "required": false, "schema": schema});
    variables.as_array_mut().unwrap().push(variable);
    fleet.patched(&patch.to_string())
}

fn pinned(fleet: &Manifests, value: &str) -> Manifests {
    let mut fleet = fleet.clone();
    let variables = &mut fleet.object("Cluster")["spec"]["topology"]["variables"];
    let variable = json!({"name": "flavour", "value": value});
    variables.as_array_mut().unwrap().push(variable);
    fleet
}

fn without_cluster(fleet: &Manifests) -> Manifests {
    let mut fleet = fleet.clone();
    fleet.0.retain(|object| object["kind"] != "Cluster");
    fleet
}

/// A repository with a commit for each state.
fn history(states: &[&Manifests]) -> Folder {
    let folder = Folder::new();
    for state in states {
        folder.write("fleet/all.yaml", state.text());
        commit(&folder);
    }
    folder
}

fn outcome(folder: &Folder, new: &Manifests, flags: &[&str]) -> Value {
    folder.write("fleet/all.yaml", new.text());
    let arguments = [&["diff", "git:HEAD:fleet", "fleet", "-o", "json"], flags].concat();
    folder.run(&arguments).json()["clusters"][0].take()
}

/// Asserts that pinning `stored` changes nothing, and that pinning `other` replaces every machine.
#[track_caller]
fn assert_stored(folder: &Folder, last: &Manifests, stored: &str, other: &str) {
    assert_outcome(
        &outcome(folder, &pinned(last, stored), &[]),
        "unchanged",
        &[],
        "",
    );
    assert_outcome(
        &outcome(folder, &pinned(last, other), &[]),
        "replaced",
        &ALL,
        "",
    );
}

#[test]
fn a_cluster_keeps_the_default_that_it_was_added_with() {
    let [first, second, third] = ["first", "second", "third"].map(with_default);
    let folder = history(&[&without_cluster(&first), &second, &third]);
    assert_stored(&folder, &third, "second", "third");
    assert_outcome(&outcome(&folder, &third, &[]), "unchanged", &[], "");

    let found = outcome(&folder, &pinned(&third, "third"), &[]);
    assert_outcome(&found, "replaced", &ALL, "an earlier default of flavour");
    let client = outcome(&folder, &pinned(&third, "third"), &["--apply", "client"]);
    assert_outcome(&client, "unchanged", &[], "");
}

#[test]
fn a_cluster_gets_the_default_anew_when_it_drops_its_value_or_is_made_again() {
    let [first, second] = ["first", "second"].map(with_default);
    for between in [pinned(&second, "own"), without_cluster(&second)] {
        let folder = history(&[&first, &second, &between, &second]);
        assert_stored(&folder, &second, "second", "first");
    }
}

#[test]
fn a_cluster_takes_its_default_along_to_another_class() {
    let mut both = with_default("first");
    let mut class = with_default("second").object("ClusterClass").clone();
    class["metadata"]["name"] = "next".into();
    both.0.insert(0, class);
    let moved = both.topology("classRef: {name: next}");
    assert_stored(&history(&[&both, &moved]), &moved, "first", "second");
}

#[test]
fn only_first_parents_were_applied() {
    let [first, second, third] = ["first", "second", "third"].map(with_default);
    let folder = history(&[&without_cluster(&first)]);
    git(&folder, "checkout -q -b topic");
    for state in [&second, &third] {
        folder.write("fleet/all.yaml", state.text());
        commit(&folder);
    }
    git(&folder, "checkout -q -");
    git(&folder, "merge -q --no-ff -m merge topic");
    assert_stored(&folder, &third, "third", "second");
}

#[test]
fn a_default_from_an_env_file_has_a_history_too() {
    let fleet = with_default("${FLAVOUR}");
    let folder = Folder::new();
    folder
        .write("fleet/all.yaml", fleet.text())
        .write("fleet/capiwasm.yaml", "version: 1\nenvFile: values\n");
    for flavour in ["first", "second"] {
        folder.write("fleet/values", format!("FLAVOUR={flavour}\n"));
        commit(&folder);
    }
    assert_stored(&folder, &fleet, "first", "second");
}

#[test]
fn a_stored_value_that_the_class_dropped_is_taken_to_be_removed() {
    let folder = history(&[&with_default("first"), &Manifests::sample()]);
    let found = outcome(&folder, &Manifests::sample().pool(0, "replicas: 5"), &[]);
    assert_outcome(&found, "changed", &[], "");
}

#[test]
fn only_commits_that_erase_a_default_are_checked_out() {
    let [first, second] = ["first", "second"].map(with_default);
    let scaled = [3, 4].map(|size| first.pool(0, &format!("replicas: {size}")));
    let folder = history(&[&first, &scaled[0], &scaled[1], &first]);
    let checkouts = || {
        let trace = tempfile::NamedTempFile::new().unwrap();
        let mut diff = folder.command(&["diff", "git:HEAD", "."]);
        Finished::of(diff.env("GIT_TRACE", trace.path()), "").expect(0, &[]);
        let trace = std::fs::read_to_string(trace.path()).unwrap();
        trace.matches("git checkout-index").count()
    };
    assert_eq!(checkouts(), 1);
    for state in [&second, &second.pool(0, "replicas: 5")] {
        folder.write("fleet/all.yaml", state.text());
        commit(&folder);
    }
    assert_eq!(checkouts(), 2);
}

#[test]
fn in_a_shallow_clone_only_what_depends_on_the_past_is_unknown() {
    let [first, second] = ["first", "second"].map(with_default);
    let origin = history(&[&first, &second]);
    let folder = Folder::new();
    let url = format!("file://{}", origin.path().display());
    git(&folder, &format!("clone -q --depth 1 {url} ."));

    let narrowed = second.replacing(
        r#""default":"second""#,
        r#""default":"second","enum":["second"]"#,
    );
    for new in [
        pinned(&second, "first"),
        pinned(&second, "second"),
        narrowed,
    ] {
        assert_outcome(
            &outcome(&folder, &new, &[]),
            "unknown",
            &[],
            "git fetch --unshallow",
        );
    }
    let upgraded = pinned(&second, "second").topology("version: v1.34.0");
    for (new, verdict, replaced) in [
        (second.clone(), "unchanged", &[][..]),
        (with_default("third"), "unchanged", &[]),
        (second.pool(0, "replicas: 5"), "changed", &[]),
        (upgraded, "replaced", &ALL),
    ] {
        assert_outcome(&outcome(&folder, &new, &[]), verdict, replaced, "");
    }

    git(&folder, "fetch -q --unshallow");
    assert_stored(&folder, &second, "first", "second");
}

#[test]
fn a_past_that_cannot_be_followed_is_unknown() {
    let [first, second] = ["first", "second"].map(with_default);
    let pin = pinned(&second, "second");

    let broken = Folder::new();
    broken.write("fleet/broken.yaml", "a: [");
    broken.write("fleet/all.yaml", first.text());
    commit(&broken);
    broken.write("fleet/broken.yaml", "");
    broken.write("fleet/all.yaml", second.text());
    commit(&broken);
    assert_outcome(
        &outcome(&broken, &pin, &[]),
        "unknown",
        &[],
        "cannot be read",
    );

    let moved = Folder::new();
    for state in [&first, &second] {
        moved.write("elsewhere/all.yaml", state.text());
        commit(&moved);
    }
    git(&moved, "mv elsewhere fleet");
    commit(&moved);
    assert_outcome(&outcome(&moved, &pin, &[]), "unknown", &[], "were moved");
    let whole = moved.run(&["diff", "git:HEAD", ".", "-o", "json"]).json();
    assert_outcome(&whole["clusters"][0], "replaced", &ALL, "");
}

#[test]
fn a_field_that_is_named_like_a_keyword_may_refuse_a_stored_default_too() {
    let with_field = |default: &str, field: Value| {
        let mut fleet = with_default(default);
        let variables = fleet.object("ClusterClass")["spec"]["variables"].as_array_mut();
        variables.unwrap().last_mut().unwrap()["schema"]["openAPIV3Schema"] = json!({"type": "object", "default": {"description": default}, "properties": {"description": field}});
        fleet
    };
    let [first, second] =
        ["first", "second"].map(|default| with_field(default, json!({"type": "string"})));
    let origin = history(&[&first, &second]);
    let folder = Folder::new();
    let url = format!("file://{}", origin.path().display());
    git(&folder, &format!("clone -q --depth 1 {url} ."));

    let narrowed = with_field("second", json!({"type": "string", "enum": ["second"]}));
    assert_outcome(
        &outcome(&folder, &narrowed, &[]),
        "unknown",
        &[],
        "git fetch --unshallow",
    );
}
