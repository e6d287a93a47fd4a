//! The part of a real object that the topology controller has a say in.
//!
//! The controller applies server-side. So it changes a field only if it wants another value there,
//! or if it set the field before and no longer wants it. All else is a default or another's.

use std::borrow::Cow;

use capiwasm_protocol::Role;
use serde_json::{Map, Value};

use super::ownership::{self, TOPOLOGY_MANAGER};
use super::{LiveCluster, marks};
use crate::kubeadm;

const REFERENCE_VERSION: &str = "/spec/machineTemplate/infrastructureRef/apiVersion";

impl<'a> LiveCluster<'a> {
    /// A role's real object, with only the fields that one of `renders` has or that the controller
    /// owns. It equals the first render unless it has drifted. `None` if it was not read, or is in an
    /// API version that cannot be converted.
    pub fn as_managed(&self, role: &Role, renders: &[&Value]) -> Option<Value> {
        let rendered = renders.first()?;
        let real = self.in_version_of(role, rendered)?;
        let mut owned = ownership::fields_of(&real, TOPOLOGY_MANAGER);
        marks::remove(&mut owned, marks::is_of_a_tool);
        if let Some(Value::Object(metadata)) = owned.get_mut("metadata") {
            metadata.retain(|key, _| key == "labels" || key == "annotations");
        }
        let projection = Projection {
            // The kubeadm kinds have no defaults in their lists that a comparison does not know.
            takes_lists_whole: kubeadm::Kind::of(rendered).is_some(),
            ignores_filled_blanks: kubeadm::Kind::of(rendered).is_none()
                && !role.stays_a_template(),
        };
        let mut managed = projection.of(&real, renders, &owned);
        // A v1beta2 reference has no version, so conversion makes one up for a reader of v1beta1.
        if let Some(read) = managed.pointer_mut(REFERENCE_VERSION)
            && let Some(sent) = rendered.pointer(REFERENCE_VERSION)
        {
            read.clone_from(sent);
        }
        Some(managed)
    }

    pub(super) fn in_version_of(&self, role: &Role, rendered: &Value) -> Option<Cow<'a, Value>> {
        let versions = *self.objects.get(role)?;
        let same = versions
            .iter()
            .find(|real| real["apiVersion"] == rendered["apiVersion"]);
        if let Some(real) = same {
            return Some(Cow::Borrowed(real));
        }
        let kind = kubeadm::Kind::of(&versions[0])?;
        let version = kubeadm::Version::of(rendered)?;
        Some(Cow::Owned(kubeadm::read_as(kind, &versions[0], version)))
    }
}

struct Projection {
    takes_lists_whole: bool,
    /// A provider's webhook or controller fills in an empty string of an object. A template's copy
    /// is made from one that is filled in already.
    ignores_filled_blanks: bool,
}

impl Projection {
    fn of(&self, real: &Value, renders: &[&Value], owned: &Value) -> Value {
        match real {
            Value::Object(members)
                if owned.is_object() || renders.iter().any(|one| one.is_object()) =>
            {
                self.of_map(members, renders, owned).into()
            }
            Value::Array(items) if !self.takes_lists_whole => self.of_list(items, renders).into(),
            _ => self.of_leaf(real, renders[0]).clone(),
        }
    }

    fn of_leaf<'v>(&self, real: &'v Value, rendered: &'v Value) -> &'v Value {
        if self.ignores_filled_blanks && rendered == "" {
            rendered
        } else {
            real
        }
    }

    fn of_map(
        &self,
        real: &Map<String, Value>,
        renders: &[&Value],
        owned: &Value,
    ) -> Map<String, Value> {
        let mut projected = Map::new();
        for (key, member) in real {
            let is_rendered = renders.iter().any(|render| render.get(key).is_some());
            if is_rendered || owned.get(key).is_some() {
                let below: Vec<_> = renders.iter().map(|render| &render[key]).collect();
                projected.insert(key.clone(), self.of(member, &below, &owned[key]));
            }
        }
        // Conversion and the CRD drop what is empty.
        for (key, wanted) in renders[0].as_object().into_iter().flatten() {
            if !real.contains_key(key) && is_zero(wanted) {
                projected.insert(key.clone(), wanted.clone());
            }
        }
        projected
    }

    /// A webhook may fill in fields of a list's items, and the list's owner then seems to have them.
    fn of_list(&self, real: &[Value], renders: &[&Value]) -> Vec<Value> {
        if renders[0].as_array().map(Vec::len) != Some(real.len()) {
            return real.to_vec();
        }
        let items = real.iter().enumerate().map(|(index, item)| {
            let below: Vec<_> = renders.iter().map(|render| &render[index]).collect();
            self.of(item, &below, &Value::Null)
        });
        items.collect()
    }
}

/// Whether Go's `omitempty` would leave it out, or all that is in it.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_zero),
    }
}
