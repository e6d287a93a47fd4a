//! Reads what a write bears on.
//!
//! Nothing is watched, and only CRDs are kept between requests. So a template that was applied a
//! moment ago is seen, and readiness depends on nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use capiwasm_live::{Query, ReadError, Reader, Resource, in_parallel};
use capiwasm_manifest::{Document, groups};
use capiwasm_server::Unreviewed;
use capiwasm_topology::{ClassName, Crds};

use crate::Failure;
use crate::crds::CrdCache;
use crate::template::{Reference, TemplateId, made_resource};
use crate::write::{Target, Write, class_of, name_of};

/// The management cluster.
pub struct Source {
    reader: Arc<Reader>,
    /// The resources of templates that RBAC lets it read. If there are none, it tries any.
    readable: BTreeSet<String>,
    crds: CrdCache,
}

/// The stored objects that a write bears on, without the one that is written.
#[derive(Default)]
pub struct Stored {
    pub classes: Vec<Document>,
    pub clusters: Vec<Document>,
    pub templates: BTreeMap<TemplateId, Document>,
    /// The templates of a kind that may not be read.
    pub unreadable: BTreeSet<TemplateId>,
    pub crds: Arc<Crds>,
}

impl Source {
    pub fn new(reader: Arc<Reader>, readable: BTreeSet<String>) -> Self {
        let made = readable.iter().filter_map(|name| made_resource(name));
        let crd_names = readable.iter().cloned().chain(made).collect();
        Self {
            crds: CrdCache::start(reader.clone(), crd_names),
            reader,
            readable,
        }
    }

    pub fn read(&self, write: &Write, deadline: Instant) -> Result<Stored, Failure> {
        let mut stored = Stored {
            classes: self.classes(write, deadline)?,
            ..Stored::default()
        };
        let classes: Vec<_> = stored.classes.iter().chain(write.classes()).collect();
        let names: BTreeSet<_> = classes.iter().copied().map(name_of).collect();
        let (references, unreadable): (Vec<_>, Vec<_>) = classes
            .into_iter()
            .flat_map(Reference::all_of)
            .partition(|reference| self.may_read(&reference.id));
        stored.unreadable = unreadable.into_iter().map(|one| one.id).collect();
        stored.templates = self.templates(&references, write, deadline)?;
        stored.crds = self.crds(&references, deadline)?;
        if write.target != Target::Cluster && !names.is_empty() {
            stored.clusters = self.clusters_of(&names, deadline)?;
        }
        Ok(stored)
    }

    fn may_read(&self, template: &TemplateId) -> bool {
        self.readable.is_empty() || self.readable.contains(&template.resource_name())
    }

    /// A Cluster's class before and after, or the classes that name a template.
    fn classes(&self, write: &Write, deadline: Instant) -> Result<Vec<Document>, Failure> {
        let resource = own_resource("clusterclasses");
        let found = match write.target {
            Target::Cluster => {
                let names: BTreeSet<_> = write.objects().filter_map(class_of).collect();
                get_all(names, |class| {
                    self.reader
                        .get(&resource, Some(&class.namespace), &class.name, deadline)
                })
            }
            Target::Template => {
                let query = Query {
                    namespace: Some(&write.name.namespace),
                    ..Query::default()
                };
                let classes = self.reader.list(&resource, query, deadline);
                classes.map(|classes| that_name(classes, &TemplateId::of(write.object())))
            }
            Target::Class | Target::Other => Ok(Vec::new()),
        };
        found.map_err(|error| unread("ClusterClasses", &error))
    }

    fn templates(
        &self,
        references: &[Reference],
        write: &Write,
        deadline: Instant,
    ) -> Result<BTreeMap<TemplateId, Document>, Failure> {
        let mut wanted: BTreeMap<_, _> = references.iter().map(|one| (&one.id, one)).collect();
        let written = TemplateId::of(write.object());
        wanted.retain(|id, _| **id != written);
        let found = get_all(wanted, |(id, reference)| {
            self.reader.get(
                &reference.resource(),
                Some(&id.namespace),
                &id.name,
                deadline,
            )
        });
        let found = found.map_err(|error| unread("the class's templates", &error))?;
        let by_id = found.into_iter().map(|one| (TemplateId::of(&one), one));
        Ok(by_id.collect())
    }

    fn crds(&self, references: &[Reference], deadline: Instant) -> Result<Arc<Crds>, Failure> {
        let names: BTreeSet<_> = references.iter().flat_map(Reference::crd_names).collect();
        let crds = self.crds.get(&names, deadline);
        crds.map_err(|error| unread("the templates' CRDs", &error))
    }

    /// A Cluster may use a class of any namespace.
    fn clusters_of(
        &self,
        classes: &BTreeSet<ClassName>,
        deadline: Instant,
    ) -> Result<Vec<Document>, Failure> {
        let all = self
            .reader
            .list(&own_resource("clusters"), Query::default(), deadline);
        let mut clusters = all.map_err(|error| unread("Clusters", &error))?;
        clusters.retain(|cluster| {
            // The controller applies nothing to a Cluster that is being deleted.
            cluster.value["metadata"]["deletionTimestamp"].is_null()
                && class_of(cluster).is_some_and(|class| classes.contains(&class))
        });
        Ok(clusters)
    }
}

fn own_resource(plural: &str) -> Resource {
    Resource::new(groups::CORE, "v1beta2", plural)
}

fn that_name(mut classes: Vec<Document>, template: &TemplateId) -> Vec<Document> {
    classes.retain(|class| {
        Reference::all_of(class)
            .iter()
            .any(|one| one.id == *template)
    });
    classes
}

/// The objects that exist, of those that `get` gives for each key.
fn get_all<K: Sync>(
    keys: impl IntoIterator<Item = K>,
    get: impl Fn(&K) -> Result<Option<Document>, ReadError> + Sync,
) -> Result<Vec<Document>, ReadError> {
    let found = in_parallel(&Vec::from_iter(keys), get)?;
    Ok(found.into_iter().flatten().collect())
}

fn unread(what: &str, error: &ReadError) -> Failure {
    Failure {
        cause: Unreviewed::Read,
        summary: format!("it cannot read {what}"),
        detail: error.to_string(),
    }
}
