//! Today's binary keeps what each release promised. tests/promises/README.md describes the files.

mod complete;
mod matching;
mod release;
mod server;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::first_document;
use serde_json::{Value, json};

use crate::bundled::ADDED_ERRORS;
use crate::serving::Server;
use crate::support::{Folder, checkout};
use matching::assert_holds;
use release::{Release, Stage, entries, read_json};

/// A response's patches, with their JSON decoded.
fn patches(response: &Value) -> Value {
    assert_eq!(response["status"], "Success", "{response}");
    let mut items = response.get("items").cloned().unwrap_or(json!([]));
    for item in items.as_array_mut().unwrap() {
        let patch = BASE64_STANDARD.decode(item["patch"].as_str().unwrap());
        item["patch"] = serde_json::from_slice(&patch.unwrap()).unwrap();
    }
    items
}

/// A recording with the right values in the place of its wrong ones.
fn corrected(release: &Release, file: &str, mut recorded: Value) -> Value {
    let corrections = first_document(include_str!("../promises/corrections.yaml")).unwrap();
    for (pointer, right) in corrections[&release.0][file]
        .as_object()
        .into_iter()
        .flatten()
    {
        let value = recorded.pointer_mut(pointer).unwrap();
        assert_ne!(
            value, right,
            "{release}/{file}: {pointer} needs no correction"
        );
        value.clone_from(right);
    }
    recorded
}

#[track_caller]
fn assert_same(what: &str, recorded: &Value, today: &Value) {
    let difference = json_patch::diff(recorded, today);
    assert!(difference.is_empty(), "{what} changed:\n{difference:#}");
}

#[test]
fn every_command_line_is_still_accepted() {
    let folder = Folder::new();
    for release in Release::all() {
        for line in release.command_lines() {
            // What comes before `--help` is parsed, values included, and nothing runs.
            let arguments: Vec<_> = line.split(' ').chain(["--help"]).collect();
            let run = folder.run(&arguments);
            assert_eq!(run.status, 0, "{release}: {line}\n{}", run.stderr);
        }
    }
}

/// The runs read the stored config, suite, snapshots and artifact.
#[test]
fn every_run_has_its_exit_status_and_output() {
    for release in Release::all() {
        let stage = Stage::of(&release);
        for case in stage.json("runs.json").as_array().unwrap() {
            let line = case["run"].as_str().unwrap();
            let run = stage.run(line);
            assert_eq!(run.status, case["status"], "{release}: {line}\n{run:#?}");
            if let Some(file) = case["output"].as_str() {
                let recorded = corrected(&release, file, stage.json(file));
                assert_holds(&format!("{release}/{file}"), &recorded, &run.json());
            }
        }
    }
}

#[test]
fn a_compiled_plugin_gives_the_same_patches() {
    for release in Release::all() {
        let stage = Stage::of(&release);
        let response = stage.run("call old-generate guest/request.json").json();
        let what = format!("{release}/guest/patches.json");
        assert_same(
            &what,
            &release.json("guest/patches.json"),
            &patches(&response),
        );
    }
}

/// An old plugin could still load after a change that makes its source fail to compile.
#[test]
fn the_contract_has_only_grown() {
    let declarations = |wit: &str| -> Value {
        let lines = wit.lines().map(str::trim);
        lines
            .filter(|line| !line.starts_with("//") && !line.starts_with("package "))
            .filter(|line| !line.is_empty())
            .collect()
    };
    let today = declarations(&fs::read_to_string(checkout("wit/plugin.wit")).unwrap());
    for release in Release::all() {
        let frozen = declarations(&release.text("guest/plugin.wit"));
        assert_holds(&format!("{release}/guest/plugin.wit"), &frozen, &today);
    }
}

/// A schema may be reworded, and gain a field without a default. One that is required shows in `required`.
fn remove_what_may_change(promised: &mut Value, today: &mut Value) {
    for schema in [&mut *promised, &mut *today] {
        schema.as_object_mut().unwrap().remove("description");
    }
    if let (Some(promised), Some(today)) = (promised.get_mut("items"), today.get_mut("items")) {
        remove_what_may_change(promised, today);
    }
    let Some(Value::Object(fields)) = today.get_mut("properties") else {
        return;
    };
    fields.retain(|name, field| match promised["properties"].get_mut(name) {
        Some(promised) => {
            remove_what_may_change(promised, field);
            true
        }
        None => field.get("default").is_some(),
    });
}

#[test]
fn bundled_plugins_serve_the_same_variables_and_patches() {
    for release in Release::all() {
        for plugin in entries(&release.path("bundled")) {
            let source = format!("builtin:{}", plugin.file_name().unwrap().display());
            let folder = Folder::new();
            let server = Server::start(&folder, &[&format!("--plugin=it={source}")]);
            let mut promised = read_json(&plugin.join("variables.json"));
            let mut served = server.call("it-variables", &json!({}))["variables"].take();
            for (index, variable) in promised.as_array_mut().unwrap().iter_mut().enumerate() {
                remove_what_may_change(
                    &mut variable["schema"]["openAPIV3Schema"],
                    &mut served[index]["schema"]["openAPIV3Schema"],
                );
            }
            assert_same(
                &format!("{release}: a variable of {source}"),
                &promised,
                &served,
            );
            for file in entries(&plugin.join("patches")) {
                let recording = read_json(&file);
                for case in recording["cases"].as_array().unwrap() {
                    let mut request = recording["request"].clone();
                    let variables = request["variables"].as_array_mut().unwrap();
                    variables.extend_from_slice(case["variables"].as_array().unwrap());
                    let today = patches(&server.call("it-generate", &request));
                    let what = format!("{}: {}", file.display(), case["name"]);
                    assert_same(&what, &case["patches"], &today);
                }
            }
        }
    }
}

/// A config that names an unknown rule is refused, and a new error would stop Clusters that pass today.
/// That is right only for a value that cannot work.
#[test]
fn bundled_plugins_keep_their_rules_and_new_ones_only_warn_unless_listed() {
    for release in Release::all() {
        for plugin in entries(&release.path("bundled")) {
            let source = format!("builtin:{}", plugin.file_name().unwrap().display());
            let inspected = Folder::new().run(&["inspect", &source, "-o=json"]).json();
            let (mut expected, mut today) = (read_json(&plugin.join("rules.json")), json!({}));
            for rule in inspected["rules"].as_array().unwrap() {
                let id = rule["id"].as_str().unwrap();
                today[id] = rule["level"].clone();
                let levels = expected.as_object_mut().unwrap();
                let level = if ADDED_ERRORS.contains(&id) {
                    "error"
                } else {
                    "warning"
                };
                levels.entry(id).or_insert(level.into());
            }
            assert_same(&format!("{release}: a rule of {source}"), &expected, &today);
        }
    }
}
