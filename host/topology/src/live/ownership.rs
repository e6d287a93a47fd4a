//! Who set which fields of a stored object.
//!
//! A set of fields is kept as a *skeleton*: a JSON value shaped like the object, in which only the
//! presence of a field counts. A last-applied annotation is one as it is, and `managedFields` is
//! converted to one.

use serde_json::{Map, Value};

use super::versions;
use crate::{api, json};

/// In the skeleton of a list's item, the fields by which the list pairs its items.
pub const ITEM_KEY: &str = "$key";

/// Marks an item that a manager has as such, and not only some fields of.
pub const WHOLE_ITEM: &str = "$item";

/// It removes what kubectl has added to an object. See `ApplyCleanupOptions` in Flux's kustomize-controller.
const FLUX: &str = "kustomize-controller";

/// `TopologyManagerName` in Cluster API.
pub const TOPOLOGY_MANAGER: &str = "capi-topology";

/// The fields of one manager.
#[derive(Clone, Debug)]
pub struct Manager {
    pub name: String,
    pub fields: Value,
    pub method: Method,
    /// Whether the next apply takes its fields for the applier's own.
    pub is_taken_over: bool,
}

/// How a manager writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// Helm 3, `kubectl create`, `kubectl edit` or a controller.
    Update,
    /// `kubectl apply` and its like. The fields are the last file itself.
    ClientSide,
    ServerSide,
}

/// The managers of one object.
pub struct Owners {
    /// The one that applied the file, if that is known.
    pub applier: Option<Manager>,
    pub others: Vec<Manager>,
}

impl Owners {
    /// `file` is in the API version of the result. Its applier is the manager that has most of its fields.
    pub fn of(stored: &Value, file: &Value) -> Self {
        let mut managers = Vec::new();
        for entry in entries(stored).filter(|entry| !wrote_last_applied(entry)) {
            let method = match json::text(entry, "operation") {
                "Apply" => Method::ServerSide,
                _ => Method::Update,
            };
            let fields = skeleton(&entry["fieldsV1"]);
            let fields = in_version(fields, json::text(entry, "apiVersion"), file);
            match fields {
                Some(fields) => managers.push(Manager::new(entry, fields, method)),
                // Whatever is left would be taken for the applier.
                None if entry["fieldsV1"].get("f:spec").is_some() && method != Method::Update => {
                    return Self::unknown();
                }
                None => {}
            }
        }
        if let Some(last) = last_applied(stored) {
            let written_as = json::text(&last, "apiVersion").to_owned();
            match in_version(last, &written_as, file) {
                Some(fields) => {
                    managers.push(Manager::new(&Value::Null, fields, Method::ClientSide))
                }
                None => return Self::unknown(),
            }
        }
        Self::with_applier(managers, file)
    }

    fn unknown() -> Self {
        Self {
            applier: None,
            others: Vec::new(),
        }
    }

    fn with_applier(mut others: Vec<Manager>, file: &Value) -> Self {
        let ranks = others.iter().map(|manager| {
            (
                shared(&manager.fields["spec"], &file["spec"]),
                manager.method,
            )
        });
        let best = ranks.enumerate().max_by_key(|(_, rank)| *rank);
        let Some((position, _)) = best.filter(|(_, (shared, _))| *shared > 0) else {
            return Self::unknown();
        };
        let applier = others.remove(position);
        // Server-side apply keeps an annotation up to date that it finds, for the same file.
        others.retain(|other| other.method != Method::ClientSide);
        for other in &mut others {
            other.is_taken_over = applier.name == FLUX && other.name.starts_with("kubectl");
        }
        Self {
            applier: Some(applier),
            others,
        }
    }
}

impl Manager {
    fn new(entry: &Value, fields: Value, method: Method) -> Self {
        Self {
            name: json::text(entry, "manager").into(),
            fields,
            method,
            is_taken_over: false,
        }
    }
}

/// The fields that a manager has applied to an object, if it did so in the object's API version.
pub fn fields_of(object: &Value, manager: &str) -> Value {
    let own = entries(object).find(|entry| {
        entry["manager"] == manager
            && entry["operation"] == "Apply"
            && entry["apiVersion"] == object["apiVersion"]
    });
    own.map_or(Value::Null, |entry| skeleton(&entry["fieldsV1"]))
}

/// A move to server-side apply leaves the annotation behind, so that alone does not tell.
pub fn was_applied_client_side(stored: &Value) -> bool {
    stored["metadata"]["annotations"][api::LAST_APPLIED].is_string()
        && !entries(stored).any(is_users_server_side_apply)
}

/// The topology controller applies server-side too, but only its own fields.
fn is_users_server_side_apply(entry: &Value) -> bool {
    entry["operation"] == "Apply"
        && entry["fieldsV1"].get("f:spec").is_some()
        && entry["manager"] != TOPOLOGY_MANAGER
}

fn entries(object: &Value) -> impl Iterator<Item = &Value> {
    let all = json::items(object, "metadata.managedFields").iter();
    all.filter(|entry| entry["subresource"] != "status")
}

/// Such a manager has the annotation's fields, and the defaults of the CRD besides.
fn wrote_last_applied(entry: &Value) -> bool {
    let annotations = &entry["fieldsV1"]["f:metadata"]["f:annotations"];
    entry["operation"] != "Apply"
        && annotations
            .get(format!("f:{}", api::LAST_APPLIED))
            .is_some()
}

fn last_applied(stored: &Value) -> Option<Value> {
    let text = stored["metadata"]["annotations"][api::LAST_APPLIED].as_str()?;
    serde_json::from_str(text).ok().filter(Value::is_object)
}

/// Fields that were written in one API version, in that of `file`. `None` if only a provider could tell.
fn in_version(mut fields: Value, written_as: &str, file: &Value) -> Option<Value> {
    if written_as == json::text(file, "apiVersion") {
        return Some(fields);
    }
    if written_as != api::V1BETA1 || !versions::is_converted(file) {
        return None;
    }
    versions::move_to_v1beta2(json::text(file, "kind"), &mut fields);
    Some(fields)
}

/// See `SerializePathElement` in structured-merge-diff. A list that is a set counts as one field.
fn skeleton(fields: &Value) -> Value {
    let mut members = Map::new();
    let mut items = Vec::new();
    for (element, below) in fields.as_object().into_iter().flatten() {
        if let Some(name) = element.strip_prefix("f:") {
            members.insert(name.into(), skeleton(below));
        } else if let Some(key) = element.strip_prefix("k:") {
            items.extend(item_skeleton(key, below));
        }
    }
    if !items.is_empty() {
        items.into()
    } else if !members.is_empty() {
        members.into()
    } else {
        true.into()
    }
}

fn item_skeleton(key: &str, fields: &Value) -> Option<Value> {
    let key: Map<String, Value> = serde_json::from_str(key).ok()?;
    let mut item = match skeleton(fields) {
        Value::Object(members) => members,
        _ => Map::new(),
    };
    if item.is_empty() || fields.get(".").is_some() {
        item.insert(WHOLE_ITEM.into(), true.into());
    }
    item.insert(ITEM_KEY.into(), key.keys().cloned().collect());
    item.extend(key);
    Some(item.into())
}

/// How many of a file's fields a skeleton has. A list counts as one.
fn shared(skeleton: &Value, file: &Value) -> usize {
    match (skeleton, file) {
        (Value::Null, _) | (_, Value::Null) => 0,
        (Value::Object(_), Value::Object(members)) => {
            let below = members
                .iter()
                .map(|(key, member)| shared(&skeleton[key], member));
            1 + below.sum::<usize>()
        }
        _ => 1,
    }
}
