//! Runs policies over the objects of one Cluster.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_fields::Sides;
use capiwasm_policy::{AdmissionPolicy, Body, Breach, Object, Write};
use capiwasm_protocol::Role;
use capiwasm_topology::Rendered;
use serde_json::Value;

use super::Applied;
use super::question::Question;
use super::violation::{About, Violation};

/// What one side has of a Cluster. The default is a side that lacks it.
#[derive(Default)]
pub struct Objects<'a> {
    by_role: BTreeMap<&'a Role, Object<'a>>,
    rendered: Option<&'a Rendered>,
}

impl<'a> Objects<'a> {
    /// The Cluster is the one that is written, without the references that the controller adds.
    pub fn of_render(rendered: &'a Rendered) -> Self {
        let mut objects = Self::of_cluster(rendered.cluster().value());
        let others = rendered
            .objects
            .iter()
            .filter(|(role, _)| **role != Role::Cluster);
        objects
            .by_role
            .extend(others.map(|(role, object)| (role, Object::new(object))));
        objects.rendered = Some(rendered);
        objects
    }

    /// Of a Cluster that cannot be rendered.
    pub fn of_cluster(cluster: &'a Value) -> Self {
        Self {
            by_role: BTreeMap::from([(&Role::Cluster, Object::new(cluster))]),
            rendered: None,
        }
    }

    pub fn get(&self, role: &Role) -> Option<&'a Value> {
        self.by_role.get(role).map(|object| object.json)
    }

    /// The roles of the objects whose kinds a rule of `policy` names.
    fn named_by(&self, policy: &AdmissionPolicy) -> impl Iterator<Item = &'a Role> {
        let objects = self.by_role.iter();
        objects.filter_map(|(role, object)| policy.names_kind_of(object).then_some(*role))
    }

    /// Whether the side has the Cluster, and nothing else of it is known.
    fn is_unrendered(&self) -> bool {
        self.rendered.is_none() && !self.by_role.is_empty()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.by_role.len() == other.by_role.len()
            && self
                .by_role
                .iter()
                .all(|(role, object)| other.get(role) == Some(object.json))
    }
}

/// An update of one Cluster, as policies see it.
pub struct Scene<'a> {
    pub sides: Sides<&'a Objects<'a>>,
    /// The templates that the controller replaces with new ones.
    pub rotated: &'a BTreeSet<Role>,
    /// The `clusterchanges` object, unless nothing changes.
    change: Option<Object<'a>>,
    question: OnceCell<Question<'a>>,
}

/// The templates whose `spec` differs. The controller never edits one: it creates another.
pub fn rotated(sides: Sides<&Objects>) -> BTreeSet<Role> {
    let templates = sides
        .new
        .by_role
        .iter()
        .filter(|(role, _)| role.stays_a_template());
    templates
        .filter(|(role, new)| {
            sides
                .old
                .get(role)
                .is_some_and(|old| old["spec"] != new.json["spec"])
        })
        .map(|(role, _)| (*role).clone())
        .collect()
}

impl<'a> Scene<'a> {
    pub fn new(
        sides: Sides<&'a Objects<'a>>,
        rotated: &'a BTreeSet<Role>,
        change: Option<&'a Value>,
    ) -> Self {
        Self {
            sides,
            rotated,
            change: change.map(Object::new),
            question: OnceCell::new(),
        }
    }

    pub fn violations<'p>(
        &self,
        policies: impl IntoIterator<Item = Applied<'p>>,
    ) -> Vec<Violation<'p>> {
        let mut found = Vec::new();
        for applied in policies {
            match &applied.policy.body {
                Body::Admission { policy, .. } => self.admit(applied, policy, &mut found),
                Body::Plugin { plugin, .. } if self.asks(applied) => {
                    found.extend(self.question().ask(applied, plugin.as_ref()));
                }
                Body::Plugin { .. } => {}
            }
        }
        found
    }

    /// The write to the object of a role, as `policy` is to see it.
    pub fn write(&self, role: &Role, policy: &AdmissionPolicy) -> Option<Write<'a>> {
        let Sides { old, new } = self.sides;
        let object = new.by_role.get(role);
        // An object that could not be rendered is not one that is deleted.
        if object.is_none() && new.is_unrendered() {
            return None;
        }
        let write = Write::between(old.by_role.get(role), object)?;
        if self.rotated.contains(role) && !policy.matches(&write) {
            return Write::between(None, object);
        }
        Some(write)
    }

    fn admit<'p>(
        &self,
        applied: Applied<'p>,
        policy: &AdmissionPolicy,
        found: &mut Vec<Violation<'p>>,
    ) {
        let Sides { old, new } = self.sides;
        let kept = new.named_by(policy);
        let gone = old.named_by(policy).filter(|role| new.get(role).is_none());
        for role in kept.chain(gone) {
            let Some(write) = self.write(role, policy) else {
                continue;
            };
            for breach in policy.check(&write) {
                let about = About::Object(role.clone(), breach.clone());
                found.push(Violation::of_breach(applied, role, &breach, about));
            }
        }
        if let Some(write) = Write::between(None, self.change.as_ref()) {
            for mut breach in policy.check(&write) {
                // A change's labels are its only values. Its names, versions and counts are in every report.
                if self.is_said_without_labels(policy, &breach) {
                    breach.without_values = None;
                }
                found.push(Violation::of_breach(applied, "", &breach, About::Change));
            }
        }
    }

    fn is_said_without_labels(&self, policy: &AdmissionPolicy, breach: &Breach) -> bool {
        let Some(mut change) = self.change.as_ref().map(|change| change.json.clone()) else {
            return false;
        };
        change["metadata"]["labels"] = Value::Null;
        let unlabelled = Object::new(&change);
        Write::between(None, Some(&unlabelled))
            .is_some_and(|write| policy.says_the_same(breach, &write))
    }

    /// Whether the policy is a plugin that selects the Cluster.
    ///
    /// Either side's labels count, so an update cannot escape a policy by dropping one.
    pub fn asks(&self, applied: Applied) -> bool {
        let Body::Plugin { selector, .. } = &applied.policy.body else {
            return false;
        };
        let clusters = self
            .sides
            .both()
            .into_iter()
            .filter_map(|side| side.get(&Role::Cluster));
        let change = self.change.as_ref().map(|change| change.json);
        clusters
            .chain(change)
            .any(|object| selector.selects(object))
    }

    /// What every plugin is asked.
    pub fn question(&self) -> &Question<'a> {
        self.question.get_or_init(|| Question {
            requests: self
                .sides
                .map(|side| side.rendered.map(Rendered::request_for_policies)),
            is_unrendered: self.sides.map(Objects::is_unrendered),
            cost: self.change.as_ref().map(|change| change.json.to_string()),
        })
    }
}
