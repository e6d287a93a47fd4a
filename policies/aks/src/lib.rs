//! The bundled `aks` plugin. Its output is frozen: see `golden/`.
//!
//! The AzureManaged kinds pass through the webhooks of the Azure provider (CAPZ). The resources
//! in the AzureASOManaged kinds do not, so for them a rule asks only what Azure itself does.

mod access;
mod api_server;
mod basics;
mod cluster_ranges;
mod editor;
mod load_balancer;
mod names;
mod network;
mod pool;
mod pool_name;
mod resource;
mod spot;
mod syntax;
#[cfg(test)]
mod tests;
mod updates;
mod variable;
mod vnet;
mod workload_identity;

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::{ASO_CONTROL_PLANE, ASO_POOL, CONTROL_PLANES, POOLS, Resource};
use crate::variable::{Config, PoolConfig};

struct Aks;
export!(Aks);

impl Plugin for Aks {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Config>("aks"),
        Variable::optional::<PoolConfig>("aksPool"),
    ];

    const RULES: &[Rule] = &[
        basics::IDENTITY,
        basics::LOCATION,
        resource::PRESENT,
        basics::TIER,
        basics::PAID,
        access::LOCAL_ACCOUNTS,
        access::ADMIN_GROUPS,
        names::DNS_PREFIX,
        names::DEFAULT_DNS_PREFIX,
        names::RESERVED_WORD,
        network::OVERLAY_KUBENET,
        network::CILIUM_OVERLAY,
        network::CILIUM_POLICY,
        network::CILIUM_DATAPLANE,
        network::PLUGIN,
        network::POLICY,
        network::OUTBOUND,
        cluster_ranges::ONE_RANGE,
        cluster_ranges::DNS_IN_SERVICES,
        cluster_ranges::DNS_SUFFIX,
        vnet::SUBNET_INSIDE,
        api_server::RANGES,
        api_server::ZONE_NEEDS_PRIVATE,
        api_server::ZONE_NAME,
        workload_identity::ISSUER,
        access::KMS_IDENTITY,
        load_balancer::IP_COUNT,
        load_balancer::PORTS,
        load_balancer::IDLE_TIMEOUT,
        load_balancer::ONE_SOURCE,
        vnet::ENDPOINT_NAME,
        vnet::ENDPOINT_CONNECTION,
        vnet::ENDPOINT_ADDRESS,
        access::SSH_KEY,
        access::USER_CREDENTIALS,
        pool_name::SYNTAX,
        pool_name::UNIQUE,
        pool::SYSTEM_POOL,
        pool::SYSTEM_LINUX,
        pool::MAX_PODS,
        pool::LABELS,
        pool::TAINTS,
        spot::PRICE,
        spot::PRICE_UNUSED,
        spot::SYSTEM,
        pool::SCALING,
        basics::DEPRECATED,
        pool::SUBNET_NAME,
        pool::DRAIN_TIMEOUT,
        updates::CONTROL_PLANE,
        updates::LEFT_TO_AZURE,
        access::ENTRA_STAYS,
        workload_identity::ISSUER_STAYS,
        network::MOVE_TO_OVERLAY,
        workload_identity::PROFILE_STAYS,
        updates::POOL,
        updates::DISRUPTION,
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let cluster = topology.cluster()?;
        for template in topology.select_mut(CONTROL_PLANES)? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                let editor = &mut Editor::new(template)?;
                basics::apply(&config, editor)?;
                names::apply(&config, editor)?;
                access::apply(&config, &cluster.name, editor)?;
                workload_identity::apply(&config, editor)?;
                if let Some(network) = &config.network {
                    network.apply(&cluster.name, editor)?;
                }
                if let Some(api_server) = &config.api_server {
                    api_server.apply(editor)?;
                }
            }
        }
        for template in topology.select_mut(POOLS)? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                basics::apply_tags(&config, &mut Editor::new(template)?)?;
            }
            if let Some(config) = variables.for_template::<PoolConfig>(template)? {
                let editor = &mut Editor::new(template)?;
                pool_name::apply(&config, editor)?;
                pool::apply(&config, editor)?;
                if let Some(spot) = &config.spot {
                    spot.apply(editor)?;
                }
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        let pools = Resource::all(topology, POOLS)?;
        for pool in &pools {
            pool::validate(pool)?;
            spot::validate(pool)?;
        }
        pool_name::validate(&pools)?;

        for control_plane in &Resource::all(topology, CONTROL_PLANES)? {
            basics::validate(control_plane)?;
            names::validate(topology, control_plane)?;
            access::validate(control_plane)?;
            workload_identity::validate(control_plane)?;
            network::validate(control_plane)?;
            cluster_ranges::validate(topology, control_plane)?;
            load_balancer::validate(control_plane)?;
            vnet::validate(control_plane)?;
            api_server::validate(control_plane)?;
            pool::validate_system_pool(topology, &pools)?;
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for (before, after) in &Resource::changes(before, after, ASO_CONTROL_PLANE)? {
            updates::compare_control_planes(before, after)?;
            access::compare(before, after)?;
            workload_identity::compare(before, after)?;
            network::compare(before, after)?;
        }
        for (before, after) in &Resource::changes(before, after, ASO_POOL)? {
            updates::compare_pools(before, after)?;
        }
        Ok(())
    }
}
