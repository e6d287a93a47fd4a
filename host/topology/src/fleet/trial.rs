//! Renders of made-up values, which show what depends on the real ones.

use std::collections::BTreeSet;

use capiwasm_manifest::Document;
use serde_json::Value;

use super::{Fleet, TemplateKey};
use crate::render::Strictness;
use crate::{ClassName, Cluster, Refusal, RenderOptions, Rendered, json};

impl Fleet {
    /// The Secrets among its documents.
    pub fn secrets(&self) -> &[Document] {
        &self.secrets
    }

    /// The class that a Cluster names, in either API version, without the cost of reading all of it.
    pub fn class_name_of(&self, cluster: &Document) -> ClassName {
        let topology = &cluster.value["spec"]["topology"];
        let namespace =
            first_text(topology, ["classRef.namespace", "classNamespace"]).or(cluster.namespace());
        ClassName {
            namespace: namespace.unwrap_or(&self.environment.namespace).into(),
            name: first_text(topology, ["classRef.name", "class"])
                .unwrap_or_default()
                .into(),
        }
    }

    /// The classes that its Clusters name, whether or not it has them.
    pub fn used_classes(&self) -> BTreeSet<ClassName> {
        let documents = self
            .cluster_names()
            .filter_map(|name| self.document(name).ok());
        documents
            .map(|document| self.class_name_of(document))
            .collect()
    }

    /// A class and the templates that it refers to, as they are written, even if it is refused.
    pub fn class_documents(&self, name: &ClassName) -> Vec<&Document> {
        let Some(class) = self.classes.get(name) else {
            return Vec::new();
        };
        let mut keys = Vec::new();
        for document in &class.documents {
            collect_references(&document.value["spec"], &name.namespace, &mut keys);
        }
        keys.sort();
        keys.dedup();
        let templates = keys.iter().filter_map(|key| self.templates.get(key));
        class.documents.iter().chain(templates.flatten()).collect()
    }

    /// How many of a class's templates the fleet lacks, or 1 if it lacks the class itself.
    pub fn missing_parts(&self, name: &ClassName) -> usize {
        let Some(class) = self.classes.get(name) else {
            return 1;
        };
        let mut keys = Vec::new();
        for document in &class.documents {
            collect_references(&document.value["spec"], &name.namespace, &mut keys);
        }
        keys.retain(|key| !self.templates.contains_key(key));
        keys.len()
    }

    /// Like [`render`](Self::render), but it goes on wherever it can: past invalid variables,
    /// inline patches that fail, validators and the API server's checks. Their errors become warnings.
    ///
    /// The objects are not what the controller would apply, and are only for comparing.
    pub fn render_trial(
        &self,
        cluster: &Cluster,
        options: RenderOptions,
    ) -> Result<Rendered, Refusal> {
        self.render_with(cluster, options, Strictness::Trial)
    }
}

/// The first of two strings that is set, such as a field of v1beta2 and the same of v1beta1.
fn first_text<'a>(parent: &'a Value, paths: [&str; 2]) -> Option<&'a str> {
    paths
        .into_iter()
        .map(|path| json::text(parent, path))
        .find(|text| !text.is_empty())
}

/// References have the same fields in each API version of a class, under other keys.
fn collect_references(value: &Value, namespace: &str, keys: &mut Vec<TemplateKey>) {
    for item in value.as_array().into_iter().flatten() {
        collect_references(item, namespace, keys);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if key == "templateRef" || key == "ref" {
            keys.push(TemplateKey::of_reference(member, namespace));
        } else if key != "patches" && key != "variables" {
            // Those two have users' own JSON, in which a `ref` is no reference.
            collect_references(member, namespace, keys);
        }
    }
}
