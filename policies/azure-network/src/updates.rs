//! The fields that cannot change once an AzureCluster exists.
//!
//! The profile `azure` checks AZN20a, b and d, as the provider's webhook refuses those updates. They
//! are declared here so that the plugin's entry in a config sets their levels and exceptions.

use capiwasm_sdk::prelude::*;

use crate::layout::Layout;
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
    let (old_layout, new_layout) = (Layout::of(before)?, Layout::of(after)?);
    moves::compare_vnets(before, after)?;
    moves::compare_subnets(after, &old_layout, &new_layout);
    if before.text("networkSpec.vnet.id")?.is_none() {
        compare_ranges(&old_layout, &new_layout);
        moves::check_stored_ranges(&old_layout, &new_layout);
    }
    Ok(())
}

fn compare_ranges(before: &Layout, after: &Layout) {
    for new in after.listed() {
        let Some(old) = new.name.and_then(|name| before.named(name)) else {
            continue;
        };
        // Server-side apply leaves a defaulted range in place, wherever its subnet moves in the list.
        let keeps_default = old.has_default_range && new.has_default_range;
        if old.ranges != new.ranges && !keeps_default {
            let from = old.describe(old.ranges.join(" and "));
            let to = new.ranges.join(" and ");
            new.report_ranges(RANGES, format_args!("{from} cannot change to {to}"));
        }
    }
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
}
