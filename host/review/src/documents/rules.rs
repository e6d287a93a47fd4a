//! The verdict of each object that is not rendered.

use std::collections::BTreeSet;

use capiwasm_manifest::Document;
use capiwasm_protocol::ClusterName;
use serde_json::Value;

use super::index::{Index, Versions, members_but};
use super::overlays::Overlays;
use super::references::{References, cluster_of};
use super::{Edit, ObjectName, Remark, kinds};
use crate::diff::Verdict;

/// The topology controller puts it on all that it makes.
const OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";

pub enum Judgement {
    /// It did not change, or the render covers it.
    Settled,
    /// It differs, and nothing says that it reaches machines.
    NotReviewed,
    Remark(Remark),
    Verdict(Verdict, String),
}

impl Judgement {
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::Verdict(Verdict::Unknown, reason.into())
    }
}

pub struct Rules<'a, 'o> {
    index: &'a Index<'a>,
    overlays: &'o Overlays<'a>,
    references: References<'a>,
    /// The namespaces in which the new side has a Cluster.
    namespaces_in_use: BTreeSet<&'a str>,
}

impl<'a, 'o> Rules<'a, 'o> {
    pub fn new(index: &'a Index<'a>, overlays: &'o Overlays<'a>) -> Self {
        let with_topology = index.sides.new.fleet.cluster_names();
        let others = index.objects.iter();
        let others = others.filter(|(name, versions)| is_cluster(name) && !versions.new.is_empty());
        Self {
            index,
            overlays,
            references: References::new(index),
            namespaces_in_use: with_topology
                .map(|name| name.namespace.as_str())
                .chain(others.map(|(name, _)| name.namespace.as_str()))
                .collect(),
        }
    }

    pub fn judge(&self, name: &'a ObjectName, versions: &Versions) -> Judgement {
        let edit = versions.edit();
        if versions.all().any(kinds::is_mistyped) {
            return mistyped(name, versions.latest(), edit);
        }
        if versions
            .all()
            .all(|document| document.origin.delivered().is_some())
        {
            return followed(versions);
        }
        if let Some(judgement) = self.overlays.judge(self.index, name, versions) {
            return judgement;
        }
        if edit == Edit::Unchanged || self.is_rendered(name) {
            return Judgement::Settled;
        }
        if self.makes_machines(name) && !is_left_to_the_controller(versions) {
            return self.of_machinery(name, versions, edit);
        }
        match (name.group.as_str(), name.kind.as_str(), edit) {
            (kinds::RUNTIME, "ExtensionConfig", Edit::Changed | Edit::Removed) => {
                extension(versions)
            }
            ("", "Namespace", Edit::Removed)
                if self.namespaces_in_use.contains(name.name.as_str()) =>
            {
                Judgement::unknown("deleting a Namespace deletes the Clusters in it")
            }
            (_, "CustomResourceDefinition", Edit::Removed)
                if defines_machinery(versions.latest()) =>
            {
                Judgement::unknown("deleting a CRD of Cluster API deletes every object of its kind")
            }
            _ => Judgement::NotReviewed,
        }
    }

    /// The Clusters that an object belongs to, as far as the inputs tell.
    pub fn clusters_of(&self, name: &'a ObjectName, versions: &Versions) -> BTreeSet<ClusterName> {
        let users = self
            .references
            .users_of(name)
            .into_iter()
            .flatten()
            .cloned();
        let own = versions
            .all()
            .filter(|document| kinds::is_cluster_api(document));
        users
            .chain(own.filter_map(|document| cluster_of(name, document)))
            .collect()
    }

    /// Whether the review of the Clusters that have a topology says all that there is to say.
    fn is_rendered(&self, name: &'a ObjectName) -> bool {
        if is_cluster(name) {
            let cluster = ClusterName {
                namespace: name.namespace.clone(),
                name: name.name.clone(),
            };
            let sides = [self.index.sides.old, self.index.sides.new];
            return sides
                .iter()
                .any(|side| side.fleet.has_topology(&cluster) == Some(true));
        }
        // A template that a Cluster also uses directly reaches machines that no render shows.
        let is_class = name.group == kinds::CORE && name.kind == "ClusterClass";
        is_class
            || self.references.is_used_by_class(name) && self.references.users_of(name).is_none()
    }

    /// A template makes no machine until something names it.
    fn makes_machines(&self, name: &'a ObjectName) -> bool {
        self.references.users_of(name).is_some()
            || kinds::is_machine_group(&name.group)
                && !kinds::is_template(&name.kind)
                && !kinds::leaves_machines_alone(&name.kind)
    }

