use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::Outcome;
use super::recorder::Recorder;
use crate::{Error, Plugin, Result, Topology, kubeadm, plugin, template};

/// A Cluster's templates and variables, on which to run hooks.
///
/// An `owner` is `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fixture {
    pub(super) objects: BTreeMap<String, Value>,
    pub(super) cluster: Value,
    pub(super) settings: Value,
    pub(super) cost: Option<Value>,
    machines: BTreeMap<String, Value>,
    variables: BTreeMap<(Option<String>, String), Value>,
}

impl Default for Fixture {
    fn default() -> Self {
        Self::new()
    }
}

impl Fixture {
    /// The Cluster `default/test` at v1.33.1, with no networks, templates or variables.
    pub fn new() -> Self {
        Self {
            objects: BTreeMap::new(),
            cluster: json!({
                "name": "test",
                "namespace": "default",
                "topology": {"version": "v1.33.1", "classRef": {"name": "test", "namespace": "default"}},
            }),
            settings: json!({}),
            cost: None,
            machines: BTreeMap::new(),
            variables: BTreeMap::new(),
        }
    }

    /// Adds or replaces the template of `role`, given its `spec.template.spec`.
    pub fn template(self, role: &str, api_version: &str, kind: &str, spec: Value) -> Self {
        let metadata = json!({"name": "test", "namespace": "default"});
        let spec = json!({"template": {"spec": spec}});
        self.object(
            role,
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}),
        )
    }

    /// Adds or replaces the kubeadm template of `owner`, given its kubeadm configuration.
    /// `version` is `v1beta1` or `v1beta2`.
    pub fn kubeadm(self, owner: &str, version: &str, config: Value) -> Self {
        let (role, kind, spec) = match owner {
            "control-plane" => (
                owner.into(),
                kubeadm::CONTROL_PLANE,
                json!({"kubeadmConfigSpec": config}),
            ),
            _ => (format!("{owner}/bootstrap"), kubeadm::WORKER, config),
        };
        self.template(&role, &format!("{}/{version}", kind.group), kind.name, spec)
    }

    /// Adds or replaces the template of `role`, given whole.
    pub fn object(mut self, role: &str, object: Value) -> Self {
        self.objects.insert(role.into(), object);
        self
    }

    /// Sets a variable on the Cluster.
    pub fn variable(mut self, name: &str, value: Value) -> Self {
        self.variables.insert((None, name.into()), value);
        self
    }

    /// Overrides a variable for the templates of `owner`.
    pub fn variable_for(mut self, owner: &str, name: &str, value: Value) -> Self {
        self.variables
            .insert((Some(owner.into()), name.into()), value);
        self
    }

    /// Merges `builtin`, such as `{"network": {"pods": ["10.0.0.0/16"]}}`, into `builtin.cluster`.
    pub fn cluster(mut self, builtin: Value) -> Self {
        json_patch::merge(&mut self.cluster, &builtin);
        self
    }

    /// Sets builtin variables of `owner`, such as `{"version": "v1.32.0"}`. Otherwise it has the
    /// Cluster's version and a name made from the Cluster's.
    pub fn machines(mut self, owner: &str, builtin: Value) -> Self {
        self.machines.insert(owner.into(), builtin);
        self
    }

    /// Sets the plugin's settings.
    pub fn settings(self, settings: Value) -> Self {
        Self { settings, ..self }
    }

    /// Sets what [`Topology::cost`] gives for an update to this fixture, such as
    /// `{"verdict": "replaced", "atRisk": {"min": 3, "max": 3}}`.
    pub fn cost(mut self, cost: Value) -> Self {
        self.cost = Some(cost);
        self
    }

    /// Runs [`Plugin::generate`] and applies its patches. Findings do not make it an error.
    pub fn generate<P: Plugin>(&self) -> Result<Outcome> {
        let host = Recorder::new(self);
        plugin::generate::<P>(host.clone(), &mut Topology::new(host.clone()))?;
        host.outcome(P::RULES)
    }

    /// Runs [`Plugin::validate`].
    pub fn validate<P: Plugin>(&self) -> Result<Outcome> {
        let host = Recorder::new(self);
        P::validate(&Topology::new(host.clone()))?;
        host.outcome(P::RULES)
    }

    /// Runs [`Plugin::generate`], then [`Plugin::validate`] on its result, and gathers the
    /// findings of both.
    pub fn reconcile<P: Plugin>(&self) -> Result<Outcome> {
        let mut outcome = self.generate::<P>()?;
        outcome
            .findings
            .extend(outcome.patched.validate::<P>()?.findings);
        outcome.findings.sort();
        Ok(outcome)
    }

    /// Like [`reconcile`](Self::reconcile), but it is an error if the plugin, run again on its own
    /// output, patches anything.
    pub fn settle<P: Plugin>(&self) -> Result<Outcome> {
        let outcome = self.reconcile::<P>()?;
        match outcome.patched.generate::<P>()?.patches.first_key_value() {
            Some((role, patch)) => Err(Error::new(format_args!(
                "a second run patches {role}: {patch}"
            ))),
            None => Ok(outcome),
        }
    }

    /// Runs [`Plugin::compare`] on an update from this fixture to `after`.
    pub fn compare<P: Plugin>(&self, after: &Fixture) -> Result<Outcome> {
        let mut before = self.clone();
        before.cost.clone_from(&after.cost);
        let after = Recorder::new(after);
        let before = Recorder::sharing_findings(&before, Rc::clone(&after.findings));
        P::compare(&Topology::new(before), &Topology::new(after.clone()))?;
        after.outcome(P::RULES)
    }

    pub(super) fn value_of(&self, name: &str, role: Option<&str>) -> Option<&Value> {
        let owner = role.map(|role| template::owner(role).into());
        self.variables
            .get(&(owner, name.into()))
            .or_else(|| self.variables.get(&(None, name.into())))
    }

    pub(super) fn variable_names(&self, role: Option<&str>) -> Vec<String> {
        let owner = role.map(template::owner);
        let keys = self.variables.keys();
        keys.filter(|(its_owner, _)| its_owner.as_deref() == owner)
            .map(|(_, name)| name.clone())
            .collect()
    }

    pub(super) fn builtin_of(&self, role: &str) -> Value {
        let owner = template::owner(role);
        let (key, suffix) = match owner.split_once('/') {
            Some(("MachinePool", pool)) => ("machinePool", pool),
            Some((_, pool)) => ("machineDeployment", pool),
            None if owner == "control-plane" => ("controlPlane", "x7k2p"),
            None => return json!({}),
        };
        let name = format!(
            "{}-{suffix}",
            self.cluster["name"].as_str().unwrap_or_default()
        );
        let mut builtin = json!({"name": name, "version": self.cluster["topology"]["version"]});
        if let Some(given) = self.machines.get(owner) {
            json_patch::merge(&mut builtin, given);
        }
        json!({key: builtin})
    }
}
