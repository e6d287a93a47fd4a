//! Subnets' ids: the key by which Cluster API and the provider share one list.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::layout;
use crate::network::{Network, Subnet};

pub const PRESENT: Rule = Rule::error("AWN01a", "Each subnet has an id.");
pub const UNIQUE: Rule = Rule::error("AWN01b", "No two subnets have the same id.");
pub const NOT_FROM_AWS: Rule = Rule::error(
    "AWN01c",
    "The id of a subnet that is to be created does not start with `subnet-`.",
);

pub const AWS_PREFIX: &str = "subnet-";

pub fn validate(network: &Network, cluster: &str) {
    let mut seen = BTreeSet::new();
    for subnet in &network.subnets {
        let Subnet { field, id, .. } = subnet;
        if id.is_empty() {
            let which = subnet.range.unwrap_or("the subnet");
            field.report(
                PRESENT,
                "id",
                format_args!(
                    "{which} needs an id: AWS's if it exists, or else a name of your choice"
                ),
            );
        } else if !seen.insert(id) {
            field.report(
                UNIQUE,
                "id",
                format_args!("{id:?} is in the list more than once"),
            );
        } else if network.existing.is_none()
            && id.starts_with(AWS_PREFIX)
            && !has_default_id(subnet, cluster)
        {
            field.report(
                NOT_FROM_AWS,
                "id",
                format_args!("{id:?} looks like an existing subnet, but no vpc.id is set; set that, or use a name without {AWS_PREFIX}"),
            );
        }
    }
}

/// The provider's own ids start with the Cluster's name, whatever that is.
fn has_default_id(subnet: &Subnet, cluster: &str) -> bool {
    subnet.id
        == layout::subnet_id(
            cluster,
            subnet.zone.unwrap_or_default(),
            subnet.is_public == Some(true),
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let named = |id: Value| second_subnet_with("id", id);
        assert_rule(PRESENT, named(Value::Null), named(json!("a")));
        assert_rule(PRESENT, named(json!("")), named(json!("a")));
        assert_rule(UNIQUE, named(json!("public-a")), named(json!("public-b")));
        assert_rule(
            NOT_FROM_AWS,
            named(json!("subnet-1")),
            named(json!("subnet1")),
        );
    }

    #[test]
    fn a_cluster_may_be_named_like_a_subnet() -> Result {
        let fixture = self_managed(json!({})).cluster(json!({"name": "subnet-lab"}));
        assert_eq!(
            settle(&fixture.variable("awsNetwork", layout("a")))?.findings,
            []
        );
        Ok(())
    }
}
