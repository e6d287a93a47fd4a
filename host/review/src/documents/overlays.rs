//! Whether Flux or Argo CD changes Cluster API objects after we have read them.
//!
//! Outside a `flux` or `argocd` input, their patches and substitutions are not applied. So a change of
//! one that reaches such an object is unknown, and so is a change of an object that a patch then alters.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::Document;
use capiwasm_protocol::ClusterName;
use serde_json::Value;

use super::delivery::{Delivery, Patch};
use super::index::{Index, Versions, members_but};
use super::rules::Judgement;
use super::targets::{Target, Targets};
use super::{Edit, ObjectName, Remark, Repository, kinds};

pub struct Overlays<'a> {
    indexes: &'a [Index<'a>],
    repository: &'a dyn Repository,
    changed_clusters: BTreeSet<&'a str>,
    /// Whether a class or a template is edited, which may reach any Cluster.
    has_changed_class: bool,
    // Most inputs have no overlay, and need none of these.
    targets: OnceCell<Targets<'a>>,
    written_variables: OnceCell<BTreeSet<String>>,
    remaining_variables: OnceCell<BTreeSet<String>>,
    contents: RefCell<BTreeMap<String, Content>>,
}

/// What a folder that is applied holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Unrelated,
    /// It is in another repository, or must be built.
    NotKnown,
    ClusterApi,
}

/// What Flux substitutes for one object on one side.
#[derive(Default)]
struct Substitutions<'a> {
    values: BTreeMap<&'a str, &'a Value>,
    /// The ConfigMaps and Secrets that it reads, and that the inputs do not have.
    unseen_sources: Vec<ObjectName>,
}

/// Picks one side's documents.
type Side<'a> = for<'v> fn(&'v Versions<'a>) -> &'v [&'a Document];

impl<'a> Overlays<'a> {
    pub fn new(
        indexes: &'a [Index<'a>],
        changed_clusters: &BTreeSet<&'a ClusterName>,
        repository: &'a dyn Repository,
    ) -> Self {
        Self {
            indexes,
            repository,
            changed_clusters: changed_clusters
                .iter()
                .map(|cluster| cluster.name.as_str())
                .collect(),
            has_changed_class: indexes.iter().any(Index::has_changed_class),
            targets: OnceCell::new(),
            written_variables: OnceCell::new(),
            remaining_variables: OnceCell::new(),
            contents: RefCell::default(),
        }
    }

    /// `None` for an object that is no overlay, or one that reaches nothing of Cluster API's.
    pub fn judge(
        &self,
        index: &Index,
        name: &ObjectName,
        versions: &Versions,
    ) -> Option<Judgement> {
        let old: Vec<_> = versions
            .old
            .iter()
            .filter_map(|document| Delivery::of(document))
            .collect();
        let new: Vec<_> = versions
            .new
            .iter()
            .filter_map(|document| Delivery::of(document))
            .collect();
        if old.is_empty() && new.is_empty() {
            return None;
        }
        let old_patches = self.reaching_patches(&old);
        let new_patches = self.reaching_patches(&new);
        if !texts(&old_patches).eq(texts(&new_patches)) {
            return Some(Judgement::unknown(
                "its patches of Cluster API objects change, and capiwasm does not apply them",
            ));
        }
        // One that is only added moves nothing that was applied before.
        let is_moved = !old.is_empty() && !placements(&old).eq(placements(&new));
        if is_moved
            && (!new_patches.is_empty()
                || self.content(old.iter().chain(&new)) == Content::ClusterApi)
        {
            return Some(Judgement::unknown(
                "it applies Cluster API objects, and what it applies or deletes may change",
            ));
        }
        let old_values = Substitutions::of(&old, index, name, |versions| &versions.old);
        let new_values = Substitutions::of(&new, index, name, |versions| &versions.new);
        if let Some(what) = self.changed_substitution(&old_values, &new_values)
            && self.content(old.iter().chain(&new)) != Content::Unrelated
        {
            return Some(Judgement::unknown(format!(
                "{what} that it substitutes in Cluster API objects may change, and capiwasm does not substitute it"
            )));
        }
        if new_patches.iter().any(|patch| self.alters_a_change(patch)) {
            return Some(Judgement::unknown(
                "it patches Cluster API objects that this update reaches, and capiwasm does not apply its patches",
            ));
        }
        if versions.edit() != Edit::Unchanged && !self.has_changes() {
            return None;
        }
        if self.fills_in_variables(&new_values) && self.content(&new) != Content::Unrelated {
            let message = "substitutes variables in Cluster API objects, which are compared without their values";
            return Some(remark(name, message, self.has_changes()));
        }
        let message = "patches Cluster API objects, which are compared without its patches";
        (!new_patches.is_empty()).then(|| remark(name, message, false))
    }

    fn targets(&self) -> &Targets<'a> {
        self.targets.get_or_init(|| Targets::new(self.indexes))
    }

    fn written_variables(&self) -> &BTreeSet<String> {
        self.written_variables
            .get_or_init(|| self.targets().written_variables())
    }

    fn has_changes(&self) -> bool {
        self.has_changed_class || !self.changed_clusters.is_empty()
    }

    fn reaching_patches<'d>(&self, deliveries: &'d [Delivery]) -> Vec<&'d Patch> {
        let mut reaching = Vec::new();
        for delivery in deliveries {
            for patch in &delivery.patches {
                if patch
                    .targets
                    .iter()
                    .any(|target| self.reaches(delivery, patch, target))
                {
                    reaching.push(patch);
                }
            }
        }
        reaching
    }

    fn reaches(&self, delivery: &Delivery, patch: &Patch, target: &Target) -> bool {
        if target.names_cluster_api() || patch.written.contains("/spec/topology/") {
            return true;
        }
        if target.kind().is_some_and(Delivery::is_kind) {
            // It may hand patches or variables to the overlays that it applies.
            return patch.written.contains(kinds::CORE)
                || patch.written.contains("substitute") && !self.written_variables().is_empty();
        }
        self.targets().any_selected(target, |_| true)
            && self.content([delivery]) != Content::Unrelated
    }

    /// A patch that stays the same can still undo a change, or turn on a part of the class that changed.
    fn alters_a_change(&self, patch: &Patch) -> bool {
        let mut targets = patch.targets.iter();
        self.has_changes()
            && targets.any(|target| {
                self.targets()
                    .any_selected(target, |object| self.is_affected(object))
            })
    }

    /// Whether an object may have a part in what the update changes. Any class or template may,
    /// since a patch of it reaches the Clusters that change.
    fn is_affected(&self, object: &Document) -> bool {
        match object.kind() {
            "Cluster" => {
                self.has_changed_class
                    || self
                        .changed_clusters
                        .contains(object.name().unwrap_or_default())
            }
            kind => kinds::is_part_of_class(kind),
        }
    }

    /// What differs, of all that Cluster API objects may take.
    fn changed_substitution(&self, old: &Substitutions, new: &Substitutions) -> Option<String> {
        let names = old.values.keys().chain(new.values.keys());
        let mut differing = names.filter(|name| old.values.get(*name) != new.values.get(*name));
        if let Some(name) = differing.find(|name| self.written_variables().contains(**name)) {
            return Some(format!("the value of ${{{name}}}"));
        }
        (old.unseen_sources != new.unseen_sources && !self.written_variables().is_empty())
            .then(|| "a value".into())
    }

    fn fills_in_variables(&self, substitutions: &Substitutions) -> bool {
        if substitutions.values.is_empty() && substitutions.unseen_sources.is_empty() {
            return false;
        }
        let remaining = self
            .remaining_variables
            .get_or_init(|| self.targets().remaining_variables());
        let mut names = substitutions.values.keys();
        names.any(|name| remaining.contains(*name))
            || !substitutions.unseen_sources.is_empty() && !remaining.is_empty()
    }

    /// The most that any of their folders may hold.
    fn content<'d>(&self, deliveries: impl IntoIterator<Item = &'d Delivery>) -> Content {
        let paths = deliveries.into_iter().flat_map(|delivery| &delivery.paths);
        paths
            .map(|path| self.content_at(path))
            .max()
            .unwrap_or(Content::NotKnown)
    }

    fn content_at(&self, path: &str) -> Content {
        let mut contents = self.contents.borrow_mut();
        let content = contents.entry(path.to_owned());
        *content.or_insert_with(|| match self.repository.objects_at(path) {
            Some(objects) if objects.iter().any(kinds::is_cluster_api) => Content::ClusterApi,
            Some(objects) if !objects.is_empty() => Content::Unrelated,
            _ => Content::NotKnown,
        })
    }
}

