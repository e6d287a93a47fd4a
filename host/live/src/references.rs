//! The kinds that objects refer to.

use capiwasm_manifest::Document;
use capiwasm_manifest::json::{self, split_api_version};
use capiwasm_protocol::{Role, template_refs};
use serde_json::Value;

use crate::object::is_of_a_topology;

/// Picks the objects of MachinePools. Without it, a list of KubeadmConfigs has one for every Machine.
const OF_A_POOL: &str = "topology.cluster.x-k8s.io/pool-name";

/// Where a Cluster without a topology and its control plane name other objects.
const PLAIN_REFERENCES: [&str; 4] = [
    "spec.infrastructureRef",
    "spec.controlPlaneRef",
    "spec.machineTemplate.infrastructureRef",
    "spec.machineTemplate.spec.infrastructureRef",
];

const POOL_REFERENCES: [&str; 2] = [
    "spec.template.spec.infrastructureRef",
    "spec.template.spec.bootstrap.configRef",
];

/// A kind to list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wanted {
    pub group: String,
    pub kind: String,
    /// `None` if any will do.
    pub version: Option<String>,
    pub labels: Option<&'static str>,
}

impl Wanted {
    pub fn new(group: &str, kind: &str, version: Option<&str>) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
            version: version.map(Into::into),
            labels: None,
        }
    }

    /// `None` for a reference that is absent, or to Kubernetes' core group.
    fn of_reference(reference: &Value) -> Option<Self> {
        let (group, version) = match reference["apiVersion"].as_str() {
            Some(api_version) => {
                let (group, version) = split_api_version(api_version);
                (group, Some(version))
            }
            None => (reference["apiGroup"].as_str()?, None),
        };
        let kind = reference["kind"].as_str().filter(|_| !group.is_empty())?;
        Some(Self::new(group, kind, version))
    }

    /// The kind of the object that a template of this kind describes.
    fn made(&self) -> Self {
        let kind = self.kind.strip_suffix("Template").unwrap_or(&self.kind);
        Self {
            kind: kind.into(),
            ..self.clone()
        }
    }
}

/// A template that a class names.
pub struct TemplateRef<'a> {
    pub kind: Wanted,
    pub name: &'a str,
    /// The kind that a Cluster gets of it, unless that is a copy of the template.
    made: Option<Wanted>,
}

/// The templates of a class in v1beta2.
pub fn templates_of(class: &Document) -> Vec<TemplateRef<'_>> {
    template_refs(&class.value)
        .into_iter()
        .filter_map(|(role, reference)| template_ref(reference, &role))
        .collect()
}

fn template_ref<'a>(reference: &'a Value, role: &Role) -> Option<TemplateRef<'a>> {
    let kind = Wanted::of_reference(reference)?;
    let made = match role {
        _ if role.stays_a_template() => None,
        Role::Worker(..) => Some(Wanted {
            labels: Some(OF_A_POOL),
            ..kind.made()
        }),
        _ => Some(kind.made()),
    };
    let name = reference["name"].as_str()?;
    Some(TemplateRef { kind, name, made })
}

/// The kinds that must be read because of this object.
pub fn kinds_named_by(object: &Document) -> Vec<Wanted> {
    if object.kind() == "ClusterClass" {
        let templates = templates_of(object).into_iter();
        let kinds = templates.flat_map(|template| [Some(template.kind), template.made]);
        return kinds.flatten().collect();
    }
    if is_of_a_topology(object) {
        return Vec::new();
    }
    let places: &[&str] = match object.kind() {
        "MachineDeployment" | "MachinePool" => &POOL_REFERENCES,
        _ => &PLAIN_REFERENCES,
    };
    let references = places.iter().filter_map(|at| json::get(&object.value, at));
    references.filter_map(Wanted::of_reference).collect()
}
