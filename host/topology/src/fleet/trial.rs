//! Renders of made-up values, which show what depends on the real ones.

use std::collections::BTreeSet;

use capiwasm_manifest::Document;
use serde_json::Value;

use super::{Fleet, TemplateKey};
use crate::api::split_api_version;
use crate::render::{self, Strictness};
use crate::{ClassName, Cluster, Refusal, RenderOptions, Rendered, json};

impl Fleet {
    /// The Secrets among its documents.
    pub fn secrets(&self) -> &[Document] {
        &self.secrets
    }

    /// The class that a Cluster names, in either API version, without the cost of reading all of it.
    pub fn class_name_of(&self, cluster: &Document) -> ClassName {
        let topology = &cluster.value["spec"]["topology"];
        let first = |fields: [&str; 2]| {
            let texts = fields.map(|field| json::text(topology, field));
            texts.into_iter().find(|text| !text.is_empty())
        };
        let namespace = first(["classRef.namespace", "classNamespace"]).or(cluster.namespace());
        ClassName {
            namespace: namespace.unwrap_or(&self.environment.namespace).into(),
            name: first(["classRef.name", "class"]).unwrap_or_default().into(),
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
        let class = self
            .class(cluster.class_name())
            .ok_or_else(|| self.missing_class(cluster))?
            .map_err(|refusal| self.with_findings(cluster, refusal))?;
        render::render(
            cluster,
            class,
            &self.environment,
            options,
            Strictness::Trial,
        )
    }
}

/// References have the same fields in each API version of a class, under other keys.
fn collect_references(value: &Value, namespace: &str, keys: &mut Vec<TemplateKey>) {
    for item in value.as_array().into_iter().flatten() {
        collect_references(item, namespace, keys);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if key == "templateRef" || key == "ref" {
            keys.push(TemplateKey {
                group: split_api_version(json::text(member, "apiVersion")).0.into(),
                kind: json::text(member, "kind").into(),
                namespace: namespace.into(),
                name: json::text(member, "name").into(),
            });
        } else if key != "patches" && key != "variables" {
            collect_references(member, namespace, keys);
        }
    }
}
