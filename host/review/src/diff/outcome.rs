//! The result of a diff. As JSON it is a public format, which only grows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::ClassName;
use serde::Serialize;
use serde_json::Value;

use super::{Cause, Finding, Machines, Path, Severity};

/// What an update means for one Cluster. Where several hold, the greatest is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No object differs.
    Unchanged,
    /// Objects differ, and every machine stays.
    Changed,
    /// The Cluster is new.
    Added,
    /// Machines may be replaced, and the files do not tell.
    Unknown,
    /// The Cluster or one of its pools is deleted.
    Removed,
    /// Machines are replaced.
    Replaced,
    /// Cluster API, a provider or a plugin would not take the update.
    Refused,
}

impl Verdict {
    /// Each of them, the least first.
    pub const ALL: [Self; 7] = [
        Self::Unchanged,
        Self::Changed,
        Self::Added,
        Self::Unknown,
        Self::Removed,
        Self::Replaced,
        Self::Refused,
    ];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Unknown => "unknown",
            Self::Removed => "removed",
            Self::Replaced => "replaced",
            Self::Refused => "refused",
        })
    }
}

/// What one changed field does to the machines of its control plane or pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// They stay.
    InPlace,
    /// The pool is new.
    Added,
    /// It waits until the pool's upgrade is no longer deferred.
    Deferred,
    /// The files do not tell.
    Unknown,
    /// The pool is deleted.
    Removed,
    /// They are replaced.
    Replaced,
}

/// One field that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The object.
    pub role: Role,
    /// The field. It is the root for an object that comes or goes.
    pub path: Path,
    /// The live value, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// The new value, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    /// Whether the values, or strings in them, have been replaced by `(hidden)`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// What it does to machines.
    pub effect: Effect,
    /// What was edited to make it differ, sorted.
    pub causes: Vec<Cause>,
}

/// The update of one Cluster. A refused one replaces nothing, but may still list its changes.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterDiff {
    /// The Cluster.
    #[serde(flatten)]
    pub name: ClusterName,
    /// The outcome in one word.
    pub verdict: Verdict,
    /// The control plane and pools whose machines are replaced.
    pub replaced: BTreeSet<Role>,
    /// Those whose machines may be replaced.
    pub unknown: BTreeSet<Role>,
    /// Those that are deleted.
    pub removed: BTreeSet<Role>,
    /// Those that are new.
    pub added: BTreeSet<Role>,
    /// How many machines each of all those has.
    pub machines: BTreeMap<Role, Machines>,
    /// The fields that differ, by role. Those of [`Role::Cluster`] include its variables.
    pub changes: Vec<Change>,
    /// Why it is refused or unknown, and warnings.
    pub findings: Vec<Finding>,
    /// What the other kind of apply would do, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_apply: Option<OtherApply>,
}

/// The outcome under client-side apply for a diff of server-side apply, and the reverse.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct OtherApply {
    /// Its verdict.
    pub verdict: Verdict,
    /// What it replaces.
    pub replaced: BTreeSet<Role>,
}

/// A class that no Cluster uses, and that the update breaks.
#[derive(Clone, Debug, Serialize)]
pub struct ClassDiff {
    /// The class.
    #[serde(flatten)]
    pub name: ClassName,
    /// Always [`Verdict::Refused`], so that other classes can be listed one day.
    pub verdict: Verdict,
    /// Why it is refused.
    pub findings: Vec<Finding>,
}

impl ClusterDiff {
    pub(super) fn new(name: &ClusterName, verdict: Verdict, findings: Vec<Finding>) -> Self {
        let refused = findings.iter().any(|found| found.level == Severity::Error);
        Self {
            name: name.clone(),
            verdict: if refused { Verdict::Refused } else { verdict },
            replaced: BTreeSet::new(),
            unknown: BTreeSet::new(),
            removed: BTreeSet::new(),
            added: BTreeSet::new(),
            machines: BTreeMap::new(),
            changes: Vec::new(),
            findings,
            other_apply: None,
        }
    }

    /// The machines of these roles together.
    pub fn machines_of<'a>(&self, roles: impl IntoIterator<Item = &'a Role>) -> Machines {
        let counts = roles.into_iter().filter_map(|role| self.machines.get(role));
        counts.copied().sum()
    }
}
