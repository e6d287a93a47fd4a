//! What the cluster is: its name, region, version, role and AWS identity.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const VERSION: Rule = Rule::error(
    "EKS01",
    "The Kubernetes version has no suffix, such as `-rc.1` or `+build`.",
);
pub const IDENTITY_KIND: Rule = Rule::error(
    "EKS02",
    "The identity is an AWSClusterControllerIdentity, AWSClusterRoleIdentity or AWSClusterStaticIdentity.",
);
pub const NAME_LENGTH: Rule = Rule::warning(
    "EKS12c",
    "The cluster's name in EKS has at most 100 characters.",
);
// The provider's webhook means to refuse this, but has filled in its default by then.
pub const IDENTITY_KEPT: Rule = Rule::warning(
    "EKS20f",
    "The identity is not removed, which would hand the cluster to the provider's own credentials.",
);

const DEFAULT_IDENTITY_KIND: &str = "AWSClusterControllerIdentity";
const IDENTITY_KINDS: [&str; 3] = [
    DEFAULT_IDENTITY_KIND,
    "AWSClusterRoleIdentity",
    "AWSClusterStaticIdentity",
];

/// The AWS identity with which the provider manages the cluster.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// The kind of the identity object.
    #[schemars(extend("enum" = IDENTITY_KINDS))]
    kind: String,
    /// The name of the identity object.
    #[schemars(length(min = 1))]
    name: String,
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.set("region", &config.region)?;
    template.set("eksClusterName", &config.cluster_name)?;
    template.set("roleName", &config.role_name)?;
    template.set("sshKeyName", &config.ssh_key_name)?;
    template.set("identityRef", &config.identity_ref)?;
    template.set("associateOIDCProvider", config.oidc_provider)
}

pub fn validate(template: &Template) -> Result {
    if let Some(version) = version(template)?
        && version.contains(['-', '+'])
    {
        template.report(
            VERSION,
            "version",
            format_args!("{version:?} has a suffix; EKS takes only numbers, such as v1.33.0"),
        );
    }
    let identity = template.at("identityRef")?;
    if identity.has("")? {
        identity.required(IDENTITY_KIND, "kind")?;
        identity.one_of(IDENTITY_KIND, "kind", &IDENTITY_KINDS)?;
    }
    let name: &str = template.get("eksClusterName")?.unwrap_or_default();
    let length = name.chars().count();
    if length > 100 {
        template.report(
            NAME_LENGTH,
            "eksClusterName",
            format_args!("{name:?} has {length} characters; EKS allows 100"),
        );
    }
    Ok(())
}

pub fn compare(change: Change) -> Result {
    let (before, after) = (change.before.at("")?, change.after.at("")?);
    if let Some(kind) = before.text("identityRef.kind")?
        && kind != DEFAULT_IDENTITY_KIND
        && !after.has("identityRef")?
    {
        let name = before.text("identityRef.name")?.unwrap_or_default();
        after.report(
            IDENTITY_KEPT,
            "identityRef",
            format_args!("without {kind} {name:?}, the provider uses its own credentials, which may be for another account"),
        );
    }
    Ok(())
}

/// The version from the Cluster's topology. Cluster API writes it over the template's.
pub fn version(template: &Template) -> Result<Option<&str>> {
    let version = template
        .machines()?
        .map(|machines| machines.version.as_str());
    Ok(version.filter(|version| !version.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn at_version(version: &str) -> Fixture {
        cluster(json!({"version": "v1.0.0-unused"}))
            .machines("control-plane", json!({"version": version}))
    }

    fn identity(kind: &str) -> Value {
        json!({"identityRef": {"kind": kind, "name": "shop"}})
    }

    #[test]
    fn an_empty_key_name_is_a_value() -> Result {
        let outcome = run(json!({"sshKeyName": "ops"}), json!({"sshKeyName": ""}))?;
        assert_eq!(outcome.spec("control-plane")["sshKeyName"], "");
        Ok(())
    }

    #[test]
    fn rules() {
        assert_rule(VERSION, at_version("v1.33.1-eks.4"), at_version("v1.33.1"));
        assert_rule(VERSION, at_version("v1.33.1+1"), at_version("v1.33.0"));
        assert_spec_rule(
            IDENTITY_KIND,
            identity("Secret"),
            identity("AWSClusterStaticIdentity"),
        );
        assert_spec_rule(IDENTITY_KIND, json!({"identityRef": {}}), json!({}));
        let name = |length| json!({"eksClusterName": "x".repeat(length)});
        assert_spec_rule(NAME_LENGTH, name(101), name(100));
    }

    #[test]
    fn updates() {
        assert_update(
            IDENTITY_KEPT,
            identity("AWSClusterRoleIdentity"),
            json!({}),
            identity("AWSClusterStaticIdentity"),
        );
        let default = cluster(identity("AWSClusterControllerIdentity"));
        assert!(refused(&default, &cluster(json!({}))).is_empty());
    }
}
