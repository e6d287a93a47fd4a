//! The ConfigMaps, Secrets and sources that the objects of Flux refer to.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capiwasm_manifest::{Document, json};
use serde_json::Value;

use super::flux_source;
use crate::{edit, signs};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    cluster: String,
    pub kind: String,
    namespace: String,
    pub name: String,
}

impl Key {
    pub fn of(cluster: &str, document: &Document) -> Self {
        Self {
            cluster: cluster.into(),
            kind: document.kind().into(),
            namespace: document
                .namespace()
                .unwrap_or(flux_source::BOOTSTRAP)
                .into(),
            name: document.name().unwrap_or_default().into(),
        }
    }

    /// What a reference in `owner` stands for.
    pub fn referred_to(cluster: &str, owner: &Document, reference: &Value) -> Self {
        let own = Self::of(cluster, owner);
        Self {
            kind: json::text(reference, "kind").into(),
            name: json::text(reference, "name").into(),
            namespace: json::some_text(reference, "namespace").map_or(own.namespace, Into::into),
            cluster: own.cluster,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Default)]
pub struct Known(BTreeMap<Key, Document>);

impl Known {
    pub fn add(&mut self, cluster: &str, document: &Document) {
        let is_data =
            document.api_version() == "v1" && matches!(document.kind(), "ConfigMap" | "Secret");
        if is_data || is_source(document) {
            self.0.insert(Key::of(cluster, document), document.clone());
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Document> {
        self.0.get(key)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Document> {
        self.0.values().filter(|document| is_source(document))
    }
}

fn is_source(document: &Document) -> bool {
    let group = signs::group_of(document);
    group.starts_with("source.") && group.ends_with(".fluxcd.io")
}

/// All that an object needs before it can be followed.
pub fn references(cluster: &str, document: &Document) -> Vec<Key> {
    let spec = &document.value["spec"];
    let lists = ["postBuild.substituteFrom", "valuesFrom"];
    let references = lists.into_iter().flat_map(|list| json::items(spec, list));
    references
        .chain(flux_source::reference(spec))
        .map(|reference| Key::referred_to(cluster, document, reference))
        .collect()
}

/// The entries of a ConfigMap or a Secret, as its readers get them.
pub fn data_of(object: &Value) -> BTreeMap<String, String> {
    let mut data = BTreeMap::new();
    for (key, value) in json::members(object, "data") {
        let written = edit::printed(value);
        let decoded = BASE64_STANDARD.decode(written.replace('\n', "")).ok();
        let decoded = decoded.filter(|_| object["kind"] == "Secret");
        let text = decoded.map_or(written, |bytes| String::from_utf8_lossy(&bytes).into());
        data.insert(key.clone(), text);
    }
    for (key, value) in json::members(object, "stringData") {
        data.insert(key.clone(), edit::printed(value));
    }
    data
}

/// Whether SOPS has encrypted a value, or values in a file.
pub fn is_encrypted(text: &str) -> bool {
    text.contains("ENC[")
}
