//! `capiwasm export`, and the output of `kubectl get`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::api_server::{ApiServer, run, status};
use super::{Manifests, assert_has, stored};
use crate::support::{Finished, Folder};

#[test]
fn an_export_gives_what_the_cluster_gives_and_must_be_whole() {
    let token = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: pool, namespace: default},
        spec: {joinConfiguration: {discovery: {bootstrapToken: {token: hunter22}}}}}";
    let pool = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: pool, namespace: default},
        spec: {template: {spec: {bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: pool}}}}}}";
    let folder = ApiServer::new(&stored().and(token).and(pool)).folder();
    folder.write("fleet/all.yaml", Manifests::sample().sized("large").text());
    for _ in 0..2 {
        run(&folder, &["export", "live"]).expect(0, &["wrote 1 Cluster and"]);
    }
    let [direct, exported] =
        ["live:", "live"].map(|old| run(&folder, &["diff", old, "fleet", "-o", "json"]).json());
    assert_eq!(direct["clusters"], exported["clusters"]);
    assert_eq!(direct["clusters"][0]["verdict"], "replaced");

    let export = folder.path().join("live");
    assert_eq!(
        export.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    let config = export.join("kubeadmconfig.bootstrap.cluster.x-k8s.io.yaml");
    assert!(!fs::read_to_string(config).unwrap().contains("hunter22"));
    fs::remove_file(export.join("cluster.cluster.x-k8s.io.yaml")).unwrap();
    run(&folder, &["diff", "live", "fleet"]).expect(2, &["but was written with"]);
}

#[test]
fn an_export_replaces_nothing_else_and_is_not_written_in_part() {
    let server = ApiServer::with_hook(&stored(), |request| {
        request
            .path
            .contains("customresourcedefinitions")
            .then(|| status(403, "forbidden"))
    });
    let folder = server.folder();
    run(&folder, &["export", "fleet"]).expect(2, &["is not just an export"]);
    run(&folder, &["export", "live"]).expect(2, &["cannot get customresourcedefinitions"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn the_output_of_kubectl_may_be_piped_or_lie_among_the_files() {
    let list = |metadata| json!({"apiVersion": "v1", "kind": "List", "metadata": metadata, "items": stored().0});
    let whole = list(json!({})).to_string();
    let folder = Folder::new();
    folder.write("all.yaml", Manifests::sample().with_default("large").text());
    let piped = |side, text: &str| Finished::of(&mut folder.command(&["diff", side, "."]), text);
    for side in ["-", "/dev/stdin"] {
        assert_has(&piped(side, &whole).stdout, &["1 unchanged"]);
    }
    assert_has(
        &piped("-", &Manifests::sample().sized("tiny").text()).stdout,
        &["1 replaced"],
    );
    piped("-", &list(json!({"continue": "more"})).to_string()).expect(1, &["only one page"]);
    folder.write("live.yaml", &whole);
    assert_has(
        &folder.run(&["diff", "live.yaml", "."]).stdout,
        &["1 unchanged"],
    );
}

#[test]
fn an_export_may_be_the_input_of_a_config() {
    let folder = Folder::new();
    folder
        .write("old/capiwasm.yaml", "{version: 1, inputs: [live.yaml]}")
        .write("old/live.yaml", stored().text())
        .write("old/ignored.yaml", Manifests::sample().text())
        .write("new.yaml", Manifests::sample().with_default("large").text());
    for old in ["old", "old/capiwasm.yaml"] {
        assert_has(
            &folder.run(&["diff", old, "new.yaml"]).stdout,
            &["1 unchanged"],
        );
    }
}

#[test]
fn no_env_file_is_applied_to_an_export() {
    let folder = Folder::new();
    folder
        .write(
            "live.yaml",
            stored().replacing("echo ready", "echo ${HOME}").text(),
        )
        .write(
            "new.yaml",
            Manifests::sample()
                .replacing("echo ready", "echo $${HOME}")
                .text(),
        )
        .write("env", "OTHER=1");
    assert_has(
        &folder
            .run(&["diff", "live.yaml", "new.yaml", "--env-file", "env"])
            .stdout,
        &["1 unchanged"],
    );
}

#[test]
fn two_exports_are_two_whole_states() {
    assert_has(
        &super::text_of(&stored(), &stored()),
        &["1 unchanged. No machine is replaced.\n"],
    );
    assert_has(
        &super::text_of(&stored(), &stored().sized("large")),
        &["Replaces 4 machines"],
    );
    let renamed = stored().with("Cluster", "/metadata", "name: other");
    assert_has(
        &super::text_of(&stored(), &renamed),
        &["1 removed, 1 added"],
    );
}
