//! The VPC's second range, for pods.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const SIZE: Rule = Rule::error("EKS04a", "The pod range is a CIDR of /16 to /28.");
pub const RANGE: Rule = Rule::error(
    "EKS04b",
    "The pod range lies inside 100.64.0.0/10 or 198.19.0.0/16.",
);
pub const NOT_PRIMARY: Rule =
    Rule::error("EKS04c", "The pod range is not the VPC's primary range.");
pub const LISTED: Rule = Rule::error(
    "EKS04d",
    "If the VPC lists `secondaryCidrBlocks`, the pod range is among them.",
);
pub const ZONE_COUNT: Rule = Rule::error(
    "EKS04e",
    "With a pod range, a new VPC that lists its subnets has a public one in at least `network.vpc.availabilityZoneUsageLimit` zones, 3 by default. The provider makes that many pod subnets, and each needs a NAT gateway in its zone.",
);
pub const FIRST_ZONES: Rule = Rule::warning(
    "EKS04f",
    "With a pod range, a new VPC uses the first zones of its region in alphabetical order, which is where the provider puts the pod subnets.",
);
pub const EXISTING_VPC: Rule = Rule::warning(
    "EKS04g",
    "An existing VPC has no pod range, unless it already has the subnets into which the provider cuts that range. The provider does not create them there.",
);
pub const SUBNET_SIZE: Rule = Rule::error(
    "EKS04h",
    "The pod range has room for a subnet of /28 in each of those zones: for 3 zones, it is at least a /26.",
);

const PATH: &str = "secondaryCidrBlock";
const ZONE_LIMIT: &str = "network.vpc.availabilityZoneUsageLimit";

/// The smallest subnet that AWS allows.
const LONGEST_PREFIX: u32 = 28;

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.set(PATH, &config.pod_cidr)
}

pub fn validate(spec: &Field) -> Result {
    let Some(range) = spec.parse::<Cidr>(SIZE, PATH)? else {
        return Ok(());
    };
    let report = |rule, why| spec.report(rule, PATH, format_args!("{range} {why}"));
    if !(16..=28).contains(&range.prefix_len()) {
        report(SIZE, "must be /16 to /28");
    }
    let allowed: [Cidr; 2] = ["100.64.0.0/10".parse()?, "198.19.0.0/16".parse()?];
    if !allowed.iter().any(|allowed| allowed.contains(range)) {
        report(RANGE, "must lie inside 100.64.0.0/10 or 198.19.0.0/16");
    }

    // The provider compares these as text.
    let text = spec.text(PATH)?;
    if spec.text("network.vpc.cidrBlock")? == text {
        report(NOT_PRIMARY, "is the VPC's primary range; pods need another");
    }
    let mut listed = Vec::new();
    for block in spec.items("network.vpc.secondaryCidrBlocks")? {
        listed.push(block.text("ipv4CidrBlock")?);
    }
    if !listed.is_empty() && !listed.contains(&text) {
        report(
            LISTED,
            "must also be in network.vpc.secondaryCidrBlocks, as that list is used",
        );
    }
    validate_subnets(spec, range)
}

/// `reconcileSubnets` cuts the range into one private subnet for each of the region's first zones,
/// whichever zones the cluster uses. If one of them fails, the network never becomes ready.
fn validate_subnets(spec: &Field, range: Cidr) -> Result {
    let zone_limit: u32 = spec.get(ZONE_LIMIT)?.unwrap_or(3);
    let range_prefix = u32::from(range.prefix_len());
    let prefix = range_prefix + u64::from(zone_limit).next_power_of_two().ilog2();
    if range_prefix <= LONGEST_PREFIX && prefix > LONGEST_PREFIX {
        let why = format_args!(
            "{range} is cut into {zone_limit} subnets of /{prefix}, and AWS allows none smaller than /{LONGEST_PREFIX}; use a larger range"
        );
        spec.report(SUBNET_SIZE, PATH, why);
    }
    if spec.text("network.vpc.id")?.is_some() {
        let why = format_args!(
            "the provider creates no subnet in an existing VPC, and fails until that has the first {zone_limit} /{prefix} subnets of {range}; create them, or leave out eks.podCIDR"
        );
        spec.report(EXISTING_VPC, PATH, why);
        return Ok(());
    }
    let subnets = spec.items("network.subnets")?;
    if subnets.is_empty() {
        if spec.text("network.vpc.availabilityZoneSelection")? == Some("Random") {
            let why = "pod subnets go into the region's first zones, which a random choice of zones may lack; set network.vpc.availabilityZoneSelection to Ordered";
            spec.report(FIRST_ZONES, PATH, why);
        }
        return Ok(());
    }
    if let Some(zones) = public_zones(&subnets)? {
        validate_zones(spec, &zones, zone_limit as usize);
    }
    Ok(())
}

