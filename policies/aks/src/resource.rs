//! One view of an AKS control plane or pool, whichever kind of template holds it.

use std::ops::Deref;

use capiwasm_sdk::prelude::*;

pub const PRESENT: Rule = Rule::error(
    "AKS01c",
    "The `resources` of an AzureASOManaged control plane hold a ManagedCluster, and those of a pool a ManagedClustersAgentPool.",
);

const GROUP: &str = "infrastructure.cluster.x-k8s.io";
const ASO_VERSIONS: &[&str] = &["v1alpha1", "v1beta1"];

pub const CONTROL_PLANE: Kind = Kind::new(GROUP, "AzureManagedControlPlaneTemplate", &["v1beta1"]);
pub const POOL: Kind = Kind::new(GROUP, "AzureManagedMachinePoolTemplate", &["v1beta1"]);
const ASO_CONTROL_PLANE: Kind =
    Kind::new(GROUP, "AzureASOManagedControlPlaneTemplate", ASO_VERSIONS);
const ASO_POOL: Kind = Kind::new(GROUP, "AzureASOManagedMachinePoolTemplate", ASO_VERSIONS);

pub const CONTROL_PLANES: &[Kind] = &[CONTROL_PLANE, ASO_CONTROL_PLANE];
pub const POOLS: &[Kind] = &[POOL, ASO_POOL];

/// The first version of Azure's API that has every field that this plugin writes.
const OLDEST_AZURE_API: u32 = 20230201;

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
fn embedded_kind(template: &Template) -> Result<Option<&'static str>> {
    Ok(if template.is(ASO_POOL)? {
        Some("ManagedClustersAgentPool")
    } else {
        template.is(ASO_CONTROL_PLANE)?.then_some("ManagedCluster")
    })
}

/// The position and API version of the first resource of `kind`, which is the one CAPZ takes.
fn find<'a>(template: &'a Template, kind: &str) -> Result<Option<(usize, &'a str)>> {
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
        kinds: &[Kind],
    ) -> Result<Vec<(Self, Self)>> {
        let mut pairs = Vec::new();
        for &kind in kinds {
            for change in after.changes_since(before, kind)? {
                pairs.extend(Self::of(change.before)?.zip(Self::of(change.after)?));
            }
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

/// A control plane or pool, to edit. Paths start at its settings.
pub struct Editor<'a> {
    pub api: Api,
    template: &'a mut Template,
    settings: String,
}

impl<'a> Editor<'a> {
    pub fn new(template: &'a mut Template) -> Result<Self> {
        let (api, settings) = match embedded_kind(template)? {
            None => (Api::Managed, String::new()),
            Some(kind) => {
                let index = editable(template, kind)?;
                (Api::Aso, format!("resources[{index}].spec."))
            }
        };
        Ok(Self {
            api,
            template,
            settings,
        })
    }

    /// The pool's name in the topology.
    pub fn pool(&self) -> Option<&str> {
        self.template.pool()
    }

    pub fn at(&self, path: &str) -> Result<Field<'_>> {
        self.template.at(&self.path(path))
    }

    pub fn set(&mut self, path: &str, value: impl Serialize) -> Result {
        self.template.set(&self.path(path), value)
    }

    /// Replaces the list at `path`, unless `list` is empty, which means unset.
    pub fn set_list(&mut self, path: &str, list: &[impl Serialize]) -> Result {
        self.set(path, (!list.is_empty()).then_some(list))
    }

    pub fn merge(&mut self, path: &str, value: impl Serialize) -> Result {
        self.template.merge(&self.path(path), value)
    }

    pub fn remove(&mut self, path: &str) -> Result {
        self.template.remove(&self.path(path))
    }

    /// Refuses `variable` on the AzureASOManaged kinds, which have no field for it.
    pub fn only_managed(&self, variable: &str, instead: &str) -> Result {
        match self.api {
            Api::Managed => Ok(()),
            Api::Aso => Err(Error::new(format_args!(
                "{variable} has no matching field in an {}; leave it unset, and {instead}",
                self.template.kind()
            ))),
        }
    }

    fn path(&self, path: &str) -> String {
        [&self.settings, path].concat()
    }
}

/// The position of the resource of `kind`, if its API version has the fields that we write.
fn editable(template: &Template, kind: &str) -> Result<usize> {
    let Some((index, version)) = find(template, kind)? else {
        let why = format_args!(
            "has no {kind} of containerservice.azure.com to patch; \
             in the class, put this plugin after the patch that adds it"
        );
        return Err(template.error("resources", why));
    };
    // ASO names its versions after Azure's: v1api20240901, v20251002preview.
    let date = version
        .strip_prefix("v1api")
        .or_else(|| version.strip_prefix('v'))
        .and_then(|date| date.trim_end_matches("preview").parse::<u32>().ok());
    if date.is_none_or(|date| date < OLDEST_AZURE_API) {
        let why = format_args!(
            "{kind} {version} is not supported; use v1api{OLDEST_AZURE_API} or a later version"
        );
        return Err(template.error(&format!("resources[{index}].apiVersion"), why));
    }
    Ok(index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;
    use capiwasm_sdk::testing::Fixture;

    fn embedding(resources: Value) -> Fixture {
        let kind = "AzureASOManagedControlPlaneTemplate";
        let spec = json!({"resources": resources});
        Aso.cluster().template(CP, V1BETA1, kind, spec)
    }

    fn managed_cluster(api_version: &str) -> Value {
        json!({"apiVersion": api_version, "kind": "ManagedCluster", "spec": {"location": "a"}})
    }

    #[test]
    fn the_resource_is_found_by_group_and_kind() -> Result {
        let other = managed_cluster("cluster.example.com/v1");
        let ours = managed_cluster("containerservice.azure.com/v1api20240901");
        let outcome = embedding(json!([other, ours]))
            .variable("aks", json!({"location": "b"}))
            .settle::<Aks>()?;
        let resources = &outcome.spec(CP)["resources"];
        assert_eq!(resources[0], other);
        assert_eq!(resources[1]["spec"]["location"], "b");
        assert_eq!(outcome.findings, []);
        Ok(())
    }

    #[test]
    fn a_missing_resource_is_reported_and_cannot_be_patched() -> Result {
        let fixture = embedding(json!([managed_cluster("cluster.example.com/v1")]));
        assert_eq!(fixture.settle::<Aks>()?.rules(), [PRESENT.id()]);
        let fixture = fixture.variable("aks", json!({"location": "b"}));
        assert_refused(&fixture, "has no ManagedCluster");
        Ok(())
    }

    #[test]
    fn only_versions_with_the_fields_are_patched() {
        let fixture = |version| {
            let resource = managed_cluster(&format!("containerservice.azure.com/{version}"));
            embedding(json!([resource])).variable("aks", json!({"tier": "Free"}))
        };
        for version in ["v1api20230201", "v20251002preview"] {
            assert!(fixture(version).settle::<Aks>().is_ok(), "{version}");
        }
        for version in ["v1api20210501", "v1beta20230201", "v2"] {
            assert_refused(&fixture(version), &format!("{version} is not supported"));
        }
    }
}
