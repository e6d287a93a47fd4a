//! Keeps secrets out of a diff, which may be posted in public.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::{Document, FieldPath, Segment};
use capiwasm_topology::{Cluster, Fleet};
use regex::Regex;
use serde_json::Value;

use super::{Change, ClassDiff, ClusterDiff, Finding, json};

const HIDDEN: &str = "(hidden)";

/// A shorter secret would be found in any text, so it counts only as a whole value.
const MIN_SOUGHT: usize = 6;

/// A longer one is known by its start.
const MAX_SOUGHT: usize = 256;

/// A manifest of a Secret, as in a file that a machine applies, a private key, or a URL with a password.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"kind[^[:word:]]+Secret(List)?(?-u:\b)|PRIVATE KEY-----|://[^/@:[:space:]]*:[^/@[:space:]]+@")
        .expect("the pattern is valid")
});

/// The values of some Secrets, to be hidden wherever a template or a variable repeats them.
#[derive(Debug, Default)]
pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    /// Those of the Secrets among `documents`.
    pub fn new<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Self {
        let secrets = documents
            .into_iter()
            .filter(|document| document.kind() == "Secret");
        let mut values = Vec::new();
        for secret in secrets {
            for section in ["data", "stringData"] {
                let entries = secret.value[section].as_object().into_iter().flatten();
                for value in entries.filter_map(|(_, value)| value.as_str()) {
                    values.push(value.to_owned());
                    values.extend(decoded(value).filter(|_| section == "data"));
                }
            }
        }
        Self::of_values(&values)
    }

    fn of_values(values: &[String]) -> Self {
        let mut sought = BTreeSet::new();
        for value in values
            .iter()
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
        {
            let start = &value[..value.floor_char_boundary(MAX_SOUGHT)];
            let quoted = Value::from(start).to_string();
            if value.len() < MIN_SOUGHT {
                sought.insert(quoted);
            } else {
                // As it is, and as JSON or a message quotes it.
                sought.extend([start.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
            }
        }
        let automaton = || AhoCorasick::new(&sought).expect("the inputs are far below its limits");
        Self((!sought.is_empty()).then(automaton))
    }

    fn are_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|sought| {
            sought.is_match(text)
                || text.len() < MIN_SOUGHT && sought.is_match(&Value::from(text).to_string())
        })
    }
}

fn decoded(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(['\r', '\n'], ""))
        .ok()?;
    String::from_utf8(bytes).ok()
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    [
        "password",
        "passwd",
        "token",
        "secret",
        "secretkey",
        "accesskey",
        "privatekey",
        "apikey",
    ]
    .iter()
    .any(|ending| name.ends_with(ending))
}

/// Hides what is secret in the diff of one Cluster.
pub struct Censor<'a> {
    shared: &'a Secrets,
    variables: Secrets,
}

impl<'a> Censor<'a> {
    /// Besides `shared` it knows the secrets among these Clusters' variables.
    pub fn new(shared: &'a Secrets, clusters: &[(&Fleet, &Cluster)]) -> Self {
        // A variable is secret on both sides if either class says so.
        let classes: Vec<_> = clusters
            .iter()
            .filter_map(|(fleet, cluster)| fleet.class(cluster.class_name())?.ok())
            .collect();
        let mut values = Vec::new();
        for (_, cluster) in clusters {
            for variable in variables(cluster) {
                let name = json::text(variable, "/name");
                let definitions = classes.iter().filter_map(|class| class.variable(name));
                for definition in definitions.chain([&Value::Null]) {
                    let schema = json::at(definition, "/schema/openAPIV3Schema");
                    collect(name, &variable["value"], schema, &mut values);
                }
            }
        }
        Self {
            shared,
            variables: Secrets::of_values(&values),
        }
    }

