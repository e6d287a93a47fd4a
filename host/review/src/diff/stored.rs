//! An object of both sides, in the form in which the two are compared.

use capiwasm_fields::{Difference, Sides, Step, differences, differences_with};
use capiwasm_manifest::json;
use capiwasm_profile::{Absence, Failed, Kind, Update};
use capiwasm_protocol::Role;
use capiwasm_topology::kubeadm::keep_timeouts;
use capiwasm_topology::provider::{names_of, spec_keys, spec_of};
use capiwasm_topology::{Crds, Rendered};
use serde_json::Value;

use super::kubeadm;

/// The controller's notes to itself. A renamed template changes the first and nothing else.
const BOOKKEEPING: [&str; 2] = [
    "cluster.x-k8s.io/cloned-from-name",
    "topology.internal.cluster.x-k8s.io/upgrade-step",
];

/// Two objects, less all that cannot make them differ once both are stored.
pub struct Stored<'a> {
    pub role: Role,
    pub objects: Sides<Value>,
    pub profile: Result<Kind<'a>, Absence>,
    /// The profile's defaults that could not be computed.
    pub failures: Vec<Failed>,
}

impl<'a> Stored<'a> {
    /// Both sides must have the role.
    pub fn new(role: Role, sides: Sides<&'a Rendered>, crds: &Crds) -> Self {
        let sent = sides.map(|side| &side.objects[&role]);
        let mut objects = sent.map(|object| by_its_crd(object.clone(), crds));
        let profile = sides.new.class().profile_of(sent.new);
        let mut failures = Vec::new();
        if let Ok(kind) = &profile {
            failures = apply_profile(kind, &role, &mut objects);
            // The API server applies a CRD's defaults again to what a webhook has added.
            objects = objects.map(|object| by_its_crd(object, crds));
        }
        let is_kubeadm = sides.new.kubeadm_kind(&role).is_some();
        if is_kubeadm {
            keep_timeouts(&objects.old, &mut objects.new);
        }
        let objects = Sides {
            old: comparable(&role, objects.old, sent.new, is_kubeadm, crds),
            new: comparable(&role, objects.new, sent.old, is_kubeadm, crds),
        };
        Self {
            role,
            objects,
            profile,
            failures,
        }
    }

    pub fn objects(&self) -> Sides<&Value> {
        Sides {
            old: &self.objects.old,
            new: &self.objects.new,
        }
    }

    pub fn differences(&self) -> Vec<Difference> {
        let Sides { old, new } = self.objects();
        // Cluster API compares a template itself, and to it every order counts.
        let (Ok(kind), false) = (&self.profile, self.role.stays_a_template()) else {
            return differences(old, new);
        };
        differences_with(old, new, &|steps| match steps {
            [Step::Key(key), below @ ..] if key == "spec" => kind.pairing(below),
            _ => None,
        })
    }
}

/// As the API server stores it: without unknown fields, and with the defaults of its CRD.
pub fn by_its_crd(mut object: Value, crds: &Crds) -> Value {
    if let Some(schema) = crds.schema_of(&object) {
        schema.prune(&mut object);
        schema.apply_defaults(&mut object);
    }
    object
}

fn apply_profile(kind: &Kind, role: &Role, objects: &mut Sides<Value>) -> Vec<Failed> {
    let update = if role.stays_a_template() {
        Update::Rotation
    } else {
        Update::Object
    };
    let sent = Sides {
        old: spec_of(&objects.old),
        new: spec_of(&objects.new),
    };
    let (specs, failures) = kind.stored(sent, update, &names_of(&objects.new));
    let path = spec_keys(&objects.new).join(".");
    // An object whose `spec` is no object is compared as it is.
    _ = json::set(&mut objects.old, &path, specs.old);
    _ = json::set(&mut objects.new, &path, specs.new);
    failures
}

fn comparable(
    role: &Role,
    mut object: Value,
    other: &Value,
    is_kubeadm: bool,
    crds: &Crds,
) -> Value {
    drop_bookkeeping(&mut object);
    if *role == Role::Cluster {
        sort_variables(&mut object["spec"]["topology"]);
    }
    match kubeadm::Kind::of(&object).filter(|_| is_kubeadm) {
        Some(kind) => object = kubeadm::comparable(kind, &object, other),
        None if crds.converts_without_webhook(&object) => {
            object["apiVersion"] = json::group(&object).into();
        }
        None => {}
    }
    object
}

fn drop_bookkeeping(object: &mut Value) {
    let path = "metadata.annotations";
    if let Some(Value::Object(annotations)) = json::get_mut(object, path)
        && BOOKKEEPING.iter().any(|key| annotations.contains_key(*key))
    {
        annotations.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
        json::remove_if(object, path, json::is_empty);
    }
}

/// The order of variables means nothing, and depends on which of them were defaulted.
fn sort_variables(value: &mut Value) {
    for item in value.as_array_mut().into_iter().flatten() {
        sort_variables(item);
    }
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match member {
            Value::Array(list) if key == "variables" || key == "overrides" => {
                list.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
            }
            _ => sort_variables(member),
        }
    }
}
