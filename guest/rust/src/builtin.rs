//! The variables that Cluster API itself provides, in the shape in which it sends them.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;

use crate::{Result, host};

/// `builtin.cluster`. See [`Topology::cluster`](crate::Topology::cluster).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cluster {
    /// The Cluster's name.
    pub name: String,
    /// The Cluster's namespace.
    pub namespace: String,
    /// The Cluster's labels and annotations.
    pub metadata: Metadata,
    /// From the Cluster's `spec.topology`.
    pub topology: ClusterTopology,
    /// From the Cluster's `spec.clusterNetwork`.
    pub network: Network,
}

/// `builtin.cluster.topology`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ClusterTopology {
    /// The Kubernetes version that the Cluster is to reach. A template should depend on
    /// [`Machines::version`] instead, or its machines are replaced twice in an upgrade.
    pub version: String,
    /// The Cluster's ClusterClass.
    pub class_ref: ClassRef,
}

/// `builtin.cluster.topology.classRef`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClassRef {
    /// The ClusterClass's name.
    pub name: String,
    /// The ClusterClass's namespace.
    pub namespace: String,
}

/// `builtin.cluster.network`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Network {
    /// The DNS domain of services, if the Cluster names one.
    pub service_domain: Option<String>,
    /// The CIDRs of services.
    pub services: Vec<String>,
    /// The CIDRs of pods.
    pub pods: Vec<String>,
}

/// Labels and annotations.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metadata {
    /// The labels.
    pub labels: BTreeMap<String, String>,
    /// The annotations.
    pub annotations: BTreeMap<String, String>,
}

/// `builtin.controlPlane`, `builtin.machineDeployment` or `builtin.machinePool`.
/// See [`Template::machines`](crate::Template::machines).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Machines {
    /// The Kubernetes version of these machines; [`Version`](crate::Version) parses it.
    pub version: String,
    /// The name of the object. Until it exists, its suffix is new on every call, so write
    /// [`Template::pool`](crate::Template::pool) into patches and messages instead.
    pub name: String,
    /// The worker class. The control plane has none.
    pub class: Option<String>,
    /// The number of machines, unless something other than the topology decides it.
    pub replicas: Option<i64>,
    /// The object's labels and annotations.
    pub metadata: Metadata,
}

pub(crate) fn cluster(json: &str) -> Result<Rc<Cluster>> {
    #[derive(Deserialize)]
    struct Builtin {
        cluster: Cluster,
    }
    let builtin: Builtin = host::parse(json).map_err(|error| error.within("builtin"))?;
    Ok(Rc::new(builtin.cluster))
}

pub(crate) fn machines(json: &str) -> Result<Option<Box<Machines>>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Builtin {
        control_plane: Option<Box<Machines>>,
        machine_deployment: Option<Box<Machines>>,
        machine_pool: Option<Box<Machines>>,
    }
    let builtin: Builtin = host::parse(json).map_err(|error| error.within("builtin"))?;
    Ok(builtin
        .control_plane
        .or(builtin.machine_deployment)
        .or(builtin.machine_pool))
}
