//! The templates that a class names.

use std::collections::BTreeSet;
use std::fmt;

use capiwasm_live::Resource;
use capiwasm_manifest::{Document, json};
use capiwasm_policy::resource_of;
use capiwasm_protocol::{Role, WorkerKind, template_refs};
use capiwasm_topology::Fleet;
use serde_json::{Value, json};

/// Identifies a template, in whichever version it is read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TemplateId {
    group: String,
    kind: String,
    pub namespace: String,
    pub name: String,
}

/// One `templateRef` of a class.
#[derive(Clone)]
pub struct Reference {
    /// The role that the template has. For a pool, the name is that of its class of workers.
    pub slot: Role,
    pub id: TemplateId,
    api_version: String,
}

impl TemplateId {
    pub fn of(template: &Document) -> Self {
        Self {
            group: json::group(&template.value).to_owned(),
            kind: template.kind().to_owned(),
            namespace: template.namespace().unwrap_or_default().to_owned(),
            name: template.name().unwrap_or_default().to_owned(),
        }
    }

    /// As `admission.templates` has it, which is also the name of its CRD.
    pub fn resource_name(&self) -> String {
        format!("{}.{}", resource_of(&self.kind), self.group)
    }
}

impl fmt::Display for TemplateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

impl Reference {
    /// Those of a class in v1beta2.
    pub fn all_of(class: &Document) -> Vec<Self> {
        let namespace = class.namespace().unwrap_or_default();
        template_refs(&class.value)
            .into_iter()
            .filter_map(|(slot, reference)| Self::read(slot, reference, namespace))
            .collect()
    }

    fn read(slot: Role, reference: &Value, namespace: &str) -> Option<Self> {
        let api_version = reference["apiVersion"].as_str()?;
        Some(Self {
            slot,
            id: TemplateId {
                group: json::group(reference).to_owned(),
                kind: reference["kind"].as_str()?.to_owned(),
                namespace: namespace.to_owned(),
                name: reference["name"].as_str()?.to_owned(),
            },
            api_version: api_version.to_owned(),
        })
    }

    /// The controller reads a template in the version that the class names.
    pub fn resource(&self) -> Resource {
        let (_, version) = json::split_api_version(&self.api_version);
        Resource::new(&self.id.group, version, &resource_of(&self.id.kind))
    }

    /// The CRDs of the template, and of the object that a Cluster gets of it.
    pub fn crd_names(&self) -> impl Iterator<Item = String> + use<> {
        let own = self.id.resource_name();
        let made = made_resource(&own).filter(|_| !self.slot.stays_a_template());
        [own].into_iter().chain(made)
    }

    /// Whether the control plane or pool of a Cluster, with its entry in the topology, uses it.
    pub fn is_used_by(&self, group: &Role, entry: &Value) -> bool {
        match (&self.slot, group) {
            (Role::ControlPlane(_), Role::ControlPlane(_)) => true,
            (Role::Worker(kind, class, _), Role::Worker(its_kind, ..)) => {
                kind == its_kind && entry["class"] == *class
            }
            _ => false,
        }
    }

    /// Whether the object of this role is made from it, in a Cluster in v1beta2.
    pub fn fills(&self, role: &Role, cluster: &Document) -> bool {
        let Role::Worker(kind, name, part) = role else {
            return self.slot == *role;
        };
        let list = match kind {
            WorkerKind::MachineDeployment => "machineDeployments",
            WorkerKind::MachinePool => "machinePools",
        };
        let pools = cluster.value["spec"]["topology"]["workers"][list].as_array();
        let pool = pools
            .into_iter()
            .flatten()
            .find(|pool| pool["name"] == *name);
        self.slot.part() == *part && pool.is_some_and(|pool| self.is_used_by(role, pool))
    }

    /// A template to render with in the place of this one: `like` under its name, or an empty one.
    pub fn stand_in(&self, like: Option<&Document>) -> Document {
        let like = like.filter(|like| like.kind() == self.id.kind);
        let mut template = like.map_or_else(
            || json!({"apiVersion": self.api_version, "kind": self.id.kind, "spec": {"template": {"spec": {}}}}),
            |like| like.value.clone(),
        );
        template["metadata"] = json!({"name": self.id.name, "namespace": self.id.namespace});
        capiwasm_live::document(template)
    }
}

/// The resources of the templates that a fleet's classes name, as `admission.templates` has them.
pub fn template_resources(fleet: &Fleet) -> BTreeSet<String> {
    let mut resources = BTreeSet::new();
    for document in fleet
        .class_names()
        .flat_map(|name| fleet.class_documents(name))
    {
        if document.kind() == "ClusterClass" {
            let references = Reference::all_of(document).into_iter();
            resources.extend(references.map(|reference| reference.id.resource_name()));
        } else {
            resources.insert(TemplateId::of(document).resource_name());
        }
    }
    resources
}

/// The resource of the objects that are made from the templates of `resource`.
pub fn made_resource(resource: &str) -> Option<String> {
    let (plural, group) = resource.split_once('.')?;
    let singular = plural.strip_suffix("templates")?;
    Some(format!("{}.{group}", resource_of(singular)))
}
