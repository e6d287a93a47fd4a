//! The bundled `eks` plugin.
//!
//! Its output is frozen: see `golden/`. Unless a rule says otherwise, it repeats a check of the
//! AWS provider's CRDs or webhooks, which would come only after Cluster API had begun to apply.

mod access;
mod addons;
mod cluster;
mod encryption;
mod endpoint;
mod image;
mod in_profile;
mod ipv6;
mod kubelet;
mod label_syntax;
mod labels;
mod logging;
mod machine;
mod pod_cidr;
mod tags;
mod taints;
#[cfg(test)]
mod tests;
mod user_data;
mod variable;

use capiwasm_sdk::prelude::*;

use crate::variable::{Config, Node};

const CONTROL_PLANE: Kind = Kind::new(
    "controlplane.cluster.x-k8s.io",
    "AWSManagedControlPlaneTemplate",
    &["v1beta2"],
);
const MACHINE: Kind = Kind::new(
    "infrastructure.cluster.x-k8s.io",
    "AWSMachineTemplate",
    &["v1beta2"],
);
const NODEADM: Kind = Kind::new(
    "bootstrap.cluster.x-k8s.io",
    "NodeadmConfigTemplate",
    &["v1beta2"],
);
const EKS_CONFIG: Kind = Kind::new(
    "bootstrap.cluster.x-k8s.io",
    "EKSConfigTemplate",
    &["v1beta2"],
);

struct Eks;
export!(Eks);

impl Plugin for Eks {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Config>("eks"),
        Variable::optional::<Node>("eksNode"),
    ];

    const RULES: &[Rule] = &[
        cluster::VERSION,
        cluster::IDENTITY_KIND,
        addons::COMPLETE,
        addons::VPC_CNI_DISABLED,
        addons::KUBE_PROXY_DISABLED,
        pod_cidr::SIZE,
        pod_cidr::RANGE,
        pod_cidr::NOT_PRIMARY,
        pod_cidr::LISTED,
        pod_cidr::ZONE_COUNT,
        pod_cidr::FIRST_ZONES,
        pod_cidr::EXISTING_VPC,
        pod_cidr::SUBNET_SIZE,
        access::ENTRIES_NEED_API,
        access::NODE_ENTRY,
        access::NAMESPACES,
        access::POLICY_COUNT,
        access::CREATOR,
        ipv6::ADDONS,
        ipv6::VPC_CNI_VERSION,
        ipv6::HOST_NAMES,
        tags::COUNT,
        tags::KEY_LENGTH,
        tags::RESERVED_KEY,
        tags::VALUE_LENGTH,
        tags::CHARACTERS,
        endpoint::CIDR,
        machine::ROOT_VOLUME,
        image::AL2_ENDED,
        image::EKS_CONFIG_ENDED,
        image::AL2023_BOOTSTRAP,
        image::AL2023_SECRETS,
        endpoint::CLOSED,
        endpoint::OPEN,
        cluster::NAME_LENGTH,
        addons::SELF_MANAGED,
        labels::RESERVED,
        user_data::KUBELET_WORDS,
        user_data::UNQUOTED,
        user_data::CONTENT,
        user_data::CLUSTER_NAME,
        in_profile::NAME_FIXED,
        in_profile::REGION_FIXED,
        in_profile::FAMILY_FIXED,
        in_profile::KEY_FIXED,
        in_profile::ENCRYPTION_KEPT,
        cluster::IDENTITY_KEPT,
        in_profile::ACCESS_KEPT,
        in_profile::NO_DOWNGRADE,
        access::MODE_ONE_WAY,
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        // Self-managed clusters have AWSMachineTemplates too.
        if topology.select(&[CONTROL_PLANE])?.is_empty() {
            return Ok(());
        }
        let has_nodeadm = user_data::has_nodeadm(topology);
        for template in topology.select_mut(&[CONTROL_PLANE, MACHINE, NODEADM, EKS_CONFIG])? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                if template.is(CONTROL_PLANE)? {
                    configure_control_plane(&config, template)?;
                    user_data::check_variable(&config, has_nodeadm, variables);
                } else if template.is(MACHINE)? {
                    tags::apply(&config, template)?;
                }
            }
        }
        for template in topology.templates_mut() {
            if template.pool().is_some()
                && let Some(node) = variables.for_template::<Node>(template)?
            {
                if template.role().ends_with("/bootstrap") {
                    labels::apply(&node, template, variables)?;
                    taints::apply(&node, template)?;
                } else {
                    machine::apply(&node, template)?;
                }
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        let Some(control_plane) = topology.select(&[CONTROL_PLANE])?.pop() else {
            return Ok(());
        };
        let spec = control_plane.at("")?;
        cluster::validate(control_plane)?;
        access::validate(&spec)?;
        addons::validate(&spec)?;
        endpoint::validate(&spec)?;
        ipv6::validate(&spec)?;
        pod_cidr::validate(&spec)?;
        user_data::validate(topology, &spec)?;

        let machines = topology.select(&[MACHINE])?;
        tags::validate(control_plane, &machines)?;
        for machine in machines {
            machine::validate(machine)?;
            if let Some(bootstrap) = topology.template(&format!("{}/bootstrap", machine.owner())) {
                image::validate(&spec, machine, bootstrap)?;
            }
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for change in after.changes_since(before, CONTROL_PLANE)? {
            cluster::compare(change)?;
            access::compare(change)?;
        }
        Ok(())
    }
}

fn configure_control_plane(config: &Config, template: &mut Template) -> Result {
    cluster::apply(config, template)?;
    access::apply(config, template)?;
    addons::apply(config, template)?;
    encryption::apply(config, template)?;
    endpoint::apply(config, template)?;
    logging::apply(config, template)?;
    pod_cidr::apply(config, template)?;
    tags::apply_cluster_tags(config, template)?;
    tags::apply(config, template)
}

/// The error for a pool whose template has no place for `fields` of `eksNode`.
fn unsupported(template: &Template, fields: &str, kinds: &str) -> Error {
    template.error(
        ".kind",
        format_args!(
            "eksNode sets {fields}, which needs {kinds}, not {}; override eksNode for this pool",
            template.kind()
        ),
    )
}
