//! The list of subnets: their names and roles.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_sdk::prelude::*;

use crate::layout::{BASTION, CLUSTER, CONTROL_PLANE, Layout, NODE, SUBNETS};
use crate::variable::Config;

pub const ROLE: Rule = Rule::error(
    "AZN01",
    "A subnet's role is node, control-plane, bastion or cluster. There is no role `all`: a subnet for every machine has the role cluster.",
);
pub const UNIQUE_NAME: Rule = Rule::error("AZN02a", "No two subnets share a name.");
pub const NAME: Rule = Rule::error(
    "AZN02b",
    "A subnet's name has one or more letters, digits, `_`, `.` or `-`.",
);
pub const RESOURCE_GROUP: Rule = Rule::error(
    "AZN02c",
    "The VNet's resource group has only letters, digits, `_`, `.`, `-` and parentheses.",
);
pub const SINGLE_ROLE: Rule = Rule::error(
    "AZN05",
    "At most one subnet has the role control-plane, and at most one the role cluster: the provider's defaulting would overwrite a second with the first.",
);

/// A subnet of the VNet.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Subnet {
    /// Its name, of letters, digits, `_`, `.` and `-`.
    #[schemars(length(min = 1))]
    name: String,
    /// Which machines it is for: `node`, `control-plane`, `cluster` for both, or `bastion`.
    // Not an enum, so that `all` reaches the rule that explains it.
    #[schemars(length(min = 1))]
    role: String,
    /// Its ranges, which lie in the VNet's and cannot change later. Without any here or in the
    /// template, the provider uses 10.0.0.0/16 for `control-plane` and `cluster`, and 10.N.0.0/16
    /// for the Nth `node` subnet.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    cidr_blocks: Vec<String>,
}

pub fn apply(config: &Config, template: &mut Template, variables: &Variables) -> Result {
    if config.subnets.is_empty() {
        return Ok(());
    }
    let mut own = BTreeMap::new();
    for entry in template.items(SUBNETS)? {
        own.insert(entry.get::<&str>("name")?, entry.value());
    }
    let (mut entries, mut names) = (Vec::new(), BTreeSet::new());
    for (index, subnet) in config.subnets.iter().enumerate() {
        let (name, field) = (
            subnet.name.as_str(),
            format!("azureNetwork.subnets[{index}]"),
        );
        if !names.insert(name) {
            return Err(Error::new(format_args!(
                "{}: {field}: {name:?} is listed twice; give each subnet its own name",
                UNIQUE_NAME.id()
            )));
        }
        if let Some(why) = fault_of_role(name, &subnet.role) {
            variables.report(ROLE, &format!("{field}.role"), why);
        }
        let mut entry = own
            .remove(&Some(name))
            .flatten()
            .cloned()
            .unwrap_or_default();
        entry["name"] = json!(name);
        entry["role"] = json!(subnet.role);
        if !subnet.cidr_blocks.is_empty() {
            entry["cidrBlocks"] = json!(subnet.cidr_blocks);
        }
        entries.push(entry);
    }
    template.set(SUBNETS, entries)
}

fn fault_of_role(name: &str, role: &str) -> Option<String> {
    let advice = match role {
        NODE | CONTROL_PLANE | BASTION | CLUSTER => return None,
        "all" => "for a subnet that holds the control plane and the nodes, write cluster",
        _ => "it must be node, control-plane, bastion or cluster",
    };
    Some(format!(
        "the subnet {name:?} has the unknown role {role:?}; {advice}"
    ))
}

