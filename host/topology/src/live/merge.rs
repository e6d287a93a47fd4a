//! One file applied to its stored object, three ways.
//!
//! Server-side apply follows `Apply` and `prune` in structured-merge-diff, and client-side apply
//! follows `CreateThreeWayJSONMergePatch`, which kubectl uses for custom resources.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Map, Value};

use super::ownership::{ITEM_KEY, Manager, WHOLE_ITEM};
use super::projection::is_zero;
use crate::{Apply, json};

/// The fields of a Cluster that its controllers write.
pub const CONTROLLER_FIELDS: [&str; 3] = [
    "controlPlaneEndpoint",
    "controlPlaneRef",
    "infrastructureRef",
];

/// A field of a stored object that someone other than the file's applier has set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ManualEdit {
    /// Such as `Cluster default/shop`.
    pub object: String,
    /// The field. It goes no deeper than a variable or a list, since keys below those may be secret.
    pub path: String,
    /// The field manager, such as `kubectl-edit`.
    pub manager: String,
    /// Whether applying the file takes it back.
    pub undone: bool,
}

/// Which stored values stay if they are the file's with blanks filled in, as by a provider's webhook.
/// The applier owns such a value all the same, so it may also be one that the file had before.
#[derive(Clone, Copy, PartialEq)]
pub enum FilledIn {
    Nothing,
    Strings,
    StringsAndLists,
}

/// How one file is merged.
pub struct Merge<'a> {
    pub apply: Apply,
    /// What messages call the object.
    pub object: &'a str,
    pub kind: &'a str,
    pub keeps: FilledIn,
    pub edits: Vec<ManualEdit>,
}

/// One field: its stored value, and who has it.
#[derive(Clone)]
pub struct Field<'a> {
    stored: &'a Value,
    /// The applier's skeleton.
    own: &'a Value,
    others: Vec<(&'a Manager, &'a Value)>,
    name: &'a str,
    path: String,
    /// Whether `path` has stopped growing.
    is_cut: bool,
}

impl<'a> Field<'a> {
    pub fn root(stored: &'a Value, own: &'a Value, others: &'a [Manager]) -> Self {
        Self {
            stored,
            own,
            others: others.iter().map(|other| (other, &other.fields)).collect(),
            name: "",
            path: String::new(),
            is_cut: false,
        }
    }

    fn member(&self, key: &'a str) -> Self {
        let others = self.others.iter().map(|(who, fields)| (*who, &fields[key]));
        let is_cut = self.is_cut || key == "value";
        Self {
            stored: &self.stored[key],
            own: &self.own[key],
            others: others.filter(|(_, fields)| !fields.is_null()).collect(),
            name: key,
            path: match self.path.as_str() {
                path if is_cut => path.to_owned(),
                "" => key.to_owned(),
                path => format!("{path}.{key}"),
            },
            is_cut,
        }
    }

    /// Its stored items, each with its values for `keys`.
    fn items(&self, keys: &[&str], is_named: bool) -> Vec<(Vec<&'a Value>, Self)> {
        let own = by_key(self.own, keys);
        let others = self.others.iter();
        let others: Vec<_> = others
            .map(|(who, list)| (*who, by_key(list, keys)))
            .collect();
        let is_cut = self.is_cut || !is_named;
        let stored = self.stored.as_array().into_iter().flatten();
        let items = stored.map(|stored| {
            let key = key_of(stored, keys);
            let theirs = others
                .iter()
                .filter_map(|(who, items)| Some((*who, *items.get(&key)?)));
            let mut path = self.path.clone();
            if !is_cut {
                path += &format!("[{}={}]", keys[0], json::text(stored, keys[0]));
            }
            let item = Self {
                stored,
                own: own.get(&key).copied().unwrap_or(&Value::Null),
                others: theirs.collect(),
                name: "",
                path,
                is_cut,
            };
            (key, item)
        });
        items.collect()
    }

    /// Whether the last apply had it, or the next one claims it.
    fn is_the_appliers(&self) -> bool {
        !self.own.is_null() || self.others.iter().any(|(who, _)| who.is_taken_over)
    }

