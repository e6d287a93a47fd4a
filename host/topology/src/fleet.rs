//! The classes, templates and Clusters of a management cluster.

mod missing;
mod sample;
mod server_side;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use capiwasm_manifest::{Diagnostic, Document, did_you_mean};
use capiwasm_protocol::ClusterName;
use serde_json::Value;

pub use server_side::ServerSide;

use self::missing::Namesakes;
use crate::api::{self, split_api_version};
use crate::render::{Strictness, render};
use crate::{Class, ClassName, Cluster, Environment, Refusal, RenderOptions, Rendered, json};

/// How many documents are of no use to a render.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Objects that are no Cluster, ClusterClass or template.
    pub other_kinds: usize,
    /// Clusters that have no topology.
    pub without_topology: usize,
}

/// Identifies a template. All versions of a group hold the same objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TemplateKey {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl TemplateKey {
    /// The template that a reference names, for a class in `namespace`.
    pub fn of_reference(reference: &Value, namespace: &str) -> Self {
        Self {
            group: split_api_version(json::text(reference, "apiVersion"))
                .0
                .into(),
            kind: json::text(reference, "kind").into(),
            namespace: namespace.into(),
            name: json::text(reference, "name").into(),
        }
    }
}

/// Manifests, indexed. An error in one object refuses only the Clusters that need that object.
///
/// Each class is prepared once, when it is first needed. Clusters may be rendered from many threads.
#[derive(Debug)]
pub struct Fleet {
    environment: Environment,
    clusters: BTreeMap<ClusterName, Vec<Document>>,
    classes: BTreeMap<ClassName, ClassEntry>,
    pub(crate) templates: BTreeMap<TemplateKey, Vec<Document>>,
    without_topology: BTreeMap<ClusterName, Document>,
    secrets: Vec<Document>,
    samples: BTreeSet<ClusterName>,
    skipped: Skipped,
    namesakes: OnceLock<Namesakes>,
    as_written: OnceLock<Box<Self>>,
}

#[derive(Debug, Default)]
struct ClassEntry {
    documents: Vec<Document>,
    prepared: OnceLock<Result<Arc<Class>, Refusal>>,
}

impl Fleet {
    /// Indexes `documents`, and checks none of them yet.
    pub fn new(documents: impl IntoIterator<Item = Document>, environment: Environment) -> Self {
        let mut fleet = Self {
            environment,
            clusters: BTreeMap::new(),
            classes: BTreeMap::new(),
            templates: BTreeMap::new(),
            without_topology: BTreeMap::new(),
            secrets: Vec::new(),
            samples: BTreeSet::new(),
            skipped: Skipped::default(),
            namesakes: OnceLock::new(),
            as_written: OnceLock::new(),
        };
        documents
            .into_iter()
            .for_each(|document| fleet.insert(document));
        fleet
    }

    fn insert(&mut self, document: Document) {
        let namespace = document
            .namespace()
            .unwrap_or(&self.environment.namespace)
            .to_owned();
        let name = document.name().unwrap_or_default().to_owned();
        match (split_api_version(document.api_version()).0, document.kind()) {
            (api::GROUP, "Cluster") if !means_a_topology(&document.value) => {
                self.without_topology
                    .insert(ClusterName { namespace, name }, document);
                self.skipped.without_topology += 1
            }
            (api::GROUP, "Cluster") => self
                .clusters
                .entry(ClusterName { namespace, name })
                .or_default()
                .push(document),
            (api::GROUP, "ClusterClass") => {
                self.classes
                    .entry(ClassName { namespace, name })
                    .or_default()
                    .documents
                    .push(document);
            }
            (group, kind) if kind.ends_with("Template") => {
                let key = TemplateKey {
                    group: group.to_owned(),
                    kind: kind.to_owned(),
                    namespace,
                    name,
                };
                self.templates.entry(key).or_default().push(document);
            }
            (_, "Secret") => {
                self.secrets.push(document);
                self.skipped.other_kinds += 1;
            }
            _ => self.skipped.other_kinds += 1,
        }
    }

    /// What it was made with.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Its classes and templates under [`Environment::as_written`].
    pub(crate) fn as_written(&self) -> &Self {
        self.as_written.get_or_init(|| {
            let classes = self.classes.values().map(|class| &class.documents);
            let documents = classes.chain(self.templates.values()).flatten();
            let environment = Environment {
                as_written: true,
                ..self.environment.clone()
            };
            Box::new(Self::new(documents.cloned(), environment))
        })
    }

