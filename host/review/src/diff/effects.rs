//! How each object differs once stored, and what its controller does about that.

use std::collections::BTreeSet;

use capiwasm_protocol::{Part, Role, WorkerKind};
use capiwasm_topology::{Cluster, Crds, Rendered};
use chrono::DateTime;
use serde_json::Value;

use super::fields::{Difference, differences};
use super::kubeadm::{self, Rollout};
use super::{Effect, Finding, json};

/// The controller's notes to itself. A renamed template changes the first and nothing else.
const BOOKKEEPING: [&str; 2] = [
    "/metadata/annotations/cluster.x-k8s.io~1cloned-from-name",
    "/metadata/annotations/topology.internal.cluster.x-k8s.io~1upgrade-step",
];

const DEFER_UPGRADE: &str = "topology.cluster.x-k8s.io/defer-upgrade";
const HOLD_UPGRADES: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

/// One field that differs, and its effect.
#[derive(Debug, PartialEq)]
pub struct Judged {
    pub role: Role,
    pub difference: Difference,
    pub effect: Effect,
}

/// An effect, and what needs saying about it.
pub struct Judgement {
    pub effect: Effect,
    pub finding: Option<Finding>,
}

impl From<Effect> for Judgement {
    fn from(effect: Effect) -> Self {
        Self {
            effect,
            finding: None,
        }
    }
}

impl Judgement {
    pub fn unknown(why: impl Into<String>) -> Self {
        Self {
            effect: Effect::Unknown,
            finding: Some(Finding::unknown(why)),
        }
    }
}

/// Two renders of one Cluster.
pub struct Comparison<'a> {
    pub live: &'a Rendered,
    pub after: &'a Rendered,
    pub crds: &'a Crds,
    /// Template kinds that a plugin says their provider updates in place.
    pub updated_in_place: &'a BTreeSet<String>,
}

impl Comparison<'_> {
    pub fn judge(&self, findings: &mut Vec<Finding>) -> Vec<Judged> {
        let (live, after) = (&self.live.objects, &self.after.objects);
        let is_upgrade = self.live.cluster().version() != self.after.cluster().version();
        let mut deferred = deferred_pools(self.after.cluster());
        deferred.retain(|pool| is_upgrade && live.contains_key(pool));
        let mut judged = Vec::new();
        for role in live.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let found = match [live.get(role), after.get(role)] {
                [old, new] if old == new => continue,
                [Some(old), Some(new)] => self.update(role, old, new),
                objects => self.presence(role, objects).into_iter().collect(),
            };
            let waits = deferred.contains(&role.owner()) && role.part() != Some(Part::Health);
            for (difference, Judgement { effect, finding }) in found {
                findings.extend(finding.filter(|_| !waits));
                judged.push(Judged {
                    role: role.clone(),
                    difference,
                    effect: if waits { Effect::Deferred } else { effect },
                });
            }
        }
        judged
    }

    /// An object that only one side has. A pool stands for its parts.
    fn presence(
        &self,
        role: &Role,
        objects: [Option<&Value>; 2],
    ) -> Option<(Difference, Judgement)> {
        if role.part().is_none() {
            let effect = objects[0].map_or(Effect::Added, |_| Effect::Removed);
            return Some((Difference::default(), effect.into()));
        }
        let has_owner = |side: &Rendered| side.objects.contains_key(&role.owner());
        let difference = Difference {
            values: objects.map(|object| object.map(|object| object["spec"].clone())),
            ..Difference::default()
        };
        (has_owner(self.live) && has_owner(self.after))
            .then(|| (difference, Effect::InPlace.into()))
    }

    fn update(&self, role: &Role, old: &Value, new: &Value) -> Vec<(Difference, Judgement)> {
        let stored = [self.stored(role, old, new), self.stored(role, new, old)];
        let is_convertible = stored[0]["apiVersion"] == stored[1]["apiVersion"];
        let rollout = (kubeadm::Kind::of(new) == Some(kubeadm::Kind::ControlPlane))
            .then(|| Rollout::new(old, new));
        let kind = json::text(new, "/kind");
        let judge = |difference: &Difference| match role {
            _ if difference.path.is_under("/metadata/name") => Judgement::unknown(format!(
                "{role}: the Cluster now refers to it by another name"
            )),
            Role::Cluster | Role::Infrastructure => Effect::InPlace.into(),
            _ if role.part() == Some(Part::Health) || difference.path.is_under("/metadata") => {
                Effect::InPlace.into()
            }
            _ if !is_convertible => Judgement::unknown(format!(
                "{role}: {kind} moves to another API version, and only its provider can tell whether the two mean the same"
            )),
            _ if role.stays_a_template() => Effect::Replaced.into(),
            Role::Worker(pool, _, None) => judge_pool(role, *pool, difference),
            _ => match &rollout {
                Some(rollout) => rollout.judge(difference),
                None => self.judge_provider(role, kind, difference),
            },
        };
        let found = differences(&stored[0], &stored[1]).into_iter();
        found
            .map(|difference| (judge(&difference), difference))
            .map(|(judgement, difference)| (difference, judgement))
            .collect()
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
        match kubeadm::Kind::of(&object) {
            Some(kind) => object = kubeadm::comparable(kind, &object, other),
            None if self.crds.converts_without_webhook(&object) => {
                object["apiVersion"] = json::group(&object).into();
            }
            None => {}
        }
        object
    }

    /// A control plane or a part of a MachinePool, which the topology controller patches in place.
    fn judge_provider(&self, role: &Role, kind: &str, difference: &Difference) -> Judgement {
        let is_scaling =
            *role == Role::ControlPlane(None) && difference.path.is_under("/spec/replicas");
        if is_scaling || self.updated_in_place.contains(&format!("{kind}Template")) {
            return Effect::InPlace.into();
        }
        Judgement::unknown(format!(
            "{role}: the provider of {kind} decides whether machines are replaced, and no plugin of the class knows its rules"
        ))
    }
}

