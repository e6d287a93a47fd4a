//! What a changed field does to machines.
//!
//! Each rule is a function that says why it holds, and names the function of Cluster API v1.14 that
//! it follows. A rule answers only for the fields that it knows. A field that no rule knows is
//! `unknown`, so nothing is safe by default.

mod cluster;
mod health;
mod judgement;
mod metadata;
pub mod plugin;
mod pool;
pub mod provider;
pub mod replicas;
pub mod schedule;
pub mod waiting;

use std::collections::BTreeSet;

use capiwasm_fields::{Difference, Sides};
use capiwasm_protocol::{Part, Role};
use capiwasm_topology::Rendered;

pub use judgement::Judgement;

use self::provider::Provider;
use super::kubeadm;

/// An object that both sides have, and what the rules need to know of it.
pub struct Subject<'a> {
    pub role: &'a Role,
    pub kind: &'a str,
    pub sides: Sides<&'a Rendered>,
    /// Whether the sides are in API versions that we cannot convert between.
    pub changes_api_version: bool,
    /// The template kinds that a plugin of the class says their provider updates in place.
    pub updated_in_place: &'a BTreeSet<String>,
    /// If it is a KubeadmControlPlane.
    pub kubeadm: Option<kubeadm::Rollout>,
    pub own: Provider<'a>,
    /// The other objects whose profiles may have rules for its fields.
    pub others: &'a [Provider<'a>],
}

impl Subject<'_> {
    pub fn effect_of(&self, difference: &Difference) -> Judgement {
        let Self { role, kind, .. } = self;
        self.rule_for(difference).unwrap_or_else(|| {
            Judgement::unknown(format!(
                "{role}: a field of {kind} changes, and no rule says what that does"
            ))
        })
    }

    /// The answer of the first rule that knows the field.
    fn rule_for(&self, difference: &Difference) -> Option<Judgement> {
        if let Some(judgement) = replicas::judge(self, difference) {
            return Some(provider::or_worse(self, difference, judgement));
        }
        if difference.path.is_under("metadata") {
            let judgement = metadata::of_object(self.role, difference)?;
            return Some(provider::or_worse(self, difference, judgement));
        }
        if self.changes_api_version {
            return Some(self.other_api_version());
        }
        if self.role.stays_a_template() {
            // Cluster API makes a new template only if the `spec` differs.
            let rotates = difference.path.is_under("spec");
            return rotates.then(|| provider::of_rotation(self, difference));
        }
        match self.role {
            Role::Cluster => provider::of_cluster(self, difference, cluster::judge(difference)),
            Role::ControlPlane(Some(Part::Health)) | Role::Worker(_, _, Some(Part::Health)) => {
                Some(health::judge(self.role, self.sides))
            }
            Role::ControlPlane(_) => self.control_plane(difference),
            Role::Worker(kind, _, None) => pool::judge(self, *kind, difference),
            Role::Worker(_, _, Some(Part::Bootstrap)) => {
                Some(provider::of_bootstrap(self, difference))
            }
            Role::Infrastructure | Role::Worker(_, _, Some(Part::Machine)) => {
                Some(provider::of_object(self, difference))
            }
        }
    }

    fn control_plane(&self, difference: &Difference) -> Option<Judgement> {
        let of_metadata = metadata::of_machines(self, "spec.machineTemplate.metadata", difference);
        let Some(rollout) = &self.kubeadm else {
            let of_provider = provider::of_object(self, difference);
            return Some(
                of_metadata
                    .into_iter()
                    .fold(of_provider, Judgement::or_worse),
            );
        };
        of_metadata.or_else(|| rollout.judge(difference))
    }

    /// The provider's conversion webhook decides whether the stored object changes.
    fn other_api_version(&self) -> Judgement {
        let Self { role, kind, .. } = self;
        Judgement::possible_rollout(format!(
            "{role}: {kind} moves to another API version, and only its provider can tell whether the two mean the same"
        ))
    }
}

/// A part that only one side's control plane or pool has.
pub fn part_comes_or_goes(role: &Role, sides: Sides<&Rendered>) -> Judgement {
    match role.part() {
        Some(Part::Health) => health::judge(role, sides),
        _ => Judgement::unknown(format!(
            "{role}: only one side has it, and no rule says what that does"
        )),
    }
}
