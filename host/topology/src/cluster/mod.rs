//! A Cluster, as its author wrote it.

pub(crate) mod admission;
mod stored;
mod update;
pub(crate) mod variables;

use std::collections::BTreeMap;

use capiwasm_manifest::{Document, FieldPath, Location};
use capiwasm_protocol::{ClusterName, Role};
use serde_json::Value;

pub use stored::{Stored, StoredDefaults};
pub use update::Apply;
pub(crate) use update::keep_unowned;

use crate::api::{self, Field, Resource};
use crate::class::pools_of;
use crate::{ClassName, Environment, Refusal, Report, Step, json};

/// A Cluster with a topology, in v1beta2 form. Its variables are not defaulted or checked yet.
#[derive(Clone, Debug)]
pub struct Cluster {
    name: ClusterName,
    class_name: ClassName,
    pub(crate) resource: Resource,
    /// The moment of an upgrade to render. By default, its end.
    step: Step,
    /// The names of its real objects, as far as they are known.
    pub(crate) names: BTreeMap<Role, String>,
}

impl Cluster {
    pub(crate) fn read(document: &Document, environment: &Environment) -> Result<Self, Refusal> {
        let mut report = Report::default();
        let cluster = Resource::read(document, &environment.namespace, &mut report).map(Self::new);
        if let Some(cluster) = &cluster {
            admission::check(cluster, environment.capi_version, &mut report);
        }
        cluster
            .filter(|_| !report.has_errors())
            .ok_or(Refusal { report })
    }

    fn new(mut resource: Resource) -> Self {
        let value = &mut resource.value;
        api::drop_tool_annotations(value);
        // The webhook's `Default` adds a missing `v`.
        if let Some(Value::String(version)) = json::get_mut(value, "spec.topology.version")
            && !version.starts_with('v')
        {
            version.insert(0, 'v');
        }
        let name = ClusterName {
            namespace: json::text(value, "metadata.namespace").into(),
            name: json::text(value, "metadata.name").into(),
        };
        let mut class_name = ClassName {
            namespace: json::text(value, "spec.topology.classRef.namespace").into(),
            name: json::text(value, "spec.topology.classRef.name").into(),
        };

        if class_name.namespace.is_empty() {
            class_name.namespace.clone_from(&name.namespace);
        }
        Self {
            name,
            class_name,
            resource,
            step: Step::default(),
            names: BTreeMap::new(),
        }
    }

    /// Its namespace and name.
    pub fn name(&self) -> &ClusterName {
        &self.name
    }

    /// The namespace and name of its class.
    pub fn class_name(&self) -> &ClassName {
        &self.class_name
    }

    /// Its Kubernetes version, which starts with `v`.
    pub fn version(&self) -> &str {
        json::text(self.value(), "spec.topology.version")
    }

    /// The same Cluster at a moment of its upgrade. Its render has no objects for the pools that wait.
    #[must_use]
    pub fn at_step(&self, step: &Step) -> Self {
        Self {
            step: step.clone(),
            ..self.clone()
        }
    }

    /// The same Cluster, whose objects get these names in a render.
    #[must_use]
    pub(crate) fn with_names(&self, names: BTreeMap<Role, String>) -> Self {
        Self {
            names,
            ..self.clone()
        }
    }

    /// The version that the control plane or a pool has at its step.
    pub(crate) fn version_of(&self, owner: &Role) -> &str {
        let at_step = self.step.versions.get(owner);
        at_step.map_or_else(|| self.version(), String::as_str)
    }

    /// Whether the controller writes this object at its step. What it does not write, nothing checks.
    pub(crate) fn is_written(&self, role: &Role) -> bool {
        self.step.waiting.is_empty() || !self.step.waiting.contains(&role.owner())
    }

    /// The Cluster in v1beta2 form, whichever version it was written in.
    pub fn value(&self) -> &Value {
        &self.resource.value
    }

    /// Where a field of [`value`](Self::value) is written.
    pub fn locate(&self, path: &FieldPath) -> Location {
        self.resource.at(path.clone()).location()
    }

    /// The control plane and each pool, with its entry in the topology, which may be null.
    pub fn machine_groups(&self) -> impl Iterator<Item = (Role, &Value)> {
        self.groups().map(|(role, field)| (role, field.value))
    }

    /// Why Cluster API would not admit `class` while this Cluster uses it, variables aside.
    pub fn conflicts_with(&self, class: &crate::Class) -> Vec<capiwasm_manifest::Diagnostic> {
        let mut report = Report::default();
        admission::check_against(self, class, &mut report);
        report.diagnostics
    }

    pub(crate) fn topology(&self) -> Field<'_> {
        self.resource.field("spec.topology")
    }

    pub(crate) fn groups(&self) -> impl Iterator<Item = (Role, Field<'_>)> {
        let topology = self.topology();
        let pools = pools_of(&topology)
            .map(|(kind, pool)| (Role::Worker(kind, pool.text("name").into(), None), pool));
        [(Role::ControlPlane(None), topology.get("controlPlane"))]
            .into_iter()
            .chain(pools)
    }

    /// The Cluster's own variables, under [`Role::Cluster`], and then each list of overrides.
    pub(crate) fn variable_lists(&self) -> impl Iterator<Item = (Role, Field<'_>)> {
        let overrides = self
            .groups()
            .filter_map(|(role, group)| Some((role, group.find("variables.overrides")?)));
        [(Role::Cluster, self.topology().get("variables"))]
            .into_iter()
            .chain(overrides)
    }

    /// Replaces one of [`variable_lists`](Self::variable_lists).
    pub(crate) fn set_variables(&mut self, list: &FieldPath, variables: Vec<Value>) {
        if !variables.is_empty() {
            *api::slot(&mut self.resource.value, list) = variables.into();
        }
    }
}
