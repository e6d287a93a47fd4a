//! What an update costs one Cluster, for a plugin that runs as a policy.
//!
//! A *group* of machines is `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

/// The `clusterchanges` object. See [`Topology::cost`](crate::Topology::cost).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cost {
    /// The Cluster.
    pub metadata: Subject,
    /// The outcome in one word.
    pub verdict: Verdict,
    /// The groups whose machines are replaced.
    pub replaced: Vec<String>,
    /// The groups that are deleted, or that lose machines which nobody counted.
    pub removed: Vec<String>,
    /// The groups whose machines may be replaced.
    pub unknown: Vec<String>,
    /// The groups that are new.
    pub added: Vec<String>,
    /// How many machines each of those groups has.
    pub machines: BTreeMap<String, MachineCount>,
    /// The versions that the Cluster goes through, if the update is an upgrade.
    pub upgrade: Option<Upgrade>,
    /// The machines of the groups that are replaced, removed or unknown.
    pub at_risk: MachineCount,
}

/// The Cluster that an update changes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Subject {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The labels of both sides. The old value wins, so an update cannot relabel its way past a policy.
    pub labels: BTreeMap<String, String>,
}

/// What an update means for a Cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// No object differs.
    Unchanged,
    /// Objects differ, and no machine is replaced.
    Changed,
    /// The Cluster is new.
    Added,
    /// The Cluster or a pool is deleted.
    Removed,
    /// Machines are replaced.
    Replaced,
    /// Cluster API, a provider or a plugin would not take the update.
    Refused,
    /// No rule tells what a change does. A verdict that a later release adds is read as this one.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A number of machines. It is a range, because pools autoscale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MachineCount {
    /// The fewest.
    pub min: u64,
    /// The most, unless nothing bounds it.
    pub max: Option<u64>,
}

impl MachineCount {
    /// Whether there can be more than `budget` machines, as there can if nothing bounds them.
    pub fn may_exceed(self, budget: u64) -> bool {
        self.max.is_none_or(|max| max > budget)
    }
}

/// Such as `3`, `3 to 10` or `3 or more`.
impl fmt::Display for MachineCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max {
            Some(max) if max == self.min => write!(f, "{max}"),
            Some(max) => write!(f, "{} to {max}", self.min),
            None => write!(f, "{} or more", self.min),
        }
    }
}

/// The steps of an upgrade. Each replaces the machines that it reaches.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Upgrade {
    /// The control plane's versions, in order.
    pub control_plane: Vec<String>,
    /// The workers' versions, in order.
    pub workers: Vec<String>,
}
