//! The fields that the provider fills in, and over which Cluster API would fight it.

use capiwasm_sdk::prelude::*;

use crate::network::Network;

pub const UNSET: Rule = Rule::warning(
    "AWN08a",
    "The template leaves to the provider the fields that it writes, such as a subnet's `resourceID` and `routeTableId`.",
);

const OF_VPC: &[&str] = &["internetGatewayId", "tags"];
const OF_SUBNET: &[&str] = &[
    "resourceID",
    "routeTableId",
    "natGatewayId",
    "zoneType",
    "parentZoneName",
    "ipv6CidrBlock",
];

pub fn validate(network: &Network) -> Result {
    check(&network.spec.at("network.vpc")?, "the VPC", OF_VPC)?;
    for subnet in &network.subnets {
        check(&subnet.field, &format!("{:?}", subnet.id), OF_SUBNET)?;
    }
    Ok(())
}

fn check(parent: &Field, name: &str, paths: &[&str]) -> Result {
    for path in paths {
        if let Some(value) = parent.at(path)?.value() {
            parent.report(
                UNSET,
                path,
                format_args!("{name} has {value}; unless AWS agrees, the provider and Cluster API overwrite each other for ever, so leave it out"),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        for &field in OF_SUBNET {
            assert_rule(
                UNSET,
                second_subnet_with(field, json!("2001:db8::/64")),
                second_subnet_with("tags", json!({"a": "b"})),
            );
        }
        for vpc in [
            json!({"internetGatewayId": "igw-1"}),
            json!({"tags": {"a": "b"}}),
        ] {
            assert_rule(
                UNSET,
                self_managed(json!({"vpc": vpc})),
                self_managed(json!({"vpc": {}})),
            );
        }
    }
}
