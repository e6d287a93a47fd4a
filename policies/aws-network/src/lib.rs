//! The bundled `aws-network` plugin.
//!
//! The AWS provider writes what it finds in AWS back into `spec.network`, and Cluster API takes
//! back by force each field that a patch names. So the plugin names only fields on which the two
//! agree for ever. Its output is frozen: see `golden/`.

mod existing;
mod ids;
mod layout;
mod network;
mod provider_fields;
mod ranges;
#[cfg(test)]
mod tests;
mod updates;
mod variable;
mod zones;

use capiwasm_sdk::prelude::*;

use crate::network::Network;
use crate::variable::Config;

const SELF_MANAGED: Kind = Kind::new(
    "infrastructure.cluster.x-k8s.io",
    "AWSClusterTemplate",
    &["v1beta2"],
);
const EKS: Kind = Kind::new(
    "controlplane.cluster.x-k8s.io",
    "AWSManagedControlPlaneTemplate",
    &["v1beta2"],
);
const KINDS: &[Kind] = &[SELF_MANAGED, EKS];

struct AwsNetwork;
export!(AwsNetwork);

impl Plugin for AwsNetwork {
    const VARIABLES: &[Variable] = &[Variable::optional::<Config>("awsNetwork")];

    const RULES: &[Rule] = &[
        ids::PRESENT,
        ids::UNIQUE,
        ids::NOT_FROM_AWS,
        existing::FROM_AWS,
        ranges::SYNTAX,
        ranges::ONE_SOURCE,
        ranges::PRIMARY_ONCE,
        ranges::INSIDE,
        ranges::DISJOINT,
        ranges::HOST_BITS,
        ranges::SIZE,
        zones::PUBLIC,
        zones::NAT,
        existing::HAS_SUBNETS,
        zones::TWO_FOR_EKS,
        provider_fields::UNSET,
        ranges::CLUSTER_OVERLAP,
        zones::FAILURE_DOMAIN,
        zones::IN_REGION,
        updates::VPC_FIXED,
        updates::RANGE_FIXED,
        updates::SUBNET_FIXED,
        updates::SUBNET_KEPT,
        updates::ADOPTION,
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let cluster = topology.cluster()?;
        for template in topology.select_mut(KINDS)? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                match &config.existing {
                    Some(vpc) => existing::apply(vpc, &config, template, variables)?,
                    None => layout::apply(&config, &cluster.name, template)?,
                }
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        let cluster = topology.cluster()?;
        for template in topology.select(KINDS)? {
            let network = Network::of(template)?;
            existing::validate(&network);
            ids::validate(&network, &cluster.name);
            provider_fields::validate(&network)?;
            ranges::validate(&network, &cluster.network)?;
            zones::validate(&network)?;
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        let cluster = after.cluster()?;
        for &kind in KINDS {
            for change in after.changes_since(before, kind)? {
                updates::compare(
                    &Network::of(change.before)?,
                    &Network::of(change.after)?,
                    &cluster.name,
                )?;
            }
        }
        Ok(())
    }
}
