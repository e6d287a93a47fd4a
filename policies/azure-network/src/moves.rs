//! Updates that the provider's webhook accepts, though they leave the running machines in another
//! network than the spec names. The provider renames nothing, and deletes a subnet only with its VNet.

use capiwasm_sdk::prelude::*;

use crate::layout::{CLUSTER, CONTROL_PLANE, Layout, SUBNETS, Subnet};
use crate::ranges::DISJOINT;

pub const NETWORK_KEPT: Rule = Rule::error(
    "AZN20e",
    "An update keeps the VNet's name and resource group, and the subnet of the control plane. Machines and the API server would stay in the old ones.",
);
pub const MAY_MOVE: Rule = Rule::unknown(
    "AZN20f",
    "An update does not drop or rename a node subnet, change a subnet's role, or set or unset a name that the provider otherwise chooses. The files do not tell whether machines are then left outside the listed network.",
);

const VNET_NAME: &str = "networkSpec.vnet.name";
const VNET_GROUP: &str = "networkSpec.vnet.resourceGroup";

pub fn compare_vnets(before: &Field, after: &Field) -> Result {
    compare_names(
        after,
        VNET_NAME,
        before.text(VNET_NAME)?,
        after.text(VNET_NAME)?,
    );
    if before.text(VNET_GROUP)? != after.text(VNET_GROUP)? {
        compare_names(after, VNET_GROUP, vnet_group(before)?, vnet_group(after)?);
    }
    Ok(())
}

fn vnet_group<'a>(spec: &Field<'a>) -> Result<Option<&'a str>> {
    Ok(spec.text(VNET_GROUP)?.or(spec.text("resourceGroup")?))
}

/// `None` is the provider's choice. That is made from the AzureCluster's name, which no hook is told.
fn compare_names(after: &Field, path: &str, old: Option<&str>, new: Option<&str>) {
    match (old, new) {
        _ if old == new => {}
        (Some(old), Some(new)) => {
            let why = format_args!(
                "cannot change from {old:?} to {new:?}: the running machines and the API server would stay in the old VNet"
            );
            after.report(NETWORK_KEPT, path, why);
        }
        _ => {
            let name = old.or(new).unwrap_or_default();
            let why = format_args!(
                "unless {name:?} is what the provider chooses, new machines go to another VNet; compare it with the live AzureCluster"
            );
            after.report(MAY_MOVE, path, why);
        }
    }
}

pub fn compare_subnets(spec: &Field, before: &Layout, after: &Layout) {
    for old in &before.subnets {
        let role = old.role;
        let Some(name) = old.name else {
            if after.listed().any(|new| new.serves(role)) {
                let why = format_args!(
                    "the {role} subnet that the provider added stays, with its machines; compare the listed subnets with the live AzureCluster"
                );
                spec.report(MAY_MOVE, SUBNETS, why);
            }
            continue;
        };
        match after.named(name) {
            Some(new) if new.role == role => {}
            Some(new) => {
                let why = format_args!("the subnet {name:?} has machines as a {role} subnet");
                new.field.report(MAY_MOVE, "role", why);
            }
            None if before.has_control_plane && matches!(role, CONTROL_PLANE | CLUSTER) => {
                let why = format_args!(
                    "the subnet {name:?} cannot be renamed or removed: the control plane would stay in it"
                );
                spec.report(NETWORK_KEPT, SUBNETS, why);
            }
            None => {
                let why = format_args!(
                    "the subnet {name:?} is no longer listed, but it stays in Azure with any machines that it has"
                );
                spec.report(MAY_MOVE, SUBNETS, why);
            }
        }
    }
}

