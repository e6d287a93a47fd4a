//! One file, and what is stored before and after it is applied.

use capiwasm_manifest::{Diagnostic, Document};
use serde_json::{Value, json};

use super::merge::{CONTROLLER_FIELDS, Field, FilledIn, Merge};
use super::ownership::{Method, Owners};
use super::{ManualEdit, ObjectKey, marks, versions};
use crate::api::{self, Resource, WORKER_KINDS, pool_list};
use crate::{Apply, Environment, Report, emptied, json, provider};

pub struct Applied {
    /// `None` if the object is new.
    pub before: Option<Document>,
    pub after: Document,
    /// What is stored if each doubtful field came from the file. In `after`, none did.
    pub other_reading: Option<Document>,
    pub edits: Vec<ManualEdit>,
    /// What comes of the objects that a server-side apply empties.
    pub of_emptied: Vec<Diagnostic>,
}

/// One way to read a stored object whose past is not fully known.
struct Reading {
    /// The skeleton of the last file.
    own: Value,
    apply: Apply,
    keeps: FilledIn,
}

/// What is known of the defaults that an object is stored with.
#[derive(Clone, Copy, PartialEq)]
enum Defaults {
    /// A render fills in all of them.
    BuiltIn,
    /// Its profile says that the provider makes up a value for a string that the file leaves blank.
    Generated,
    /// A render may fill in some.
    Unknown,
}

impl Defaults {
    fn of(file: &Value, environment: &Environment) -> Self {
        if environment.kubeadm_kind(file).is_some() {
            return Self::BuiltIn;
        }
        match provider::find(&environment.profiles, file) {
            Ok(kind) if !kind.regenerated(provider::spec_of(file)).is_empty() => Self::Generated,
            _ => Self::Unknown,
        }
    }
}

impl Applied {
    pub fn created(mut file: Document) -> Self {
        if file.kind().ends_with("Template") {
            marks::remove(&mut file.value, marks::is_of_a_tool);
        }
        Self {
            before: None,
            after: file,
            other_reading: None,
            edits: Vec::new(),
            of_emptied: Vec::new(),
        }
    }

    pub fn over(
        stored: &Document,
        file: Document,
        environment: &Environment,
        apply: Option<Apply>,
    ) -> Self {
        let namespace = &environment.namespace;
        // Nothing is known of an object that cannot be read, so it adds nothing to the file.
        let Some(value) = comparable(stored, namespace) else {
            return Self::replacing(stored.clone(), Self::created(file).after);
        };
        let before = Document {
            value,
            origin: stored.origin.clone(),
        };
        // An edited export says all that is to be stored.
        if file.is_stored() {
            return Self::replacing(before, stored_form(&file, namespace));
        }
        // A file that is refused stays as it is written, for the messages. One in another API
        // version has other fields.
        let Some(wanted) = comparable(&file, namespace)
            .filter(|wanted| wanted["apiVersion"] == before.value["apiVersion"])
        else {
            return Self::replacing(before, Self::created(file).after);
        };

        let owners = Owners::of(&stored.value, &wanted);
        let defaults = Defaults::of(&wanted, environment);
        let object = ObjectKey::of(stored, namespace).to_string();
        let [(mut after, edits), (mut other, _)] =
            readings(&owners, &before.value, apply, defaults)
                .map(|reading| reading.merge(&object, &before.value, &wanted, &owners));

        let mut of_emptied = Vec::new();
        if is_server_side(&owners, apply) {
            of_emptied = emptied::refusals(&file, &before.value, &after, environment);
            emptied::null_in_variables(&before.value, &mut other);
            for path in emptied::null_in_variables(&before.value, &mut after) {
                of_emptied.push(emptied::warning_of_variable(&path).at(file.locate(&path)));
            }
        }

        let is_unchanged = after == before.value;
        let other_reading = (other != after).then(|| with_value(&file, other, &wanted));
        let after = with_value(&file, after, &wanted);
        Self {
            // The file's text has the places of fields, and says which values are secret.
            before: Some(if is_unchanged { after.clone() } else { before }),
            after,
            other_reading,
            edits,
            of_emptied,
        }
    }

    fn replacing(before: Document, after: Document) -> Self {
        Self {
            before: Some(before),
            after,
            other_reading: None,
            edits: Vec::new(),
            of_emptied: Vec::new(),
        }
    }
}

impl Reading {
    fn merge(
        mut self,
        object: &str,
        stored: &Value,
        file: &Value,
        owners: &Owners,
    ) -> (Value, Vec<ManualEdit>) {
        forget_what_comes_back(&mut self.own, file);
        let mut merge = Merge {
            apply: self.apply,
            object,
            kind: json::text(file, "kind"),
            keeps: self.keeps,
            edits: Vec::new(),
        };
        // Labels are merged one by one even if the file has none, since the tool sends its own.
        let mut file = file.clone();
        for section in api::SECTIONS {
            _ = json::object(&mut file, &format!("metadata.{section}"));
        }
        let mut merged = merge.field(&Field::root(stored, &self.own, &owners.others), &file);
        marks::remove(&mut merged, |_| false);
        (merged, merge.edits)
    }
}