    /// Its Clusters, classes and templates, as they are written.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        let classes = self.classes.values().map(|entry| &entry.documents);
        let lists = self.clusters.values().chain(classes);
        let documents = lists.chain(self.templates.values()).flatten();
        documents.chain(self.without_topology.values())
    }

    /// How many documents it left out.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// The Clusters that have a topology, sorted.
    pub fn cluster_names(&self) -> impl Iterator<Item = &ClusterName> {
        self.clusters.keys()
    }

    /// Whether it holds such a Cluster with a topology (`true`), without one, or not at all.
    pub fn has_topology(&self, name: &ClusterName) -> Option<bool> {
        let with = self.clusters.contains_key(name);
        (with || self.without_topology.contains_key(name)).then_some(with)
    }

    /// The template, as written, that has the group, kind, namespace and name of `other`.
    pub fn template_like(&self, other: &Value) -> Option<&Document> {
        let key = TemplateKey {
            group: split_api_version(json::text(other, "apiVersion")).0.into(),
            kind: json::text(other, "kind").into(),
            namespace: json::text(other, "metadata.namespace").into(),
            name: json::text(other, "metadata.name").into(),
        };
        self.templates.get(&key)?.first()
    }

    /// The classes, sorted.
    pub fn class_names(&self) -> impl Iterator<Item = &ClassName> {
        self.classes.keys()
    }

    /// A Cluster as it is written. To render it with changes, [`read`](Self::read) an edited copy.
    pub fn document(&self, name: &ClusterName) -> Result<&Document, Refusal> {
        let Some(documents) = self.clusters.get(name) else {
            return Err(Diagnostic::error(format!("there is no Cluster {name}")).into());
        };
        let what = format!("Cluster {name}");
        let document = only(documents, &what)?;
        match self.without_topology.get(name) {
            Some(other) => Err(duplicate(&what, document, other).into()),
            None => Ok(document),
        }
    }

    /// Every document of a Cluster, with a topology or without. More than one is a mistake.
    pub fn cluster_documents(
        &self,
        name: &ClusterName,
    ) -> impl Iterator<Item = &Document> + use<'_> {
        let with_topology = self.clusters.get(name).into_iter().flatten();
        with_topology.chain(self.without_topology.get(name))
    }

    /// Checks what can be checked of a Cluster without its class, and converts it to v1beta2.
    pub fn read(&self, document: &Document) -> Result<Cluster, Refusal> {
        Cluster::read(document, &self.environment)
    }

    /// [Reads](Self::read) one of the fleet's Clusters.
    pub fn cluster(&self, name: &ClusterName) -> Result<Cluster, Refusal> {
        self.read(self.document(name)?)
    }

    /// A class, admitted and with its templates and variables. `None` if there is no such class.
    pub fn class(&self, name: &ClassName) -> Option<Result<Arc<Class>, Refusal>> {
        let entry = self.classes.get(name)?;
        let prepared = entry.prepared.get_or_init(|| {
            let document = only(&entry.documents, &format!("ClusterClass {name}"))?;
            Class::prepare(document, self).map(Arc::new)
        });
        Some(prepared.clone())
    }

    /// The objects that the topology controller would apply for a Cluster.
    pub fn render(&self, cluster: &Cluster, options: RenderOptions) -> Result<Rendered, Refusal> {
        self.render_with(cluster, options, Strictness::Real)
    }

    fn render_with(
        &self,
        cluster: &Cluster,
        options: RenderOptions,
        strictness: Strictness,
    ) -> Result<Rendered, Refusal> {
        let class = self
            .class(cluster.class_name())
            .ok_or_else(|| self.missing_class(cluster))?
            .map_err(|refusal| self.with_findings(cluster, refusal))?;
        render(cluster, class, &self.environment, options, strictness)
    }
}

/// A Cluster whose `topology` is misspelt or misplaced must be refused, not skipped.
fn means_a_topology(cluster: &Value) -> bool {
    let members = cluster
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "status");
    let parents = members.map(|(_, member)| member).chain([cluster]);
    let mut fields = parents.filter_map(Value::as_object).flatten();
    fields.any(|(key, value)| {
        !value.is_null() && (key == "topology" || did_you_mean(key, ["topology"]).is_some())
    })
}

/// The one document of an object that messages call `what`.
pub(crate) fn only<'a>(documents: &'a [Document], what: &str) -> Result<&'a Document, Diagnostic> {
    match documents {
        [first, second, ..] => Err(duplicate(what, first, second)),
        _ => Ok(&documents[0]),
    }
}

pub(crate) fn duplicate(what: &str, first: &Document, second: &Document) -> Diagnostic {
    let name = json::field_path("metadata.name");
    let files = match [first, second].map(|document| document.origin.file()) {
        [first, second] if first == second => format!("in {first}"),
        [first, second] => format!("in {first} and in {second}"),
    };
    Diagnostic::error(format!("{what} is defined twice, {files}"))
        .label(second.locate(&name), "defined again here")
        .label(first.locate(&name), "first defined here")
}