/// A default range depends on the subnet's place in the list, but only when the subnet is first
/// stored. So a new subnet can be given a range that the list alone shows as free.
pub fn check_stored_ranges(before: &Layout, after: &Layout) {
    let stored = Vec::from_iter(
        before
            .listed()
            .filter(|old| keeps_unlisted_range(old, after)),
    );
    for new in after.listed() {
        if new.name.is_some_and(|name| before.named(name).is_some()) {
            continue;
        }
        for old in &stored {
            if let Some((ours, theirs)) = overlap(new, old) {
                let (ours, theirs) = (new.describe(ours), old.describe(theirs));
                let why = format_args!(
                    "{ours} must not overlap {theirs}, which that keeps in Azure; give each subnet its cidrBlocks, or add the new one last"
                );
                new.report_ranges(DISJOINT, why);
            }
        }
    }
}

/// Whether `old` goes on having a range in Azure that `after` does not show.
fn keeps_unlisted_range(old: &Subnet, after: &Layout) -> bool {
    match old.name.and_then(|name| after.named(name)) {
        Some(new) => old.has_default_range && new.has_default_range && old.ranges != new.ranges,
        None => true,
    }
}

fn overlap(one: &Subnet, other: &Subnet) -> Option<(Cidr, Cidr)> {
    one.parsed_ranges().find_map(|ours| {
        let theirs = other.parsed_ranges().find(|theirs| theirs.overlaps(ours))?;
        Some((ours, theirs))
    })
}

#[cfg(test)]
mod tests {
    use capiwasm_sdk::testing::Fixture;

    use super::*;
    use crate::AzureNetwork;
    use crate::tests::*;

    #[track_caller]
    fn assert_reports(before: &Fixture, after: &Fixture, rules: &[Rule]) {
        let outcome = before.compare::<AzureNetwork>(after).unwrap();
        assert_eq!(outcome.rules(), Vec::from_iter(rules.iter().map(Rule::id)));
    }

    #[test]
    fn a_vnet_keeps_its_name_and_group() {
        let vnet = |vnet| cluster(json!({"resourceGroup": "own", "networkSpec": {"vnet": vnet}}));
        let (bare, one) = (vnet(json!({})), vnet(json!({"name": "one"})));
        assert_reports(&one, &vnet(json!({"name": "two"})), &[NETWORK_KEPT]);
        assert_reports(&one, &one, &[]);
        assert_reports(&one, &bare, &[MAY_MOVE]);
        assert_reports(&bare, &one, &[MAY_MOVE]);
        assert_reports(
            &bare,
            &vnet(json!({"resourceGroup": "other"})),
            &[NETWORK_KEPT],
        );
        assert_reports(&bare, &vnet(json!({"resourceGroup": "own"})), &[]);
    }

    #[test]
    fn a_renamed_subnet_stays_in_azure() {
        let named = |control_plane, node, range| {
            subnets(json!([
                subnet(control_plane, "control-plane", "10.0.0.0/16"),
                subnet(node, "node", range)
            ]))
        };
        let before = named("cp", "a", "10.1.0.0/16");
        assert_reports(
            &before,
            &named("other", "a", "10.1.0.0/16"),
            &[DISJOINT, NETWORK_KEPT],
        );
        assert_reports(
            &before,
            &named("cp", "b", "10.1.0.0/24"),
            &[DISJOINT, MAY_MOVE],
        );
        assert_reports(&before, &named("cp", "b", "10.2.0.0/16"), &[MAY_MOVE]);
        assert_reports(&cluster(json!({})), &before, &[MAY_MOVE]);
        let with_role = |role| subnets(json!([subnet("a", role, "10.1.0.0/16")]));
        assert_reports(&with_role("cluster"), &with_role("node"), &[MAY_MOVE]);
    }

    #[test]
    fn a_subnet_before_another_is_given_the_range_of_that() {
        let node = |name| json!({"name": name, "role": "node"});
        let before = subnets(json!([node("b")]));
        assert_reports(
            &before,
            &subnets(json!([node("a"), node("b")])),
            &[DISJOINT],
        );
        assert_reports(&before, &subnets(json!([node("b"), node("a")])), &[]);
        let first_at = |range| subnets(json!([subnet("a", "node", range), node("b")]));
        assert_reports(&before, &first_at("10.1.0.0/24"), &[DISJOINT]);
        assert_reports(&before, &first_at("10.9.0.0/24"), &[]);
    }
}
