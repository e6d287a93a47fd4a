//! How subnets are spread over zones.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::network::{Network, SUBNETS, Subnet, ZONE_LIMIT};

pub const PUBLIC: Rule = Rule::error(
    "AWN05a",
    "A new VPC that lists its subnets has a public one.",
);
pub const NAT: Rule = Rule::error(
    "AWN05b",
    "In a new VPC, each zone with a private subnet has a public one for its NAT gateway. Local and Wavelength Zones, and subnets for pods alone, are exempt.",
);
pub const TWO_FOR_EKS: Rule = Rule::error(
    "AWN07",
    "EKS has subnets in at least two zones. With `restrictPrivateSubnets`, only private ones count.",
);
pub const FAILURE_DOMAIN: Rule = Rule::warning(
    "AWN08c",
    "Each zone has a private subnet, without which it is no failure domain.",
);
pub const IN_REGION: Rule = Rule::error("AWN09", "Each subnet's zone is in the cluster's region.");

const POD_TAG: &str = r#"tags["sigs.k8s.io/cluster-api-provider-aws/association"]"#;

pub fn is_in_region(zone: &str, region: &str) -> bool {
    zone.strip_prefix(region)
        .is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii_digit()))
}

pub fn validate(network: &Network) -> Result {
    let region = network.spec.text("region")?;
    let (mut public, mut private) = (Vec::new(), Vec::new());
    for subnet in &network.subnets {
        if let (Some(zone), Some(region)) = (subnet.zone, region)
            && !is_in_region(zone, region)
        {
            subnet.field.report(
                IN_REGION,
                "availabilityZone",
                format_args!(
                    "{:?} is in {zone:?}, which is not a zone of {region}, such as {region}a",
                    subnet.id
                ),
            );
        }
        match subnet.is_public {
            _ if is_at_edge(subnet)? => {}
            Some(true) => public.push(subnet),
            // In an existing VPC, a subnet whose role is unknown may be private.
            _ => private.push(subnet),
        }
    }

    if network.existing.is_none() && !network.subnets.is_empty() {
        check_nat(network, &public, &private)?;
    }
    if network.is_eks {
        check_eks(network, &private)?;
    }
    if private.iter().all(|subnet| subnet.zone.is_some()) {
        for zone in zones(&public).difference(&zones(&private)) {
            network.spec.report(
                FAILURE_DOMAIN,
                SUBNETS,
                format_args!(
                    "{zone} is no failure domain, as it has only public subnets; add a private one"
                ),
            );
        }
    }
    Ok(())
}

fn check_nat(network: &Network, public: &[&Subnet], private: &[&Subnet]) -> Result {
    if public.is_empty() {
        network.spec.report(
            PUBLIC,
            SUBNETS,
            "a new VPC needs a subnet with isPublic: true in a regular zone",
        );
        return Ok(());
    }
    let with_gateway = zones(public);
    for subnet in private {
        if let Some(zone) = subnet.zone
            && !with_gateway.contains(zone)
            && subnet.field.text(POD_TAG)? != Some("secondary")
        {
            subnet.field.report(
                NAT,
                "availabilityZone",
                format_args!(
                    "{:?} is private, so {zone} needs a public subnet for a NAT gateway",
                    subnet.id
                ),
            );
        }
    }
    Ok(())
}

fn check_eks(network: &Network, private: &[&Subnet]) -> Result {
    let spec = &network.spec;
    if network.subnets.is_empty() {
        let limit = network.zone_limit()?;
        if network.existing.is_none() && limit < 2 {
            spec.report(
                TWO_FOR_EKS,
                ZONE_LIMIT,
                format_args!("is {limit}; EKS needs at least 2 zones"),
            );
        }
        return Ok(());
    }
    let all = Vec::from_iter(&network.subnets);
    let (counted, which) = match spec.get("restrictPrivateSubnets")? {
        Some(true) => (private, "private subnets"),
        _ => (&*all, "subnets"),
    };
    // Each subnet whose zone only AWS knows may be in a zone of its own.
    let unknown = counted
        .iter()
        .filter(|subnet| subnet.zone.is_none())
        .count();
    if zones(counted).len() + unknown < 2 {
        let ids = Vec::from_iter(counted.iter().map(|subnet| subnet.id));
        spec.report(
            TWO_FOR_EKS,
            SUBNETS,
            format_args!("EKS needs {which} in at least 2 zones, and has only {ids:?}"),
        );
    }
    Ok(())
}

