//! Routes, metrics, the log and the line that says where a server is.

use serde_json::{Value, json};

use super::matching::assert_holds;
use super::release::{Release, Stage};
use crate::serving::Server;

/// Each family's type, and the values of each of its labels.
pub fn metrics(server: &Server) -> Value {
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
    families
}

#[test]
fn a_server_has_its_routes_metrics_and_log_fields() {
    for release in Release::all() {
        let stage = Stage::of(&release);
        let server = &stage.server;
        let check = |file: &str, today: &Value| {
            assert_holds(&format!("{release}/{file}"), &stage.json(file), today);
        };
        check("server/ready.json", &server.ready);

        for route in stage.json("server/routes.json").as_array().unwrap() {
            let text = |key: &str| route[key].as_str().unwrap();
            let url = server.ready[text("at")].as_str().unwrap().to_owned() + text("path");
            let request = server.client.request(text("method").parse().unwrap(), url);
            let response = request
                .body(stage.text("guest/request.json"))
                .send()
                .unwrap();
            let mut today = route.clone();
            today["status"] = response.status().as_u16().into();
            today["response"] = serde_json::from_str(&response.text().unwrap()).unwrap_or_default();
            assert_holds(&format!("{release}: {}", text("path")), route, &today);
        }

        let mut today = metrics(server);
        if !cfg!(target_os = "linux") {
            today["process_resident_memory_bytes"] = json!({"type": "gauge", "labels": {}});
        }
        check("server/metrics.json", &today);

        // The last route's call fails, and the log is written in order.
        server.logged(&["unknown_handler"]);
        let entry = |line| serde_json::from_str::<Value>(line).unwrap();
        check(
            "server/log.json",
            &server.log().lines().map(entry).collect(),
        );
    }
}