impl<'a> Substitutions<'a> {
    /// As in Flux, later sources win, and `substitute` wins over them all.
    fn of<'i: 'a>(
        deliveries: &'a [Delivery],
        index: &'a Index<'i>,
        owner: &ObjectName,
        side: Side<'i>,
    ) -> Self {
        let mut found = Self::default();
        for Delivery { post_build, .. } in deliveries {
            for source in post_build["substituteFrom"]
                .as_array()
                .into_iter()
                .flatten()
            {
                let name = ObjectName {
                    group: String::new(),
                    kind: source["kind"].as_str().unwrap_or_default().to_owned(),
                    namespace: owner.namespace.clone(),
                    name: source["name"].as_str().unwrap_or_default().to_owned(),
                };
                let documents = index.objects.get(&name).map_or(&[][..], side);
                for document in documents {
                    found.add(&document.value["data"]);
                    found.add(&document.value["stringData"]);
                }
                if documents.is_empty() {
                    found.unseen_sources.push(name);
                }
            }
            found.add(&post_build["substitute"]);
        }
        found
    }

    fn add(&mut self, values: &'a Value) {
        let values = members_but(values, &[]);
        self.values
            .extend(values.map(|(name, value)| (name.as_str(), value)));
    }
}

fn remark(object: &ObjectName, message: &str, is_not_exact: bool) -> Judgement {
    Judgement::Remark(Remark {
        object: object.clone(),
        message: message.into(),
        is_not_exact,
    })
}

fn texts<'p>(patches: &[&'p Patch]) -> impl Iterator<Item = &'p str> {
    patches.iter().map(|patch| patch.written.as_str())
}

fn placements(deliveries: &[Delivery]) -> impl Iterator<Item = &Value> {
    deliveries.iter().map(|delivery| &delivery.placement)
}
