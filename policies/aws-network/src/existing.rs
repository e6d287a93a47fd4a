//! A VPC and subnets that exist already.

use capiwasm_sdk::prelude::*;

use crate::ids::AWS_PREFIX;
use crate::network::{Network, SUBNETS, VPC_ID, VPC_RANGE};
use crate::variable::{Config, refuse};

pub const FROM_AWS: Rule = Rule::error(
    "AWN01d",
    "Each of `awsNetwork.existing.subnetIDs` starts with `subnet-`.",
);
pub const HAS_SUBNETS: Rule = Rule::error("AWN06", "An existing VPC lists at least one subnet.");

/// A VPC and subnets that exist already. The provider finds their ranges and zones, and creates no
/// subnets, gateways or routes. It excludes `vpcCIDR`, `zones`, `publicTags` and `privateTags`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Existing {
    /// The VPC's id, such as `vpc-0123456789abcdef0`. It cannot change.
    #[serde(rename = "vpcID")]
    #[schemars(length(min = 1))]
    vpc_id: String,
    /// The subnets' ids, such as `subnet-0123456789abcdef0`. EKS needs two, in different zones.
    /// Subnets can be added, but not removed.
    #[serde(rename = "subnetIDs")]
    #[schemars(length(min = 1))]
    subnet_ids: Vec<String>,
}

/// Writes bare ids: the provider would overwrite any other value that differs from AWS's.
pub fn apply(
    vpc: &Existing,
    config: &Config,
    template: &mut Template,
    variables: &Variables,
) -> Result {
    for (field, is_set) in [
        ("vpcCIDR", config.vpc_cidr.is_some()),
        ("zones", !config.zones.is_empty()),
        ("publicTags", !config.public_tags.is_empty()),
        ("privateTags", !config.private_tags.is_empty()),
    ] {
        if is_set {
            return Err(refuse(
                "AWN04",
                field,
                "is for a new VPC; remove it or existing",
            ));
        }
    }
    if vpc.subnet_ids.is_empty() {
        return Err(refuse(
            HAS_SUBNETS.id(),
            "existing.subnetIDs",
            "needs at least one subnet",
        ));
    }
    for id in vpc
        .subnet_ids
        .iter()
        .filter(|id| !id.starts_with(AWS_PREFIX))
    {
        variables.report(
            FROM_AWS,
            "awsNetwork.existing.subnetIDs",
            format_args!(
                "{id:?} must be the id that AWS gave the subnet, which starts with {AWS_PREFIX}"
            ),
        );
    }
    template.set(VPC_ID, &vpc.vpc_id)?;
    template.remove(VPC_RANGE)?;
    template.set(
        SUBNETS,
        Vec::from_iter(vpc.subnet_ids.iter().map(|id| json!({"id": id}))),
    )
}

pub fn validate(network: &Network) {
    if let Some(id) = network.existing
        && network.subnets.is_empty()
    {
        network.spec.report(
            HAS_SUBNETS,
            SUBNETS,
            format_args!("is empty; list the subnets of {id:?} that the cluster is to use"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn refuses_what_it_would_have_to_ignore() {
        for (field, value) in [
            ("vpcCIDR", json!("10.0.0.0/16")),
            ("zones", json!(["eu-west-1a"])),
            ("publicTags", json!({"a": "b"})),
            ("privateTags", json!({"a": "b"})),
        ] {
            let mut variable = existing(&["subnet-1"]);
            variable[field] = value;
            assert_fails(
                run(json!({}), variable),
                &format!("AWN04: awsNetwork.{field}: is for a new VPC"),
            );
        }
        assert_fails(run(json!({}), existing(&[])), "AWN06");
    }

    #[test]
    fn rules() -> Result {
        assert_eq!(
            run(json!({}), existing(&["private-a"]))?.rules(),
            [FROM_AWS.id()]
        );
        assert_eq!(run(json!({}), existing(&["subnet-1"]))?.findings, []);
        let listing = |subnets| self_managed(json!({"vpc": {"id": "vpc-1"}, "subnets": subnets}));
        assert_rule(
            HAS_SUBNETS,
            listing(json!([])),
            listing(json!([{"id": "subnet-1"}])),
        );
        assert_rule(
            HAS_SUBNETS,
            listing(Value::Null),
            self_managed(json!({"vpc": {"id": ""}})),
        );
        Ok(())
    }
}