    fn lasting_others(&self) -> impl Iterator<Item = &'a Value> {
        let lasting = self.others.iter().filter(|(who, _)| !who.is_taken_over);
        lasting.map(|(_, fields)| *fields)
    }
}

impl Merge<'_> {
    /// What is stored once `file` is applied to a field that exists.
    pub fn field(&mut self, field: &Field, file: &Value) -> Value {
        match (field.stored, file) {
            (Value::Object(_), Value::Object(members)) => self.map(field, members).into(),
            (Value::Array(_), Value::Array(items)) if self.list_keys(field).is_some() => {
                self.keyed_list(field, items).into()
            }
            (stored, _) if stored == file || self.is_filled_in(field, file) => stored.clone(),
            _ => {
                self.note_edit(field, true);
                file.clone()
            }
        }
    }

    fn map(&mut self, field: &Field, file: &Map<String, Value>) -> Map<String, Value> {
        let mut merged = Map::new();
        for (key, wanted) in file {
            let member = field.member(key);
            if field.stored.get(key).is_some() {
                merged.insert(key.clone(), self.field(&member, wanted));
            } else if !is_dropped_by_storage(&member, wanted) {
                merged.insert(key.clone(), wanted.clone());
            }
        }
        let stored = field.stored.as_object().into_iter().flatten();
        for (key, _) in stored.filter(|(key, _)| !file.contains_key(*key)) {
            let kept = self.left_out(&field.member(key));
            merged.extend(kept.map(|kept| (key.clone(), kept)));
        }
        merged
    }

    /// What stays of a field that the file lacks. If the applier had it and nobody else has any of
    /// it, it goes whole, with the defaults in it.
    fn left_out(&mut self, field: &Field) -> Option<Value> {
        if !field.is_the_appliers() {
            self.note_edit(field, false);
            return Some(field.stored.clone());
        }
        if self.apply == Apply::Client || field.lasting_others().next().is_none() {
            if field.own.is_null() {
                self.note_edit(field, true);
            }
            return None;
        }
        let rest = match field.stored {
            Value::Object(_) => self.map(field, &Map::new()).into(),
            Value::Array(_) if self.list_keys(field).is_some() => {
                self.keyed_list(field, &[]).into()
            }
            shared => return Some(shared.clone()),
        };
        Some(rest).filter(|rest| !json::is_empty(rest))
    }

    /// The file's items in its order, and each item that stays after the one that it followed.
    fn keyed_list(&mut self, field: &Field, file: &[Value]) -> Vec<Value> {
        let keys = self.list_keys(field).expect("the caller has checked");
        let is_named = self.built_in_keys(field).is_some();
        let stored = field.items(&keys, is_named);
        let wanted: HashSet<_> = file.iter().map(|item| key_of(item, &keys)).collect();
        let mut staying: HashMap<_, Vec<_>> = HashMap::new();
        let mut previous = None;
        for (key, item) in &stored {
            if wanted.contains(key) {
                previous = Some(key.clone());
            } else if let Some(kept) = self.item_left_out(item, &keys) {
                staying.entry(previous.clone()).or_default().push(kept);
            }
        }
        let stored: HashMap<_, _> = stored.iter().map(|(key, item)| (key, item)).collect();
        // The order of variables means nothing, and messages find the file's by their positions.
        let is_ordered = field.name != "variables";
        let mut merged = staying.remove(&None).unwrap_or_default();
        let mut last = Vec::new();
        if !is_ordered {
            last = std::mem::take(&mut merged);
        }
        for wanted in file {
            let key = key_of(wanted, &keys);
            merged.push(match stored.get(&key) {
                Some(item) => self.field(item, wanted),
                None => wanted.clone(),
            });
            let following = staying.remove(&Some(key)).unwrap_or_default();
            if is_ordered {
                merged.extend(following);
            } else {
                last.extend(following);
            }
        }
        merged.append(&mut last);
        merged
    }

    /// An item of the applier's goes even if others have set fields in it, unless one added it too.
    fn item_left_out(&mut self, item: &Field, keys: &[&str]) -> Option<Value> {
        if item.own.is_null() {
            return self.left_out(item);
        }
        item.lasting_others()
            .find(|theirs| theirs.get(WHOLE_ITEM).is_some())?;
        let key = keys
            .iter()
            .map(|key| ((*key).to_owned(), item.stored[key].clone()));
        Some(self.map(item, &key.collect()).into())
    }

    /// The fields by which a list's items are paired. `None` if an apply replaces it whole.
    fn list_keys<'f>(&self, field: &Field<'f>) -> Option<Vec<&'f str>> {
        if self.apply == Apply::Client {
            return None;
        }
        if let Some(keys) = self.built_in_keys(field) {
            return Some(keys.to_vec());
        }
        let skeletons = field.others.iter().map(|(_, fields)| *fields);
        let mut skeletons = skeletons.chain([field.own]);
        let keys = skeletons.find_map(|list| list[0][ITEM_KEY].as_array())?;
        Some(keys.iter().filter_map(Value::as_str).collect())
    }

    /// The `x-kubernetes-list-map-keys` of Cluster API's own CRDs.
    fn built_in_keys(&self, field: &Field) -> Option<&'static [&'static str]> {
        if field.is_cut {
            return None;
        }
        match (self.kind, field.name) {
            ("Cluster", "variables" | "overrides" | "machineDeployments" | "machinePools") => {
                Some(&["name"])
            }
            ("ClusterClass", "machineDeployments" | "machinePools") => Some(&["class"]),
            _ => None,
        }
    }

    /// A last-applied annotation has values, and so says whether the file changed.
    fn is_filled_in(&self, field: &Field, file: &Value) -> bool {
        let is_providers = !matches!(self.kind, "Cluster" | "ClusterClass");
        let is_untold = field.own.is_null() || *field.own == true;
        let is_kept = match self.keeps {
            FilledIn::Nothing => false,
            FilledIn::Strings => file.is_string(),
            FilledIn::StringsAndLists => true,
        };
        is_providers && fills_in(field.stored, file) && (field.own == file || is_untold && is_kept)
    }

    fn note_edit(&mut self, field: &Field, undone: bool) {
        let Some(below_spec) = field.path.strip_prefix("spec.") else {
            return;
        };
        if CONTROLLER_FIELDS
            .iter()
            .any(|own| below_spec.starts_with(own))
        {
            return;
        }
        let people = field
            .others
            .iter()
            .filter(|(who, _)| !is_controller(&who.name));
        for (who, _) in people {
            let edit = ManualEdit {
                object: self.object.into(),
                path: field.path.clone(),
                manager: who.name.clone(),
                undone,
            };
            if self.edits.last() != Some(&edit) {
                self.edits.push(edit);
            }
        }
    }
}

