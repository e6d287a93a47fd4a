//! The folders up to the version that is being built leave nothing out. Once the version is raised,
//! these have nothing to check until the next release gets its folder.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::release::{Release, Stage, read_json};
use crate::support::{Folder, checkout};

const ADVICE: &str = "if this version is released, raise it in Cargo.toml; else add to its folder";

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
    if Release::current().is_none() {
        return;
    }
    let mut promised = BTreeSet::new();
    for line in Release::having("commands.txt")
        .iter()
        .flat_map(Release::command_lines)
    {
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

/// That file of each release that has one.
fn texts(file: &str) -> Vec<String> {
    let releases = Release::having(file).into_iter();
    releases.map(|release| release.text(file)).collect()
}

#[test]
fn it_has_every_key_of_a_config_a_suite_and_a_profile() {
    if Release::current().is_none() {
        return;
    }
    for (schema, files) in [
        ("config", &["capiwasm.yaml", "every-key.yaml"][..]),
        ("suite", &["every-key.test.yaml.in"]),
        ("profile", &["every-key.profile.yaml"]),
    ] {
        let schema = read_json(&checkout(&format!("schemas/{schema}.json")));
        let mut promised = BTreeSet::new();
        for text in files.iter().flat_map(|file| texts(file)) {
            let text = text.replace("{{publicKey}}", "key");
            promised.extend(keys(
                &capiwasm_manifest::first_document(&text).unwrap(),
                None,
            ));
        }
        assert_all_in(
            &files.join(" or "),
            keys(&schema, Some("properties")),
            &promised,
        );
    }
}

#[test]
fn it_has_the_whole_contract() {
    if Release::current().is_none() {
        return;
    }
    let today = functions(&fs::read_to_string(checkout("wit/plugin.wit")).unwrap());
    let frozen = functions(&texts("guest/plugin.wit").concat());
    assert_all_in("guest/plugin.wit", today.clone(), &frozen);
    let plugins = texts("guest/plugin.wat").concat();
    let used = plugins.split(['"', '.', '#']).map(str::to_owned).collect();
    assert_all_in("guest/plugin.wat", today, &used);
}

fn functions(wit: &str) -> BTreeSet<String> {
    let declared = wit.lines().filter_map(|line| line.split_once(": func("));
    declared.map(|(name, _)| name.trim().to_owned()).collect()
}

#[test]
fn it_has_the_artifact_as_it_is_pushed() {
    let Some(release) = Release::current() else {
        return;
    };
    let stage = Stage::of(&release);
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
