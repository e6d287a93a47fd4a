//! How the ranges of the VNet, its subnets and the Cluster fit together.

use capiwasm_sdk::prelude::*;

use crate::layout::{Layout, Subnet};

pub const INSIDE: Rule = Rule::error(
    "AZN03",
    "Each range of a subnet is a CIDR that lies wholly in one range of the VNet. This includes the subnets and ranges that the provider defaults.",
);
pub const DISJOINT: Rule = Rule::error(
    "AZN04",
    "No two subnets overlap. This includes Azure Bastion's, the subnets and ranges that the provider defaults and, in an update, the ranges that earlier subnets keep.",
);
pub const CLUSTER_NETWORK: Rule = Rule::warning(
    "AZN12",
    "The Cluster's pod and service CIDRs overlap no subnet.",
);

pub fn validate(topology: &Topology, spec: &Field, layout: &Layout) -> Result {
    let vnet = vnet_ranges(spec)?;
    let mut ranges: Vec<(Cidr, &Subnet)> = Vec::new();
    for subnet in layout.subnets.iter().chain(&layout.bastion) {
        for text in &subnet.ranges {
            let Ok(range) = text.parse() else {
                let range = subnet.describe(format_args!("{text:?}"));
                let why = format_args!("{range} is not a CIDR such as 10.0.0.0/16");
                subnet.report_ranges(INSIDE, why);
                continue;
            };
            if !vnet.is_empty() && !vnet.iter().any(|outer| outer.contains(range)) {
                let vnet = Vec::from_iter(vnet.iter().map(Cidr::to_string)).join(" or ");
                let range = subnet.describe(range);
                let why = format_args!("{range} must lie wholly in the VNet's {vnet}");
                subnet.report_ranges(INSIDE, why);
            }
            ranges.push((range, subnet));
        }
    }

    for (inner, outer) in Cidr::overlapping(ranges.iter().map(|(range, _)| *range)) {
        let (range, subnet) = ranges[inner];
        let (other_range, other) = ranges[outer];
        let why = format_args!(
            "{} must not overlap {}",
            subnet.describe(range),
            other.describe(other_range)
        );
        subnet.report_ranges(DISJOINT, why);
    }

    let network = &topology.cluster()?.network;
    for (what, texts) in [("pod", &network.pods), ("service", &network.services)] {
        // Cluster API's webhook has refused any that do not parse.
        for own in texts.iter().filter_map(|text| text.parse::<Cidr>().ok()) {
            for (range, subnet) in ranges.iter().filter(|(range, _)| range.overlaps(own)) {
                let range = subnet.describe(range);
                let why = format_args!("{range} overlaps the Cluster's {what} CIDR {own}");
                subnet.report_ranges(CLUSTER_NETWORK, why);
            }
        }
    }
    Ok(())
}

/// Those that parse; the others are reported.
fn vnet_ranges(spec: &Field) -> Result<Vec<Cidr>> {
    let blocks = spec.items("networkSpec.vnet.cidrBlocks")?;
    if blocks.is_empty() {
        return Ok(vec!["10.0.0.0/8".parse()?]);
    }
    blocks
        .iter()
        .filter_map(|block| block.parse(INSIDE, "").transpose())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn a_subnet_lies_wholly_in_one_range_of_the_vnet() {
        let with = |vnet: &[&str], range| {
            variable(
                json!({"vnet": {"cidrBlocks": vnet}, "subnets": [subnet("a", "cluster", range)]}),
            )
        };
        let halves = &["172.16.0.0/24", "172.16.1.0/24", "fd00::/48"][..];
        for (vnet, bad, good) in [
            (halves, "172.16.0.0/23", "172.16.1.0/24"),
            (halves, "172.16.0.0", "fd00::/64"),
            (&[], "11.0.0.0/24", "10.255.0.0/16"),
        ] {
            assert_trips(INSIDE, &with(vnet, bad), &with(vnet, good));
        }
        assert_trips(
            INSIDE,
            &with(&["10.0.0.0"], "10.0.0.0/8"),
            &with(&["10.0.0.0/8"], "10.0.0.0/8"),
        );
    }

    #[test]
    fn a_subnet_that_the_provider_adds_can_overlap() {
        let nodes = |range| subnets(json!([subnet("a", "node", range)]));
        assert_trips(DISJOINT, &nodes("10.0.255.0/24"), &nodes("10.1.0.0/24"));
        assert_eq!(
            settle(&nodes("10.0.255.0/24")).findings[0].message,
            "10.0.255.0/24 of the subnet \"a\" must not overlap \
             10.0.0.0/16 of the control-plane subnet that the provider adds"
        );
    }

    #[test]
    fn the_bastion_s_subnet_counts_once() {
        let with = |name| {
            let subnets = [subnet(name, "bastion", "10.255.255.224/27")];
            cluster(
                json!({"bastionSpec": {"azureBastion": {}}, "networkSpec": {"subnets": subnets}}),
            )
        };
        assert_trips(DISJOINT, &with("other"), &with("AzureBastionSubnet"));
    }

    #[test]
    fn pods_and_services_stay_out_of_the_subnets() {
        for name in ["pods", "services"] {
            let with = |range| cluster(json!({})).cluster(json!({"network": {name: [range]}}));
            assert_trips(
                CLUSTER_NETWORK,
                &with("10.1.255.0/24"),
                &with("10.2.0.0/24"),
            );
        }
    }

    #[test]
    fn a_layout_passes_exactly_when_its_subnets_are_apart_and_inside() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut passed = 0;
        for _ in 0..300 {
            // Each subnet is a run of /24s, and the VNet holds the first 16.
            let runs = [(); 3].map(|()| {
                let bits = random.u32(..3);
                (random.u32(..20) >> bits << bits, bits)
            });
            let entries = runs
                .iter()
                .zip(["a", "b", "c"])
                .map(|((start, bits), name)| {
                    let role = if name == "a" { "cluster" } else { "node" };
                    subnet(name, role, &format!("10.0.{start}.0/{}", 24 - bits))
                });
            let vnet = json!({"cidrBlocks": ["10.0.0.0/20"]});
            let outcome = settle(&variable(
                json!({"vnet": vnet, "subnets": Value::from_iter(entries)}),
            ));

            let mut uses = [0; 20];
            for block in runs
                .iter()
                .flat_map(|&(start, bits)| start..start + (1 << bits))
            {
                uses[block as usize] += 1;
            }
            let rules = outcome.rules();
            assert_eq!(
                rules.contains(&INSIDE.id()),
                uses[16..] != [0; 4],
                "{runs:?}"
            );
            assert_eq!(
                rules.contains(&DISJOINT.id()),
                uses.iter().any(|&n| n > 1),
                "{runs:?}"
            );
            passed += usize::from(rules.is_empty());
        }
        assert!((1..300).contains(&passed));
    }
}
