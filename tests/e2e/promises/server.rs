//! Routes, metrics, the log and the line that says where a server is, for `serve` and for `admit`.

use serde_json::{Value, json};

use super::matching::{Lists, assert_holds, holds};
use super::recording::promised;
use super::release::{Release, Stage};
use crate::admit::api;
use crate::diff::manifests::Manifests;
use crate::serving::Server;
use crate::support::Folder;

/// Each family's type, and the values of each of its labels.
fn metrics(server: &Server) -> Value {
    let (page, mut families, mut name) = (server.health("/metrics").1, json!({}), "");
    for line in page.lines() {
        if let Some(declared) = line.strip_prefix("# TYPE ") {
            let kind;
            (name, kind) = declared.split_once(' ').unwrap();
            families[name] = json!({"type": kind, "labels": {}});
        } else if let Some((_, labels)) = line.split_once('{') {
            for pair in labels.rsplit_once("\"}").unwrap().0.split("\",") {
                let (label, value) = pair.split_once("=\"").unwrap();
                let labels = families[name]["labels"].as_object_mut().unwrap();
                let values = labels.entry(label).or_insert(json!([]));
                let values = values.as_array_mut().unwrap();
                if !values.contains(&value.into()) {
                    values.push(value.into());
                    values.sort_by_key(Value::to_string);
                }
            }
        }
    }
    if !cfg!(target_os = "linux") {
        families["process_resident_memory_bytes"] = json!({"type": "gauge", "labels": {}});
    }
    families
}

fn check_routes(release: &Release, stage: &Stage, server: &Server, file: &str) {
    for route in stage.json(file).as_array().unwrap() {
        let text = |key: &str| route[key].as_str().unwrap();
        let url = server.ready[text("at")].as_str().unwrap().to_owned() + text("path");
        let request = server.client.request(text("method").parse().unwrap(), url);
        let body = stage.text(route["body"].as_str().unwrap_or("guest/request.json"));
        let response = request.body(body).send().unwrap();
        let mut today = route.clone();
        today["status"] = response.status().as_u16().into();
        today["response"] = serde_json::from_str(&response.text().unwrap()).unwrap_or_default();
        assert_holds(
            &format!("{release}: {}", text("path")),
            Lists::Exact,
            route,
            &today,
        );
    }
}

/// The current release's file has every family that no earlier one has, so none goes unpromised.
fn check_metrics(release: &Release, stage: &Stage, server: &Server, file: &str) {
    let today = metrics(server);
    if release.is_current() {
        let mut new = today.clone();
        for earlier in Release::having(file)
            .iter()
            .filter(|other| *other != release)
        {
            let known = earlier.json(file);
            new.as_object_mut()
                .unwrap()
                .retain(|name, _| known.get(name).is_none());
        }
        let mut new = promised("", &new);
        if let Some(version) = new.pointer_mut("/capiwasm_build_info/labels/version") {
            *version = json!(["<text>"]);
        }
        if release.is_being_recorded() {
            return release.record(file, &new);
        }
        let recorded = if release.has(file) {
            release.json(file)
        } else {
            json!({})
        };
        let problem = holds(Lists::Growing, &new, &recorded).err();
        assert_eq!(
            problem, None,
            "{release}/{file} lacks a metric; see tests/promises/README.md"
        );
    }
    assert_holds(
        &format!("{release}/{file}"),
        Lists::Growing,
        &stage.json(file),
        &today,
    );
}

fn log(server: &Server) -> Value {
    let log = server.log();
    log.lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect()
}

#[test]
fn a_server_has_its_routes_metrics_and_log_fields() {
    for release in Release::all() {
        let stage = Stage::of(&release);
        let server = &stage.server;
        let check = |file: &str, today: &Value| {
            assert_holds(
                &format!("{release}/{file}"),
                Lists::Growing,
                &stage.json(file),
                today,
            );
        };
        check("server/ready.json", &server.ready);
        check_routes(&release, &stage, server, "server/routes.json");
        check_metrics(&release, &stage, server, "server/metrics.json");

        // The last route's call fails, and the log is written in order.
        server.logged(&["unknown_handler"]);
        check("server/log.json", &log(server));
    }
}

#[test]
fn the_webhook_has_its_routes_and_metrics() {
    for release in Release::having("admit") {
        let (stage, folder) = (Stage::of(&release), Folder::new());
        let stored = Manifests::read(&format!("{release}/export/objects.yaml"));
        folder.write("kubeconfig", api::start(stored.0).1);
        for file in ["capiwasm.yaml", "policies.yaml"] {
            folder.write(file, stage.text(&format!("admit/{file}")));
        }
        let server = Server::admitting(&folder, &[]);
        check_routes(&release, &stage, &server, "admit/routes.json");
        check_metrics(&release, &stage, &server, "admit/metrics.json");
    }
}
