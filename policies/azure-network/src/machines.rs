//! Which subnet each machine is in.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::layout::{CONTROL_PLANE, Layout, NODE};

pub const AMBIGUOUS: Rule = Rule::error(
    "AZN07a",
    "If several subnets have a machine's role, its template names one.",
);
pub const UNKNOWN: Rule = Rule::warning(
    "AZN07b",
    "A subnet that a machine's template names is in the cluster's list.",
);

const FIRST_SUBNET: &str = "networkInterfaces[0].subnetName";

/// The name of the subnet for worker machines, which is needed if several have the role `node`.
/// Set it for all pools, or override it for one. The control plane ignores it. Setting or changing
/// it replaces the pool's machines.
#[derive(Deserialize, JsonSchema)]
pub struct NodeSubnet(#[schemars(length(min = 1))] String);

impl NodeSubnet {
    pub fn apply(&self, template: &mut Template) -> Result {
        // The provider refuses these two older fields beside `networkInterfaces`.
        let accelerated: Option<bool> = template.get("acceleratedNetworking")?;
        template.remove("acceleratedNetworking")?;
        template.remove("subnetName")?;
        template.set("networkInterfaces[0].acceleratedNetworking", accelerated)?;
        template.set(FIRST_SUBNET, &self.0)
    }
}

pub fn validate(machines: &[&Template], layout: &Layout) -> Result {
    let mut listed = BTreeSet::new();
    listed.extend(layout.listed().filter_map(|subnet| subnet.name));
    let added = layout.subnets.iter().filter(|subnet| subnet.name.is_none());
    let added_suffixes = Vec::from_iter(added.map(|subnet| match subnet.role {
        NODE => "-node-subnet",
        _ => "-controlplane-subnet",
    }));
    let [for_control_plane, for_nodes] = [CONTROL_PLANE, NODE]
        .map(|role| Vec::from_iter(layout.with_role(role).filter_map(|subnet| subnet.name)));

    for machine in machines {
        let mut has_first = false;
        let interfaces = machine.items("networkInterfaces")?;
        // The template's own `subnetName` is the older way to name the first interface's.
        let holders = [machine.at("")?].into_iter().chain(interfaces);
        for (position, holder) in holders.enumerate() {
            let Some(name) = holder.text("subnetName")? else {
                continue;
            };
            has_first |= position < 2;
            if !listed.contains(name) && !added_suffixes.iter().any(|end| name.ends_with(end)) {
                let why = format!(
                    "{name:?} is not among the cluster's subnets: {}",
                    some_of(&listed)
                );
                holder.report(UNKNOWN, "subnetName", why);
            }
        }

        let (choices, advice) = match machine.pool() {
            Some(_) => (&for_nodes, "set azureNodeSubnet"),
            None => (&for_control_plane, "set it"),
        };
        if !has_first && choices.len() > 1 {
            let why = format!("is missing; {advice} to one of {}", some_of(choices));
            machine.report(AMBIGUOUS, FIRST_SUBNET, why);
        }
    }
    Ok(())
}

/// The first few of `names`: every pool may get the message, so it must not grow with them.
fn some_of<'a>(names: impl IntoIterator<Item = &'a &'a str>) -> String {
    let mut names = names.into_iter().copied();
    let mut shown = Vec::from_iter(names.by_ref().take(10));
    shown.extend(names.next().map(|_| "..."));
    shown.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn only_the_first_interface_of_a_worker_moves() {
        let interfaces = |first| json!({"networkInterfaces": [{"subnetName": first, "privateIPConfigs": 2}, {"subnetName": "b"}]});
        let fixture = machines(cluster(json!({})), interfaces("old"))
            .variable("azureNodeSubnet", json!("new"));
        let outcome = settle(&fixture);
        assert_eq!(outcome.spec(WORKER), &interfaces("new"));
        assert_eq!(Vec::from_iter(outcome.patches.keys()), [WORKER]);
    }

    #[test]
    fn the_older_fields_move_into_the_interface() {
        let spec = |name| json!({"subnetName": name, "acceleratedNetworking": false});
        let fixture =
            machines(cluster(json!({})), spec("old")).variable("azureNodeSubnet", json!("new"));
        assert_eq!(
            settle(&fixture).spec(WORKER),
            &json!({"networkInterfaces": [spec("new")]})
        );
    }

    #[test]
    fn among_several_subnets_one_is_named() {
        let two = |role| {
            subnets(json!([
                subnet("a", role, "10.8.0.0/24"),
                subnet("b", "node", "10.9.0.0/24")
            ]))
        };
        let unnamed = machines(
            two("node"),
            json!({"networkInterfaces": [{}, {"subnetName": "a"}]}),
        );
        for near_miss in [
            unnamed.clone().variable("azureNodeSubnet", json!("b")),
            machines(two("node"), json!({"subnetName": "b"})),
            machines(two("cluster"), json!({})),
        ] {
            assert_trips(AMBIGUOUS, &unnamed, &near_miss);
        }
    }

    #[test]
    fn a_message_offers_at_most_ten_subnets() {
        let list = (0..11).map(|n| json!({"name": n.to_string(), "role": "node"}));
        let outcome = settle(&machines(subnets(list.collect()), json!({})));
        assert!(
            outcome.findings[0]
                .message
                .ends_with("one of 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ...")
        );
    }

    #[test]
    fn a_named_subnet_is_listed_or_added_by_the_provider() {
        let with = |role, name| {
            machines(
                subnets(json!([subnet("a", role, "10.8.0.0/24")])),
                json!({}),
            )
            .variable("azureNodeSubnet", json!(name))
        };
        assert_trips(UNKNOWN, &with("node", "b"), &with("node", "a"));
        let default = "test-x7k2p-node-subnet";
        assert_trips(
            UNKNOWN,
            &with("node", default),
            &with("control-plane", default),
        );
    }
}
