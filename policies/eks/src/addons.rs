//! Add-ons, and the two components that EKS installs unasked.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const COMPLETE: Rule = Rule::error("EKS03a", "An add-on has a name and a version.");
pub const VPC_CNI_DISABLED: Rule = Rule::error(
    "EKS03b",
    "With the VPC CNI disabled, there is no `vpc-cni` add-on.",
);
pub const KUBE_PROXY_DISABLED: Rule = Rule::error(
    "EKS03c",
    "With kube-proxy disabled, there is no `kube-proxy` add-on.",
);
pub const SELF_MANAGED: Rule = Rule::warning(
    "EKS12d",
    "`bootstrapSelfManagedAddons` is not false, which the provider would reset to true.",
);

/// An add-on that EKS installs and keeps up.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Addon {
    /// Its name in EKS, such as `coredns`.
    #[schemars(length(min = 2))]
    name: String,
    /// Its version, such as `v1.12.1-eksbuild.2`. Needed unless the template has the add-on.
    #[schemars(length(min = 1))]
    version: Option<String>,
    /// Its settings, as JSON or YAML text.
    #[schemars(length(min = 1))]
    configuration: Option<String>,
    /// The ARN of the IAM role that its service account assumes.
    #[serde(rename = "serviceAccountRoleARN")]
    #[schemars(length(min = 1))]
    service_account_role_arn: Option<String>,
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.merge_entries("addons", "name", &config.addons)?;
    template.set("vpcCni.disable", config.disable_vpc_cni)?;
    template.set("kubeProxy.disable", config.disable_kube_proxy)
}

pub fn validate(spec: &Field) -> Result {
    for addon in spec.items("addons")? {
        let name = addon.text("name")?.unwrap_or_default();
        if name.chars().count() < 2 {
            addon.report(
                COMPLETE,
                "name",
                format_args!("{name:?} must have at least 2 characters"),
            );
        }
        if !addon.has("version")? {
            addon.report(
                COMPLETE,
                "version",
                format_args!("{name:?} needs a version, such as v1.12.1-eksbuild.2"),
            );
        }
        let (rule, disable) = match name {
            "vpc-cni" => (VPC_CNI_DISABLED, "vpcCni.disable"),
            "kube-proxy" => (KUBE_PROXY_DISABLED, "kubeProxy.disable"),
            _ => continue,
        };
        if spec.get(disable)? == Some(true) {
            spec.report(
                rule,
                disable,
                format_args!("is true, but {name} is among the add-ons; drop one of the two"),
            );
        }
    }
    if spec.get("bootstrapSelfManagedAddons")? == Some(false) {
        spec.report(
            SELF_MANAGED,
            "bootstrapSelfManagedAddons",
            "false has no effect, as the provider resets it; disable the VPC CNI or kube-proxy instead",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn addon(name: &str) -> Value {
        json!({"addons": [{"name": name, "version": "v1"}]})
    }

    #[test]
    fn addons_merge_by_name() -> Result {
        let addons = json!([{"name": "coredns", "configuration": "{}"}]);
        assert_eq!(
            run(addon("coredns"), json!({"addons": addons}))?.spec("control-plane")["addons"],
            json!([{"name": "coredns", "version": "v1", "configuration": "{}"}])
        );
        let twice = json!({"addons": [{"name": "coredns"}, {"name": "coredns"}]});
        assert_fails(run(json!({}), twice), "name \"coredns\" is given twice");
        Ok(())
    }

    #[test]
    fn rules() {
        assert_spec_rule(COMPLETE, addon("a"), addon("ab"));
        assert_spec_rule(COMPLETE, json!({"addons": [{"name": "ab"}]}), addon("ab"));
        for (rule, field, name) in [
            (VPC_CNI_DISABLED, "vpcCni", "vpc-cni"),
            (KUBE_PROXY_DISABLED, "kubeProxy", "kube-proxy"),
        ] {
            let spec = |name, disable| merged(addon(name), json!({field: {"disable": disable}}));
            assert_spec_rule(rule, spec(name, true), spec(name, false));
            assert_spec_rule(rule, spec(name, true), spec("coredns", true));
        }
        let bootstrap = |on| json!({"bootstrapSelfManagedAddons": on});
        assert_spec_rule(SELF_MANAGED, bootstrap(false), bootstrap(true));
    }
}
