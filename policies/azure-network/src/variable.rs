//! The `azureNetwork` variable. Doc comments here become its reference page, and are frozen with it.

use capiwasm_sdk::prelude::*;

use crate::subnets::Subnet;

/// Lays out the network of an AzureCluster. A field that is left out, or is an empty list, keeps
/// the template's value.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    pub vnet: Option<Vnet>,
    /// All the subnets of the cluster: those of the template that are not listed are dropped, and
    /// one of the same name keeps its other settings. List a `control-plane` and a `node` subnet,
    /// or a single `cluster` subnet; the provider adds any role that is missing.
    #[serde(default)]
    pub subnets: Vec<Subnet>,
    /// Puts the API server behind an internal load balancer with this address, which lies in the
    /// `control-plane` subnet, or else in the `cluster` subnet. It cannot be added, changed or
    /// removed later.
    #[serde(rename = "internalAPIServerIP")]
    #[schemars(length(min = 1))]
    pub internal_api_server_ip: Option<String>,
    /// Availability zones, such as `["3"]`, that get no new control plane machines.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    pub exclude_control_plane_zones: Vec<String>,
}

/// The virtual network, which is created unless it exists. For one that exists, give the ranges
/// that it and its subnets have in Azure: the provider writes those back over any others.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Vnet {
    /// Its ranges, such as `["10.20.0.0/16"]`. Without any, the provider uses 10.0.0.0/8.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    cidr_blocks: Vec<String>,
    /// Its name. Without one, the provider names it after the AzureCluster.
    #[schemars(length(min = 1))]
    name: Option<String>,
    /// Its resource group, if that is not the cluster's.
    #[schemars(length(min = 1))]
    resource_group: Option<String>,
}
