//! A new VPC with a public and a private subnet in each zone.
//!
//! With as many zones as its capacity, in order, this is the provider's own default layout, so a
//! cluster that has that can move to the plugin.

use capiwasm_sdk::prelude::*;

use crate::network::{SUBNETS, VPC_ID, VPC_RANGE};
use crate::variable::{Config, refuse};
use crate::{ranges, zones};

/// How a VPC is divided: into equal blocks, one for each zone's large subnet, and one in front
/// that is divided again for the small ones.
pub struct Plan {
    vpc: Cidr,
    large_prefix: u8,
    small_prefix: u8,
    public_is_large: bool,
}

impl Plan {
    /// `spec` is the template's, which may prefer public subnets.
    pub fn new(vpc: Cidr, capacity: u32, spec: &Field) -> Result<Self> {
        let large_prefix = vpc.prefix_len() + bits_for(u64::from(capacity) + 1);
        Ok(Self {
            vpc,
            large_prefix,
            small_prefix: large_prefix + bits_for(capacity.into()),
            public_is_large: spec.text("network.vpc.subnetSchema")? == Some("PreferPublic"),
        })
    }

    /// The range of a subnet of the zone at `index`, if the VPC has room for it.
    pub fn range(&self, index: u32, is_public: bool) -> Option<Cidr> {
        if is_public == self.public_is_large {
            self.vpc.subnet(self.large_prefix, index + 1)
        } else {
            self.vpc
                .subnet(self.large_prefix, 0)?
                .subnet(self.small_prefix, index)
        }
    }
}

/// How much longer a prefix gets when its range is split. A CIDR splits only into powers of two.
fn bits_for(parts: u64) -> u8 {
    parts.next_power_of_two().trailing_zeros() as u8
}

pub fn subnet_id(cluster: &str, zone: &str, is_public: bool) -> String {
    let role = if is_public { "public" } else { "private" };
    format!("{cluster}-subnet-{role}-{zone}")
}

pub fn apply(config: &Config, cluster: &str, template: &mut Template) -> Result {
    let spec = template.at("")?;
    if let Some(id) = spec.text(VPC_ID)? {
        return Err(refuse(
            "AWN04",
            "existing",
            format_args!(
                "is needed, as the template names the VPC {id:?}, in which the provider creates no subnets"
            ),
        ));
    }
    let vpc = vpc_range(config)?;
    check_zones(config, spec.text("region")?)?;
    let plan = Plan::new(vpc, config.zone_capacity.into(), &spec)?;
    if plan.small_prefix > ranges::LONGEST_PREFIX {
        let needed = ranges::LONGEST_PREFIX - (plan.small_prefix - vpc.prefix_len());
        return Err(refuse(
            "AWN03",
            "vpcCIDR",
            format_args!(
                "{vpc} is too small; a zoneCapacity of {} needs a /{needed} or larger",
                config.zone_capacity
            ),
        ));
    }

    let is_ipv6 = spec.has("network.vpc.ipv6")?.then_some(true);
    let mut subnets = Vec::new();
    for (index, zone) in (0..).zip(&config.zones) {
        for (is_public, tags) in [(true, &config.public_tags), (false, &config.private_tags)] {
            subnets.push(json!({
                "id": subnet_id(cluster, zone, is_public),
                "availabilityZone": zone,
                "cidrBlock": plan.range(index, is_public),
                "isPublic": is_public,
                "isIpv6": is_ipv6,
                "tags": (!tags.is_empty()).then_some(tags),
            }));
        }
    }
    template.set(VPC_RANGE, vpc)?;
    template.set(SUBNETS, subnets)
}

fn vpc_range(config: &Config) -> Result<Cidr> {
    let Some(text) = &config.vpc_cidr else {
        return Err(refuse(
            "AWN04",
            "vpcCIDR",
            "is needed, such as 10.0.0.0/16, unless existing is set",
        ));
    };
    let vpc = ranges::ipv4(text).map_err(|why| refuse("AWN02", "vpcCIDR", why))?;
    if vpc != vpc.network() {
        return Err(refuse(
            "AWN03",
            "vpcCIDR",
            format_args!("{vpc} has host bits set; write {}", vpc.network()),
        ));
    }
    Ok(vpc)
}

