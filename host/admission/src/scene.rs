//! The two sides of a write.
//!
//! A diff sees a whole apply, and admission one object of it at a time. What is not there yet is
//! therefore no fault here: classes often come before their templates, and Flux dry-runs every object
//! before it applies any.

use std::collections::BTreeMap;

use capiwasm_manifest::{Document, json};
use capiwasm_policy::{OVERRIDE, OVERRIDE_DELETE};
use capiwasm_topology::{ClassName, Environment, Fleet};

use crate::read::Stored;
use crate::template::{Reference, TemplateId};
use crate::write::{Target, Write, class_of, name_of};

/// What is compared, and what it lacks.
pub struct Scene {
    pub old: Fleet,
    pub new: Fleet,
    /// What each class of the new side lacks.
    pub gaps: BTreeMap<ClassName, Gaps>,
    /// Set if the write creates a class or a template. The Clusters that have waited for it are on the
    /// new side alone, so they are checked as new ones are, and charged no machines.
    pub arrival: Option<Arrival>,
}

#[derive(Default)]
pub struct Gaps {
    /// The references to templates that are not there. The new side has a stand-in for each.
    pub missing: Vec<Reference>,
    /// A template of a kind that may not be read.
    pub unreadable: Option<TemplateId>,
}

pub enum Arrival {
    Class,
    /// With the references to it, by class.
    Template(BTreeMap<ClassName, Vec<Reference>>),
}

impl Scene {
    pub fn new(write: &Write, mut stored: Stored, environment: &Environment) -> Self {
        let arrival = Arrival::of(write, &stored);
        let (gaps, stand_ins) = fill_gaps(write, &stored);
        let mut shared = stored.classes;
        shared.extend(stored.templates.into_values());
        let mut old = shared.clone();
        if arrival.is_some() {
            stored.clusters.iter_mut().for_each(drop_override);
        } else {
            old.extend(stored.clusters.iter().cloned());
        }
        old.extend(write.old.clone());
        let new = [shared, stored.clusters, stand_ins].into_iter().flatten();
        Self {
            old: Fleet::new(old, environment.clone()),
            new: Fleet::new(new.chain(write.new.clone()), environment.clone()),
            gaps,
            arrival,
        }
    }
}

impl Arrival {
    fn of(write: &Write, stored: &Stored) -> Option<Self> {
        if write.old.is_some() || write.target == Target::Cluster {
            return None;
        }
        if write.target == Target::Class {
            return Some(Self::Class);
        }
        let template = TemplateId::of(write.object());
        let references = stored.classes.iter().map(|class| {
            let mut references = Reference::all_of(class);
            references.retain(|reference| reference.id == template);
            (name_of(class), references)
        });
        Some(Self::Template(references.collect()))
    }
}

/// A Cluster that only seems new must not seem to bring its annotation with this write.
fn drop_override(cluster: &mut Document) {
    let annotations = json::get_mut(&mut cluster.value, "metadata.annotations");
    if let Some(annotations) = annotations.and_then(|map| map.as_object_mut()) {
        annotations.remove(OVERRIDE);
    }
}

/// What each class lacks after the write, and a stand-in for each template that is missing.
fn fill_gaps(write: &Write, stored: &Stored) -> (BTreeMap<ClassName, Gaps>, Vec<Document>) {
    let written = TemplateId::of(write.object());
    let mut all_gaps = BTreeMap::new();
    let mut stand_ins = BTreeMap::new();
    let new_class = write.new.iter().filter(|_| write.target == Target::Class);
    for class in stored.classes.iter().chain(new_class) {
        let earlier = predecessor(write, stored, class).map_or_else(Vec::new, Reference::all_of);
        let mut gaps = Gaps::default();
        for reference in Reference::all_of(class) {
            let id = &reference.id;
            if stored.unreadable.contains(id) {
                gaps.unreadable = Some(reference.id);
                continue;
            }
            // If it was missing before too, both sides are refused, and the write changes nothing.
            let was_missing = *id != written && earlier.iter().any(|old| old.id == *id);
            let is_there = if *id == written {
                write.new.is_some()
            } else {
                stored.templates.contains_key(id)
            };
            if is_there || was_missing {
                continue;
            }
            let stand_in = if *id == written {
                stand_in_for_deleted(&reference, write.object())
            } else {
                let old = earlier.iter().find(|old| old.slot == reference.slot);
                reference.stand_in(old.and_then(|old| stored.templates.get(&old.id)))
            };
            stand_ins.entry(id.clone()).or_insert(stand_in);
            gaps.missing.push(reference);
        }
        all_gaps.insert(name_of(class), gaps);
    }
    (all_gaps, stand_ins.into_values().collect())
}

/// The class that the Clusters of `class` had before the write, unless they count as new.
fn predecessor<'a>(
    write: &'a Write,
    stored: &'a Stored,
    class: &'a Document,
) -> Option<&'a Document> {
    let old = write.old.as_ref()?;
    match write.target {
        Target::Cluster => {
            let name = class_of(old)?;
            stored.classes.iter().find(|class| name_of(class) == name)
        }
        Target::Class => Some(old),
        Target::Template | Target::Other => Some(class),
    }
}

/// It carries the approval of the deletion, since the new side does not lack the template.
fn stand_in_for_deleted(reference: &Reference, deleted: &Document) -> Document {
    let mut stand_in = reference.stand_in(Some(deleted));
    if let Some(approval) = deleted.value["metadata"]["annotations"].get(OVERRIDE_DELETE) {
        stand_in.value["metadata"]["annotations"][OVERRIDE] = approval.clone();
    }
    stand_in
}
