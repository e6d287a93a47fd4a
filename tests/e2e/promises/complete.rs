//! The folder of the version that is being built leaves nothing out. Once the version is raised,
//! these have nothing to check until the next release gets its folder.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::release::{Release, Stage, entries, read_json};
use super::server::metrics;
use crate::support::{Folder, checkout};

const ADVICE: &str = "if this version is released, raise it in Cargo.toml; else add to its folder";

fn current() -> Option<Release> {
    let is_current = |release: &Release| release.0 == env!("CARGO_PKG_VERSION");
    Release::all().into_iter().find(is_current)
}

#[track_caller]
fn assert_all_in(file: &str, today: BTreeSet<String>, promised: &BTreeSet<String>) {
    let missing: Vec<_> = today.difference(promised).collect();
    assert!(!today.is_empty(), "nothing was found to look for in {file}");
    assert!(missing.is_empty(), "{file} lacks {missing:?}; {ADVICE}");
}

/// The keys of all objects in a value, or with `below` only of those under that key.
fn keys(value: &Value, below: Option<&str>) -> BTreeSet<String> {
    let (own, inner): (_, Vec<_>) = match value {
        Value::Object(object) => (
            below.map_or(Some(object), |key| object.get(key)?.as_object()),
            object.values().collect(),
        ),
        Value::Array(items) => (None, items.iter().collect()),
        _ => (None, Vec::new()),
    };
    let own = own.into_iter().flat_map(|object| object.keys().cloned());
    own.chain(inner.into_iter().flat_map(|value| keys(value, below)))
        .collect()
}

#[test]
fn it_has_every_command_and_flag() {
    let Some(release) = current() else { return };
    let mut promised = BTreeSet::new();
    for line in release.command_lines() {
        let command = line.split(' ').next().unwrap();
        promised.extend(
            line.split([' ', '='])
                .map(|word| format!("{command} {word}")),
        );
    }
    let help = |command: &str| Folder::new().run(&[command, "-h"]).stdout;
    let (overview, mut today) = (help("-h"), BTreeSet::new());
    let listed = overview.split_once("Commands:\n").unwrap().1.lines();
    for line in listed.take_while(|line| !line.starts_with("  help ")) {
        let command = line[2..].split(' ').next().unwrap();
        if command.is_empty() {
            continue;
        }
        today.insert(format!("{command} {command}"));
        let help = help(command);
        let is_flag = |line: &&str| line.starts_with("  -") || line.starts_with("      --");
        for line in help
            .lines()
            .filter(is_flag)
            .filter(|line| !line.contains("--help"))
        {
            let words = line.split([' ', ',', '[']).filter(|word| !word.is_empty());
            let flags = words.take_while(|word| word.starts_with('-'));
            today.extend(flags.map(|flag| format!("{command} {flag}")));
        }
    }
    assert_all_in("commands.txt", today, &promised);
}

#[test]
fn it_has_every_key_of_a_config_and_a_suite() {
    let Some(release) = current() else { return };
    let stage = Stage::of(&release);
    for (file, schema) in [
        ("capiwasm.yaml", "config"),
        ("every-key.test.yaml", "suite"),
    ] {
        let schema = read_json(&checkout(&format!("schemas/{schema}.json")));
        let document = capiwasm_manifest::first_document(&stage.text(file)).unwrap();
        assert_all_in(
            file,
            keys(&schema, Some("properties")),
            &keys(&document, None),
        );
    }
}

#[test]
fn it_has_the_whole_contract() {
    let Some(release) = current() else { return };
    let (wit, wat) = (
        release.text("guest/plugin.wit"),
        release.text("guest/plugin.wat"),
    );
    let functions = |wit: &str| -> BTreeSet<String> {
        let declared = wit.lines().filter_map(|line| line.split_once(": func("));
        declared.map(|(name, _)| name.trim().to_owned()).collect()
    };
    let today = functions(&fs::read_to_string(checkout("wit/plugin.wit")).unwrap());
    assert_all_in("guest/plugin.wit", today, &functions(&wit));
    let used = wat.split(['"', '.', '#']).map(str::to_owned).collect();
    assert_all_in("guest/plugin.wat", functions(&wit), &used);
}

#[test]
fn it_has_every_bundled_plugin() {
    let Some(release) = current() else { return };
    let plugins = capiwasm_bundled::PLUGINS.iter();
    let today = plugins.map(|(name, version, _)| format!("{name}@{version}"));
    let folders = entries(&release.path("bundled"));
    let names = folders
        .iter()
        .map(|path| path.file_name().unwrap().display().to_string());
    assert_all_in("bundled", today.collect(), &names.collect());
}

#[test]
fn it_has_every_metric_and_the_artifact_as_it_is_pushed() {
    let Some(release) = current() else { return };
    let stage = Stage::of(&release);
    let promised = keys(&stage.json("server/metrics.json"), None);
    assert_all_in(
        "server/metrics.json",
        keys(&metrics(&stage.server), None),
        &promised,
    );

    let push = format!(
        "push old.wasm oci://{}/platform/old:today",
        stage.registry.host
    );
    stage.run(&push).expect(0, &[]);
    let pushed = stage.registry.content("manifests/today").unwrap();
    assert_eq!(
        String::from_utf8(pushed).unwrap(),
        stage.text("artifact/manifest.json"),
        "{ADVICE}"
    );
}