/// A pool's own fields. See `MachineTemplateUpToDate` in Cluster API's source.
fn judge_pool(role: &Role, kind: WorkerKind, difference: &Difference) -> Judgement {
    let is_under = |pointer| difference.path.is_under(pointer);
    let replacing = [
        "/spec/template/spec/version",
        "/spec/template/spec/failureDomain",
        "/spec/template/spec/bootstrap",
        "/spec/template/spec/infrastructureRef",
    ];
    if replacing.into_iter().any(is_under) {
        Effect::Replaced.into()
    } else if is_under("/spec/rollout/after") {
        rollout_after(difference)
    } else if kind == WorkerKind::MachinePool && is_under("/spec/failureDomains") {
        Judgement::unknown(format!(
            "{role}: its provider decides whether other failure domains replace machines"
        ))
    } else {
        Effect::InPlace.into()
    }
}

/// A later time replaces the machines that are older than it, once it has come.
pub fn rollout_after(difference: &Difference) -> Judgement {
    let time = |side: usize| {
        DateTime::parse_from_rfc3339(difference.values[side].as_ref()?.as_str()?).ok()
    };
    match time(1) > time(0) {
        true => Effect::Replaced.into(),
        false => Effect::InPlace.into(),
    }
}

/// The pools that keep their version during an upgrade, and take no other change until they move.
pub fn deferred_pools(cluster: &Cluster) -> BTreeSet<Role> {
    let mut held = BTreeSet::new();
    let mut deferred = BTreeSet::new();
    for (role, topology) in cluster.machine_groups() {
        let has = |annotation| {
            topology["metadata"]["annotations"]
                .get(annotation)
                .is_some()
        };
        if let Role::Worker(kind, ..) = role {
            if has(HOLD_UPGRADES) {
                held.insert(kind);
            }
            if has(DEFER_UPGRADE) || held.contains(&kind) {
                deferred.insert(role);
            }
        }
    }
    deferred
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
