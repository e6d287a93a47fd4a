//! The objects that a management cluster really has, and what applying files makes of them.
//!
//! A stored object holds more than its file: defaults, references that the controller wrote, the
//! labels of the tool that applied it, and other people's edits. So a file is not compared with it.
//! The file is [applied](LiveFleet::apply) to it, three ways, and the result is compared.

mod apply;
mod made;
mod marks;
mod merge;
mod ownership;
mod projection;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use capiwasm_manifest::Document;
use capiwasm_protocol::ClusterName;

pub use made::{LiveCluster, Observed};
pub use marks::Deliverer;
pub use merge::ManualEdit;

use self::apply::{Applied, stored_form};
use self::made::Made;
use crate::api::{self, split_api_version};
use crate::{Apply, Environment, Fleet, Report};

/// Identifies an object. All versions of a group hold the same objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey {
    /// Its API group.
    pub group: String,
    /// Its kind.
    pub kind: String,
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// The stored objects of a management cluster.
#[derive(Debug, Default)]
pub struct LiveFleet {
    /// What people and their tools wrote: Clusters, classes, templates, and machinery with no class.
    written: BTreeMap<ObjectKey, Document>,
    made: Made,
}

/// Why a stored object that the files lack is taken to stay or to go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// Nothing says that the files ever had it.
    Foreign,
    /// The tool that applied it may delete it, for this reason.
    MayBePruned(String),
    /// The files had it, so it is deleted.
    Deleted,
}

/// Files applied to a [`LiveFleet`].
#[derive(Debug)]
pub struct LiveUpdate {
    live: LiveFleet,
    /// The files as they are written.
    pub files: Fleet,
    /// The other result, where the stored objects do not say whether a field came from the file.
    pub other_reading: Option<Fleet>,
    /// Client-side, if every object is applied so.
    pub apply: Apply,
    /// What a server-side apply says of each Cluster's files.
    pub reports: BTreeMap<ClusterName, Report>,
    edits: BTreeMap<ObjectKey, Vec<ManualEdit>>,
    absences: BTreeMap<ObjectKey, Absence>,
}

/// The written objects of a management cluster, in the form that a [`Fleet`] reads.
#[derive(Debug, Default)]
pub struct Written {
    /// As they are stored now.
    pub before: Vec<Document>,
    /// As they are stored once the files are applied.
    pub after: Vec<Document>,
}

impl ObjectKey {
    /// That of an object, which is in `namespace` unless it names one.
    pub fn of(object: &Document, namespace: &str) -> Self {
        Self {
            group: split_api_version(object.api_version()).0.into(),
            kind: object.kind().into(),
            namespace: object.namespace().unwrap_or(namespace).into(),
            name: object.name().unwrap_or_default().into(),
        }
    }

    fn of_cluster(name: &ClusterName) -> Self {
        Self {
            group: api::GROUP.into(),
            kind: "Cluster".into(),
            namespace: name.namespace.clone(),
            name: name.name.clone(),
        }
    }

