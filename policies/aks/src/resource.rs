//! One view of an AKS control plane or pool, whichever kind of template holds it.

use std::ops::Deref;

use capiwasm_sdk::prelude::*;

pub const PRESENT: Rule = Rule::error(
    "AKS01c",
    "The `resources` of an AzureASOManaged control plane hold a ManagedCluster, and those of a pool a ManagedClustersAgentPool.",
);

const GROUP: &str = "infrastructure.cluster.x-k8s.io";
const ASO_VERSIONS: &[&str] = &["v1alpha1", "v1beta1"];

const CONTROL_PLANE: Kind = Kind::new(GROUP, "AzureManagedControlPlaneTemplate", &["v1beta1"]);
const POOL: Kind = Kind::new(GROUP, "AzureManagedMachinePoolTemplate", &["v1beta1"]);
pub const ASO_CONTROL_PLANE: Kind =
    Kind::new(GROUP, "AzureASOManagedControlPlaneTemplate", ASO_VERSIONS);
pub const ASO_POOL: Kind = Kind::new(GROUP, "AzureASOManagedMachinePoolTemplate", ASO_VERSIONS);

pub const CONTROL_PLANES: &[Kind] = &[CONTROL_PLANE, ASO_CONTROL_PLANE];
pub const POOLS: &[Kind] = &[POOL, ASO_POOL];

/// The two families of kinds.
#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    /// AzureManaged: the settings are fields of the template.
    Managed,
    /// AzureASOManaged: they are in a resource of Azure Service Operator that the template embeds.
    Aso,
}

impl Api {
    pub fn pick<T>(self, managed: T, aso: T) -> T {
        match self {
            Self::Managed => managed,
            Self::Aso => aso,
        }
    }
}

/// The kind of resource that `template` must embed, if it is an AzureASOManaged one.
pub fn embedded_kind(template: &Template) -> Result<Option<&'static str>> {
    Ok(if template.is(ASO_POOL)? {
        Some("ManagedClustersAgentPool")
    } else {
        template.is(ASO_CONTROL_PLANE)?.then_some("ManagedCluster")
    })
}

/// The position and API version of the first resource of `kind`, which is the one CAPZ takes.
pub fn find<'a>(template: &'a Template, kind: &str) -> Result<Option<(usize, &'a str)>> {
    for (index, resource) in template.items("resources")?.iter().enumerate() {
        if resource.get("kind")? == Some(kind)
            && let Some(api_version) = resource.get::<&str>("apiVersion")?
            && let Some(version) = api_version.strip_prefix("containerservice.azure.com/")
        {
            return Ok(Some((index, version)));
        }
    }
    Ok(None)
}

/// A control plane or pool, to read. As a [`Field`] it is the settings.
pub struct Resource<'a> {
    pub api: Api,
    pub template: &'a Template,
    /// The Kubernetes object that holds the settings: the template, or the embedded resource.
    pub object: Field<'a>,
    settings: Field<'a>,
}

impl<'a> Deref for Resource<'a> {
    type Target = Field<'a>;

    fn deref(&self) -> &Field<'a> {
        &self.settings
    }
}

impl<'a> Resource<'a> {
    /// Those in templates of `kinds`. A template that lacks its resource is reported.
    pub fn all(topology: &'a Topology, kinds: &[Kind]) -> Result<Vec<Self>> {
        let mut resources = Vec::new();
        for template in topology.select(kinds)? {
            if let Some(resource) = Self::of(template)? {
                resources.push(resource);
            } else if let Some(kind) = embedded_kind(template)? {
                let why = format_args!("has no {kind} of containerservice.azure.com");
                template.report(PRESENT, "resources", why);
            }
        }
        Ok(resources)
    }

    /// Those on both sides of an update, as (before, after).
    pub fn changes(
        before: &'a Topology,
        after: &'a Topology,
        kind: Kind,
    ) -> Result<Vec<(Self, Self)>> {
        let mut pairs = Vec::new();
        for change in after.changes_since(before, kind)? {
            pairs.extend(Self::of(change.before)?.zip(Self::of(change.after)?));
        }
        Ok(pairs)
    }

    fn of(template: &'a Template) -> Result<Option<Self>> {
        let (api, object, settings) = match embedded_kind(template)? {
            None => (Api::Managed, template.at(".")?, template.at("")?),
            Some(kind) => {
                let Some((index, _)) = find(template, kind)? else {
                    return Ok(None);
                };
                let object = template.at(&format!("resources[{index}]"))?;
                let settings = object.at("spec")?;
                (Api::Aso, object, settings)
            }
        };
        Ok(Some(Self {
            api,
            template,
            object,
            settings,
        }))
    }

    pub fn is_managed(&self) -> bool {
        self.api == Api::Managed
    }

    pub fn is_on(&self, path: &str) -> Result<bool> {
        Ok(self.get(path)? == Some(true))
    }

    /// The name at `path`, or else the object's own, which a webhook puts there.
    pub fn name_at(&self, path: &str) -> Result<&'a str> {
        match self.text(path)? {
            None => Ok(self.object.get("metadata.name")?.unwrap_or_default()),
            Some(name) => Ok(name),
        }
    }

    /// The name of an AzureManagedControlPlane. Its suffix is random: keep it out of messages.
    /// A request written by hand may lack it, and then default naming is assumed.
    pub fn generated_name(&self, cluster: &str) -> Result<String> {
        Ok(match self.template.machines()? {
            Some(own) if !own.name.is_empty() => own.name.clone(),
            _ => format!("{cluster}-xxxxx"),
        })
    }
}
