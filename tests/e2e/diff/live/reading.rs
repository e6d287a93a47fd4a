//! `live:`, against a server on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::api_server::{ApiServer, Request, isolated, run, status};
use super::{Manifests, assert_has, stored};
use crate::oci::registry::response;
use crate::support::Finished;

const DIFF: [&str; 3] = ["diff", "live:", "fleet"];
const UNCHANGED: &str = "1 Cluster: 1 unchanged. No machine is replaced.\n";

fn is_second_page_of_pools(request: &Request) -> bool {
    request.path.contains("/machinedeployments?") && request.path.contains("continue=")
}

#[test]
fn it_only_gets_and_lists_in_pages_and_reads_no_secret() {
    let lure = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: plain, namespace: default},
        spec: {infrastructureRef: {apiVersion: v1, kind: Secret, name: keys}, controlPlaneRef: {apiGroup: '', kind: Secret, name: keys}}}";
    let server = ApiServer::new(&stored().and(lure));
    let found = run(&server.folder(), &DIFF);
    assert!(
        found
            .expect(0, &["live: context test"])
            .stdout
            .starts_with(UNCHANGED),
        "{found:#?}"
    );
    let requests = server.requests();
    assert!(requests.iter().any(is_second_page_of_pools));
    for request in requests {
        assert_eq!(
            (&*request.method, &*request.authorization),
            ("GET", "Bearer open-sesame")
        );
        assert!(
            request.path.starts_with("/apis/") && !request.path.contains("secret"),
            "{request:?}"
        );
        let is_list = request.path.split('/').count() == 5;
        assert!(
            !is_list || request.path.contains("limit=500"),
            "{request:?}"
        );
    }
}

