//! How each object differs once it is stored. `rules` says what each difference does.

use std::collections::BTreeSet;

use capiwasm_protocol::Role;
use capiwasm_topology::{Crds, Rendered};
use serde_json::Value;

use super::fields::{Difference, differences};
use super::rules::waiting::Waits;
use super::rules::{self, Judgement, Subject};
use super::sides::Sides;
use super::{Effect, Finding, json, kubeadm};

/// The controller's notes to itself. A renamed template changes the first and nothing else.
const BOOKKEEPING: [&str; 2] = [
    "/metadata/annotations/cluster.x-k8s.io~1cloned-from-name",
    "/metadata/annotations/topology.internal.cluster.x-k8s.io~1upgrade-step",
];

/// One field that differs, and its effect.
#[derive(Debug, PartialEq)]
pub struct Judged {
    pub role: Role,
    pub difference: Difference,
    pub effect: Effect,
}

/// Two renders of one Cluster.
pub struct Comparison<'a> {
    pub sides: Sides<&'a Rendered>,
    pub crds: &'a Crds,
    /// Template kinds that a plugin says their provider updates in place.
    pub updated_in_place: &'a BTreeSet<String>,
}

impl Comparison<'_> {
    pub fn judge(&self, findings: &mut Vec<Finding>) -> Vec<Judged> {
        let Sides { old, new } = self.sides.map(|side| &side.objects);
        let waits = Waits::new(self.sides);
        let mut judged = Vec::new();
        for role in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            for (difference, judgement) in self.object(role) {
                let judgement = waits.hold_back(role, judgement);
                findings.extend(judgement.finding);
                judged.push(Judged {
                    role: role.clone(),
                    difference,
                    effect: judgement.effect,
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
        let old = self.stored(role, objects.old, objects.new);
        let new = self.stored(role, objects.new, objects.old);
        let kind = json::text(objects.new, "/kind");
        let is_kubeadm = self.sides.new.kubeadm_kind(role) == Some(kubeadm::Kind::ControlPlane);
        let subject = Subject {
            role,
            kind,
            sides: self.sides,
            changes_api_version: old["apiVersion"] != new["apiVersion"],
            is_updated_in_place: self.updated_in_place.contains(&format!("{kind}Template")),
            kubeadm: is_kubeadm.then(|| kubeadm::Rollout::new(objects.old, objects.new)),
        };
        let mut judged = Vec::new();
        for difference in differences(&old, &new) {
            let judgement = subject.effect_of(&difference);
            judged.push((difference, judgement));
        }
        judged
    }

    /// The object less all that cannot make it differ from `other` once both are stored.
    fn stored(&self, role: &Role, object: &Value, other: &Value) -> Value {
        let mut object = object.clone();
        for annotation in BOOKKEEPING {
            json::take(&mut object, annotation);
        }
        if let Some(schema) = self.crds.schema_of(&object) {
            schema.prune(&mut object);
            schema.apply_defaults(&mut object);
        }
        if *role == Role::Cluster {
            sort_variables(&mut object["spec"]["topology"]);
        }
        let is_known = self.sides.new.kubeadm_kind(role).is_some();
        match kubeadm::Kind::of(&object).filter(|_| is_known) {
            Some(kind) => object = kubeadm::comparable(kind, &object, other),
            None if self.crds.converts_without_webhook(&object) => {
                object["apiVersion"] = json::group(&object).into();
            }
            None => {}
        }
        object
    }
}

/// The order of variables means nothing, and depends on which of them were defaulted.
fn sort_variables(value: &mut Value) {
    for item in value.as_array_mut().into_iter().flatten() {
        sort_variables(item);
    }
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match member {
            Value::Array(list) if key == "variables" || key == "overrides" => {
                list.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
            }
            _ => sort_variables(member),
        }
    }
}
