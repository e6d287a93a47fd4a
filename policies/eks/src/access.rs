//! Who may use the cluster: the authentication mode and access entries.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const ENTRIES_NEED_API: Rule = Rule::error(
    "EKS05a",
    "Access entries need the authentication mode `api` or `api_and_config_map`. The default is `config_map`.",
);
pub const NODE_ENTRY: Rule = Rule::error(
    "EKS05b",
    "An access entry of type `ec2_linux` or `ec2_windows` has no groups and no policies.",
);
pub const NAMESPACES: Rule = Rule::error(
    "EKS05c",
    "An access policy whose scope is `namespace` lists a namespace.",
);
pub const POLICY_COUNT: Rule = Rule::error("EKS05d", "An access entry has at most 20 policies.");
pub const CREATOR: Rule = Rule::error(
    "EKS06",
    "In the mode `config_map`, `bootstrapClusterCreatorAdminPermissions` is not false.",
);
pub const MODE_ONE_WAY: Rule = Rule::error(
    "EKS20i",
    "The authentication mode moves one step at a time, from `config_map` to `api_and_config_map` to `api`, and never back.",
);

const MODE: &str = "accessConfig.authenticationMode";

/// Where EKS looks up IAM principals. It can move down this list, and never back.
#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthenticationMode {
    /// The `aws-auth` ConfigMap.
    ConfigMap,
    /// Access entries and the ConfigMap.
    ApiAndConfigMap,
    /// Access entries alone.
    Api,
}

/// An IAM principal, and what it may do in the cluster.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AccessEntry {
    /// The ARN of the IAM role or user.
    #[serde(rename = "principalARN")]
    #[schemars(length(min = 1))]
    principal_arn: String,
    /// What the principal is: `standard`, the provider's default, for people and programs, and
    /// the others for nodes.
    r#type: Option<EntryType>,
    /// The name by which Kubernetes knows the principal. Without it EKS chooses one.
    #[schemars(length(min = 1))]
    username: Option<String>,
    /// The Kubernetes groups that the principal is in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    kubernetes_groups: Vec<String>,
    /// The EKS access policies that the principal has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 20))]
    access_policies: Vec<AccessPolicy>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EntryType {
    Standard,
    Ec2,
    Ec2Linux,
    Ec2Windows,
    FargateLinux,
    HybridLinux,
    HyperpodLinux,
}

/// An access policy, and where it applies.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AccessPolicy {
    /// The ARN of the policy, such as
    /// `arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy`.
    #[serde(rename = "policyARN")]
    #[schemars(length(min = 1))]
    policy_arn: String,
    access_scope: AccessScope,
}

/// Where the policy applies.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AccessScope {
    /// The whole cluster, or only `namespaces`.
    r#type: ScopeType,
    /// The namespaces, for the type `namespace`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    namespaces: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ScopeType {
    Cluster,
    Namespace,
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.set(MODE, config.authentication_mode)?;
    template.merge_entries("accessEntries", "principalARN", &config.access_entries)
}

pub fn validate(spec: &Field) -> Result {
    let entries = spec.items("accessEntries")?;
    if mode(spec)? == AuthenticationMode::ConfigMap {
        if !entries.is_empty() {
            spec.report(
                ENTRIES_NEED_API,
                MODE,
                "config_map, which is the default, takes no access entries; use api or api_and_config_map",
            );
        }
        let creator = "accessConfig.bootstrapClusterCreatorAdminPermissions";
        if spec.get(creator)? == Some(false) {
            spec.report(
                CREATOR,
                creator,
                "false needs the mode api or api_and_config_map, not config_map",
            );
        }
    }
    entries.iter().try_for_each(validate_entry)
}

