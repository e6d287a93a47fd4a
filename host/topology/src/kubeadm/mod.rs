//! The kinds of Cluster API's own kubeadm providers: their CRDs, conversion and webhooks.
//!
//! These functions apply to any object of such a kind. [`Environment::kubeadm_kind`] says whether
//! they should.
//!
//! [`Environment::kubeadm_kind`]: crate::Environment::kubeadm_kind

mod accepted;
mod codec;
mod conversion;
mod facts;
mod schema;
mod webhooks;

use serde_json::Value;

pub(crate) use accepted::Fingerprint;
pub use conversion::{in_short, keep_timeouts, read_as, typed};
pub(crate) use schema::{schema_for, whole_schema};
pub use webhooks::{
    control_plane_update_faults, drop_previous_defaults, lacks_previous_defaults,
    template_is_edited,
};
pub(crate) use webhooks::{default_control_plane, faults};

use crate::api::split_api_version;
use crate::json;

/// A kind of the kubeadm bootstrap or control plane provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// KubeadmControlPlane.
    ControlPlane,
    /// KubeadmControlPlaneTemplate.
    ControlPlaneTemplate,
    /// KubeadmConfig.
    Config,
    /// KubeadmConfigTemplate.
    ConfigTemplate,
}

/// An API version that the kinds are served in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Converted whenever it is written or read.
    V1Beta1,
    /// The one that is stored, and that the webhooks see.
    V1Beta2,
}

impl Kind {
    const ALL: [Self; 4] = [
        Self::ControlPlane,
        Self::ControlPlaneTemplate,
        Self::Config,
        Self::ConfigTemplate,
    ];

    /// The kind of an object, if it is one of these in a version that is served.
    pub fn of(object: &Value) -> Option<Self> {
        Self::in_any_version(object).filter(|_| Version::of(object).is_some())
    }

    pub(crate) fn in_any_version(object: &Value) -> Option<Self> {
        let name = json::text(object, "kind");
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name)?;
        let (group, _) = split_api_version(json::text(object, "apiVersion"));
        (group == kind.group()).then_some(kind)
    }

    /// Such as `KubeadmConfig`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ControlPlane => "KubeadmControlPlane",
            Self::ControlPlaneTemplate => "KubeadmControlPlaneTemplate",
            Self::Config => "KubeadmConfig",
            Self::ConfigTemplate => "KubeadmConfigTemplate",
        }
    }

    fn group(self) -> &'static str {
        match self {
            Self::ControlPlane | Self::ControlPlaneTemplate => "controlplane.cluster.x-k8s.io",
            Self::Config | Self::ConfigTemplate => "bootstrap.cluster.x-k8s.io",
        }
    }

    /// The path of its kubeadm configuration.
    pub fn config(self) -> &'static str {
        match self {
            Self::ControlPlane => "spec.kubeadmConfigSpec",
            Self::ControlPlaneTemplate => "spec.template.spec.kubeadmConfigSpec",
            Self::Config => "spec",
            Self::ConfigTemplate => "spec.template.spec",
        }
    }

    /// The path of the fields of a control plane, if it has them.
    pub fn control_plane(self) -> Option<&'static str> {
        self.config().strip_suffix(".kubeadmConfigSpec")
    }
}

impl Version {
    /// The version of an object, if it is one of these.
    pub fn of(object: &Value) -> Option<Self> {
        Self::in_api_version(json::text(object, "apiVersion"))
    }

    pub(crate) fn in_api_version(api_version: &str) -> Option<Self> {
        let (_, name) = split_api_version(api_version);
        [Self::V1Beta1, Self::V1Beta2]
            .into_iter()
            .find(|version| version.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::V1Beta1 => "v1beta1",
            Self::V1Beta2 => "v1beta2",
        }
    }
}