fn zones<'a>(subnets: &[&Subnet<'a>]) -> BTreeSet<&'a str> {
    let mut zones = BTreeSet::new();
    zones.extend(subnets.iter().filter_map(|subnet| subnet.zone));
    zones
}

/// Whether the subnet is in a Local or Wavelength Zone. The provider asks AWS; here the name must
/// tell, which goes on after the region's number: `us-east-1-bos-1a`.
fn is_at_edge(subnet: &Subnet) -> Result<bool> {
    let stem = subnet
        .zone
        .and_then(|zone| zone.rsplit_once('-'))
        .map_or("", |(stem, _)| stem);
    Ok(stem.contains(|c: char| c.is_ascii_digit())
        || matches!(
            subnet.field.text("zoneType")?,
            Some("local-zone" | "wavelength-zone")
        ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    /// Some of: public and private in zone a, and public and private in zone b.
    fn only(indices: &[usize]) -> Value {
        let all = subnets("ab");
        indices.iter().map(|&index| all[index].clone()).collect()
    }

    fn listing(subnets: Value) -> Fixture {
        self_managed(json!({"subnets": subnets}))
    }

    /// A whole zone a, and `fields` on a private subnet of zone b.
    fn lone_private(field: &str, value: Value) -> Fixture {
        let mut subnets = only(&[0, 1, 3]);
        subnets[2][field] = value;
        listing(subnets)
    }

    #[test]
    fn private_subnets_need_a_gateway() {
        let existing = |subnets| self_managed(json!({"vpc": {"id": "vpc-1"}, "subnets": subnets}));
        assert_rule(PUBLIC, listing(only(&[1])), listing(only(&[0, 1])));
        assert_rule(PUBLIC, listing(only(&[1, 3])), existing(only(&[1, 3])));
        for near_miss in [
            listing(subnets("ab")),
            lone_private("availabilityZone", json!("eu-west-1-dub-1a")),
            lone_private(
                "tags",
                json!({"sigs.k8s.io/cluster-api-provider-aws/association": "secondary"}),
            ),
        ] {
            assert_rule(NAT, listing(only(&[0, 1, 3])), near_miss);
        }
    }

    #[test]
    fn a_zone_needs_a_private_subnet() {
        assert_rule(
            FAILURE_DOMAIN,
            listing(only(&[0, 1, 2])),
            listing(subnets("ab")),
        );
        let beside = |subnet| {
            self_managed(json!({"vpc": {"id": "vpc-1"}, "subnets": [subnets("a")[0], subnet]}))
        };
        assert_rule(
            FAILURE_DOMAIN,
            beside(subnets("ab")[3].clone()),
            beside(json!({"id": "subnet-1"})),
        );
    }

    #[test]
    fn eks_needs_two_zones() {
        let with = |network| eks(json!({"network": network}));
        assert_rule(
            TWO_FOR_EKS,
            with(json!({"subnets": subnets("a")})),
            with(json!({"subnets": subnets("ab")})),
        );
        let limit = |zones| with(json!({"vpc": {"availabilityZoneUsageLimit": zones}}));
        assert_rule(TWO_FOR_EKS, limit(1), limit(2));

        let existing = |subnets, restrict| {
            eks(
                json!({"restrictPrivateSubnets": restrict, "network": {"vpc": {"id": "vpc-1"}, "subnets": subnets}}),
            )
        };
        let (bare, other) = (json!({"id": "subnet-1"}), json!({"id": "subnet-2"}));
        assert_rule(
            TWO_FOR_EKS,
            existing(json!([bare]), false),
            existing(json!([bare, other]), true),
        );
        let one_private = json!([bare, {"id": "subnet-2", "isPublic": true}]);
        assert_rule(
            TWO_FOR_EKS,
            existing(one_private.clone(), true),
            existing(one_private, false),
        );
    }

    #[test]
    fn zones_are_in_the_region() {
        let in_region =
            |region| eks(json!({"region": region, "network": {"subnets": subnets("ab")}}));
        assert_rule(IN_REGION, in_region("eu-west-2"), in_region("eu-west-1"));
        assert_rule(IN_REGION, in_region("eu-west-1a"), in_region(""));
    }
}