/// The controllers of Cluster API and its providers are all built as a program called `manager`.
fn is_controller(manager: &str) -> bool {
    manager == "manager" || manager.starts_with("capi-") || manager.ends_with("controller-manager")
}

/// A null is never stored, and neither is an empty value that was applied before and is not there.
fn is_dropped_by_storage(member: &Field, wanted: &Value) -> bool {
    let was_applied = *member.own == true || member.own == wanted;
    wanted.is_null() || is_zero(wanted) && was_applied && member.others.is_empty()
}

/// Whether `stored` has all that `file` has, and more only where that is blank.
fn fills_in(stored: &Value, file: &Value) -> bool {
    match (stored, file) {
        (_, Value::Null) => true,
        (Value::String(_), Value::String(text)) if text.is_empty() => true,
        (Value::Object(_), Value::Object(members)) => members
            .iter()
            .all(|(key, member)| fills_in(&stored[key], member)),
        (Value::Array(stored), Value::Array(file)) => {
            stored.len() == file.len() && stored.iter().zip(file).all(|(a, b)| fills_in(a, b))
        }
        _ => stored == file,
    }
}

fn key_of<'v>(item: &'v Value, keys: &[&str]) -> Vec<&'v Value> {
    keys.iter().map(|key| &item[key]).collect()
}

fn by_key<'v>(list: &'v Value, keys: &[&str]) -> HashMap<Vec<&'v Value>, &'v Value> {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| (key_of(item, keys), item)).collect()
}
