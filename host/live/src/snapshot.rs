//! All that a diff needs of one management cluster.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use capiwasm_manifest::Document;
use capiwasm_manifest::groups::CORE as CORE_GROUP;
use capiwasm_manifest::json::{self, split_api_version};
use serde::{Deserialize, Serialize};

use crate::discovery::Discovery;
use crate::object::{applied_version, is_of_a_topology};
use crate::references::{Wanted, kinds_named_by, templates_of};
use crate::{Provider, Query, ReadError, Reader, Resource, in_parallel, inventory};

const CORE_VERSION: &str = "v1beta2";
const CORE_KINDS: [&str; 5] = [
    "Cluster",
    "ClusterClass",
    "MachineDeployment",
    "MachineHealthCheck",
    "MachinePool",
];

/// Stored objects of one management cluster.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What messages call the cluster or the export.
    pub name: String,
    /// Clusters, classes, templates, the objects that were made of them, their CRDs, and the records
    /// of installed providers. An object may be there in several API versions.
    pub objects: Vec<Document>,
    /// What was read. `None` for the output of `kubectl get`, which does not say.
    pub coverage: Option<Coverage>,
}

/// Where the absence of an object from a [`Snapshot`] means that the cluster lacks it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// The namespaces that were read. None means all.
    pub namespaces: BTreeSet<String>,
}

/// One list request, with all its pages.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Listing {
    resource: Resource,
    namespace: Option<String>,
    labels: Option<&'static str>,
}

struct Survey<'a> {
    reader: &'a Reader,
    deadline: Instant,
    discovery: Discovery<'a>,
    listed: BTreeSet<Listing>,
    coverage: Coverage,
    objects: Vec<Document>,
}

impl Snapshot {
    /// Reads these namespaces, or with none the whole cluster. Any request that fails is an error.
    pub fn read(
        reader: &Reader,
        namespaces: &[String],
        deadline: Instant,
    ) -> Result<Self, ReadError> {
        let mut survey = Survey {
            reader,
            deadline,
            discovery: Discovery::new(reader, deadline),
            listed: BTreeSet::new(),
            coverage: Coverage {
                namespaces: namespaces.iter().cloned().collect(),
            },
            objects: Vec::new(),
        };
        survey.check_for_cluster_api()?;
        survey.list(CORE_KINDS.map(|kind| Wanted::new(CORE_GROUP, kind, Some(CORE_VERSION))))?;
        survey.get_classes_elsewhere()?;
        survey.follow_references()?;
        survey.get_crds()?;
        survey.list_providers()?;
        Ok(Self {
            name: reader.name().to_owned(),
            objects: survey.objects,
            coverage: Some(survey.coverage),
        })
    }

    /// The providers that are recorded as installed, Cluster API itself among them.
    pub fn providers(&self) -> BTreeSet<Provider> {
        self.objects.iter().filter_map(Provider::of).collect()
    }
}

impl Coverage {
    /// Whether the objects of a namespace were read.
    pub fn has_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.contains(namespace)
    }
}

fn group_kind(object: &Document) -> String {
    let group = json::group(&object.value);
    format!("{}.{group}", object.kind())
}

