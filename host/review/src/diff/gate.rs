//! What blocks an update: policies, and capiwasm's own refusals.
//!
//! `evaluate` runs the policies over a Cluster's objects and its `change`. A violation is then
//! forgiven if the old side has it too, placed by `blame`, and made a warning by `approvals`.
//! It is a [`Finding`] and never changes a verdict, so a report still says what the update costs.

mod approvals;
mod batch;
mod blame;
mod case;
mod change;
mod classes;
mod cluster;
mod evaluate;
mod fleet;
mod idle;
mod question;
mod refusals;
mod repricing;
mod unrendered;
mod violation;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

use capiwasm_fields::Sides;
use capiwasm_policy::{InForce, Policy};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{ClassName, Fleet, Rendered};

pub(crate) use fleet::Share;
pub use fleet::{FleetUpdate, fleet_findings};
pub use idle::idle_policies;

use super::update::side_of;
use super::{ClusterDiff, Finding};
use crate::secrets::{Secrets, Side};

/// A Cluster's diff, with the objects that were compared.
pub struct Compared {
    /// What the update does.
    pub diff: ClusterDiff,
    pub(super) renders: Sides<Option<Rendered>>,
}

impl Compared {
    pub(super) fn with_renders(
        diff: ClusterDiff,
        old: Option<Rendered>,
        new: Option<Rendered>,
    ) -> Self {
        let renders = Sides { old, new };
        Self { diff, renders }
    }
}

/// For a diff that has no objects. Policies see only the Cluster itself and its `clusterchanges`.
impl From<ClusterDiff> for Compared {
    fn from(diff: ClusterDiff) -> Self {
        Self {
            diff,
            renders: Sides::default(),
        }
    }
}

/// Judges the update from one fleet to another. It may be used from many threads.
pub struct Gate<'a> {
    /// `None` if there is no update, and every object is created.
    old: Option<&'a Fleet>,
    new: &'a Fleet,
    policies: InForce,
    /// Which policy of which set is to run, so that one that both sides have runs once.
    applied: Vec<Slot>,
    /// Those of both fleets. With `None`, findings show every value.
    secrets: Option<&'a Secrets<'a>>,
    /// The findings of each class, which all of its Clusters share.
    classes: BTreeMap<&'a ClassName, OnceLock<Vec<classes::ClassFinding>>>,
    /// For each plugin that a class has named so far, whether the update changes its say in the cost.
    repriced: Mutex<BTreeMap<String, bool>>,
}

struct Slot {
    /// The position among the old sets, or `None` for the new set.
    set: Option<usize>,
    index: usize,
    age: Age,
    /// Whether it has objected to a Cluster of some batch. No result depends on this.
    has_objected: AtomicBool,
}

/// Which sides have a policy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    Added,
    Kept,
    /// The update removes or edits it.
    Lifted,
}

#[derive(Clone, Copy)]
struct Applied<'p> {
    policy: &'p Policy,
    age: Age,
}

/// The Cluster as each side has it written.
type Written<'a> = Sides<Option<Side<'a>>>;

impl<'a> Gate<'a> {
    /// For an update.
    pub fn new(
        old: &'a Fleet,
        new: &'a Fleet,
        policies: InForce,
        secrets: Option<&'a Secrets<'a>>,
    ) -> Self {
        Self {
            old: Some(old),
            ..Self::for_creation(new, policies, secrets)
        }
    }

    /// For a fleet by itself. Nothing is forgiven and nothing can be overridden.
    pub fn for_creation(
        fleet: &'a Fleet,
        policies: InForce,
        secrets: Option<&'a Secrets<'a>>,
    ) -> Self {
        Self {
            old: None,
            new: fleet,
            applied: slots(&policies),
            policies,
            secrets,
            classes: fleet
                .class_names()
                .map(|name| (name, OnceLock::new()))
                .collect(),
            repriced: Mutex::default(),
        }
    }

    /// A Cluster's diff with its violations, and without the refusals that do not block.
    pub fn cluster(&self, compared: Compared) -> ClusterDiff {
        let written = self.written(&compared.diff.name);
        self.judge(compared, written)
    }

    /// The violations of the policies on `fleetchanges`, given the diffs of all Clusters.
    pub fn fleet(&self, clusters: &[ClusterDiff]) -> Vec<Finding> {
        let update = FleetUpdate {
            gate: self,
            clusters,
            documents: &[],
        };
        fleet_findings(&[update]).concat()
    }

    fn written(&self, name: &ClusterName) -> Written<'a> {
        Sides {
            old: self.old.and_then(|old| side_of(old, name)),
            new: side_of(self.new, name),
        }
    }

    /// The new side's policies, and then those that only the old side has.
    fn applied(&self) -> impl Iterator<Item = Applied<'_>> {
        self.applied.iter().map(|slot| {
            let set = slot
                .set
                .map_or(&self.policies.new, |set| &self.policies.old[set]);
            Applied {
                policy: &set[slot.index],
                age: slot.age,
            }
        })
    }
}

fn slots(policies: &InForce) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (index, policy) in policies.new.iter().enumerate() {
        let mut old = policies.old.iter().flat_map(|set| set.iter());
        let is_kept = old.any(|old| old.is_same_as(policy));
        let age = if is_kept { Age::Kept } else { Age::Added };
        slots.push(Slot {
            set: None,
            index,
            age,
            has_objected: AtomicBool::new(false),
        });
    }
    for (set, old) in policies.old.iter().enumerate() {
        for (index, policy) in old.iter().enumerate() {
            if !policies.new.iter().any(|new| new.is_same_as(policy)) {
                slots.push(Slot {
                    set: Some(set),
                    index,
                    age: Age::Lifted,
                    has_objected: AtomicBool::new(false),
                });
            }
        }
    }
    slots
}
