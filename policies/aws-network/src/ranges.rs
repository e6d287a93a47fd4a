//! The address ranges of the VPC and its subnets.

use capiwasm_sdk::builtin;
use capiwasm_sdk::prelude::*;

use crate::network::{Network, VPC_RANGE};

pub const SYNTAX: Rule = Rule::error(
    "AWN02a",
    "Each range of the VPC and its subnets is a CIDR, and IPv4 unless its field is for IPv6.",
);
pub const ONE_SOURCE: Rule = Rule::error(
    "AWN02b",
    "The VPC has a `cidrBlock` or an `ipamPool`, not both.",
);
pub const PRIMARY_ONCE: Rule = Rule::error(
    "AWN02c",
    "The VPC's primary range is not among its secondary ones.",
);
pub const INSIDE: Rule = Rule::error(
    "AWN03a",
    "Each subnet of a new VPC lies wholly in one of its ranges. The default range is 10.0.0.0/16.",
);
pub const DISJOINT: Rule = Rule::error("AWN03b", "No two subnets overlap.");
pub const HOST_BITS: Rule = Rule::error(
    "AWN03c",
    "The range of a VPC or subnet is written with its first address, as AWS reports it.",
);
pub const SIZE: Rule = Rule::error("AWN03d", "The range of a VPC or subnet is /16 to /28.");
pub const CLUSTER_OVERLAP: Rule = Rule::warning(
    "AWN08b",
    "The Cluster's service range does not overlap the VPC. Nor, except in EKS, does its pod range overlap the VPC's primary range.",
);

pub const LONGEST_PREFIX: u8 = 28;

pub fn ipv4(text: &str) -> Result<Cidr> {
    let range: Cidr = text.parse()?;
    if range.address().is_ipv6() {
        return Err(Error::new(format_args!(
            "{range} must be an IPv4 range, such as 10.0.0.0/16"
        )));
    }
    Ok(range)
}

pub fn validate(network: &Network, cluster: &builtin::Network) -> Result {
    let spec = &network.spec;
    if let Some(range) = spec.text(VPC_RANGE)?
        && spec.has("network.vpc.ipamPool")?
    {
        spec.report(
            ONE_SOURCE,
            VPC_RANGE,
            format_args!("is {range:?}, but the VPC also has an ipamPool; keep one"),
        );
    }
    check_ipv6(spec, "network.vpc.ipv6.cidrBlock")?;
    let primary = network
        .primary_range()?
        .and_then(|text| check(spec, VPC_RANGE, "the VPC", text));

    let mut blocks = Vec::from_iter(primary);
    for block in spec.items("network.vpc.secondaryCidrBlocks")? {
        let text = block.text("ipv4CidrBlock")?.unwrap_or_default();
        if spec.text(VPC_RANGE)? == Some(text) {
            block.report(
                PRIMARY_ONCE,
                "ipv4CidrBlock",
                format_args!("{text} is the primary range; leave it out here"),
            );
        }
        blocks.extend(check(&block, "ipv4CidrBlock", "the VPC", text));
    }
    // The `eks` plugin has rules for this one.
    blocks.extend(
        spec.text("secondaryCidrBlock")?
            .and_then(|text| ipv4(text).ok()),
    );

    let all_known = primary.is_some() && network.chooses_own_ranges()?;
    check_subnets(network, all_known.then_some(&blocks))?;

    check_cluster(spec, "service", &cluster.services, &blocks);
    // The VPC CNI gives pods addresses of the VPC, as others may from a secondary range.
    if !network.is_eks {
        check_cluster(spec, "pod", &cluster.pods, primary.as_slice());
    }
    Ok(())
}

fn check_subnets(network: &Network, vpc: Option<&[Cidr]>) -> Result {
    let mut ranged = Vec::new();
    for subnet in &network.subnets {
        check_ipv6(&subnet.field, "ipv6CidrBlock")?;
        let name = format!("{:?}", subnet.id);
        let Some(range) = subnet
            .range
            .and_then(|text| check(&subnet.field, "cidrBlock", &name, text))
        else {
            continue;
        };
        if let Some(blocks) = vpc.filter(|blocks| !blocks.iter().any(|block| block.contains(range)))
        {
            let blocks = Vec::from_iter(blocks.iter().map(Cidr::to_string)).join(" or ");
            subnet.field.report(
                INSIDE,
                "cidrBlock",
                format_args!("{name} has {range}, which must lie inside {blocks}"),
            );
        }
        ranged.push((subnet, range));
    }
    for (inner, outer) in Cidr::overlapping(ranged.iter().map(|&(_, range)| range)) {
        let ((subnet, range), (other, other_range)) = (ranged[inner], ranged[outer]);
        subnet.field.report(
            DISJOINT,
            "cidrBlock",
            format_args!(
                "{:?} has {range}, which must not overlap {other_range} of {:?}",
                subnet.id, other.id
            ),
        );
    }
    Ok(())
}

fn check_cluster(spec: &Field, purpose: &str, ranges: &[String], blocks: &[Cidr]) {
    for range in ranges.iter().filter_map(|text| text.parse::<Cidr>().ok()) {
        if let Some(block) = blocks.iter().find(|block| block.overlaps(range)) {
            spec.report(
                CLUSTER_OVERLAP,
                "network.vpc",
                format_args!(
                    "{block} overlaps the Cluster's {purpose} range {range}; move one of them"
                ),
            );
        }
    }
}

