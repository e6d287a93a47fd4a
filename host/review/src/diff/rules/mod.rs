//! What a changed field does to machines.
//!
//! Each rule is a function that says why it holds, and names the function of Cluster API v1.14 that
//! it follows. A rule answers only for the fields that it knows. A field that no rule knows is
//! `unknown`, so nothing is safe by default.

mod cluster;
mod health;
mod judgement;
mod metadata;
mod pool;
pub mod replicas;
pub mod schedule;
pub mod waiting;

use capiwasm_protocol::{Part, Role};
use capiwasm_topology::Rendered;

pub use judgement::Judgement;

use super::fields::Difference;
use super::kubeadm;
use super::sides::Sides;

/// An object that both sides have, and what the rules need to know of it.
pub struct Subject<'a> {
    pub role: &'a Role,
    pub kind: &'a str,
    pub sides: Sides<&'a Rendered>,
    /// Whether the sides are in API versions that we cannot convert between.
    pub changes_api_version: bool,
    /// Whether a plugin of the class says that the provider updates this kind in place.
    pub is_updated_in_place: bool,
    /// If it is a KubeadmControlPlane.
    pub kubeadm: Option<kubeadm::Rollout>,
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
            return Some(judgement);
        }
        if difference.path.is_under("/metadata") {
            return metadata::of_object(self.role, difference);
        }
        if self.changes_api_version {
            return Some(self.other_api_version());
        }
        if self.role.stays_a_template() {
            return rotated_template(difference);
        }
        match self.role {
            Role::Cluster => cluster::judge(difference),
            Role::ControlPlane(Some(Part::Health)) | Role::Worker(_, _, Some(Part::Health)) => {
                Some(health::judge(self.role, self.sides))
            }
            Role::ControlPlane(_) => self.control_plane(difference),
            Role::Worker(kind, _, None) => pool::judge(self, *kind, difference),
            Role::Infrastructure | Role::Worker(_, _, Some(_)) => Some(self.provider_decides()),
        }
    }

    fn control_plane(&self, difference: &Difference) -> Option<Judgement> {
        let Some(rollout) = &self.kubeadm else {
            return Some(self.provider_decides());
        };
        metadata::of_machines(self, "/spec/machineTemplate/metadata", difference)
            .or_else(|| rollout.judge(difference))
    }

    /// The provider's conversion webhook decides whether the stored object changes.
    fn other_api_version(&self) -> Judgement {
        let Self { role, kind, .. } = self;
        Judgement::possible_rollout(format!(
            "{role}: {kind} moves to another API version, and only its provider can tell whether the two mean the same"
        ))
    }

    /// `reconcileReferencedObject` patches a provider's object under its name. The provider may then
    /// refuse the patch, replace machines, or delete what they run on.
    fn provider_decides(&self) -> Judgement {
        let Self { role, kind, .. } = self;
        if self.is_updated_in_place {
            return Judgement::in_place();
        }
        let question = match role {
            Role::Infrastructure => "whether it takes the change, and what becomes of the Cluster",
            _ => "whether machines are replaced",
        };
        Judgement::unknown(format!(
            "{role}: the provider of {kind} decides {question}, and no plugin of the class knows its rules"
        ))
    }
}

/// `reconcileReferencedTemplate` gives a template a new name if anything under `spec` differs, and
/// a machine that was made from another name is outdated.
fn rotated_template(difference: &Difference) -> Option<Judgement> {
    difference.path.is_under("/spec").then(Judgement::rollout)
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
