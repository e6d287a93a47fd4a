//! The result of a render.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capiwasm_protocol::{Request, Role};
use serde_json::{Map, Value};

use crate::patching::Templates;
use crate::{Class, Cluster, ExternalPatch, Observed, Provenance, Refusal, Report, json};

/// A Cluster's objects, as the topology controller would apply them.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// Each object by its role, the Cluster included.
    pub objects: BTreeMap<Role, Value>,
    /// Warnings, calls and what each patch did.
    pub report: Report,
    /// Where each field came from, if an explanation was asked for.
    pub provenance: Option<Provenance>,
    /// What the real objects say, if the render stands for a Cluster that exists and they were read.
    pub observed: Observed,
    pub(crate) cluster: Cluster,
    pub(crate) class: Arc<Class>,
    pub(crate) templates: Templates,
    pub(crate) uid: String,
}

impl Rendered {
    /// Whether nothing is known that could make the controller's result differ.
    pub fn is_exact(&self) -> bool {
        self.report.doubts.is_empty()
    }

    /// Whether the control planes of two renders have the same machine settings under either contract.
    ///
    /// The objects alone do not show that: a patch that the controller undoes under one contract takes
    /// effect under the other. So the patched templates are compared too.
    pub fn has_same_machine_settings(&self, other: &Self) -> bool {
        self.machine_settings().eq(other.machine_settings())
    }

    /// The fields of `machineTemplate` in the patched template and then in the object. `metadata` is
    /// left out, since both contracts have it at the same path.
    fn machine_settings(&self) -> impl Iterator<Item = Vec<(&String, &Value)>> {
        let role = Role::ControlPlane(None);
        let item = self
            .templates
            .position(&role)
            .map(|position| &self.templates.items[position]);
        let patched =
            item.and_then(|item| json::get(&item.template, "spec.template.spec.machineTemplate"));
        let object = self
            .objects
            .get(&role)
            .and_then(|object| json::get(object, "spec.machineTemplate"));
        [patched, object].into_iter().map(|settings| {
            let fields = settings.and_then(Value::as_object).into_iter().flatten();
            fields.filter(|(key, _)| *key != "metadata").collect()
        })
    }

    /// Refuses the Cluster if it breaks a [rule](crate::Rule) whose level is `error`.
    ///
    /// The controller knows nothing of those rules, so the live side of an update skips this.
    pub fn enforce_rules(self) -> Result<Self, Refusal> {
        if self.report.has_errors() {
            return Err(Refusal {
                report: self.report,
            });
        }
        Ok(self)
    }

    /// The Cluster as the webhook stores it, with its variables and overrides defaulted.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Its class.
    pub fn class(&self) -> &Arc<Class> {
        &self.class
    }

    /// Every variable as the templates of a role see it: defaulted, overridden, and with `builtin`.
    pub fn variables(&self, role: &Role) -> Map<String, Value> {
        let owner = role.owner();
        let item = self
            .templates
            .items
            .iter()
            .find(|item| item.role.owner() == owner);
        self.templates
            .variables(&self.cluster, item.map_or(0, |item| item.scope), |_| true)
    }

    /// The templates after all patches, with the variables and settings that `patch` is sent.
    pub fn request(&self, patch: &ExternalPatch) -> Request<'_> {
        self.templates
            .request(&self.cluster, &patch.variables, &patch.settings)
    }

    /// The same with only the builtin variables, for a plugin that the class does not name.
    /// Each item's uid is its role.
    pub fn request_for_policies(&self) -> Request<'_> {
        self.templates
            .request(&self.cluster, &BTreeSet::new(), &BTreeMap::new())
    }
}
