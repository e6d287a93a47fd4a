//! The variables. Doc comments here become their reference page, and are frozen with them.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::access::{AccessEntry, AuthenticationMode};
use crate::addons::Addon;
use crate::cluster::Identity;
use crate::endpoint::Endpoint;
use crate::logging::Log;
use crate::taints::Taint;

/// Configures an EKS control plane. A field that is left out keeps the template's value. A change
/// of `tags` replaces the workers; no other change replaces a machine.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// The AWS region, such as `eu-west-1`. It cannot change.
    #[schemars(length(min = 1))]
    pub region: Option<String>,
    /// The cluster's name in EKS. Without it the provider makes one up. It cannot change, or be
    /// added later.
    #[schemars(length(min = 1))]
    pub cluster_name: Option<String>,
    /// The name of the IAM role that the control plane assumes.
    #[schemars(length(min = 2))]
    pub role_name: Option<String>,
    /// The EC2 key pair of the bastion host, and of machines whose template names none. An empty
    /// string means no key.
    pub ssh_key_name: Option<String>,
    pub identity_ref: Option<Identity>,
    pub endpoint: Option<Endpoint>,
    /// The logs to send to CloudWatch. All others are turned off, so an empty list turns off all.
    pub logging: Option<Vec<Log>>,
    /// The ARN of the KMS key that encrypts Secrets. Once set, it cannot change or be removed.
    #[serde(rename = "kmsKeyARN")]
    #[schemars(length(min = 1))]
    pub kms_key_arn: Option<String>,
    pub authentication_mode: Option<AuthenticationMode>,
    /// IAM principals that may use the cluster, which needs the mode `api` or
    /// `api_and_config_map`. One that the template already has keeps its other settings.
    #[serde(default)]
    pub access_entries: Vec<AccessEntry>,
    /// EKS add-ons. One that the template already has keeps its other settings.
    #[serde(default)]
    pub addons: Vec<Addon>,
    /// Whether to create an IAM OIDC provider, which lets service accounts assume IAM roles.
    pub oidc_provider: Option<bool>,
    /// Whether to remove the Amazon VPC CNI, so that another network plugin can take its place.
    #[serde(rename = "disableVPCCNI")]
    pub disable_vpc_cni: Option<bool>,
    /// Whether to remove kube-proxy.
    pub disable_kube_proxy: Option<bool>,
    /// A second range of the VPC, for pods: /16 to /28, inside 100.64.0.0/10 or 198.19.0.0/16.
    #[serde(rename = "podCIDR")]
    #[schemars(length(min = 1))]
    pub pod_cidr: Option<String>,
    /// AWS tags for the cluster, its network and every machine, added to the control plane
    /// template's own. The provider also tags the machines that run, so a change replaces none.
    #[serde(default)]
    pub cluster_tags: BTreeMap<String, String>,
    /// Prefer `clusterTags`. These tags are also written into each machine template, and win over
    /// `clusterTags`. So adding, changing or removing one replaces every worker, except in pools that
    /// override `eks`. Moving a tag from here to `clusterTags` replaces them one last time.
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
}

/// Configures the workers of an EKS cluster. A change replaces the machines that it reaches. An
/// override for a pool replaces the whole value.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Node {
    /// The EC2 instance type, such as `m7i.large`.
    #[schemars(length(min = 2))]
    pub instance_type: Option<String>,
    /// The name of the machines' IAM instance profile.
    #[schemars(length(min = 1))]
    pub iam_instance_profile: Option<String>,
    /// The image to boot, in place of the one that the provider would look up. It then no longer
    /// follows the Kubernetes version.
    #[serde(rename = "amiID")]
    #[schemars(length(min = 1))]
    pub ami_id: Option<String>,
    /// The size of the root volume, in GiB.
    #[serde(rename = "rootVolumeGiB")]
    #[schemars(range(min = 8))]
    pub root_volume_gib: Option<u32>,
    /// Whether the instance metadata service answers only requests that carry a session token.
    #[serde(rename = "requireIMDSv2")]
    pub require_imdsv2: Option<bool>,
    /// Labels with which each node registers, added to the template's own. The kubelet may not set
    /// most labels under `kubernetes.io` and `k8s.io`.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Taints with which each node registers, added to the template's own. One with the same key
    /// and effect takes the place of the template's.
    #[serde(default)]
    pub taints: Vec<Taint>,
}