fn validate_entry(entry: &Field) -> Result {
    let principal = entry.text("principalARN")?.unwrap_or_default();
    if let Some(kind @ ("ec2_linux" | "ec2_windows")) = entry.text("type")? {
        for path in ["kubernetesGroups", "accessPolicies"] {
            if !entry.items(path)?.is_empty() {
                entry.report(
                    NODE_ENTRY,
                    path,
                    format_args!("{principal:?} has the type {kind}, which takes no {path}"),
                );
            }
        }
    }
    let policies = entry.items("accessPolicies")?;
    if policies.len() > 20 {
        entry.report(
            POLICY_COUNT,
            "accessPolicies",
            format_args!(
                "{principal:?} has {} policies; the limit is 20",
                policies.len()
            ),
        );
    }
    for policy in policies {
        let scope = policy.at("accessScope")?;
        if scope.text("type")? == Some("namespace") && scope.items("namespaces")?.is_empty() {
            scope.report(
                NAMESPACES,
                "namespaces",
                format_args!(
                    "a policy of {principal:?} has the scope namespace; list at least one"
                ),
            );
        }
    }
    Ok(())
}

/// The provider's webhook accepts a skipped step, and EKS then refuses every attempt to take it.
/// A step back is the webhook's to refuse, so the profile `aws` has that half of the rule.
pub fn compare(change: Change) -> Result {
    if mode(&change.before.at("")?)? == AuthenticationMode::ConfigMap
        && mode(&change.after.at("")?)? == AuthenticationMode::Api
    {
        let why = "cannot go from config_map straight to api; apply api_and_config_map first";
        change.after.report(MODE_ONE_WAY, MODE, why);
    }
    Ok(())
}

fn mode(spec: &Field) -> Result<AuthenticationMode> {
    Ok(spec.get(MODE)?.unwrap_or(AuthenticationMode::ConfigMap))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn in_mode(mode: &str) -> Value {
        json!({"accessConfig": {"authenticationMode": mode}})
    }

    fn with_entry(mut entry: Value) -> Value {
        entry["principalARN"] = "arn:ops".into();
        merged(in_mode("api"), json!({"accessEntries": [entry]}))
    }

    fn policies(count: usize, scope: Value) -> Value {
        json!({"accessPolicies": vec![json!({"policyARN": "arn:view", "accessScope": scope}); count]})
    }

    #[test]
    fn entries_merge_by_principal() -> Result {
        let entries = json!([
            {"principalARN": "arn:dev", "kubernetesGroups": []},
            {"principalARN": "arn:ops", "kubernetesGroups": ["admins"]},
        ]);
        let spec = with_entry(json!({"username": "ops", "kubernetesGroups": ["viewers"]}));
        assert_eq!(
            run(spec, json!({"accessEntries": entries}))?.spec("control-plane")["accessEntries"],
            json!([
                {"principalARN": "arn:ops", "username": "ops", "kubernetesGroups": ["admins"]},
                {"principalARN": "arn:dev"},
            ])
        );
        Ok(())
    }

    #[test]
    fn rules() {
        let entries = json!({"accessEntries": [{"principalARN": "arn:ops"}]});
        let allowed = merged(in_mode("api_and_config_map"), entries.clone());
        assert_spec_rule(ENTRIES_NEED_API, entries, allowed);

        let grouped = |kind| with_entry(json!({"type": kind, "kubernetesGroups": ["a"]}));
        assert_spec_rule(NODE_ENTRY, grouped("ec2_linux"), grouped("ec2"));
        let windows = |count| {
            with_entry(merged(
                json!({"type": "ec2_windows"}),
                policies(count, json!({"type": "cluster"})),
            ))
        };
        assert_spec_rule(NODE_ENTRY, windows(1), windows(0));

        let scoped = |namespaces: &[&str]| {
            with_entry(policies(
                1,
                json!({"type": "namespace", "namespaces": namespaces}),
            ))
        };
        assert_spec_rule(NAMESPACES, scoped(&[]), scoped(&["shop"]));
        let many = |count| with_entry(policies(count, json!({"type": "cluster"})));
        assert_spec_rule(POLICY_COUNT, many(21), many(20));

        let no_creator =
            json!({"accessConfig": {"bootstrapClusterCreatorAdminPermissions": false}});
        assert_spec_rule(
            CREATOR,
            no_creator.clone(),
            merged(no_creator, in_mode("api")),
        );
    }

    #[test]
    fn updates() {
        let both = in_mode("api_and_config_map");
        for before in [json!({}), in_mode("config_map")] {
            assert_update(MODE_ONE_WAY, before, in_mode("api"), both.clone());
        }
        assert!(refused(&cluster(both), &cluster(in_mode("api"))).is_empty());
    }
}