impl Survey<'_> {
    fn resource_of(&mut self, wanted: &Wanted) -> Result<Option<Resource>, ReadError> {
        self.discovery
            .resource(&wanted.group, &wanted.kind, wanted.version.as_deref())
    }

    /// A context that points at a workload cluster must not pass for an empty fleet.
    fn check_for_cluster_api(&mut self) -> Result<(), ReadError> {
        let name = self.reader.name();
        match self.resource_of(&Wanted::new(CORE_GROUP, "Cluster", Some(CORE_VERSION)))? {
            Some(clusters) if clusters.version == CORE_VERSION => Ok(()),
            Some(_) => Err(ReadError::other(
                format!("{name} does not serve {CORE_GROUP}/{CORE_VERSION}"),
                "upgrade Cluster API, or compare two revisions instead",
            )),
            None => Err(ReadError::other(
                format!("Cluster API is not installed in {name}"),
                "choose the context of the management cluster",
            )),
        }
    }

    /// Lists each kind that is served, unless that has been done.
    fn list(&mut self, kinds: impl IntoIterator<Item = Wanted>) -> Result<(), ReadError> {
        let mut namespaces: Vec<_> = self.coverage.namespaces.iter().cloned().map(Some).collect();
        if namespaces.is_empty() {
            namespaces.push(None);
        }
        let mut listings = Vec::new();
        for wanted in kinds {
            let Some(resource) = self.resource_of(&wanted)? else {
                continue;
            };
            listings.extend(namespaces.iter().map(|namespace| Listing {
                resource: resource.clone(),
                namespace: namespace.clone(),
                labels: wanted.labels,
            }));
        }
        self.run(listings)
    }

    fn run(&mut self, mut listings: Vec<Listing>) -> Result<(), ReadError> {
        listings.retain(|listing| self.listed.insert(listing.clone()));
        let lists = in_parallel(&listings, |listing| {
            let query = Query {
                namespace: listing.namespace.as_deref(),
                labels: listing.labels,
            };
            self.reader.list(&listing.resource, query, self.deadline)
        })?;
        self.objects.extend(lists.into_iter().flatten());
        Ok(())
    }

    /// A Cluster may use a class of a namespace that is not read. That class is got with its templates.
    fn get_classes_elsewhere(&mut self) -> Result<(), ReadError> {
        let classes: BTreeSet<_> = self
            .objects
            .iter()
            .filter_map(class_in_other_namespace)
            .filter(|(namespace, _)| !self.coverage.has_namespace(namespace))
            .collect();
        let resource = Resource::new(CORE_GROUP, CORE_VERSION, "clusterclasses");
        for (namespace, name) in classes {
            let namespace = Some(namespace.as_str());
            let Some(class) = self
                .reader
                .get(&resource, namespace, &name, self.deadline)?
            else {
                continue;
            };
            for template in templates_of(&class) {
                if let Some(resource) = self.resource_of(&template.kind)? {
                    let found = self
                        .reader
                        .get(&resource, namespace, template.name, self.deadline);
                    self.objects.extend(found?);
                }
            }
            self.objects.push(class);
        }
        Ok(())
    }

    /// Lists the kinds that the objects name, until those name no more.
    fn follow_references(&mut self) -> Result<(), ReadError> {
        let mut followed = 0;
        while followed < self.objects.len() {
            let new = &self.objects[followed..];
            let named = new.iter().flat_map(kinds_named_by);
            let kinds: BTreeSet<_> = named.chain(new.iter().filter_map(as_applied)).collect();
            followed = self.objects.len();
            self.list(kinds)?;
        }
        self.drop_other_versions();
        Ok(())
    }

    /// Keeps each object that people wrote once, in the version that they wrote if it was read so.
    fn drop_other_versions(&mut self) {
        // The sort is stable, so a Cluster with a topology stays in v1beta2, which was listed first.
        self.objects
            .sort_by_cached_key(|object| as_applied(object).is_some());
        let mut seen = HashSet::new();
        self.objects.retain(|object| {
            // The controller reads a provider's object in the version that each class names.
            let version = (is_of_a_topology(object) && !is_core(object))
                .then(|| object.api_version().to_owned());
            seen.insert((group_kind(object), object.origin.file().to_owned(), version))
        });
    }

    fn get_crds(&mut self) -> Result<(), ReadError> {
        let resources = self.listed.iter().map(|listing| &listing.resource);
        let of_providers = resources.filter(|resource| resource.group != CORE_GROUP);
        let names = Vec::from_iter(
            of_providers
                .map(ToString::to_string)
                .collect::<BTreeSet<_>>(),
        );
        let crds = in_parallel(&names, |name| {
            self.reader
                .get(&Resource::crds(), None, name, self.deadline)
        })?;
        self.objects.extend(crds.into_iter().flatten());
        Ok(())
    }

    /// Their records are in the providers' own namespaces.
    fn list_providers(&mut self) -> Result<(), ReadError> {
        let mut listings = Vec::new();
        for (group, kind) in inventory::KINDS {
            let resource = self.discovery.resource(group, kind, None)?;
            listings.extend(resource.map(|resource| Listing {
                resource,
                namespace: None,
                labels: None,
            }));
        }
        self.run(listings)
    }
}

fn is_core(object: &Document) -> bool {
    json::group(&object.value) == CORE_GROUP
}

/// The namespace and name of a Cluster's class, if the Cluster names a namespace.
fn class_in_other_namespace(cluster: &Document) -> Option<(String, String)> {
    let class = json::get(&cluster.value, "spec.topology.classRef")?;
    Some((
        class["namespace"].as_str()?.into(),
        class["name"].as_str()?.into(),
    ))
}

/// Its kind in the version in which it was applied, if it was read in another. Only its provider can
/// convert it, so it can be compared with its file only in that version.
fn as_applied(object: &Document) -> Option<Wanted> {
    if is_of_a_topology(object) || object.kind() == "ClusterClass" {
        return None;
    }
    let (group, version) = split_api_version(object.api_version());
    let applied = applied_version(object).filter(|applied| *applied != version)?;
    Some(Wanted::new(group, object.kind(), Some(applied)))
}
