//! The golden files of the bundled plugins leave nothing free to drift.

mod user_data;

use std::collections::BTreeSet;
use std::fs;

use capiwasm_bundled::PLUGINS;
use serde_json::{Value, json};

use crate::support::{Folder, checkout};

/// The only rules that a released plugin has gained as errors. Each refuses a value that breaks every
/// new machine, that the machine silently drops, or that the provider can never carry out.
pub const ADDED_ERRORS: &[&str] = &[
    "AZN20e", "EKS04e", "EKS04h", "EKS15a", "EKS15b", "EKS15c", "EKS15d", "KUB09a", "KUB09b",
    "KUB09c", "KUB09d", "KUB09e", "KUB09f", "KUB09g", "KUB09h", "KUB09i",
];

fn golden(plugin: &str, name: &str) -> Value {
    let path = checkout(&format!("policies/{plugin}/golden/{name}.json"));
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Adds the path of each field, and `path=value` for each value of an enum or a boolean.
fn add_choices(choices: &mut BTreeSet<String>, path: &str, schema: &Value) {
    choices.insert(path.into());
    let values = match schema["type"].as_str() {
        Some("boolean") => &json!([true, false]),
        _ => &schema["enum"],
    };
    choices.extend(items(values).map(|value| format!("{path}={value}")));
    for (name, field) in fields(&schema["properties"]) {
        add_choices(choices, &format!("{path}.{name}"), field);
    }
    if let Some(item) = schema.get("items") {
        add_choices(choices, path, item);
    }
}

fn remove_chosen(choices: &mut BTreeSet<String>, path: &str, value: &Value) {
    choices.remove(path);
    choices.remove(&format!("{path}={value}"));
    for (name, field) in fields(value) {
        remove_chosen(choices, &format!("{path}.{name}"), field);
    }
    for item in items(value) {
        remove_chosen(choices, path, item);
    }
}

#[test]
fn golden_patches_are_made_from_every_field_and_choice() {
    for (plugin, _, _) in PLUGINS {
        let mut unpinned = BTreeSet::new();
        for variable in items(&golden(plugin, "schemas")) {
            let name = variable["name"].as_str().unwrap();
            add_choices(&mut unpinned, name, &variable["schema"]["openAPIV3Schema"]);
        }
        assert!(!unpinned.is_empty(), "{plugin}");

        let (usual, variants) = (golden(plugin, "variables"), golden(plugin, "variants"));
        let inputs = fields(&variants).map(|(_, variant)| variant);
        for (name, value) in inputs.chain([&usual]).flat_map(fields) {
            remove_chosen(&mut unpinned, name, value);
        }
        assert!(
            unpinned.is_empty(),
            "add {unpinned:?} to policies/{plugin}/golden/variants.json"
        );
    }
}

/// Configs name rules by id, and a new error would stop Clusters that passed before. So a rule
/// warns unless `rules.json` lists it, as it does the released ones and [`ADDED_ERRORS`].
#[test]
fn rules_keep_their_levels_and_unlisted_ones_only_warn() {
    for (plugin, version, _) in PLUGINS {
        let source = format!("builtin:{plugin}@{version}");
        let inspection = Folder::new().run(&["inspect", &source, "-o", "json"]);
        let mut released = golden(plugin, "rules");
        let released = released.as_object_mut().unwrap();
        for rule in items(&inspection.expect(0, &[]).json()["rules"]) {
            let level = released.remove(rule["id"].as_str().unwrap());
            assert_eq!(rule["level"], level.unwrap_or(json!("warning")), "{rule}");
        }
        assert!(released.is_empty(), "{source} has lost {released:?}");
    }
}
