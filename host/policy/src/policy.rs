//! A policy with what the config makes of it, and the sets in which policies apply.

use std::fmt;
use std::sync::Arc;

use capiwasm_manifest::Location;
use capiwasm_protocol::{Answer, ClusterName, Level, Request, Rule};
use serde_json::Value;

use crate::{AdmissionPolicy, Selector};

/// A plugin that runs as a policy. Its answers have the config's levels and exceptions applied.
pub trait PolicyPlugin: Send + Sync {
    /// Its `validation` of one Cluster.
    fn validate(&self, cluster: &Request) -> Answer<()>;

    /// Its `changes` for an update whose `clusterchanges` object has the JSON `cost`.
    fn review(&self, before: Option<&Request>, after: Option<&Request>, cost: &str) -> Answer<()>;

    /// The rules that the config leaves on.
    fn rules(&self) -> Vec<Rule>;
}

/// One of the two kinds of policy.
pub enum Body {
    /// A ValidatingAdmissionPolicy.
    Admission {
        /// The policy and its Bindings.
        policy: Box<AdmissionPolicy>,
        /// The level that the config gives it, which wins over its Bindings'.
        level: Option<Level>,
    },
    /// A plugin.
    Plugin {
        /// Its code.
        plugin: Arc<dyn PolicyPlugin>,
        /// The Clusters that it runs on.
        selector: Selector,
    },
}

/// A loaded policy that the config leaves on.
pub struct Policy {
    /// Its name, which no other policy of its config has.
    pub name: String,
    /// What it checks.
    pub body: Body,
    /// Whether an override may name it.
    pub is_overridable: bool,
    /// The Clusters for which all of it is off, each as `NAMESPACE/NAME` or `NAMESPACE/*`.
    pub exceptions: Vec<String>,
    /// Where its name is written.
    pub location: Option<Location>,
    /// All that decides its results. Two policies that have the same one are the same policy.
    pub definition: Value,
}

impl Policy {
    /// Whether the config turns it off for this Cluster.
    pub fn excepts(&self, cluster: &ClusterName) -> bool {
        self.exceptions
            .iter()
            .any(|pattern| cluster.matches(pattern))
    }

    /// Whether `other` gives the same results.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.definition == other.definition
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Policy").field(&self.name).finish()
    }
}

/// The policies of one config. They need no file once they are loaded.
pub type Policies = Vec<Policy>;

/// The policies that judge one update.
///
/// A set that several projects share is one [`Arc`], and its limits hold for those projects together.
#[derive(Clone, Debug, Default)]
pub struct InForce {
    /// Those that the update leaves in force.
    pub new: Arc<Policies>,
    /// Those that were in force before it. They apply too, so that an update cannot lift its own limits.
    pub old: Vec<Arc<Policies>>,
    /// How the update changes the config by which its own cost is worked out.
    pub repricing: Repricing,
}

/// Edits of a config that may make the same update look cheaper.
#[derive(Clone, Debug, Default)]
pub struct Repricing {
    /// The key whose edit reaches every Cluster, if there is one.
    pub key: Option<&'static str>,
    /// The plugins whose rules are lowered, or turned off for more Clusters.
    pub plugins: Vec<String>,
}

impl InForce {
    /// For an update that changes no policy.
    pub fn of(policies: Arc<Policies>) -> Self {
        Self {
            old: vec![policies.clone()],
            new: policies,
            repricing: Repricing::default(),
        }
    }
}
