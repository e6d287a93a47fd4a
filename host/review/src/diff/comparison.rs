//! How each object differs once it is stored. `rules` says what each difference does.

use std::collections::BTreeSet;

use capiwasm_fields::{Difference, Sides};
use capiwasm_manifest::{FieldPath, json};
use capiwasm_protocol::Role;
use capiwasm_topology::{Crds, Rendered};
use serde_json::Value;

use super::rules::plugin::Claim;
use super::rules::provider::{self, Provider};
use super::rules::waiting::Waits;
use super::rules::{self, Judgement, Subject};
use super::stored::Stored;
use super::{Effect, Finding, kubeadm};

/// One field that differs, and its effect.
#[derive(Debug, PartialEq)]
pub struct Judged {
    pub role: Role,
    pub difference: Difference,
    pub effect: Effect,
    /// If the effect is not on the role's own machines, whose it is on.
    pub reaches: BTreeSet<Role>,
}

impl Judged {
    /// Whether it is this field of a role's object, or one above or below it.
    pub fn touches(&self, role: &Role, field: &FieldPath) -> bool {
        let Sides { old, new } = &self.difference.places;
        self.role == *role && (overlaps(old, field) || overlaps(new, field))
    }

    /// The control plane and pools that have the effect.
    pub fn owners(&self) -> BTreeSet<Role> {
        if !self.reaches.is_empty() || matches!(self.role, Role::Cluster | Role::Infrastructure) {
            return self.reaches.clone();
        }
        [self.role.owner()].into()
    }
}

/// Whether one path starts with the other.
fn overlaps(one: &FieldPath, other: &FieldPath) -> bool {
    let mut pairs = one.segments().iter().zip(other.segments());
    pairs.all(|(one, other)| one == other)
}

/// Two renders of one Cluster.
pub struct Comparison<'a> {
    pub sides: Sides<&'a Rendered>,
    pub crds: &'a Crds,
    /// Template kinds that a plugin says their provider updates in place.
    pub updated_in_place: &'a BTreeSet<String>,
    /// What plugins' rules say the update does.
    pub claims: &'a [Claim],
}

impl Comparison<'_> {
    /// Each difference goes through three steps: its rule, then the plugins' claims, which can only make
    /// it worse, and last a pause or a deferral, which holds back whatever those two said.
    pub fn judge(&self, findings: &mut Vec<Finding>) -> Vec<Judged> {
        let Sides { old, new } = self.sides.map(|side| &side.objects);
        let waits = Waits::new(self.sides);
        let mut judged = Vec::new();
        for role in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            for (difference, mut judgement) in self.object(role) {
                for claim in self.claims {
                    judgement = claim.raise(role, &difference, judgement);
                }
                let judgement = waits.hold_back(role, judgement);
                findings.extend(judgement.finding);
                judged.push(Judged {
                    role: role.clone(),
                    difference,
                    effect: judgement.effect,
                    reaches: judgement.reaches,
                });
            }
        }
        judged
    }

    fn object(&self, role: &Role) -> Vec<(Difference, Judgement)> {
        let objects = self.sides.map(|side| side.objects.get(role));
        match (objects.old, objects.new) {
            (old, new) if old == new => Vec::new(),
            (Some(old), Some(new)) => self.update(role, Sides { old, new }),
            _ => self.presence(role, objects).into_iter().collect(),
        }
    }

    /// An object that only one side has. A pool that comes or goes stands for its parts.
    fn presence(
        &self,
        role: &Role,
        objects: Sides<Option<&Value>>,
    ) -> Option<(Difference, Judgement)> {
        if role.part().is_none() {
            let effect = objects.old.map_or(Effect::Added, |_| Effect::Removed);
            return Some((Difference::default(), Judgement::of(effect)));
        }
        let owner = role.owner();
        if !self
            .sides
            .both()
            .iter()
            .all(|side| side.objects.contains_key(&owner))
        {
            return None;
        }
        let specs = objects.map(|object| object.map(|object| object["spec"].clone()));
        let difference = Difference {
            old: specs.old,
            new: specs.new,
            ..Difference::default()
        };
        Some((difference, rules::part_comes_or_goes(role, self.sides)))
    }

    fn update(&self, role: &Role, objects: Sides<&Value>) -> Vec<(Difference, Judgement)> {
        let stored = Stored::new(role.clone(), self.sides, self.crds);
        let differences = stored.differences();
        let others = provider::others_of(role, &differences).into_iter();
        let others: Vec<_> = others
            .filter(|other| self.has_provider_object(other))
            .map(|other| Stored::new(other, self.sides, self.crds))
            .collect();
        let is_kubeadm = self.sides.new.kubeadm_kind(role) == Some(kubeadm::Kind::ControlPlane);
        let subject = Subject {
            role,
            kind: json::text(objects.new, "kind"),
            sides: self.sides,
            changes_api_version: stored.objects.old["apiVersion"]
                != stored.objects.new["apiVersion"],
            updated_in_place: self.updated_in_place,
            kubeadm: is_kubeadm.then(|| kubeadm::Rollout::new(objects.old, objects.new)),
            own: Provider::new(&stored),
            others: &others.iter().map(Provider::new).collect::<Vec<_>>(),
        };
        let mut judged = Vec::new();
        for difference in differences {
            let judgement = subject.effect_of(&difference);
            judged.push((difference, judgement));
        }
        judged
    }

    /// Whether both sides have the object, and it is of a kind whose rules are not built in.
    fn has_provider_object(&self, role: &Role) -> bool {
        let Sides { old, new } = self.sides;
        old.objects.contains_key(role)
            && new.objects.contains_key(role)
            && new.kubeadm_kind(role).is_none()
    }
}