    fn exposes(&self, text: &str) -> bool {
        let holds = |text: &str| {
            EMBEDDED.is_match(text) || self.shared.are_in(text) || self.variables.are_in(text)
        };
        holds(text) || decoded(text).is_some_and(|text| holds(&text))
    }

    pub fn change(&self, change: &mut Change) {
        // In a list of names and values, such as of arguments, the name tells.
        let name = match change.path.keys().last() {
            Some("value") => change.path.items().last(),
            key => key,
        };
        let name = name.unwrap_or_default().to_owned();
        for value in change.before.iter_mut().chain(&mut change.after) {
            change.hidden |= self.value(&name, value);
        }
        // What a secret took the place of was most likely one too.
        for value in change.before.iter_mut().chain(&mut change.after) {
            if change.hidden && value.is_string() {
                *value = HIDDEN.into();
            }
        }
        change.path.hide_items(|item| self.exposes(item), HIDDEN);
    }

    fn value(&self, name: &str, value: &mut Value) -> bool {
        let is_secret = match value {
            Value::String(text) => names_a_secret(name) || self.exposes(text),
            Value::Object(members) if members.get("kind").is_some_and(|kind| kind == "Secret") => {
                members.contains_key("data") || members.contains_key("stringData")
            }
            _ => false,
        };
        if is_secret {
            *value = HIDDEN.into();
            return true;
        }
        let own_name = json::text(value, "/name").to_owned();
        let mut hidden = false;
        for item in value.as_array_mut().into_iter().flatten() {
            hidden |= self.value(name, item);
        }
        for (key, member) in value.as_object_mut().into_iter().flatten() {
            hidden |= self.value(if key == "value" { &own_name } else { key }, member);
        }
        hidden
    }

    pub fn finding(&self, finding: &mut Finding) {
        if finding
            .help
            .iter()
            .chain(&finding.notes)
            .chain([&finding.message])
            .any(|text| self.exposes(text))
        {
            finding.hide_values();
        }
    }
}

/// A Cluster's variables and overrides.
pub fn variables(cluster: &Cluster) -> impl Iterator<Item = &Value> {
    let overrides = cluster
        .machine_groups()
        .flat_map(|(_, group)| json::items(group, "/variables/overrides"));
    json::items(cluster.value(), "/spec/topology/variables")
        .iter()
        .chain(overrides)
}

fn collect(name: &str, value: &Value, schema: &Value, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if names_a_secret(name) || schema["format"] == "password" => {
            secrets.push(text.clone());
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect(name, item, &schema["items"], secrets)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            let schema = schema["properties"]
                .get(key)
                .unwrap_or(&schema["additionalProperties"]);
            collect(key, member, schema, secrets);
        }),
        _ => {}
    }
}

/// The data of a Secret that an object embeds as YAML, not as text, where only a part of it differs.
pub fn is_within_secret(object: &Value, place: &FieldPath) -> bool {
    let mut value = object;
    place.segments().iter().any(|segment| match segment {
        Segment::Key(key)
            if value["kind"] == "Secret" && (key == "data" || key == "stringData") =>
        {
            true
        }
        Segment::Key(key) => {
            value = &value[key];
            false
        }
        Segment::Index(index) => {
            value = &value[index];
            false
        }
    })
}

impl Change {
    pub(super) fn hide_values(&mut self) {
        for value in self.before.iter_mut().chain(&mut self.after) {
            *value = HIDDEN.into();
            self.hidden = true;
        }
    }
}

impl ClusterDiff {
    /// Leaves only names of things: no value of a field, and no message that could quote one.
    pub fn hide_values(&mut self) {
        for change in &mut self.changes {
            change.hide_values();
            change.path.hide_items(|_| true, HIDDEN);
        }
        self.findings.iter_mut().for_each(Finding::hide_values);
    }
}

impl ClassDiff {
    /// See [`ClusterDiff::hide_values`].
    pub fn hide_values(&mut self) {
        self.findings.iter_mut().for_each(Finding::hide_values);
    }
}
