//! The fields that cannot change once an AzureCluster exists.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::api_server::{self, LOAD_BALANCER};
use crate::layout::{BASTION, CLUSTER, Layout, NODE, Subnet};
use crate::moves;

pub const PLACEMENT: Rule = Rule::error(
    "AZN20a",
    "An update keeps the cluster's resource group, subscription and location.",
);
pub const API_SERVER: Rule = Rule::error(
    "AZN20b",
    "An update keeps the type and the private IP of the API server's load balancer.",
);
pub const RANGES: Rule = Rule::error(
    "AZN20c",
    "An update keeps the ranges of each subnet. The provider allows a change only in a VNet that it did not create, which a template shows only by having a `vnet.id`.",
);
pub const NAMES: Rule = Rule::error(
    "AZN20d",
    "An update keeps the names of a subnet's route table, NAT gateway and security group, including those that the provider chose.",
);

pub fn compare(before: &Field, after: &Field) -> Result {
    for path in ["resourceGroup", "subscriptionID", "location"] {
        after.unchanged_since(before, PLACEMENT, path, None)?;
    }
    let (old_layout, new_layout) = (Layout::of(before)?, Layout::of(after)?);
    if old_layout.has_control_plane && new_layout.has_control_plane {
        compare_api_servers(&before.at(LOAD_BALANCER)?, &after.at(LOAD_BALANCER)?)?;
    }

    let owns_vnet = before.text("networkSpec.vnet.id")?.is_none();
    moves::compare_vnets(before, after)?;
    moves::compare_subnets(after, &old_layout, &new_layout);
    if owns_vnet {
        moves::check_stored_ranges(&old_layout, &new_layout);
    }
    let mut old_subnets = BTreeMap::new();
    old_subnets.extend(old_layout.listed().map(|subnet| (subnet.name, subnet)));
    for new in new_layout.listed() {
        let Some(old) = old_subnets.get(&new.name) else {
            continue;
        };
        // Server-side apply leaves a defaulted range in place, wherever its subnet moves in the list.
        let keeps_default = old.has_default_range && new.has_default_range;
        if owns_vnet && old.ranges != new.ranges && !keeps_default {
            let (from, to) = (
                old.describe(old.ranges.join(" and ")),
                new.ranges.join(" and "),
            );
            new.report_ranges(RANGES, format_args!("{from} cannot change to {to}"));
        }
        compare_names(old, new)?;
    }
    Ok(())
}

fn compare_api_servers(before: &Field, after: &Field) -> Result {
    after.unchanged_since(before, API_SERVER, "type", Some("Public"))?;
    let (old, new) = (
        api_server::private_addresses(before)?,
        api_server::private_addresses(after)?,
    );
    if let Some((old, new)) = old.first().zip(new.first())
        && old != new
    {
        let why = format_args!("the private IP cannot change from {old} to {new}");
        after.report(API_SERVER, "frontendIPs", why);
    }
    Ok(())
}

/// A name may be set later only where the provider has not chosen one.
fn compare_names(old: &Subnet, new: &Subnet) -> Result {
    let has_ipv6 = old.ranges.iter().any(|range| range.contains(':'));
    let gets_gateway =
        !old.field.has("id")? && (old.role == CLUSTER || old.role == NODE && !has_ipv6);
    for (path, is_chosen) in [
        ("securityGroup.name", true),
        ("routeTable.name", old.role != BASTION),
        ("natGateway.name", gets_gateway),
    ] {
        let (from, to) = (
            old.field.get(path)?.unwrap_or(""),
            new.field.get(path)?.unwrap_or(""),
        );
        if from != to && (is_chosen || !from.is_empty()) {
            let [from, to] = [from, to].map(|name| match name {
                "" => "the provider's choice".into(),
                name => format!("{name:?}"),
            });
            let subnet = new.name.unwrap_or_default();
            let why = format_args!("cannot change from {from} to {to} in the subnet {subnet:?}");
            new.field.report(NAMES, path, why);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AzureNetwork;
    use crate::tests::*;
    use capiwasm_sdk::testing::Fixture;

    #[track_caller]
    fn assert_update(rule: Rule, before: &Fixture, refused: &Fixture, accepted: &Fixture) {
        assert_eq!(
            before.compare::<AzureNetwork>(refused).unwrap().rules(),
            [rule.id()]
        );
        assert_eq!(
            before.compare::<AzureNetwork>(accepted).unwrap().findings,
            []
        );
    }

    #[test]
    fn placement() {
        for field in ["resourceGroup", "subscriptionID", "location"] {
            let tagged = cluster(json!({field: "a", "additionalTags": {"a": "b"}}));
            assert_update(
                PLACEMENT,
                &cluster(json!({field: "a"})),
                &cluster(json!({field: "b"})),
                &tagged,
            );
        }
    }

    #[test]
    fn the_api_server_s_defaults_may_be_spelled_out() {
        let typed = |name| balancer(json!({"type": name}));
        assert_update(
            API_SERVER,
            &cluster(json!({})),
            &typed("Internal"),
            &typed("Public"),
        );
        let at = |ip| balancer(json!({"type": "Internal", "frontendIPs": [{"privateIP": ip}]}));
        assert_update(
            API_SERVER,
            &typed("Internal"),
            &at("10.0.0.7"),
            &at("10.0.0.100"),
        );
    }

    #[test]
    fn a_subnet_keeps_its_range_unless_the_vnet_is_another_s() {
        let (a, b) = (
            json!({"name": "a", "role": "node"}),
            json!({"name": "b", "role": "node"}),
        );
        let at = |range| subnets(json!([subnet("a", "node", range), b]));
        let before = subnets(json!([a]));
        assert_update(RANGES, &before, &at("10.1.0.0/17"), &at("10.1.0.0/16"));
        assert_update(RANGES, &before, &at("10.2.0.0/16"), &subnets(json!([a, b])));

        let in_vnet = |id, range| {
            cluster(
                json!({"networkSpec": {"vnet": {"id": id}, "subnets": [subnet("a", "node", range)]}}),
            )
        };
        for (id, findings) in [("", 1), ("/subscriptions/s", 0)] {
            let outcome =
                in_vnet(id, "10.1.0.0/24").compare::<AzureNetwork>(&in_vnet(id, "10.1.0.0/23"));
            assert_eq!(outcome.unwrap().findings.len(), findings);
        }
    }

    #[test]
    fn names_stay_unless_the_provider_chose_none() {
        let with = |role, field: &str, name: Option<&str>| {
            subnets(json!([{"name": "a", "role": role, field: {"name": name}}]))
        };
        for field in ["securityGroup", "routeTable", "natGateway"] {
            for before in [None, Some("old")] {
                let before = with("node", field, before);
                assert_update(NAMES, &before, &with("node", field, Some("new")), &before);
            }
        }
        let gateway = |name| with("control-plane", "natGateway", name);
        let table = with("control-plane", "routeTable", Some("new"));
        assert_update(NAMES, &gateway(None), &table, &gateway(Some("new")));
    }
}
