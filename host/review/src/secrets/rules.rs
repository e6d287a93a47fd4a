//! What a field's place says about its value, in inputs and in rendered objects alike.

use capiwasm_manifest::{FieldPath, Segment, names_a_secret};
use serde_json::{Map, Value};

/// How much of what is at or below a field is sensitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Nothing, as far as its place says.
    #[default]
    Public,
    /// Its name says so. That does not cover switches, such as `lockPassword`.
    Named,
    /// All: it has `format: password`, or is the data of a Secret.
    Declared,
}

impl Secrecy {
    /// That of the member `key` of a map that has this one.
    pub fn of_member(self, map: &Map<String, Value>, key: &str) -> Self {
        let is_secret_data = matches!(key, "data" | "stringData")
            && map.get("kind").is_some_and(|kind| kind == "Secret");
        if is_secret_data {
            return Self::Declared;
        }
        self.of_name(name_of(map, key))
    }

    /// That of a field of this name, below one that has this secrecy.
    pub fn of_name(self, name: &str) -> Self {
        if self == Self::Public && names_a_secret(name) {
            Self::Named
        } else {
            self
        }
    }

    /// That of the map itself. `passwordSecret: {name: a, key: b}` only names an object.
    pub fn of_map(self, name: &str, map: &Map<String, Value>) -> Self {
        if self == Self::Named && is_reference(name, map) {
            Self::Public
        } else {
            self
        }
    }

    /// Whether it makes this scalar sensitive.
    pub fn covers(self, scalar: &Value) -> bool {
        let is_switch = scalar.is_boolean() || scalar == "true" || scalar == "false";
        match self {
            Self::Public => false,
            Self::Named if is_switch => false,
            Self::Named | Self::Declared => !scalar.is_null() && scalar != "",
        }
    }
}

/// Whether [`Secrecy::of_member`] can give more than it is given on account of this key or name.
pub fn may_make_secret(name: &str) -> bool {
    // In a list whose items are not paired by name, the path to a `value` does not say what it is called.
    matches!(name, "data" | "stringData" | "value") || names_a_secret(name)
}

/// What a member is called. In a variable, an argument or a JSON patch, its neighbour says.
pub fn name_of<'a>(map: &'a Map<String, Value>, key: &'a str) -> &'a str {
    if key != "value" {
        return key;
    }
    let neighbour = map.get("name").or_else(|| map.get("path"));
    neighbour.and_then(Value::as_str).unwrap_or(key)
}

fn is_reference(name: &str, map: &Map<String, Value>) -> bool {
    map.contains_key("name")
        && map.keys().all(|key| match key.as_str() {
            "name" | "namespace" | "kind" | "apiVersion" | "apiGroup" | "optional" => true,
            // In `credentials: {name: a, key: b}`, the key is the secret itself.
            "key" => name.to_ascii_lowercase().contains("secret"),
            _ => false,
        })
}

/// The keys of a path, without positions in lists.
pub fn keys(path: &FieldPath) -> Vec<&str> {
    let keys = path.segments().iter().filter_map(|segment| match segment {
        Segment::Key(key) => Some(key.as_str()),
        Segment::Index(_) => None,
    });
    keys.collect()
}

/// Whether the field at these keys is a name, a Kubernetes version or a machine count. A report
/// shows those outside of any value, in roles, causes and totals, so they cannot be secret.
pub fn is_always_visible(keys: &[&str]) -> bool {
    match keys {
        ["apiVersion" | "kind"]
        | ["metadata", "name" | "namespace"]
        | ["spec", "version" | "replicas" | "clusterName"]
        | ["spec", "template", "spec", "version" | "clusterName"]
        | ["spec", "topology", "class" | "classNamespace" | "version"]
        | ["spec", "topology", "controlPlane", "replicas"]
        | [
            "spec",
            "topology",
            "workers",
            _,
            "name" | "class" | "replicas",
        ]
        | ["spec", "workers", _, "class"]
        | ["spec", "variables" | "patches", "name"]
        | ["spec", "patches", "definitions", "selector", ..] => true,
        ["spec", "patches", "external", handler] => handler.ends_with("Extension"),
        // Within a variable's value, keys mean what its author wants.
        _ => !keys.contains(&"value") && is_name_or_size_at_any_depth(keys),
    }
}

fn is_name_or_size_at_any_depth(keys: &[&str]) -> bool {
    match keys {
        ["spec", "topology", .., "variables" | "overrides", "name"] => true,
        ["spec", .., "naming" | "namingStrategy", "template"] => true,
        [.., "annotations", key] => key.starts_with("cluster.x-k8s.io/cluster-api-autoscaler-node"),
        [
            ..,
            parent,
            "name" | "namespace" | "kind" | "apiVersion" | "apiGroup",
        ] => *parent == "ref" || parent.ends_with("Ref"),
        _ => false,
    }
}
