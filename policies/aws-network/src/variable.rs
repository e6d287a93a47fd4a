//! The variable. Doc comments here become its reference page, and are frozen with it.

use std::collections::BTreeMap;
use std::fmt::Display;

use capiwasm_sdk::prelude::*;

use crate::existing::Existing;

/// The network of a self-managed or EKS cluster on AWS. Set `vpcCIDR` and `zones` for a new VPC
/// with a public and a private subnet in each zone, or else `existing`. Either takes the place of
/// the template's subnets.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// The IPv4 range of the new VPC, such as `10.0.0.0/16`. It is at most a /16, and large enough
    /// for subnets of /28: a /24 for a capacity of 3. It cannot change.
    #[serde(rename = "vpcCIDR")]
    pub vpc_cidr: Option<String>,
    /// Availability zones of the cluster's region, such as `eu-west-1a`. A zone's place in the list
    /// decides its addresses, so add zones at the end, and never remove or reorder them.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    pub zones: Vec<String>,
    /// The most zones that the cluster will ever have. The VPC is divided for this many, so that
    /// adding a zone moves no subnet. Leave it as it is once the cluster exists. For subnets that
    /// the provider laid out itself, set it to their number of zones, and list the zones in the
    /// order that they have there.
    #[serde(default = "default_capacity")]
    #[schemars(range(min = 1, max = 7))]
    pub zone_capacity: u8,
    /// AWS tags for the public subnets. The provider adds those that load balancers need.
    #[serde(default)]
    pub public_tags: BTreeMap<String, String>,
    /// AWS tags for the private subnets. The provider adds those that load balancers need.
    #[serde(default)]
    pub private_tags: BTreeMap<String, String>,
    pub existing: Option<Existing>,
}

fn default_capacity() -> u8 {
    3
}

/// The error for a value from which no safe patch follows. It has an `id` as rules have, but is
/// none, so that it cannot be silenced.
pub fn refuse(id: &str, field: &str, why: impl Display) -> Error {
    Error::new(format_args!("{id}: awsNetwork.{field}: {why}"))
}
