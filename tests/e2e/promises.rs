//! Today's binary keeps what each release promised. tests/promises/README.md describes the files.

mod bundled;
mod complete;
mod matching;
mod recording;
mod release;
mod server;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::first_document;
use serde_json::{Value, json};

use crate::support::{Folder, checkout};
use matching::{Lists, assert_holds};
use release::{Release, Stage};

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

/// What a file beside the releases' folders says of one recording.
fn remarks(name: &str, release: &Release, file: &str) -> Value {
    let text = fs::read_to_string(checkout(&format!("tests/promises/{name}"))).unwrap();
    first_document(&text).unwrap()[&release.0][file].clone()
}

/// A recording with the right values in the place of its wrong ones.
fn corrected(release: &Release, file: &str, mut recorded: Value) -> Value {
    let corrections = remarks("corrections.yaml", release, file);
    for (pointer, right) in corrections.as_object().into_iter().flatten() {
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
    for release in Release::having("commands.txt") {
        for line in release.command_lines() {
            // What comes before `--help` is parsed, values included, and nothing runs.
            let arguments: Vec<_> = line.split(' ').chain(["--help"]).collect();
            let run = folder.run(&arguments);
            assert_eq!(run.status, 0, "{release}: {line}\n{}", run.stderr);
        }
    }
}

/// The runs read the stored configs, suites, snapshots, profiles, exports and artifacts.
#[test]
fn every_run_has_its_exit_status_and_output() {
    for release in Release::having("runs.json") {
        let stage = Stage::of(&release);
        for case in stage.json("runs.json").as_array().unwrap() {
            let line = case["run"].as_str().unwrap();
            let run = stage.run(line);
            assert_eq!(run.status, case["status"], "{release}: {line}\n{run:#?}");
            let Some(file) = case["output"].as_str() else {
                continue;
            };
            let today = run.json();
            let excerpts = remarks("excerpts.yaml", &release, file);
            let (lists, promised) = if line.starts_with("manifests ") {
                (Lists::Growing, recording::installed(&today))
            } else {
                (
                    excerpts
                        .as_array()
                        .map_or(Lists::Exact, |keys| Lists::ExactBut(keys)),
                    recording::promised("", &today),
                )
            };
            if release.is_being_recorded() {
                release.record(file, &promised);
            } else {
                let recorded = corrected(&release, file, stage.json(file));
                assert_holds(&format!("{release}/{file}"), lists, &recorded, &today);
            }
        }
    }
}

#[test]
fn a_compiled_plugin_gives_the_same_patches() {
    let file = "guest/patches.json";
    for release in Release::having("guest") {
        let stage = Stage::of(&release);
        let today = patches(&stage.run("call old-generate guest/request.json").json());
        release.record(file, &today);
        assert_same(&format!("{release}/{file}"), &release.json(file), &today);
    }
}

/// An old plugin could still load after a change that makes its source fail to compile.
#[test]
fn the_contract_has_only_grown() {
    let file = "guest/plugin.wit";
    let today = fs::read_to_string(checkout("wit/plugin.wit")).unwrap();
    for release in Release::having(file) {
        release.record_text(file, &today);
        let frozen = declarations(&release.text(file));
        assert_holds(
            &format!("{release}/{file}"),
            Lists::Growing,
            &frozen,
            &declarations(&today),
        );
    }
}

fn declarations(wit: &str) -> Value {
    let lines = wit.lines().map(str::trim);
    lines
        .filter(|line| !line.starts_with("//") && !line.starts_with("package "))
        .filter(|line| !line.is_empty())
        .collect()
}
