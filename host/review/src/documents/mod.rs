//! What an update does besides changing classes and the Clusters that have a topology.
//!
//! Nothing here is rendered, so nothing here is shown to be safe. An object that can reach machines
//! is named with a verdict, and any other that differs is counted. No reason quotes a value.

mod delivery;
mod gaps;
mod index;
mod kinds;
mod overlays;
mod references;
mod rules;
mod targets;

use std::collections::BTreeSet;
use std::fmt;

use capiwasm_manifest::{Document, Gap};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::Fleet;
use serde::Serialize;
use serde_json::Value;

use crate::diff::Verdict;
pub use gaps::Gaps;
use index::Index;
use overlays::Overlays;
use rules::{Judgement, Rules};

/// The objects of one management cluster, wherever they were read.
#[derive(Clone, Copy)]
pub struct Objects<'a> {
    /// What is rendered.
    pub fleet: &'a Fleet,
    /// Every object. The Clusters that have a topology may be left out.
    pub documents: &'a [Document],
    /// The documents that are not Kubernetes objects, such as a chart's values.
    pub foreign: &'a [Value],
    /// What could not be built, or `None` if the objects were not built from files.
    pub gaps: Option<&'a [Gap]>,
}

impl Objects<'_> {
    /// The names of its Clusters, with a topology or without.
    pub fn cluster_names(&self) -> impl Iterator<Item = ClusterName> {
        let names = self
            .documents
            .iter()
            .map(|document| index::name_of(document, *self));
        let others = names.filter(rules::is_cluster).map(|name| ClusterName {
            namespace: name.namespace,
            name: name.name,
        });
        self.fleet.cluster_names().cloned().chain(others)
    }
}

/// One management cluster, before and after.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    /// What is live.
    pub old: Objects<'a>,
    /// What is to be applied.
    pub new: Objects<'a>,
}

/// The repository from which Flux or Argo CD applies manifests.
pub trait Repository {
    /// The objects at a path, or `None` if they are not known.
    fn objects_at(&self, path: &str) -> Option<Vec<Document>>;
}

/// What was found for one management cluster.
#[derive(Debug, Default)]
pub struct Review {
    /// The objects that can reach machines.
    pub documents: Vec<DocumentDiff>,
    /// How many other documents differ.
    pub not_reviewed: usize,
    /// Objects that did not change, and that make the rest of a diff less than certain.
    pub remarks: Vec<Remark>,
}

/// An object that is not rendered, and that matters to machines.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentDiff {
    /// The object.
    #[serde(flatten)]
    pub name: ObjectName,
    /// The file that has it: the new side's, unless it is removed.
    pub file: String,
    /// What the update does to the object itself.
    pub change: Edit,
    /// [`Verdict::Added`], [`Verdict::Unknown`] or [`Verdict::Removed`].
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
    /// What a program that failed to build it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The Clusters that it belongs to, if that is known.
    #[serde(skip)]
    pub clusters: BTreeSet<ClusterName>,
    /// The old side's object, for its overrides.
    #[serde(skip)]
    pub(crate) old: Option<Document>,
    /// The new side's.
    #[serde(skip)]
    pub(crate) new: Option<Document>,
}

/// Identifies an object. All versions of a group hold the same objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ObjectName {
    /// Its API group, which is empty for Kubernetes' core.
    pub group: String,
    /// Its kind.
    pub kind: String,
    /// Its namespace, which is empty for the kinds that are known to have none.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// What an update does to one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Edit {
    /// Both sides have the same.
    Unchanged,
    /// The sides differ.
    Changed,
    /// Only the new side has it.
    Added,
    /// Only the old side has it.
    Removed,
}

/// Something about an object that did not change.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The object.
    pub object: ObjectName,
    /// What it does, as words that follow its name.
    pub message: String,
    /// Whether it may alter a change that was reviewed.
    pub is_not_exact: bool,
}

/// Reviews management clusters together, since a Flux object of one can patch the files of another.
///
/// `changed_clusters` are those with a topology that both sides have, and that are not unchanged.
pub fn review(
    updates: &[Sides],
    changed_clusters: &BTreeSet<&ClusterName>,
    repository: &dyn Repository,
) -> Vec<Review> {
    let indexes: Vec<_> = updates.iter().map(|sides| Index::new(*sides)).collect();
    let overlays = Overlays::new(&indexes, changed_clusters, repository);
    let reviews = indexes.iter().map(|index| review_one(index, &overlays));
    reviews.collect()
}

fn review_one<'a>(index: &'a Index<'a>, overlays: &Overlays<'a>) -> Review {
    let rules = Rules::new(index, overlays);
    let mut review = Review {
        not_reviewed: index.changed_foreign(),
        ..Review::default()
    };
    for (name, versions) in &index.objects {
        match rules.judge(name, versions) {
            Judgement::Settled => {}
            Judgement::NotReviewed => review.not_reviewed += 1,
            Judgement::Remark(remark) => review.remarks.push(remark),
            Judgement::Verdict(verdict, reason) => review.documents.push(DocumentDiff {
                name: name.clone(),
                file: versions.latest().origin.file().to_owned(),
                change: versions.edit(),
                verdict,
                reason,
                detail: None,
                clusters: rules.clusters_of(name, versions),
                old: versions.old.last().copied().cloned(),
                new: versions.new.last().copied().cloned(),
            }),
        }
    }
    Gaps::new(index.sides).add_to(&mut review, index.has_changed_class());
    review
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
        })
    }
}
