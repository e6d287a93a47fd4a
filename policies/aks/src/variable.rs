//! The variables. Doc comments here become the reference page, and are frozen with it.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::api_server::ApiServer;
use crate::basics::{IdentityRef, Tier};
use crate::network::Network;
use crate::pool::{Autoscaling, Mode, Taint};
use crate::spot::Spot;

/// Configures the AKS control plane. A field that is left out, or is an empty list, keeps the
/// template's value.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// The Azure region, such as `westeurope`. It cannot change later.
    #[schemars(length(min = 1))]
    pub location: Option<String>,
    /// The ID of the Azure subscription. It cannot change later. Only for the AzureManaged kinds.
    #[serde(rename = "subscriptionID")]
    #[schemars(length(min = 1))]
    pub subscription_id: Option<String>,
    /// The resource group of the cluster. It cannot change later. Only for the AzureManaged kinds.
    #[schemars(length(min = 1))]
    pub resource_group_name: Option<String>,
    pub identity_ref: Option<IdentityRef>,
    pub tier: Option<Tier>,
    /// The start of the API server's DNS name: up to 54 letters, digits and hyphens. It cannot
    /// change later.
    #[schemars(length(min = 1))]
    pub dns_prefix: Option<String>,
    /// The resource group that AKS creates for the nodes. It cannot change later.
    #[schemars(length(min = 1))]
    pub node_resource_group_name: Option<String>,
    /// Turns on sign-in with Microsoft Entra ID, and makes the groups with these object IDs the
    /// cluster's administrators. Entra ID cannot be turned off later.
    #[serde(default, rename = "adminGroupObjectIDs")]
    #[schemars(inner(length(min = 1)))]
    pub admin_group_object_ids: Vec<String>,
    /// Whether Entra ID is the only way to sign in. It needs `adminGroupObjectIDs`, or Entra ID in
    /// the template. On the AzureASOManaged kinds, `true` also has the user's kubeconfig written
    /// to the Secret `<cluster>-user-kubeconfig`, unless the template names another.
    pub disable_local_accounts: Option<bool>,
    /// Whether pods may sign in to Azure with their service accounts. `true` also turns on the
    /// OIDC issuer, which cannot be turned off: to go back to `false`, first turn the issuer on in
    /// the template.
    pub workload_identity: Option<bool>,
    pub network: Option<Network>,
    pub api_server: Option<ApiServer>,
    /// Azure tags for the control plane and every pool, merged into the templates' own.
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
}

/// Configures an AKS node pool. Set it for all pools, or override it for one; an override replaces
/// the whole value. A field that is left out, or is an empty list, keeps the template's value.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PoolConfig {
    /// The pool's name in AKS: a lowercase letter, then lowercase letters and digits, 12 at most
    /// in all, or 6 on Windows. It cannot change later.
    #[schemars(length(min = 1))]
    pub name: Option<String>,
    /// Unless `name` is set, names the pool after its entry in the topology, in lower case and
    /// with only letters and digits: `gpu-1` gives `gpu1`. A name that is too long is not cut.
    #[serde(default)]
    pub name_from_topology: bool,
    /// The size of the virtual machines, such as `Standard_D4s_v5`. It cannot change later.
    #[schemars(length(min = 1))]
    pub vm_size: Option<String>,
    pub mode: Option<Mode>,
    /// The availability zones, such as `["1", "2", "3"]`. They cannot change later.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    pub zones: Vec<String>,
    /// The most pods on a node, from 10 to 250. It cannot change later.
    pub max_pods: Option<i32>,
    /// Whether the hosts encrypt temporary disks and disk caches. It cannot change later.
    pub encryption_at_host: Option<bool>,
    pub spot: Option<Spot>,
    pub autoscaling: Option<Autoscaling>,
    /// Labels for the nodes, merged into the template's own. No key may start with
    /// `kubernetes.azure.com`.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Taints for the nodes, in place of the template's.
    #[serde(default)]
    pub taints: Vec<Taint>,
}
