//! What cannot change once the network exists. Of all this the provider refuses only a new id for
//! a self-managed cluster's VPC: it takes the rest, and then writes back what AWS has.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_sdk::prelude::*;

use crate::layout::{self, Plan};
use crate::network::{Network, SUBNETS, VPC_ID, VPC_RANGE};
use crate::ranges;

pub const VPC_FIXED: Rule = Rule::error("AWN20a", "The VPC's id is not changed, added or removed.");
pub const RANGE_FIXED: Rule = Rule::error("AWN20b", "The VPC's primary range does not change.");
pub const SUBNET_FIXED: Rule = Rule::error(
    "AWN20c",
    "A subnet keeps its range and its zone, and stays public or private.",
);
pub const SUBNET_KEPT: Rule = Rule::error(
    "AWN20d",
    "No subnet is removed: the provider deletes subnets only with the cluster.",
);
pub const ADOPTION: Rule = Rule::warning(
    "AWN20e",
    "Subnets that are first listed after the cluster was created are those that the provider laid out itself.",
);

pub fn compare(before: &Network, after: &Network, cluster: &str) -> Result {
    if before.existing != after.existing {
        if before.existing.is_some() && !after.is_eks {
            // The webhook refuses this, so the profile `aws` has it, under the same id.
            return Ok(());
        }
        // Everything else in another VPC differs too.
        return after
            .spec
            .unchanged_since(&before.spec, VPC_FIXED, VPC_ID, None);
    }
    if let (Some(old), Some(new)) = (before.primary_range()?, after.primary_range()?)
        && old != new
    {
        after.spec.report(
            RANGE_FIXED,
            VPC_RANGE,
            format_args!("cannot change from {old} to {new}"),
        );
    }
    if before.existing.is_none() && before.subnets.is_empty() {
        return check_adoption(before, after, cluster);
    }

    let mut by_id = BTreeMap::new();
    by_id.extend(after.subnets.iter().map(|subnet| (subnet.id, subnet)));
    let role = |is_public| if is_public { "public" } else { "private" };
    for old in before.subnets.iter().filter(|subnet| !subnet.id.is_empty()) {
        let id = old.id;
        let Some(new) = by_id.get(id) else {
            after.spec.report(
                SUBNET_KEPT,
                SUBNETS,
                format_args!("{id:?} cannot be removed; subnets can only be added"),
            );
            continue;
        };
        for (path, old, now) in [
            ("cidrBlock", old.range, new.range),
            ("availabilityZone", old.zone, new.zone),
            ("isPublic", old.is_public.map(role), new.is_public.map(role)),
        ] {
            if let (Some(old), Some(now)) = (old, now)
                && old != now
            {
                new.field.report(
                    SUBNET_FIXED,
                    path,
                    format_args!("{id:?} cannot change from {old} to {now}"),
                );
            }
        }
    }
    Ok(())
}

/// Only a warning, as the provider's layout also depends on which zones the region has.
fn check_adoption(before: &Network, after: &Network, cluster: &str) -> Result {
    let Some(vpc) = before
        .primary_range()?
        .and_then(|text| ranges::ipv4(text).ok())
    else {
        return Ok(());
    };
    let limit = before.zone_limit()?;
    let plan = Plan::new(vpc, limit, &before.spec)?;
    let mut zones = BTreeSet::new();
    zones.extend(after.subnets.iter().filter_map(|subnet| subnet.zone));
    let mut expected = BTreeMap::new();
    for (index, zone) in (0..limit).zip(zones) {
        for is_public in [true, false] {
            expected.insert(
                layout::subnet_id(cluster, zone, is_public),
                plan.range(index, is_public),
            );
        }
    }
    for subnet in &after.subnets {
        let range = subnet.range.and_then(|text| text.parse().ok());
        if expected.get(subnet.id) != Some(&range) {
            subnet.field.report(
                ADOPTION,
                "",
                format_args!(
                    "{:?} with {} is not in the provider's own layout, which has zones in alphabetical order and a zoneCapacity of {limit}; compare it with the live subnets",
                    subnet.id,
                    subnet.range.unwrap_or("no range"),
                ),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AwsNetwork;
    use crate::tests::*;

    #[track_caller]
    fn assert_update(rule: Rule, before: Fixture, trips: Fixture, near_miss: Fixture) {
        assert_eq!(
            before.compare::<AwsNetwork>(&trips).unwrap().rules(),
            [rule.id()]
        );
        assert_eq!(
            before.compare::<AwsNetwork>(&near_miss).unwrap().findings,
            []
        );
    }

    fn vpc(fields: Value) -> Fixture {
        self_managed(json!({"vpc": fields}))
    }

    fn patched(variable: Value) -> Fixture {
        run(json!({}), variable).unwrap().patched
    }

    fn with_capacity(zones: &str, capacity: u8) -> Fixture {
        let mut variable = layout(zones);
        variable["zoneCapacity"] = capacity.into();
        patched(variable)
    }

    #[test]
    fn the_vpc_is_fixed() {
        let id = |id| vpc(json!({"id": id}));
        assert_update(VPC_FIXED, vpc(json!({})), id("vpc-1"), id(""));
        let hosted = |id| eks(json!({"network": {"vpc": {"id": id}}}));
        assert_update(VPC_FIXED, hosted("vpc-1"), hosted(""), hosted("vpc-1"));
        let range = |range| vpc(json!({"cidrBlock": range}));
        assert_update(
            RANGE_FIXED,
            vpc(json!({})),
            range("10.1.0.0/16"),
            range("10.0.0.0/16"),
        );
    }

    #[test]
    fn subnets_are_only_added() {
        let zones = |letters| patched(layout(letters));
        assert_update(SUBNET_FIXED, zones("ab"), zones("ba"), zones("abc"));
        assert_update(
            SUBNET_FIXED,
            zones("ab"),
            with_capacity("ab", 4),
            with_capacity("ab", 3),
        );
        assert_update(SUBNET_KEPT, zones("ab"), zones("a"), zones("abd"));
        for (field, value) in [
            ("availabilityZone", json!("eu-west-1b")),
            ("isPublic", json!(true)),
        ] {
            let (before, unstated) = (
                second_subnet_with("isPublic", json!(false)),
                second_subnet_with("isPublic", Value::Null),
            );
            assert_update(
                SUBNET_FIXED,
                before,
                second_subnet_with(field, value),
                unstated,
            );
        }
    }

    #[test]
    fn an_existing_vpc_may_drop_to_bare_ids() {
        let stated = json!({"id": "subnet-1", "cidrBlock": "10.1.0.0/24", "isPublic": true});
        let before = self_managed(
            json!({"vpc": {"id": "vpc-1", "cidrBlock": "10.1.0.0/16"}, "subnets": [stated]}),
        );
        assert_update(
            SUBNET_KEPT,
            before,
            patched(existing(&["subnet-2"])),
            patched(existing(&["subnet-1"])),
        );
    }

    #[test]
    fn the_providers_layout_can_be_adopted() {
        assert_update(
            ADOPTION,
            vpc(json!({})),
            with_capacity("abc", 4),
            with_capacity("abc", 3),
        );
        assert_update(
            ADOPTION,
            vpc(json!({})),
            with_capacity("bac", 3),
            vpc(json!({})),
        );
        let two = vpc(json!({"availabilityZoneUsageLimit": 2}));
        assert_update(
            ADOPTION,
            two,
            with_capacity("ab", 3),
            with_capacity("ab", 2),
        );
    }
}
