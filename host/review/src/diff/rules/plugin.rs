//! The effects that plugins' rules declare. They add to what other rules say, and lessen nothing.

use std::collections::BTreeSet;

use capiwasm_fields::{Difference, Sides};
use capiwasm_protocol::{Consequence, Role, RuleEffect};
use capiwasm_topology::Rendered;

use super::Judgement;
use crate::diff::comparison::Judged;
use crate::diff::machines::Size;
use crate::diff::{Effect, Finding};

/// One finding of a rule that has an effect.
pub struct Claim {
    consequence: Consequence,
    /// The control plane and pools that have the effect.
    pub groups: BTreeSet<Role>,
}

impl Claim {
    /// A finding about a template of a control plane or pool is about its machines. Any other is
    /// about all machines. Only those that run before and after the update can be replaced.
    pub fn new(consequence: Consequence, sides: Sides<&Rendered>) -> Self {
        let owner = consequence.role.as_ref().map(Role::owner);
        let is_about_one = owner
            .as_ref()
            .is_some_and(|owner| has_machines(owner, sides));
        let running = sides.old.cluster().machine_groups().map(|(role, _)| role);
        let groups = running
            .filter(|group| sides.new.objects.contains_key(group) && has_machines(group, sides))
            .filter(|group| !is_about_one || owner.as_ref() == Some(group))
            .collect();
        Self {
            consequence,
            groups,
        }
    }

    pub fn effect(&self) -> Effect {
        match self.consequence.effect {
            RuleEffect::Replaced => Effect::Replaced,
            RuleEffect::Unknown => Effect::Unknown,
        }
    }

    /// It stays when the config silences the rule's own message.
    pub fn why_unknown(&self) -> Finding {
        let Consequence {
            plugin, rule, role, ..
        } = &self.consequence;
        let place = role.as_ref().map(|role| format!("{role}: "));
        Finding::unknown(format!(
            "{}the rule {rule} of the plugin {plugin} cannot tell what the update does to machines",
            place.unwrap_or_default()
        ))
    }

    /// `judgement`, or the claim if that is about this field and says more.
    pub fn raise(&self, role: &Role, difference: &Difference, judgement: Judgement) -> Judgement {
        // A judgement has one effect and one reach, so the claim must not take the place of a deletion,
        // or of an effect on other machines than its own.
        let would_hide =
            judgement.effect == Effect::Removed || !judgement.reaches.is_subset(&self.groups);
        if would_hide || self.groups.is_empty() || !self.is_about(role, difference) {
            return judgement;
        }
        let claimed = Judgement {
            reaches: self.groups.clone(),
            finding: (self.effect() == Effect::Unknown).then(|| self.why_unknown()),
            ..Judgement::of(self.effect())
        };
        judgement.or_worse(claimed)
    }

    /// Whether a changed field accounts for the claim. None does if a template is only renamed.
    pub fn is_shown_by(&self, judged: &Judged) -> bool {
        let has_effect = judged.effect == self.effect() && self.groups.is_subset(&judged.owners());
        self.is_about(&judged.role, &judged.difference)
            && (has_effect || judged.effect == Effect::Deferred)
    }

    /// Whether the difference is at, above or below the finding's field. A plugin names an item of
    /// a list in its own way, so the whole list stands for it.
    fn is_about(&self, role: &Role, difference: &Difference) -> bool {
        if self.consequence.role.as_ref() != Some(role) {
            return false;
        }
        let mut field = self.consequence.field.split('[').next().unwrap_or_default();
        // A plugin sees templates. The object that is made from one has its fields two levels higher.
        if !role.stays_a_template() {
            field = field.strip_prefix("spec.template.").unwrap_or(field);
        }
        let keys = field.split('.').filter(|key| !key.is_empty());
        keys.zip(difference.path.keys())
            .all(|(named, changed)| named == changed)
    }
}

fn has_machines(owner: &Role, sides: Sides<&Rendered>) -> bool {
    match owner {
        Role::ControlPlane(_) => Size::of(owner, &sides.new.objects) != Size::Hosted,
        Role::Worker(..) => true,
        Role::Cluster | Role::Infrastructure => false,
    }
}
