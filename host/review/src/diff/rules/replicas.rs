//! Machines that are deleted because a control plane or pool gets smaller.

use capiwasm_fields::{Difference, Sides};
use capiwasm_manifest::json;
use capiwasm_protocol::Role;
use capiwasm_topology::{AUTOSCALER_MAX, Rendered};

use super::{Judgement, Subject};
use crate::diff::machines::{SCALED_ELSEWHERE, Size};
use crate::diff::{Effect, Finding, Machines};

/// What an update does to the number of machines.
pub enum Resize {
    /// No machine has to go.
    Keeps,
    /// To a number that the new side states.
    Written(u64),
    /// To the number that a webhook puts in the place of `replicas`.
    Defaulted(u64),
    /// To the autoscaler's new maximum, whenever the autoscaler finds nodes that it can remove.
    Capped(u64),
    /// To a number that only the provider knows.
    Unknown,
}

impl Resize {
    /// For a control plane or pool that both sides have.
    pub fn of(owner: &Role, sides: Sides<&Rendered>) -> Self {
        let Sides { old, new } = sides.map(|side| Size::of(owner, &side.objects));
        let replicas = sides.map(|side| json::at(&side.objects[owner], "spec.replicas"));
        if !replicas.old.is_null() && replicas.new.is_null() && old != Size::Hosted {
            return Self::without_replicas(owner, sides, old, new);
        }
        let old = Size::observed(owner, sides.old);
        match new {
            Size::Written(size) if exceeds(old, size) => Self::Written(size),
            Size::Autoscaled { max, .. } | Size::External(Machines { max: Some(max), .. })
                if exceeds(old, max) =>
            {
                Self::Capped(max)
            }
            _ => Self::Keeps,
        }
    }

    /// Server-side apply takes the field out of the live object, and the webhook fills it in anew.
    /// See `calculateMachineDeploymentReplicas`, its twin for MachinePools, and KubeadmControlPlane's `Default`.
    fn without_replicas(owner: &Role, sides: Sides<&Rendered>, old: Size, new: Size) -> Self {
        let is_known_kind =
            matches!(owner, Role::Worker(..)) || sides.new.kubeadm_kind(owner).is_some();
        // The webhook keeps the present size up to the autoscaler's maximum. With no bounds it gives 1.
        let size = match new {
            Size::Autoscaled { min, max } => max.max(min),
            _ => 1,
        };
        let is_external = matches!(old, Size::External(_)) || matches!(new, Size::External(_));
        if !exceeds(Size::observed(owner, sides.old), size) {
            Self::Keeps
        } else if is_external || !is_known_kind {
            Self::Unknown
        } else {
            Self::Defaulted(size)
        }
    }

    /// How many of `live` are deleted.
    pub fn deleted(&self, live: Machines) -> Machines {
        match *self {
            Self::Written(size) | Self::Defaulted(size) => live.above(size),
            Self::Capped(size) => Machines {
                min: 0,
                ..live.above(size)
            },
            Self::Keeps | Self::Unknown => Machines::NONE,
        }
    }

    /// How many of `live` are left for a rollout to replace.
    pub fn kept(&self, live: Machines) -> Machines {
        match *self {
            Self::Written(size) | Self::Defaulted(size) => live.up_to(size),
            Self::Keeps | Self::Capped(_) | Self::Unknown => live,
        }
    }

    fn judge(&self, owner: &Role) -> Judgement {
        match *self {
            Self::Keeps => Judgement::in_place(),
            Self::Written(0) | Self::Capped(0) => Judgement::of(Effect::Removed),
            Self::Written(_) | Self::Capped(_) => Judgement::of(Effect::ScaledDown),
            Self::Defaulted(size) => Judgement::of(Effect::Removed).saying(
                Finding::warning(format!(
                    "{owner}: replicas is removed, so Cluster API sets it to {size} at once"
                ))
                .help("write the number that you want, or set both autoscaler annotations so that the present size is between them"),
            ),
            Self::Unknown => Judgement::unknown(format!(
                "{owner}: replicas is removed, and its provider decides how many machines stay"
            )),
        }
    }
}

/// Whether a group of this size may have more than `limit` machines. One whose `replicas` was never
/// written is taken to have the one machine that it started with.
fn exceeds(size: Size, limit: u64) -> bool {
    match size {
        Size::Defaulted => limit == 0,
        _ => size.machines().max.is_none_or(|max| max > limit),
    }
}

/// `None` unless the field is one that sets the size.
pub fn judge(subject: &Subject, difference: &Difference) -> Option<Judgement> {
    let annotation = difference.path.entry_of("metadata.annotations");
    let sets_size = difference.path.is_under("spec.replicas")
        || matches!(annotation, Some(AUTOSCALER_MAX | SCALED_ELSEWHERE));
    let has_machines = matches!(
        subject.role,
        Role::ControlPlane(None) | Role::Worker(_, _, None)
    );
    if !sets_size || !has_machines {
        return None;
    }
    // The replicas of a hosted control plane are Pods, but with none the Cluster has no API server.
    let is_hosted = Size::of(subject.role, &subject.sides.new.objects) == Size::Hosted;
    if is_hosted && difference.new.as_ref().is_some_and(|new| *new == 0) {
        return Some(Judgement::unknown(
            "control-plane: it falls to 0 replicas, which may stop the Cluster",
        ));
    }
    Some(Resize::of(subject.role, subject.sides).judge(subject.role))
}