    /// Whether it is a Cluster of Cluster API.
    pub fn is_cluster(&self) -> bool {
        self.group == api::GROUP && self.kind == "Cluster"
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

impl LiveFleet {
    /// Sorts stored objects. Those that have no namespace are in `namespace`.
    pub fn new(objects: Vec<Document>, namespace: &str) -> Self {
        let mut fleet = Self::default();
        for object in objects {
            let key = ObjectKey::of(&object, namespace);
            if made::is_made(&object) {
                fleet.made.insert(key, object);
            } else {
                fleet.written.entry(key).or_insert(object);
            }
        }
        fleet
    }

    /// The objects that people and their tools wrote.
    pub fn written(&self) -> impl Iterator<Item = (&ObjectKey, &Document)> {
        self.written.iter()
    }

    /// Whether it has any object that the topology controller made.
    pub fn has_made_objects(&self) -> bool {
        !self.made.is_empty()
    }

    /// Applies `files`. Without `apply`, each object is applied the way that it was last time.
    ///
    /// `absences` has an entry for each written object that the files lack.
    pub fn apply(
        self,
        mut files: Vec<Document>,
        absences: BTreeMap<ObjectKey, Absence>,
        environment: &Environment,
        apply: Option<Apply>,
    ) -> (Written, LiveUpdate) {
        let namespace = &environment.namespace;
        // The new side may be an export too.
        files.retain(|file| !made::is_made(file) || !file.is_stored());
        let fleet_apply = apply.unwrap_or_else(|| self.usual_apply(&files, namespace));
        let as_written = Fleet::new(files.iter().cloned(), environment.clone());
        let mut reports = BTreeMap::new();
        if fleet_apply == Apply::Server {
            reports = self.complete_server_side(&as_written, &mut files);
        }

        let mut written = Written::default();
        let mut other_reading = Vec::new();
        let mut has_other_reading = false;
        let mut edits = BTreeMap::new();
        let mut of_emptied = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for file in files {
            let key = ObjectKey::of(&file, namespace);
            let applied = match self.written.get(&key) {
                Some(stored) => Applied::over(stored, file, environment, apply),
                None => Applied::created(file),
            };
            // A file that is there twice is refused on the new side alone.
            if seen.insert(key.clone()) {
                written.before.extend(applied.before);
            }
            has_other_reading |= applied.other_reading.is_some();
            other_reading.push(applied.other_reading);
            written.after.push(applied.after);
            of_emptied.insert(key.clone(), applied.of_emptied);
            edits.insert(key, applied.edits);
        }
        as_written.report_on_files(&mut reports, |file| {
            let said = of_emptied.get(&ObjectKey::of(file, namespace));
            said.cloned().unwrap_or_default()
        });
        for (key, absence) in &absences {
            let stored = &self.written[key];
            // The controller does nothing more for an object that is being deleted.
            if stored.value["metadata"]["deletionTimestamp"].is_string() {
                continue;
            }
            let stored = stored_form(stored, namespace);
            if *absence != Absence::Deleted {
                written.after.push(stored.clone());
                other_reading.push(None);
            }
            written.before.push(stored);
        }

        let other_reading = has_other_reading.then(|| {
            let pairs = other_reading.into_iter().zip(&written.after);
            let documents = pairs.map(|(other, after)| other.unwrap_or_else(|| after.clone()));
            Fleet::new(documents, environment.clone())
        });
        let update = LiveUpdate {
            live: self,
            files: as_written,
            other_reading,
            apply: fleet_apply,
            reports,
            edits,
            absences,
        };
        (written, update)
    }

    fn usual_apply(&self, files: &[Document], namespace: &str) -> Apply {
        let keys = files.iter().map(|file| ObjectKey::of(file, namespace));
        let mut stored = keys.filter_map(|key| self.written.get(&key)).peekable();
        let has_any = stored.peek().is_some();
        if has_any && stored.all(|object| ownership::was_applied_client_side(&object.value)) {
            return Apply::Client;
        }
        Apply::Server
    }

    /// Gives v1beta1 files the required fields that a server-side apply cannot remove, and returns
    /// what the API server says to the files.
    fn complete_server_side(
        &self,
        as_written: &Fleet,
        files: &mut [Document],
    ) -> BTreeMap<ClusterName, Report> {
        let environment = as_written.environment();
        let in_v1beta1 = self
            .written
            .values()
            .filter_map(versions::as_applied_in_v1beta1);
        let server_side = as_written.apply_fields(&Fleet::new(in_v1beta1, environment.clone()));
        if let Some(completed) = &server_side.fleet {
            let by_key: BTreeMap<_, _> = completed
                .documents()
                .map(|one| (ObjectKey::of(one, &environment.namespace), one))
                .collect();
            for file in files {
                if let Some(completed) = by_key.get(&ObjectKey::of(file, &environment.namespace)) {
                    file.value.clone_from(&completed.value);
                }
            }
        }
        server_side.reports
    }
}

impl LiveUpdate {
    /// The real objects of a Cluster, as far as they were read.
    pub fn cluster(&self, name: &ClusterName) -> Option<LiveCluster<'_>> {
        let cluster = self.live.written.get(&ObjectKey::of_cluster(name))?;
        Some(self.live.made.of_cluster(name, &cluster.value))
    }

    /// `None` if the files have the Cluster.
    pub fn absence(&self, name: &ClusterName) -> Option<&Absence> {
        self.absences.get(&ObjectKey::of_cluster(name))
    }

    /// The fields that someone other than the file's applier has set in a Cluster, its class and
    /// its templates. `old` is the fleet of the stored objects.
    pub fn manual_edits(&self, name: &ClusterName, old: &Fleet) -> Vec<ManualEdit> {
        let Ok(cluster) = old.document(name) else {
            return Vec::new();
        };
        let class = old.class_documents(&old.class_name_of(cluster));
        let objects = [cluster].into_iter().chain(class);
        let keys = objects.map(|object| ObjectKey::of(object, &old.environment().namespace));
        let edits = keys.filter_map(|key| self.edits.get(&key));
        edits.flatten().cloned().collect()
    }
}
