//! The bundled `azure-network` plugin. Its output is frozen: see `golden/`.

mod api_server;
mod cluster;
mod layout;
mod machines;
mod moves;
mod ranges;
mod security_rules;
mod subnets;
#[cfg(test)]
mod tests;
mod updates;
mod variable;
mod zones;

use capiwasm_sdk::prelude::*;

use crate::layout::Layout;
use crate::machines::NodeSubnet;
use crate::variable::Config;

const GROUP: &str = "infrastructure.cluster.x-k8s.io";
const CLUSTER: Kind = Kind::new(GROUP, "AzureClusterTemplate", &["v1beta1"]);
const MACHINE: Kind = Kind::new(GROUP, "AzureMachineTemplate", &["v1beta1"]);

struct AzureNetwork;
export!(AzureNetwork);

impl Plugin for AzureNetwork {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Config>("azureNetwork"),
        Variable::optional::<NodeSubnet>("azureNodeSubnet"),
    ];

    const RULES: &[Rule] = &[
        subnets::ROLE,
        subnets::UNIQUE_NAME,
        subnets::NAME,
        subnets::RESOURCE_GROUP,
        ranges::INSIDE,
        ranges::DISJOINT,
        subnets::SINGLE_ROLE,
        api_server::ONE_ADDRESS,
        api_server::IN_SUBNET,
        machines::AMBIGUOUS,
        machines::UNKNOWN,
        security_rules::PRIORITY,
        security_rules::ONE_SOURCE,
        cluster::IDENTITY,
        cluster::NAME,
        zones::NO_EFFECT,
        zones::IMPLICIT,
        zones::NONE_LEFT,
        ranges::CLUSTER_NETWORK,
        updates::PLACEMENT,
        updates::API_SERVER,
        updates::RANGES,
        updates::NAMES,
        moves::NETWORK_KEPT,
        moves::MAY_MOVE,
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let cluster = topology.cluster()?;
        for template in topology.select_mut(&[CLUSTER])? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                template.merge("networkSpec.vnet", &config.vnet)?;
                subnets::apply(&config, template, variables)?;
                api_server::apply(&config, &cluster.name, template)?;
                zones::apply(&config, template)?;
            }
        }
        for template in topology.select_mut(&[MACHINE])? {
            if template.pool().is_some()
                && let Some(subnet) = variables.for_template::<NodeSubnet>(template)?
            {
                subnet.apply(template)?;
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        let machines = topology.select(&[MACHINE])?;
        for template in topology.select(&[CLUSTER])? {
            let spec = template.at("")?;
            let layout = Layout::of(&spec)?;
            cluster::validate(topology, &spec)?;
            subnets::validate(&spec, &layout)?;
            ranges::validate(topology, &spec, &layout)?;
            api_server::validate(&spec, &layout)?;
            security_rules::validate(&layout)?;
            zones::validate(&spec)?;
            machines::validate(&machines, &layout)?;
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for change in after.changes_since(before, CLUSTER)? {
            updates::compare(&change.before.at("")?, &change.after.at("")?)?;
        }
        Ok(())
    }
}