/// Helm 3 and `kubectl edit` keep others' fields too, but leave no null.
fn is_server_side(owners: &Owners, apply: Option<Apply>) -> bool {
    let last = owners.applier.as_ref().map(|applier| applier.method);
    apply.map_or(last == Some(Method::ServerSide), |apply| {
        apply == Apply::Server
    })
}

/// The reading that keeps most of the stored object, and the one that keeps least.
fn readings(
    owners: &Owners,
    stored: &Value,
    apply: Option<Apply>,
    defaults: Defaults,
) -> [Reading; 2] {
    let (most, least) = match &owners.applier {
        Some(applier) => (applier.fields.clone(), applier.fields.clone()),
        None => (surely_written(stored, defaults), stored.clone()),
    };
    let (gentler, harsher) = match (apply, owners.applier.as_ref().map(|one| one.method)) {
        (Some(chosen), _) => (chosen, chosen),
        (None, Some(Method::ClientSide)) => (Apply::Client, Apply::Client),
        // Helm 3 sends a list only if the chart changed it, and then whole.
        (None, Some(Method::Update)) => (Apply::Server, Apply::Client),
        (None, Some(Method::ServerSide) | None) => (Apply::Server, Apply::Server),
    };
    let (keeps_most, keeps_least) = match defaults {
        Defaults::BuiltIn => (FilledIn::Nothing, FilledIn::Nothing),
        Defaults::Generated => (FilledIn::StringsAndLists, FilledIn::Strings),
        Defaults::Unknown => (FilledIn::StringsAndLists, FilledIn::Nothing),
    };
    [
        Reading {
            own: most,
            apply: gentler,
            keeps: keeps_most,
        },
        Reading {
            own: least,
            apply: harsher,
            keeps: keeps_least,
        },
    ]
}

/// The skeleton of the fields that no webhook or controller would have added.
fn surely_written(stored: &Value, defaults: Defaults) -> Value {
    let mut own = stored.clone();
    json::take(&mut own, "metadata");
    match json::text(stored, "kind") {
        "ClusterClass" => {}
        "Cluster" => {
            json::take(&mut own, "spec.paused");
            json::take(&mut own, "spec.topology.variables");
            if let Some(control_plane) = json::get_mut(&mut own, "spec.topology.controlPlane") {
                forget_override_values(control_plane);
            }
            for list in WORKER_KINDS.map(pool_list) {
                let pools = json::items_mut(&mut own, &format!("spec.topology.{list}"));
                pools.iter_mut().for_each(forget_override_values);
            }
        }
        _template => {
            // A provider's webhook may have added any field, unless we know all of its defaults.
            if defaults != Defaults::BuiltIn {
                json::take(&mut own, "spec");
            }
        }
    }
    own
}

/// An override is always written, but its value may have defaults in it.
fn forget_override_values(machines: &mut Value) {
    for item in json::items_mut(machines, "variables.overrides") {
        json::take(item, "value");
    }
}

/// Takes out of the applier's fields those that its tool or a controller writes again at once.
fn forget_what_comes_back(own: &mut Value, file: &Value) {
    marks::remove(own, marks::comes_back);
    json::take(own, "metadata.uid");
    json::take(own, "metadata.managedFields");
    if file["kind"] == "Cluster" {
        for field in CONTROLLER_FIELDS {
            json::take(own, &format!("spec.{field}"));
        }
    }
}

/// The file with the merged value. It stays as it is written if the merge adds nothing to `wanted`,
/// so that messages about a v1beta1 file name its own fields.
fn with_value(file: &Document, merged: Value, wanted: &Value) -> Document {
    if versions::is_converted(wanted) && merged == *wanted {
        return file.clone();
    }
    Document {
        value: merged,
        origin: file.origin.clone(),
    }
}

/// A stored object with only what a file could say of it.
pub fn stored_form(stored: &Document, namespace: &str) -> Document {
    Document {
        value: comparable(stored, namespace).unwrap_or_else(|| stored.value.clone()),
        origin: stored.origin.clone(),
    }
}

/// An object without its status and the API server's metadata, and a Cluster or class in v1beta2.
/// `None` if it is refused.
///
/// Only a Cluster keeps the marks of tools, since patches can read its labels. On a template they
/// would reach every copy, and a template with a new name would seem to lose them.
fn comparable(object: &Document, namespace: &str) -> Option<Value> {
    let mut report = Report::default();
    let namespace = object.namespace().unwrap_or(namespace);
    let mut value = if versions::is_converted(&object.value) {
        Resource::read(object, namespace, &mut report)?.value
    } else if object.value["metadata"].is_object() {
        Resource::template(object, namespace, &mut report).value
    } else {
        return None;
    };
    let is_v1beta1 = object.api_version() == api::V1BETA1;
    if versions::is_converted(&value)
        && (is_v1beta1 || api::is_converted_from_v1beta1(&object.value))
    {
        // The result is read again, and must not then be held to the schema of v1beta2.
        value["metadata"]["managedFields"] = json!([{"apiVersion": api::V1BETA1}]);
    }
    if object.kind() == "Cluster" {
        api::drop_tool_annotations(&mut value);
    } else {
        json::take(&mut value, "metadata.uid");
        marks::remove(&mut value, marks::is_of_a_tool);
    }
    Some(value)
}
