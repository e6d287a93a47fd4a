//! The `kubeadm` variable. Doc comments here become its reference page, and are frozen with it.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::audit::Audit;
use crate::mirrors::Mirror;
use crate::pod_security::PodSecurity;
use crate::proxy::Proxy;
use crate::users::User;

/// Configures the machines of a kubeadm cluster. A change replaces the machines that it reaches.
/// An override replaces the whole value, and a pool ignores the fields for the control plane.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    pub proxy: Option<Proxy>,
    /// Where containerd pulls images from. The machine image's containerd must already have
    /// `config_path` set to `/etc/containerd/certs.d`.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub registry_mirrors: Vec<Mirror>,
    /// The registry, and path within it, that holds the images of Kubernetes itself, such as
    /// `registry.example.com/k8s`. For the control plane.
    #[schemars(length(min = 1, max = 512))]
    pub image_repository: Option<String>,
    pub audit: Option<Audit>,
    pub pod_security: Option<PodSecurity>,
    /// More names for the API server's certificate: IP addresses, or lowercase DNS names that may
    /// start with `*.`. They follow the template's own. For the control plane.
    #[serde(default, rename = "extraSANs")]
    #[schemars(length(max = 100), inner(length(min = 1, max = 253)))]
    pub extra_sans: Vec<String>,
    /// Turns on time synchronisation with these servers, in place of the template's.
    #[serde(default)]
    #[schemars(length(max = 100), inner(length(min = 1, max = 512)))]
    pub ntp_servers: Vec<String>,
    /// Accounts on each machine. One that the template already has keeps its other settings.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub users: Vec<User>,
    /// Flags of the API server, named without dashes in front. They win over the template's, and
    /// cannot repeat a flag that `audit` or `podSecurity` sets. For the control plane.
    #[serde(default)]
    pub api_server_args: BTreeMap<String, String>,
}

/// A key of a Secret in the Cluster's namespace.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretKey {
    /// The name of the Secret.
    #[schemars(length(min = 1, max = 253))]
    name: String,
    /// The key in its data.
    #[schemars(length(min = 1, max = 256))]
    key: String,
}

impl SecretKey {
    pub fn file(&self, path: &str) -> kubeadm::File {
        kubeadm::File::from_secret(path, &self.name, &self.key)
    }
}
