//! The kinds of Cluster API's own kubeadm providers, whose rules are known.

pub mod coredns;
pub mod flags;
mod form;
mod rollout;
mod webhooks;

use serde_json::Value;

pub use form::comparable;
pub use rollout::Rollout;
pub use webhooks::{check, template_is_edited};

use super::json;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    ControlPlane,
    ControlPlaneTemplate,
    Config,
    ConfigTemplate,
}

impl Kind {
    pub fn of(object: &Value) -> Option<Self> {
        let (group, version) = json::text(object, "/apiVersion").split_once('/')?;
        let kind = match (group, json::text(object, "/kind")) {
            ("controlplane.cluster.x-k8s.io", "KubeadmControlPlane") => Self::ControlPlane,
            ("controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate") => {
                Self::ControlPlaneTemplate
            }
            ("bootstrap.cluster.x-k8s.io", "KubeadmConfig") => Self::Config,
            ("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate") => Self::ConfigTemplate,
            _ => return None,
        };
        matches!(version, "v1beta1" | "v1beta2").then_some(kind)
    }

    /// Where its kubeadm configuration is.
    fn config(self) -> &'static str {
        match self {
            Self::ControlPlane => "/spec/kubeadmConfigSpec",
            Self::ControlPlaneTemplate => "/spec/template/spec/kubeadmConfigSpec",
            Self::Config => "/spec",
            Self::ConfigTemplate => "/spec/template/spec",
        }
    }

    /// Where the fields of a control plane are, if it has them.
    fn control_plane(self) -> Option<&'static str> {
        self.config().strip_suffix("/kubeadmConfigSpec")
    }
}

fn is_v1beta1(object: &Value) -> bool {
    json::text(object, "/apiVersion").ends_with("/v1beta1")
}
