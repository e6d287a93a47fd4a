//! The GenerateUpgradePlan hook. Other extensions serve it; plugins do not.

use serde::Serialize;
use serde_json::Value;

/// What Cluster API asks before each step of an upgrade.
#[derive(Clone, Copy, Debug)]
pub struct UpgradeRequest<'a> {
    /// The Cluster, in v1beta2.
    pub cluster: &'a Value,
    /// The control plane's version.
    pub control_plane: &'a str,
    /// The oldest pool's version, if there are pools.
    pub workers: Option<&'a str>,
    /// The Cluster's version.
    pub target: &'a str,
}

/// The versions that an upgrade goes through, in order, without the one that it starts from.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpgradePlan {
    /// Those of the control plane.
    pub control_plane: Vec<String>,
    /// Those of the pools. An extension may leave it empty for Cluster API to fill in.
    pub workers: Vec<String>,
}
