//! The objects of two sides, paired by name.

use std::collections::{BTreeMap, HashSet};

use capiwasm_manifest::Document;
use serde_json::Value;

use super::{Edit, ObjectName, Objects, Sides, kinds};

/// What the API server writes into `metadata`, and `namespace`, which is part of the name.
const NOT_INTENT: [&str; 6] = [
    "creationTimestamp",
    "generation",
    "managedFields",
    "namespace",
    "resourceVersion",
    "uid",
];

pub struct Index<'a> {
    pub sides: Sides<'a>,
    pub objects: BTreeMap<ObjectName, Versions<'a>>,
}

/// The documents that have one name. There is at least one, and a side may have several.
#[derive(Default)]
pub struct Versions<'a> {
    pub old: Vec<&'a Document>,
    pub new: Vec<&'a Document>,
}

impl<'a> Index<'a> {
    pub fn new(sides: Sides<'a>) -> Self {
        let mut objects: BTreeMap<_, Versions> = BTreeMap::new();
        for document in sides.old.documents {
            let name = name_of(document, sides.old);
            objects.entry(name).or_default().old.push(document);
        }
        for document in sides.new.documents {
            let name = name_of(document, sides.new);
            objects.entry(name).or_default().new.push(document);
        }
        Self { sides, objects }
    }

    /// Whether a class or a template is edited, which may reach any Cluster.
    pub fn has_changed_class(&self) -> bool {
        self.objects.iter().any(|(name, versions)| {
            kinds::is_machine_group(&name.group)
                && kinds::is_part_of_class(&name.kind)
                && versions.edit() == Edit::Changed
        })
    }

    /// How many documents that are no objects differ. They have no names, so one that goes and one
    /// that comes are taken as one edit.
    pub fn changed_foreign(&self) -> usize {
        let old: HashSet<_> = self.sides.old.foreign.iter().collect();
        let new: HashSet<_> = self.sides.new.foreign.iter().collect();
        old.difference(&new)
            .count()
            .max(new.difference(&old).count())
    }
}

impl<'a> Versions<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Document> {
        self.old.iter().chain(&self.new).copied()
    }

    /// The new side's, unless it has none.
    pub fn latest(&self) -> &'a Document {
        self.all().last().expect("a name comes from a document")
    }

    pub fn edit(&self) -> Edit {
        if self.old.is_empty() {
            return Edit::Added;
        }
        if self.new.is_empty() {
            return Edit::Removed;
        }
        let mut pairs = self.old.iter().zip(&self.new);
        if self.old.len() == self.new.len()
            && pairs.all(|(old, new)| {
                has_same_intent(&old.value, &new.value) && has_same_unknowns(old, new)
            })
        {
            return Edit::Unchanged;
        }
        Edit::Changed
    }
}

pub fn name_of(document: &Document, side: Objects) -> ObjectName {
    let default = side.fleet.environment().namespace.as_str();
    let namespace = if kinds::has_no_namespace(document.kind()) {
        ""
    } else {
        document.namespace().unwrap_or(default)
    };
    ObjectName {
        group: kinds::group_of(document).to_owned(),
        kind: document.kind().to_owned(),
        namespace: namespace.to_owned(),
        name: document.name().unwrap_or_default().to_owned(),
    }
}

/// Whether applying one is the same as applying the other, though one may be an export.
fn has_same_intent(old: &Value, new: &Value) -> bool {
    let not_body = ["metadata", "status"];
    members_but(old, &not_body).eq(members_but(new, &not_body))
        && members_but(&old["metadata"], &NOT_INTENT).eq(members_but(&new["metadata"], &NOT_INTENT))
}

/// Equal stand-ins say nothing of the values behind them.
fn has_same_unknowns(old: &Document, new: &Document) -> bool {
    !kinds::is_cluster_api(new) || old.origin.uncertainties() == new.origin.uncertainties()
}

/// The members of an object, but for some.
pub fn members_but<'a>(
    object: &'a Value,
    left_out: &[&str],
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let members = object.as_object().into_iter().flatten();
    members.filter(|(key, _)| !left_out.contains(&key.as_str()))
}
