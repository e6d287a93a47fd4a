//! What one YAML document says about defaults, without reading the fleet that it belongs to.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::{Document, Loaded, json};
use serde_json::{Value, json};

/// What some documents say. Objects are named as they are written.
#[derive(Default)]
pub struct Facts {
    pub defaults: BTreeSet<VariableDefaults>,
    pub clusters: BTreeSet<ClusterShape>,
    /// Whether one of them may be, or patch, a class whose defaults only a program can tell.
    pub has_hidden_defaults: bool,
    /// Whether one of them is neither a class nor a Cluster.
    pub has_others: bool,
}

/// The defaults that a class gives one variable, or the patch that it asks for more variables.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableDefaults {
    pub class: String,
    pub variable: String,
    /// Each default by its place in the schema.
    pub values: BTreeMap<String, String>,
}

/// All of a Cluster that decides which defaults it stores.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ClusterShape {
    pub name: String,
    pub class: String,
    /// The variables and the fields in them that it writes, and so does not leave to a default.
    pub written: BTreeSet<String>,
}

impl Facts {
    pub fn add(&mut self, text: &str) {
        let may_patch_a_default = text.contains("default") && text.contains("variables");
        // Most documents of a history are neither, and need no parsing.
        if !text.contains("Cluster") {
            self.has_hidden_defaults |= may_patch_a_default && text.contains("openAPIV3Schema");
            self.has_others = true;
            return;
        }
        let documents = Loaded::of_text("", text).unwrap_or_default();
        let mut is_understood = false;
        for document in &documents.documents {
            is_understood |= self.add_object(document);
        }
        if !is_understood {
            let is_about_a_class = text.contains("ClusterClass") && !is_crd(text);
            self.has_hidden_defaults |= may_patch_a_default && is_about_a_class;
            self.has_others = true;
        }
    }

    fn add_object(&mut self, object: &Document) -> bool {
        if !object.api_version().starts_with("cluster.x-k8s.io/") {
            return false;
        }
        let name = format!(
            "{}/{}",
            object.namespace().unwrap_or_default(),
            object.name().unwrap_or_default()
        );
        let spec = &object.value["spec"];
        match object.kind() {
            "ClusterClass" => self.add_class(&name, spec),
            "Cluster" => _ = self.clusters.insert(shape(name, &spec["topology"])),
            _ => return false,
        }
        true
    }

    fn add_class(&mut self, class: &str, spec: &Value) {
        for variable in json::items(spec, "variables") {
            let mut values = BTreeMap::new();
            collect_defaults(&variable["schema"], "", &mut values);
            self.has_hidden_defaults |= values.values().any(|value| is_computed(value));
            self.defaults.insert(VariableDefaults {
                class: class.to_owned(),
                variable: variable["name"].to_string(),
                values,
            });
        }
        let patches = json::items(spec, "patches").iter();
        let sources: Vec<_> = patches
            .map(|patch| &patch["external"])
            .filter(|external| external.is_object())
            .map(discovery)
            .collect();
        if !sources.is_empty() {
            self.defaults.insert(VariableDefaults {
                class: class.to_owned(),
                variable: String::new(),
                values: BTreeMap::from([(String::new(), json!(sources).to_string())]),
            });
        }
    }
}

fn is_crd(text: &str) -> bool {
    text.contains("kind: CustomResourceDefinition")
}

fn is_computed(default: &str) -> bool {
    default.contains("${") || default.contains("{{")
}

/// What an external patch's variables depend on.
fn discovery(external: &Value) -> [&Value; 2] {
    [
        &external["discoverVariablesExtension"],
        &external["settings"],
    ]
}

fn collect_defaults(schema: &Value, at: &str, found: &mut BTreeMap<String, String>) {
    for (key, member) in schema.as_object().into_iter().flatten() {
        let place = format!("{at}/{key}");
        if key == "default" {
            found.insert(place, member.to_string());
        } else {
            collect_defaults(member, &place, found);
        }
    }
}

fn shape(name: String, topology: &Value) -> ClusterShape {
    let mut written = BTreeSet::new();
    collect_variables(topology, "variables", "", &mut written);
    let overrides = "controlPlane.variables.overrides";
    collect_variables(topology, overrides, "controlPlane", &mut written);
    for kind in ["machineDeployments", "machinePools"] {
        for pool in json::items(&topology["workers"], kind) {
            let owner = format!("{kind}/{}", pool["name"]);
            collect_variables(pool, "variables.overrides", &owner, &mut written);
        }
    }
    let class = ["classRef", "class", "classNamespace"].map(|field| &topology[field]);
    ClusterShape {
        name,
        class: json!(class).to_string(),
        written,
    }
}

fn collect_variables(holder: &Value, list: &str, owner: &str, written: &mut BTreeSet<String>) {
    for variable in json::items(holder, list) {
        let place = format!("{owner}/{}", variable["name"]);
        collect_fields(&variable["value"], place, written);
    }
}

/// A list is applied whole, so no default outlives an apply inside one.
fn collect_fields(value: &Value, place: String, written: &mut BTreeSet<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        collect_fields(member, format!("{place}/{key}"), written);
    }
    written.insert(place);
}

/// The documents of a YAML stream. Most commits change few of a file's, and only those are parsed.
pub fn documents(text: &str) -> BTreeSet<&str> {
    let starts = text.match_indices("\n---").map(|(at, _)| at + 1);
    let mut documents = BTreeSet::new();
    let mut start = 0;
    for end in starts.chain([text.len()]) {
        documents.insert(&text[start..end]);
        start = end;
    }
    documents
}
