//! Each version of a bundled plugin keeps its variables, its patches and its rules.

use std::collections::BTreeSet;

use capiwasm_bundled::PLUGINS;
use serde_json::{Value, json};

use super::release::{Release, read_json};
use super::{assert_same, patches};
use crate::serving::Server;
use crate::support::{Folder, checkout};

/// One version of a plugin, and what each release has promised of it.
struct Plugin {
    /// `NAME@VERSION`.
    id: String,
}

impl Plugin {
    /// Those that were promised too, so that none can be dropped.
    fn all() -> Vec<Self> {
        let mut ids: BTreeSet<_> = PLUGINS
            .iter()
            .map(|(name, version, _)| format!("{name}@{version}"))
            .collect();
        for release in Release::having("bundled") {
            ids.extend(release.names_in("bundled"));
        }
        ids.into_iter().map(|id| Self { id }).collect()
    }

    fn file(&self, name: &str) -> String {
        format!("bundled/{}/{name}", self.id)
    }

    /// Each release's file of this name, oldest first.
    fn promised(&self, name: &str) -> Vec<(Release, Value)> {
        let file = self.file(name);
        let releases = Release::having(&file).into_iter();
        releases
            .map(|release| {
                let json = release.json(&file);
                (release, json)
            })
            .collect()
    }

    /// The file of each recording of its patches.
    fn recordings(&self) -> Vec<(Release, String)> {
        let folder = self.file("patches");
        let mut recordings = Vec::new();
        for release in Release::having(&folder) {
            let names = release.names_in(&folder).into_iter();
            recordings.extend(names.map(|name| (release.clone(), format!("{folder}/{name}"))));
        }
        recordings
    }
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[test]
fn they_serve_the_same_variables_and_patches() {
    for plugin in Plugin::all() {
        let folder = Folder::new();
        let server = Server::start(&folder, &[&format!("--plugin=it=builtin:{}", plugin.id)]);
        let served = server.call("it-variables", &json!({}))["variables"].take();
        check_variables(&plugin, &served);

        let mut unpinned = BTreeSet::new();
        for variable in items(&served) {
            let name = variable["name"].as_str().unwrap();
            add_choices(&mut unpinned, name, &variable["schema"]["openAPIV3Schema"]);
        }
        assert!(!unpinned.is_empty(), "{} has no variables", plugin.id);
        for (release, file) in plugin.recordings() {
            for variable in check_patches(&server, &release, &file) {
                remove_chosen(
                    &mut unpinned,
                    variable["name"].as_str().unwrap(),
                    &variable["value"],
                );
            }
        }
        assert!(
            unpinned.is_empty(),
            "no patch is promised for {unpinned:?}; add a case under {} in the folder of this version",
            plugin.file("patches")
        );
    }
}

fn check_variables(plugin: &Plugin, served: &Value) {
    let file = plugin.file("variables.json");
    let served = without_descriptions(served);
    if let Some(current) = Release::being_recorded() {
        let mut earlier = plugin.promised("variables.json");
        earlier.retain(|(release, _)| *release != current);
        if earlier
            .last()
            .is_none_or(|(_, last)| without_descriptions(last) != served)
        {
            current.record(&file, &served);
        }
    }
    let promised = plugin.promised("variables.json");
    assert!(
        !promised.is_empty(),
        "no release has {file}; see tests/promises/README.md"
    );
    for (release, promised) in promised {
        let promised = without_descriptions(&promised);
        let mut today = served.clone();
        for (variable, today) in items(&promised).zip(today.as_array_mut().unwrap()) {
            remove_new_fields(
                &variable["schema"]["openAPIV3Schema"],
                &mut today["schema"]["openAPIV3Schema"],
            );
        }
        assert_same(&format!("{release}/{file}"), &promised, &today);
    }
}

/// A schema may be reworded. A field that is named `description` is an object, and stays.
fn without_descriptions(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|(key, member)| *key != "description" || !member.is_string())
            .map(|(key, member)| (key.clone(), without_descriptions(member)))
            .collect(),
        Value::Array(items) => items.iter().map(without_descriptions).collect(),
        _ => value.clone(),
    }
}

/// A schema may gain a field without a default. One that is required shows in `required`.
fn remove_new_fields(promised: &Value, today: &mut Value) {
    if let Some(item) = today.get_mut("items") {
        remove_new_fields(&promised["items"], item);
    }
    let Some(Value::Object(fields)) = today.get_mut("properties") else {
        return;
    };
    fields.retain(|name, field| match promised["properties"].get(name) {
        Some(promised) => {
            remove_new_fields(promised, field);
            true
        }
        None => field.get("default").is_some(),
    });
}

/// Returns the variables of all its cases.
fn check_patches(server: &Server, release: &Release, file: &str) -> Vec<Value> {
    let mut recording = release.json(file);
    let base = match recording["request"].as_str() {
        Some(earlier) => {
            read_json(&checkout(&format!("tests/promises/{earlier}")))["request"].take()
        }
        None => recording["request"].clone(),
    };
    let mut used = Vec::new();
    for case in recording["cases"].as_array_mut().unwrap() {
        let mut request = base.clone();
        let variables = request["variables"].as_array_mut().unwrap();
        variables.extend(items(&case["variables"]).cloned());
        used.extend_from_slice(variables);
        let today = patches(&server.call("it-generate", &request));
        if release.is_being_recorded() {
            case["patches"] = today.clone();
        }
        assert_same(
            &format!("{release}/{file}: {}", case["name"]),
            &case["patches"],
            &today,
        );
    }
    release.record(file, &recording);
    used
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

/// A config that names an unknown rule is refused, and a new error would stop Clusters that pass today.
/// That is right only for a value that cannot work, so a released plugin's new error is listed by hand.
#[test]
fn they_keep_their_rules_and_new_ones_only_warn_unless_listed() {
    for plugin in Plugin::all() {
        let source = format!("builtin:{}", plugin.id);
        let inspected = Folder::new().run(&["inspect", &source, "-o=json"]).json();
        let today: Value = items(&inspected["rules"])
            .map(|rule| (rule["id"].as_str().unwrap(), rule["level"].clone()))
            .collect();
        if let Some(current) = Release::being_recorded() {
            record_rules(&plugin, &current, &today);
        }
        let mut expected: Value = fields(&today)
            .map(|(id, _)| (id.clone(), "warning"))
            .collect();
        // The oldest last, so that a later release cannot change a level.
        for (_, promised) in plugin.promised("rules.json").iter().rev() {
            for (id, level) in fields(promised) {
                expected[id] = level.clone();
            }
        }
        assert_same(&format!("a rule of {source}"), &expected, &today);
    }
}

fn record_rules(plugin: &Plugin, current: &Release, today: &Value) {
    let (own, earlier): (Vec<_>, Vec<_>) = plugin
        .promised("rules.json")
        .into_iter()
        .partition(|(release, _)| release == current);
    let lists = |files: &[(Release, Value)], id: &str| {
        files.iter().any(|(_, rules)| rules.get(id).is_some())
    };
    let new: Value = fields(today)
        .filter(|(id, _)| !lists(&earlier, id))
        .filter(|(id, level)| earlier.is_empty() || *level == "warning" || lists(&own, id))
        .map(|(id, level)| (id.clone(), level.clone()))
        .collect();
    if new != json!({}) {
        current.record(&plugin.file("rules.json"), &new);
    }
}