    /// A Cluster with no topology, or one of the objects that its author writes in place of a class.
    fn of_machinery(&self, name: &'a ObjectName, versions: &Versions, edit: Edit) -> Judgement {
        let what = if is_cluster(name) {
            "a Cluster without a topology"
        } else {
            "a Cluster API object that no class manages"
        };
        match edit {
            Edit::Added
                if name.kind == "MachineHealthCheck" && !self.is_of_new_cluster(name, versions) =>
            {
                Judgement::unknown(
                    "a new health check replaces the machines that it finds unhealthy",
                )
            }
            Edit::Added => {
                Judgement::Verdict(Verdict::Added, format!("{what} is added, and not checked"))
            }
            Edit::Removed if holds_machines(name) => Judgement::Verdict(
                Verdict::Removed,
                format!("{what} is deleted, with its machines"),
            ),
            Edit::Removed | Edit::Changed | Edit::Unchanged => Judgement::unknown(format!(
                "{what} is {edit}, which may replace or delete machines"
            )),
        }
    }

    fn is_of_new_cluster(&self, name: &ObjectName, versions: &Versions) -> bool {
        let sides = self.index.sides;
        cluster_of(name, versions.latest()).is_some_and(|cluster| {
            sides.old.fleet.has_topology(&cluster).is_none()
                && sides.new.fleet.has_topology(&cluster).is_some()
        })
    }
}

pub fn is_cluster(name: &ObjectName) -> bool {
    name.group == kinds::CORE && name.kind == "Cluster"
}

fn holds_machines(name: &ObjectName) -> bool {
    let is_pool = name.group == kinds::CORE && name.kind != "MachineHealthCheck";
    is_pool || name.group == kinds::CONTROL_PLANE && !kinds::is_template(&name.kind)
}

/// An export has the objects that the topology controller made, and a repository does not.
fn is_left_to_the_controller(versions: &Versions) -> bool {
    let mut old = versions.old.iter();
    versions.new.is_empty()
        && old.all(|document| {
            document.value["metadata"]["labels"]
                .get(OWNED_LABEL)
                .is_some()
        })
}

/// An object of Flux or Argo CD whose objects are among the inputs, and so are reviewed themselves.
fn followed(versions: &Versions) -> Judgement {
    let mut old = versions
        .old
        .iter()
        .filter_map(|document| document.origin.delivered());
    let Some(old) = old.find(|delivered| delivered.has_cluster_api) else {
        return Judgement::Settled;
    };
    let new: Vec<_> = versions
        .new
        .iter()
        .filter_map(|document| document.origin.delivered())
        .collect();
    if new.is_empty() {
        Judgement::unknown(
            "deleting it may delete the Cluster API objects that it applied, even those that another applies now",
        )
    } else if new.iter().all(|new| new.branches != old.branches) {
        Judgement::unknown("it takes Cluster API objects from another branch than before")
    } else {
        Judgement::Settled
    }
}

/// The API server refuses such an object, so what it was meant to do does not happen. If it had
/// the right type before, Flux or Argo CD prunes the real one.
fn mistyped(name: &ObjectName, document: &Document, edit: Edit) -> Judgement {
    if edit == Edit::Unchanged {
        return Judgement::Remark(Remark {
            object: name.clone(),
            message:
                "looks like Cluster API's, but has another API group or kind, and is not reviewed"
                    .into(),
            is_not_exact: false,
        });
    }
    Judgement::unknown(format!(
        "Cluster API has no {} in {}; check the spelling of apiVersion and kind",
        name.kind,
        document.api_version()
    ))
}

/// A render takes an extension's address and settings from the config, not from this object.
fn extension(versions: &Versions) -> Judgement {
    let old: Vec<_> = versions
        .old
        .iter()
        .map(|document| what_is_asked(document))
        .collect();
    let new: Vec<_> = versions
        .new
        .iter()
        .map(|document| what_is_asked(document))
        .collect();
    if old == new {
        return Judgement::NotReviewed;
    }
    Judgement::unknown(
        "the extension is removed or called differently, so it may return different patches",
    )
}

/// All of an ExtensionConfig that can alter a patch. Our own settings stand for the plugins, which
/// the render compares.
fn what_is_asked(document: &Document) -> Vec<(&String, &Value)> {
    let spec = &document.value["spec"];
    let settings =
        members_but(&spec["settings"], &[]).filter(|(key, _)| !key.starts_with("capiwasm"));
    members_but(spec, &["settings", "clientConfig"])
        .chain(members_but(&spec["clientConfig"], &["caBundle"]))
        .chain(settings)
        .collect()
}

fn defines_machinery(crd: &Document) -> bool {
    crd.value["spec"]["group"]
        .as_str()
        .is_some_and(kinds::is_machine_group)
}