fn check_zones(config: &Config, region: Option<&str>) -> Result {
    let refuse = |why: &str| Err(refuse("AWN04", "zones", why));
    let (count, capacity) = (config.zones.len(), config.zone_capacity);
    if count == 0 {
        return refuse("needs a zone, such as eu-west-1a, unless existing is set");
    }
    if count > capacity.into() {
        return refuse(&format!(
            "has {count} zones, but zoneCapacity is {capacity}; it can be up to 7 in a new cluster"
        ));
    }
    for (index, zone) in config.zones.iter().enumerate() {
        if config.zones[..index].contains(zone) {
            return refuse(&format!("{zone:?} is in the list more than once"));
        }
        if let Some(region) = region.filter(|region| !zones::is_in_region(zone, region)) {
            return refuse(&format!(
                "{zone:?} is not a zone of {region}, such as {region}a; a patch that sets the region must come before this one"
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn laid_out(network: Value, variable: Value) -> Result<Vec<Value>> {
        let outcome = run(network, variable)?;
        assert_eq!(outcome.findings, []);
        Ok(outcome.spec("infrastructure")["network"]["subnets"]
            .as_array()
            .unwrap()
            .clone())
    }

    fn ranges(subnets: &[Value]) -> Vec<&str> {
        subnets
            .iter()
            .map(|subnet| subnet["cidrBlock"].as_str().unwrap())
            .collect()
    }

    #[test]
    fn three_zones_get_the_providers_default_layout() -> Result {
        let mut expected = [
            "10.0.0.0/20",
            "10.0.64.0/18",
            "10.0.16.0/20",
            "10.0.128.0/18",
            "10.0.32.0/20",
            "10.0.192.0/18",
        ];
        assert_eq!(ranges(&laid_out(json!({}), layout("abc"))?), expected);

        expected.chunks_mut(2).for_each(<[_]>::reverse);
        let prefer_public = json!({"vpc": {"subnetSchema": "PreferPublic"}});
        assert_eq!(ranges(&laid_out(prefer_public, layout("abc"))?), expected);
        Ok(())
    }

    #[test]
    fn subnets_are_apart_inside_the_vpc_and_stay_as_zones_are_added() -> Result {
        let mut random = fastrand::Rng::with_seed(6320);
        for _ in 0..100 {
            let address = std::net::Ipv4Addr::from_bits(random.u32(..));
            let vpc = format!("{address}/{}", random.u8(16..=22))
                .parse::<Cidr>()?
                .network();
            let schema = random.choice(["PreferPrivate", "PreferPublic"]);
            let mut letters = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
            random.shuffle(&mut letters);
            let capacity = random.usize(1..=7);

            let mut earlier = Vec::new();
            for count in 1..=capacity {
                let mut variable = layout(&String::from_iter(&letters[..count]));
                variable["vpcCIDR"] = json!(vpc);
                variable["zoneCapacity"] = json!(capacity);
                let subnets = laid_out(json!({"vpc": {"subnetSchema": schema}}), variable)?;
                assert!(subnets.len() == 2 * count && subnets.starts_with(&earlier));
                earlier = subnets;
            }
            let all: Vec<Cidr> = ranges(&earlier)
                .into_iter()
                .map(str::parse)
                .collect::<Result<_>>()?;
            for (index, &range) in all.iter().enumerate() {
                assert!(vpc.contains(range), "{range} in {vpc}");
                assert!(
                    !all[..index].iter().any(|other| other.overlaps(range)),
                    "{all:?}"
                );
            }
        }
        Ok(())
    }

    #[test]
    fn the_smallest_vpc_is_named() -> Result {
        for (capacity, smallest) in [(1, 27), (2, 25), (3, 24), (4, 23), (5, 22), (7, 22)] {
            let with = |prefix| {
                let vpc = format!("10.0.0.0/{prefix}");
                laid_out(
                    json!({}),
                    json!({"vpcCIDR": vpc, "zones": ["eu-west-1a"], "zoneCapacity": capacity}),
                )
            };
            assert_eq!(ranges(&with(smallest)?)[0], "10.0.0.0/28");
            assert_fails(
                with(smallest + 1),
                &format!("needs a /{smallest} or larger"),
            );
        }
        Ok(())
    }

    #[test]
    fn refuses_what_has_no_layout() {
        for (field, value, why) in [
            (
                "vpcCIDR",
                Value::Null,
                "AWN04: awsNetwork.vpcCIDR: is needed",
            ),
            (
                "vpcCIDR",
                json!("10.0.0.0"),
                "AWN02: awsNetwork.vpcCIDR: \"10.0.0.0\" is not a CIDR",
            ),
            ("vpcCIDR", json!("2001:db8::/16"), "must be an IPv4 range"),
            ("vpcCIDR", json!("10.0.1.0/16"), "write 10.0.0.0/16"),
            ("zones", json!([]), "needs a zone"),
            (
                "zones",
                json!(["eu-west-1a", "eu-west-1a"]),
                "more than once",
            ),
            (
                "zones",
                json!(["us-east-1a"]),
                "AWN04: awsNetwork.zones: \"us-east-1a\" is not a zone of eu-west-1",
            ),
            (
                "zoneCapacity",
                json!(2),
                "has 3 zones, but zoneCapacity is 2",
            ),
        ] {
            let mut variable = layout("abc");
            variable[field] = value;
            assert_fails(run(json!({}), variable), why);
        }
        assert_fails(
            run(json!({"vpc": {"id": "vpc-1"}}), layout("a")),
            "names the VPC \"vpc-1\"",
        );
    }
}
