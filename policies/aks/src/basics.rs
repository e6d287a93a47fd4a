//! Where the cluster lives, who pays for it, and its tags.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::{Api, Resource};
use crate::variable::Config;

pub const IDENTITY: Rule = Rule::error(
    "AKS01a",
    "An AzureManaged control plane has an `identityRef`.",
);
pub const LOCATION: Rule = Rule::error("AKS01b", "The control plane has a `location`.");
pub const TIER: Rule = Rule::error(
    "AKS02a",
    "`sku.tier` is Free, Standard or Paid; in the AzureASOManaged kinds, Free, Standard or Premium.",
);
pub const PAID: Rule = Rule::warning("AKS02b", "The tier Paid is now called Standard.");
pub const DEPRECATED: Rule = Rule::warning(
    "AKS25d",
    "The AzureManaged kinds are deprecated in favour of the AzureASOManaged kinds.",
);

/// The AzureClusterIdentity with which the provider signs in to Azure. Only for the AzureManaged
/// kinds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IdentityRef {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// Its namespace, if that is not the Cluster's.
    #[schemars(length(min = 1))]
    namespace: Option<String>,
}

/// The pricing tier of the control plane.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
pub enum Tier {
    /// No uptime guarantee.
    Free,
    /// An uptime guarantee.
    Standard,
    /// The former name of `Standard`, and written as that.
    #[serde(rename(serialize = "Standard"))]
    Paid,
}

pub fn apply(config: &Config, editor: &mut Editor) -> Result {
    editor.set("location", &config.location)?;
    if let Some(id) = &config.subscription_id {
        editor.only_managed("aks.subscriptionID", "put it in ASO's credential")?;
        editor.set("subscriptionID", id)?;
    }
    if let Some(name) = &config.resource_group_name {
        let instead = "make a ResourceGroup the owner of the ManagedCluster";
        editor.only_managed("aks.resourceGroupName", instead)?;
        editor.set("resourceGroupName", name)?;
    }
    if let Some(IdentityRef { name, namespace }) = &config.identity_ref {
        let instead = "use the annotation serviceoperator.azure.com/credential-from";
        editor.only_managed("aks.identityRef", instead)?;
        let kind = "AzureClusterIdentity";
        let reference = json!({"kind": kind, "name": name, "namespace": namespace});
        editor.set("identityRef", reference)?;
    }
    if let Some(tier) = config.tier {
        editor.set("sku.tier", tier)?;
        // Azure wants the SKU's name beside its tier. For the AzureManaged kinds CAPZ adds it.
        if editor.api == Api::Aso && !editor.at("sku")?.has("name")? {
            editor.set("sku.name", "Base")?;
        }
    }
    apply_tags(config, editor)
}

/// For pools too.
pub fn apply_tags(config: &Config, editor: &mut Editor) -> Result {
    editor.merge(editor.api.pick("additionalTags", "tags"), &config.tags)
}

pub fn validate(control_plane: &Resource) -> Result {
    control_plane.required(LOCATION, "location")?;
    let third_tier = control_plane.api.pick("Paid", "Premium");
    control_plane.one_of(TIER, "sku.tier", &["Free", "Standard", third_tier])?;
    if control_plane.is_managed() {
        control_plane.required(IDENTITY, "identityRef")?;
        if control_plane.get("sku.tier")? == Some("Paid") {
            control_plane.report(
                PAID,
                "sku.tier",
                r#""Paid" is deprecated; write "Standard""#,
            );
        }
        let why = "AzureManagedControlPlaneTemplate is deprecated since CAPZ v1.21; \
            its successor is AzureASOManagedControlPlaneTemplate";
        control_plane.object.report(DEPRECATED, "kind", why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;

    #[test]
    fn paid_is_written_as_standard() -> Result {
        let paid = json!({"tier": "Paid"});
        let managed = Managed.patched(json!({}), paid.clone())?;
        assert_eq!(managed["sku"], json!({"tier": "Standard"}));
        let aso = Aso.patched(json!({}), paid.clone())?;
        assert_eq!(aso["sku"], json!({"name": "Base", "tier": "Standard"}));
        let named = Aso.patched(json!({"sku": {"name": "Automatic"}}), paid)?;
        assert_eq!(named["sku"]["name"], "Automatic");
        Ok(())
    }

    #[test]
    fn an_identity_does_not_inherit_the_namespace_of_the_template_s() -> Result {
        let spec = Managed.patched(
            json!({"identityRef": {"namespace": "other"}}),
            json!({"identityRef": {"name": "mine"}}),
        )?;
        let expected = json!({"kind": "AzureClusterIdentity", "name": "mine"});
        assert_eq!(spec["identityRef"], expected);
        Ok(())
    }

    #[test]
    fn a_variable_with_no_field_in_aso_is_refused() {
        for (name, value) in [
            ("subscriptionID", json!("a")),
            ("resourceGroupName", json!("a")),
            ("identityRef", json!({"name": "a"})),
        ] {
            let fixture = Aso.cluster().variable("aks", json!({name: value}));
            assert_refused(&fixture, &format!("aks.{name} has no matching field"));
        }
    }

    #[test]
    fn rules() -> Result {
        Managed.assert_rule(IDENTITY, json!({"identityRef": null}), json!({}));
        let tier = |tier| json!({"sku": {"tier": tier}});
        for api in [Managed, Aso] {
            api.assert_rule(LOCATION, json!({"location": null}), json!({}));
        }
        Managed.assert_rule(TIER, tier("Premium"), tier("Free"));
        Aso.assert_rule(TIER, tier("Paid"), tier("Premium"));
        Managed.assert_rule(PAID, tier("Paid"), tier("Standard"));
        let managed = Managed.cluster().validate::<Aks>()?;
        assert_eq!(managed.rules(), [DEPRECATED.id()]);
        assert_eq!(Aso.cluster().validate::<Aks>()?.findings, []);
        Ok(())
    }
}