/// The range that `name` has at `path`, after reporting what AWS would not take as it is.
fn check(parent: &Field, path: &str, name: &str, text: &str) -> Option<Cidr> {
    let range = ipv4(text)
        .map_err(|why| parent.report(SYNTAX, path, format_args!("{name}: {why}")))
        .ok()?;
    if range != range.network() {
        parent.report(
            HOST_BITS,
            path,
            format_args!(
                "{name} has {range}, with host bits set; write {}",
                range.network()
            ),
        );
    }
    if !(16..=LONGEST_PREFIX).contains(&range.prefix_len()) {
        parent.report(
            SIZE,
            path,
            format_args!("{name} has {range}; AWS allows /16 to /{LONGEST_PREFIX}"),
        );
    }
    Some(range)
}

fn check_ipv6(parent: &Field, path: &str) -> Result {
    if parent.text(path)?.is_some() {
        parent.parse::<Cidr>(SYNTAX, path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn vpc(fields: Value) -> Fixture {
        self_managed(json!({"vpc": fields}))
    }

    fn secondary(range: &str) -> Value {
        json!({"cidrBlock": "10.0.0.0/16", "secondaryCidrBlocks": [{"ipv4CidrBlock": range}]})
    }

    fn private(range: &str) -> Fixture {
        second_subnet_with("cidrBlock", json!(range))
    }

    #[test]
    fn rules_for_the_vpc() {
        let primary = |range| vpc(json!({"cidrBlock": range}));
        assert_rule(SYNTAX, primary("10.0.0.0"), primary(""));
        assert_rule(
            SYNTAX,
            vpc(secondary("2001:db8::/56")),
            vpc(secondary("10.1.0.0/16")),
        );
        let ipv6 = |range| vpc(json!({"ipv6": {"cidrBlock": range}}));
        assert_rule(SYNTAX, ipv6("2001:db8::"), ipv6("2001:db8::/56"));
        let pooled = |range| vpc(json!({"cidrBlock": range, "ipamPool": {"id": "ipam-pool-1"}}));
        assert_rule(ONE_SOURCE, pooled("10.0.0.0/16"), pooled(""));
        assert_rule(
            PRIMARY_ONCE,
            vpc(secondary("10.0.0.0/16")),
            vpc(secondary("10.1.0.0/16")),
        );
        assert_rule(
            HOST_BITS,
            primary("10.0.128.0/16"),
            primary("10.0.128.0/17"),
        );
        assert_rule(SIZE, primary("10.0.0.0/15"), primary("10.0.0.0/16"));
    }

    #[test]
    fn rules_for_subnets() {
        assert_rule(SYNTAX, private("10.0.1.0/33"), private("10.0.1.0/24"));
        assert_rule(INSIDE, private("10.1.0.0/24"), private("10.0.255.0/24"));
        assert_rule(DISJOINT, private("10.0.0.0/23"), private("10.0.2.0/23"));
        assert_rule(DISJOINT, private("10.0.0.240/28"), private("10.0.1.0/28"));
        assert_rule(HOST_BITS, private("10.0.1.1/24"), private("10.0.1.0/24"));
        assert_rule(SIZE, private("10.0.1.0/29"), private("10.0.1.0/28"));
    }

    #[test]
    fn a_subnet_may_lie_in_any_range_that_the_vpc_may_have() {
        let mut subnets = subnets("ab");
        subnets[1]["cidrBlock"] = "100.64.0.0/24".into();
        let in_vpc = |vpc| self_managed(json!({"vpc": vpc, "subnets": subnets}));
        for near_miss in [
            in_vpc(secondary("100.64.0.0/16")),
            in_vpc(json!({"ipamPool": {"id": "ipam-pool-1"}})),
            in_vpc(json!({"id": "vpc-1", "cidrBlock": "10.0.0.0/16"})),
            eks(json!({"secondaryCidrBlock": "100.64.0.0/16", "network": {"subnets": subnets}})),
        ] {
            assert_rule(INSIDE, in_vpc(secondary("100.65.0.0/16")), near_miss);
        }
    }

    #[test]
    fn the_clusters_ranges_keep_clear() {
        let with = |fixture: Fixture, purpose: &str, range| {
            fixture.cluster(json!({"network": {purpose: [range]}}))
        };
        let two_ranges = || vpc(secondary("10.1.0.0/16"));
        let (eks, overlapping) = (|| eks(json!({})), "10.0.0.0/8");
        assert_rule(
            CLUSTER_OVERLAP,
            with(eks(), "services", overlapping),
            with(eks(), "pods", overlapping),
        );
        assert_rule(
            CLUSTER_OVERLAP,
            with(two_ranges(), "pods", overlapping),
            with(two_ranges(), "pods", "10.1.0.0/16"),
        );
        assert_rule(
            CLUSTER_OVERLAP,
            with(two_ranges(), "services", "10.1.0.0/16"),
            with(two_ranges(), "services", "10.2.0.0/16"),
        );
    }
}