#[test]
fn a_read_that_fails_is_an_error_with_help() {
    let page = |body: &str| response(200, &[], body);
    let cut_short = b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{\"items\": []}".to_vec();
    for (answer, words) in [
        (status(401, "Unauthorized"), "log in again"),
        (status(403, "is forbidden"), "bind the ClusterRole"),
        (status(404, "gone"), "does not serve it"),
        (status(410, "too old"), "the page token has expired"),
        (status(500, "conversion failed"), "conversion failed"),
        (response(502, &[], "<html>"), "answers 502"),
        (cut_short, "incomplete"),
        (page(r#"{"items": [{"metadata": "#), "incomplete"),
        (page("{}"), "it is no list"),
        (page(r#"{"items": [7]}"#), "an item has no name"),
        (
            page(r#"{"items": [], "metadata": {"remainingItemCount": 1}}"#),
            "more items",
        ),
        (
            page(r#"{"items": [], "metadata": {"continue": "1"}}"#),
            "a page comes twice",
        ),
        (Vec::new(), "the connection fails"),
    ] {
        let server = ApiServer::with_hook(&stored(), move |request| {
            is_second_page_of_pools(request).then(|| answer.clone())
        });
        let found = run(&server.folder(), &DIFF);
        found.expect(
            2,
            &[
                "cannot list machinedeployments.cluster.x-k8s.io in context test",
                words,
                "help:",
            ],
        );
        assert_eq!(found.stdout, "");
    }
}

#[test]
fn a_server_that_does_not_answer_runs_into_the_timeout() {
    let server = ApiServer::with_hook(&stored(), |_| {
        thread::sleep(Duration::from_secs(600));
        None
    });
    run(
        &server.folder(),
        &["diff", "live:", "fleet", "--timeout", "200ms"],
    )
    .expect(2, &["raise --timeout"]);
}

#[test]
fn a_busy_server_is_asked_again() {
    let was_asked = AtomicBool::new(false);
    let server = ApiServer::with_hook(&stored(), move |_| {
        (!was_asked.swap(true, Ordering::Relaxed)).then(|| status(429, "slow down"))
    });
    assert!(run(&server.folder(), &DIFF).stdout.starts_with(UNCHANGED));
}

#[test]
fn a_cluster_without_cluster_api_is_no_empty_fleet() {
    let server = ApiServer::new(&Manifests(Vec::new()));
    run(&server.folder(), &DIFF).expect(2, &["Cluster API is not installed in context test"]);
    let server =
        ApiServer::new(&stored().replacing("cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"));
    run(&server.folder(), &DIFF).expect(2, &["does not serve cluster.x-k8s.io/v1beta2"]);
}

#[test]
fn the_kubeconfig_and_its_context_are_found_as_by_kubectl() {
    let (prod, other) = (
        ApiServer::new(&stored()),
        ApiServer::new(&Manifests(Vec::new())),
    );
    let folder = other.folder();
    folder.write("prod", prod.kubeconfig("prod", "{}"));
    let with_list = |side| {
        let mut command = isolated(&folder, &["diff", side, "fleet"]);
        Finished::of(command.env("KUBECONFIG", "missing:kubeconfig:prod"), "")
    };
    assert!(with_list("live:prod").stdout.starts_with(UNCHANGED));
    with_list("live:").expect(2, &["not installed in context test"]);
    with_list("live:prodd").expect(2, &["did you mean `prod`"]);

    let from_home = || Finished::of(&mut isolated(&folder, &DIFF), "");
    from_home().expect(2, &["there is no kubeconfig"]);
    folder.write(".kube/config", prod.kubeconfig("prod", "{}"));
    assert!(from_home().stdout.starts_with(UNCHANGED));
    run(&folder, &["diff", "fleet", "live:"]).expect(2, &["only the old side"]);
}

#[test]
fn a_credential_plugin_runs_and_no_error_quotes_a_credential() {
    let server = ApiServer::new(&stored());
    let folder = server.folder();
    let user = "{exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, interactiveMode: Never}}";
    folder.write("kubeconfig", server.kubeconfig("test", user));
    let login = |script: &str| {
        folder.write("login", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(
            folder.path().join("login"),
            fs::Permissions::from_mode(0o700),
        )
        .unwrap();
        run(&folder, &DIFF)
    };
    login(r#"echo '{"status": {"token": "hunter22"}}'"#).expect(0, &[]);
    assert_eq!(server.requests()[0].authorization, "Bearer hunter22");

    let failed = login("echo hunter22; exit 3");
    let garbled = login("echo 'status: [hunter22'");
    folder.write("kubeconfig", "users: [{name: a, user: {token: hunter22");
    for (found, words) in [
        (failed, "exit status: 3"),
        (garbled, "gives no ExecCredential"),
        (run(&folder, &DIFF), "not a valid kubeconfig"),
    ] {
        assert!(
            !found.expect(2, &[words]).stderr.contains("hunter22"),
            "{found:#?}"
        );
    }
}

#[test]
fn one_namespace_can_be_read_with_a_class_from_another() {
    let move_class = |objects: Manifests| {
        let mut moved = objects.with_each_written("metadata: {namespace: classes}");
        moved.object("Cluster")["metadata"]["namespace"] = "default".into();
        moved.topology("classRef: {namespace: classes}")
    };
    let server = ApiServer::new(&move_class(stored()));
    let folder = server.folder();
    let files = move_class(Manifests::sample());
    let narrow = ["diff", "live:", "fleet", "--live-namespace", "default"];
    folder.write("fleet/all.yaml", files.text());
    run(&folder, &narrow).expect(
        2,
        &["ClusterClass classes/sample, and that namespace was not read"],
    );

    let cluster = files.sized("large").object("Cluster").clone();
    folder.write("fleet/all.yaml", cluster.to_string());
    assert_has(
        &run(&folder, &narrow).stdout,
        &["Replaces 4 machines", "outside of these namespaces"],
    );
    folder.write(
        "fleet/all.yaml",
        cluster.to_string().replace("classes", "others"),
    );
    run(&folder, &narrow).expect(
        2,
        &["ClusterClass others/sample, and that namespace was not read"],
    );
    let mut lists = server
        .requests()
        .into_iter()
        .filter(|one| one.path.contains("/clusters?"));
    assert!(lists.all(|list| list.path.contains("/namespaces/default/")));
}

#[test]
fn the_new_side_must_be_one_management_cluster() {
    let folder = ApiServer::new(&stored()).folder();
    folder.write("fleet/capiwasm.yaml", "version: 1");
    assert!(
        run(&folder, &["diff", "live:", "."])
            .stdout
            .starts_with(UNCHANGED)
    );
    folder
        .write("staging/capiwasm.yaml", "version: 1")
        .write("staging/all.yaml", Manifests::sample().text());
    run(&folder, &["diff", "live:", "."]).expect(2, &["has several: fleet, staging"]);
}