/// The zones that have a NAT gateway, unless AWS chooses the zone of one.
fn public_zones<'a>(subnets: &[Field<'a>]) -> Result<Option<BTreeSet<&'a str>>> {
    let mut zones = BTreeSet::new();
    for subnet in subnets {
        if subnet.get("isPublic")? == Some(true) {
            let Some(zone) = subnet.text("availabilityZone")? else {
                return Ok(None);
            };
            zones.insert(zone);
        }
    }
    Ok(Some(zones))
}

fn validate_zones(spec: &Field, zones: &BTreeSet<&str>, zone_limit: usize) {
    let count = zones.len();
    if count < zone_limit {
        let why = format_args!(
            "the provider makes pod subnets in {zone_limit} zones, and only {count} have a public subnet for a NAT gateway; add zones, or set {ZONE_LIMIT} to {count} in the template"
        );
        spec.report(ZONE_COUNT, PATH, why);
        return;
    }
    // Only a warning, as a region may skip a letter: Tokyo has no zone b for most accounts.
    let mut letters = ('a'..='z').take(zone_limit);
    if let Some(letter) = letters.find(|&letter| !zones.iter().any(|zone| zone.ends_with(letter))) {
        let why = format_args!(
            "pod subnets go into the region's first {zone_limit} zones, so if it has a zone {letter}, that needs a public subnet too"
        );
        spec.report(FIRST_ZONES, PATH, why);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let pods = |range| json!({PATH: range});
        assert_spec_rule(SIZE, pods("100.64.0.0/15"), pods("100.64.0.0/16"));
        assert_spec_rule(SIZE, pods("100.64.0.0/29"), pods("100.64.0.0/26"));
        assert_spec_rule(SUBNET_SIZE, pods("100.64.0.0/27"), pods("100.64.0.0/26"));
        assert_spec_rule(SIZE, pods(""), json!({}));
        assert_spec_rule(RANGE, pods("100.128.0.0/16"), pods("100.127.0.0/16"));
        assert_spec_rule(RANGE, pods("198.18.0.0/16"), pods("198.19.0.0/16"));

        let in_vpc = |vpc| json!({PATH: "100.64.0.0/16", "network": {"vpc": vpc}});
        let primary = |range| in_vpc(json!({"cidrBlock": range}));
        assert_spec_rule(
            NOT_PRIMARY,
            primary("100.64.0.0/16"),
            primary("100.65.0.0/16"),
        );
        let listing = |range| in_vpc(json!({"secondaryCidrBlocks": [{"ipv4CidrBlock": range}]}));
        assert_spec_rule(LISTED, listing("100.65.0.0/16"), listing("100.64.0.0/16"));
        assert_spec_rule(
            EXISTING_VPC,
            in_vpc(json!({"id": "vpc-1"})),
            in_vpc(json!({"id": ""})),
        );
        let choosing = |how| in_vpc(json!({"availabilityZoneSelection": how}));
        assert_spec_rule(FIRST_ZONES, choosing("Random"), choosing("Ordered"));
    }

    #[test]
    fn each_pod_subnet_needs_a_public_one_in_its_zone() {
        let in_zones = |letters: &str, limit: Option<u32>| {
            let subnets = Vec::from_iter(letters.chars().map(|letter| {
                json!({"availabilityZone": format!("eu-west-1{letter}"), "isPublic": true})
            }));
            let vpc = json!({"availabilityZoneUsageLimit": limit});
            json!({PATH: "100.64.0.0/16", "network": {"vpc": vpc, "subnets": subnets}})
        };
        assert_spec_rule(ZONE_COUNT, in_zones("ab", None), in_zones("cab", None));
        assert_spec_rule(ZONE_COUNT, in_zones("aab", None), in_zones("ab", Some(2)));
        assert_spec_rule(FIRST_ZONES, in_zones("bcd", None), in_zones("abcd", None));
    }
}
