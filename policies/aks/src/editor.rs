//! Edits an AKS control plane or pool, whichever kind of template holds it.

use capiwasm_sdk::prelude::*;

use crate::resource::{Api, embedded_kind, find};

/// The first version of Azure's API that has every field that this plugin writes.
const OLDEST_AZURE_API: u32 = 20230201;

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
    use crate::resource::PRESENT;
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