fn has_only(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

pub fn validate(spec: &Field, layout: &Layout) -> Result {
    let mut names = BTreeSet::new();
    for subnet in layout.listed() {
        let name = subnet.name.unwrap_or_default();
        if let Some(why) = fault_of_role(name, subnet.role) {
            subnet.field.report(ROLE, "role", why);
        }
        if name.is_empty() || !has_only(name, "_.-") {
            let why = format_args!("{name:?} must have one or more letters, digits, _, . or -");
            subnet.field.report(NAME, "name", why);
        } else if !names.insert(name) {
            let why = format_args!("an earlier subnet is named {name:?} too");
            subnet.field.report(UNIQUE_NAME, "name", why);
        }
    }
    let single_roles = [
        Some(CLUSTER),
        layout.has_control_plane.then_some(CONTROL_PLANE),
    ];
    for role in single_roles.into_iter().flatten() {
        for extra in layout.with_role(role).skip(1) {
            let name = extra.name.unwrap_or_default();
            let why = format_args!("{name:?} is a second {role} subnet; the provider takes one");
            extra.field.report(SINGLE_ROLE, "role", why);
        }
    }

    // The VNet's group defaults to the cluster's.
    for path in ["networkSpec.vnet.resourceGroup", "resourceGroup"] {
        if let Some(group) = spec.text(path)? {
            if !has_only(group, "_.-()") {
                let why = format_args!("{group:?} must have only letters, digits, _, ., -, ( or )");
                spec.report(RESOURCE_GROUP, path, why);
            }
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AzureNetwork;
    use crate::tests::*;

    #[test]
    fn unlisted_subnets_are_dropped_and_a_namesake_keeps_its_settings() {
        let own = json!({"name": "b", "role": "node", "cidrBlocks": ["10.9.0.0/16"], "natGateway": {"name": "n"}});
        let listed = json!([subnet("c", "node", "10.1.0.0/24"), {"name": "b", "role": "cluster"}]);
        let fixture = subnets(json!([subnet("a", "control-plane", "10.0.0.0/16"), own]))
            .variable("azureNetwork", json!({"subnets": listed}));
        let outcome = settle(&fixture);
        let mut kept = own;
        kept["role"] = json!("cluster");
        let written = &outcome.spec(INFRASTRUCTURE)["networkSpec"]["subnets"];
        assert_eq!(written, &json!([listed[0], kept]));
        assert_eq!(outcome.findings, []);
    }

    #[test]
    fn all_is_refused_by_both_hooks_with_a_pointer_to_cluster() -> Result {
        let with = |role| variable(json!({"subnets": [subnet("a", role, "10.9.0.0/16")]}));
        assert_trips(ROLE, &with("Node"), &with("node"));
        assert_trips(ROLE, &with("all"), &with("cluster"));
        let generated = with("all").generate::<AzureNetwork>()?;
        let validated = generated.patched.validate::<AzureNetwork>()?;
        for outcome in [generated, validated] {
            assert!(outcome.findings[0].message.ends_with("write cluster"));
        }
        Ok(())
    }

    #[test]
    fn names() {
        let named = |name| {
            json!([
                subnet("a", "cluster", "10.0.0.0/24"),
                subnet(name, "node", "10.0.1.0/24")
            ])
        };
        assert_trips(UNIQUE_NAME, &subnets(named("a")), &subnets(named("a1")));
        let error = variable(json!({"subnets": named("a")})).generate::<AzureNetwork>();
        assert!(
            error
                .unwrap_err()
                .to_string()
                .contains(r#""a" is listed twice"#)
        );
        for bad in ["", "a b", "a(1)"] {
            assert_trips(NAME, &subnets(named(bad)), &subnets(named("A_1.b-")));
        }
        let group = |name| variable(json!({"vnet": {"resourceGroup": name}}));
        assert_trips(RESOURCE_GROUP, &group("a/b"), &group("a_(1).b-"));
        let inherited = cluster(json!({"resourceGroup": "a b"}));
        let own = json!({"vnet": {"resourceGroup": "a"}});
        assert_trips(
            RESOURCE_GROUP,
            &inherited,
            &inherited.clone().variable("azureNetwork", own),
        );
    }

    #[test]
    fn only_node_subnets_may_be_several() {
        let two = |role| {
            subnets(json!([
                subnet("a", role, "10.8.0.0/24"),
                subnet("b", role, "10.9.0.0/24")
            ]))
        };
        for role in ["control-plane", "cluster"] {
            assert_trips(SINGLE_ROLE, &two(role), &two("node"));
        }
    }
}
