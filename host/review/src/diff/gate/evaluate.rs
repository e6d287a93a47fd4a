//! Runs policies over the objects of one Cluster.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_fields::Sides;
use capiwasm_policy::{AdmissionPolicy, Body, Breach, Object, PolicyPlugin, Selector, Write};
use capiwasm_protocol::{Answer, Cause, Request, Role};
use capiwasm_topology::Rendered;
use serde_json::Value;

use super::Applied;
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
    /// What plugins are given. It is made once for all of them.
    requests: OnceCell<Sides<Option<Request<'a>>>>,
    cost: OnceCell<String>,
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
            requests: OnceCell::new(),
            cost: OnceCell::new(),
        }
    }

    pub fn violations<'p>(
        &self,
        policies: impl Iterator<Item = Applied<'p>>,
    ) -> Vec<Violation<'p>> {
        let mut found = Vec::new();
        for applied in policies {
            self.add_violations(applied, &mut found);
        }
        found
    }

    pub fn add_violations<'p>(&self, applied: Applied<'p>, found: &mut Vec<Violation<'p>>) {
        match &applied.policy.body {
            Body::Admission { policy, .. } => self.admit(applied, policy, found),
            Body::Plugin { plugin, selector } if self.is_selected(selector) => {
                self.ask(applied, plugin.as_ref(), found);
            }
            Body::Plugin { .. } => {}
        }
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

    /// Either side's labels count, so an update cannot escape a policy by dropping one.
    fn is_selected(&self, selector: &Selector) -> bool {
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

    fn ask<'p>(
        &self,
        applied: Applied<'p>,
        plugin: &dyn PolicyPlugin,
        found: &mut Vec<Violation<'p>>,
    ) {
        let Sides { old, new } = self.requests.get_or_init(|| {
            self.sides
                .map(|side| side.rendered.map(Rendered::request_for_policies))
        });
        if let Some(new) = new {
            take(applied, &plugin.validate(new), about_a_field, found);
        }
        if let Some(change) = &self.change {
            // A side that cannot be rendered must not pass for one that lacks the Cluster. The cost still tells.
            let before = old
                .as_ref()
                .or(new.as_ref().filter(|_| self.sides.old.is_unrendered()));
            let after = new
                .as_ref()
                .or(old.as_ref().filter(|_| self.sides.new.is_unrendered()));
            let cost = self.cost.get_or_init(|| change.json.to_string());
            let answer = plugin.review(before, after, cost);
            take(applied, &answer, |_, _| About::Change, found);
        }
    }
}

fn about_a_field(role: Option<&Role>, field: &str) -> About {
    About::Field(role.cloned(), field.to_owned())
}

/// Adds the violations in a plugin's answer. A refusal only repeats the findings, if there are any.
fn take<'p>(
    applied: Applied<'p>,
    answer: &Answer<()>,
    about: fn(Option<&Role>, &str) -> About,
    found: &mut Vec<Violation<'p>>,
) {
    for finding in &answer.findings {
        let about = about(finding.role.as_ref(), &finding.field);
        found.push(Violation::of_plugin(applied, finding, about));
    }
    if let Err(failure) = &answer.result
        && (failure.cause != Cause::Refused || answer.findings.is_empty())
    {
        found.push(Violation::of_plugin_failure(
            applied,
            failure,
            about(None, ""),
        ));
    }
}
