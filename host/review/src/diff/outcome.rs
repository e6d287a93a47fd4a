//! The result of a diff. As JSON it is a public format, which only grows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use capiwasm_protocol::{ClusterName, Role, UpgradePlan};
use capiwasm_topology::{ClassName, Report};
use serde::Serialize;
use serde_json::Value;

use super::{Cause, Finding, LiveReport, Machines, Path, Severity};

/// What an update means for one Cluster. Where several hold, the greatest is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No object differs.
    Unchanged,
    /// Objects differ. No machine is replaced, and none is deleted but for a smaller number of replicas.
    Changed,
    /// The Cluster is new.
    Added,
    /// No rule tells what a change does, so machines may be replaced or the Cluster may stop.
    Unknown,
    /// The Cluster or a pool is deleted, or machines are that nobody asked for by number.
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

    /// How often each verdict occurs, with zero for those that do not.
    pub fn tally(verdicts: impl IntoIterator<Item = Self>) -> BTreeMap<Self, usize> {
        let mut counts = BTreeMap::from(Self::ALL.map(|verdict| (verdict, 0)));
        for verdict in verdicts {
            *counts.entry(verdict).or_default() += 1;
        }
        counts
    }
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
    /// They stay, and the provider never applies the change to what is running.
    Ignored,
    /// They stay, and processes or Pods restart.
    Restarted,
    /// The provider refuses the change, so it does nothing.
    Refused,
    /// The pool is new.
    Added,
    /// It waits: the pool's upgrade is deferred, the pool is paused, or its strategy is OnDelete.
    Deferred,
    /// Some are deleted, because a smaller number above zero is written.
    ScaledDown,
    /// The files do not tell.
    Unknown,
    /// The pool is deleted, or its size falls to zero or to a number that is not written.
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
    /// If a profile puts the effect on other machines than the role's own, or deletes them: whose.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub reaches: BTreeSet<Role>,
    /// What was edited to make it differ, sorted.
    pub causes: Vec<Cause>,
}

impl Change {
    /// Whose machines have the effect. For the Cluster or its infrastructure, that may be the role itself.
    pub fn owners(&self) -> BTreeSet<Role> {
        if self.reaches.is_empty() {
            return [self.role.owner()].into();
        }
        self.reaches.clone()
    }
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
    /// Those that are deleted, or [lose machines](Effect::Removed) that nobody counted.
    pub removed: BTreeSet<Role>,
    /// Those that are new.
    pub added: BTreeSet<Role>,
    /// How many machines each of all those has.
    pub machines: BTreeMap<Role, Machines>,
    /// How many machines each replaced one replaces. A machine counts once for each step of an upgrade.
    pub replacements: BTreeMap<Role, Machines>,
    /// How many machines are deleted and not replaced, for each that loses any.
    pub deleted: BTreeMap<Role, Machines>,
    /// The versions that an upgrade goes through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<UpgradePlan>,
    /// Whether a part of it could not be had, such as an extension's answer, so that even what is listed is not certain.
    #[serde(skip)]
    pub is_blind: bool,
    /// Whether the update changes what works out its own cost, so that policies cannot trust its counts.
    #[serde(skip)]
    pub(super) is_repriced: bool,
    /// All of its machines, if the effect of a change to the Cluster or its infrastructure is unknown.
    /// Such a change names no pool, and may reach any. It has no bound if the old side's sizes are not known.
    #[serde(skip)]
    pub(super) exposed: Option<Machines>,
    /// Whether nothing is known that could make the controller's objects differ from those compared.
    pub exact: bool,
    /// The fields that differ, by role. Those of [`Role::Cluster`] include its variables.
    pub changes: Vec<Change>,
    /// Why it is refused or unknown, and warnings.
    pub findings: Vec<Finding>,
    /// What the other kind of apply would do, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_apply: Option<OtherApply>,
    /// What the management cluster shows of it, if the old side is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<LiveReport>,
}

/// The outcome under client-side apply for a diff of server-side apply, and the reverse.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct OtherApply {
    /// Its verdict.
    pub verdict: Verdict,
    /// What it replaces.
    pub replaced: BTreeSet<Role>,
}

/// What an update costs, over all its Clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Replacements. A machine counts once for each step of an upgrade.
    pub replaced: Machines,
    /// Machines that are deleted and not replaced.
    pub deleted: Machines,
    /// Machines that may be replaced.
    pub unknown: Machines,
}

impl Totals {
    /// The sums for these Clusters.
    pub fn of<'a>(clusters: impl Iterator<Item = &'a ClusterDiff> + Clone) -> Self {
        Self {
            replaced: clusters
                .clone()
                .flat_map(|diff| diff.replacements.values())
                .copied()
                .sum(),
            deleted: clusters
                .clone()
                .flat_map(|diff| diff.deleted.values())
                .copied()
                .sum(),
            unknown: clusters.map(|diff| diff.machines_of(&diff.unknown)).sum(),
        }
    }
}

/// A class that no Cluster uses, and that the update breaks or that violates a policy.
#[derive(Clone, Debug, Serialize)]
pub struct ClassDiff {
    /// The class.
    #[serde(flatten)]
    pub name: ClassName,
    /// [`Verdict::Refused`], or whether it changed if only policies have findings.
    pub verdict: Verdict,
    /// Why it is listed.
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
            replacements: BTreeMap::new(),
            deleted: BTreeMap::new(),
            upgrade: None,
            is_blind: false,
            is_repriced: false,
            exposed: None,
            exact: true,
            changes: Vec::new(),
            findings,
            other_apply: None,
            live: None,
        }
    }

    /// With what the API server says to the files themselves. If it refuses one, nothing else happens.
    #[must_use]
    pub fn after_apply(mut self, said: Option<&Report>) -> Self {
        let Some(said) = said else { return self };
        self.findings.extend(Finding::of_report(said, None));
        if said.errors().next().is_some() {
            return Self {
                live: self.live,
                ..Self::new(&self.name, Verdict::Refused, self.findings)
            };
        }
        self
    }

    /// Whether the whole Cluster is added or removed, and not only a pool of it.
    pub fn comes_or_goes(&self) -> bool {
        matches!(self.verdict, Verdict::Added | Verdict::Removed) && self.changes.is_empty()
    }

    /// The machines of these roles together.
    pub fn machines_of<'a>(&self, roles: impl IntoIterator<Item = &'a Role>) -> Machines {
        let counts = roles.into_iter().filter_map(|role| self.machines.get(role));
        counts.copied().sum()
    }
}
