//! Runs a plugin's `changes`: for a class that names the plugin, or as a policy.

use std::collections::HashMap;

use capiwasm_protocol::{Answer, Consequence, Failure, Request, Role};
use capiwasm_sandbox::{Call, Report};

use crate::LoadedPlugin;
use crate::answer::flatten;
use crate::input::Items;
use crate::loaded::roles;

impl LoadedPlugin {
    /// Runs `changes` as a policy, which may read `cost`, the update's `clusterchanges` object.
    /// A new Cluster has no `before`, and a deleted one no `after`.
    pub fn review(
        &self,
        before: Option<&Request>,
        after: Option<&Request>,
        cost: &str,
    ) -> Answer<()> {
        let absent = without_templates(after.or(before));
        let before = before.unwrap_or(&absent);
        let after = after.unwrap_or(&absent);
        let call = Call {
            cost: Some(cost.to_owned()),
            ..self.call(after)
        };
        flatten(self.run_changes(call, before, after)).map(drop)
    }

    pub(crate) fn compare(
        &self,
        before: &Request,
        after: &Request,
    ) -> Result<Answer<Vec<Consequence>>, Failure> {
        self.run_changes(self.call(after), before, after)
    }

    fn run_changes(
        &self,
        call: Call,
        before: &Request,
        after: &Request,
    ) -> Result<Answer<Vec<Consequence>>, Failure> {
        let (old, new) = (Items::of(before)?, Items::of(after)?);
        let outcome = self
            .plugin
            .compare(call, old.topology(before), new.topology(after));
        let roles = roles(&[&old, &new]);
        Ok(self.answer(
            outcome,
            &roles,
            || after.cluster(),
            |(), reports| Ok(self.consequences(reports, &roles)),
        ))
    }

    fn consequences(&self, reports: &[Report], roles: &[&Role]) -> Vec<Consequence> {
        let rules = self.description.rules.iter();
        let effects: HashMap<_, _> = rules
            .filter_map(|rule| Some((&rule.id, rule.effect?)))
            .collect();
        let mut consequences: Vec<_> = reports
            .iter()
            .filter_map(|report| {
                Some(Consequence {
                    effect: *effects.get(&report.rule)?,
                    plugin: self.name.clone(),
                    rule: report.rule.clone(),
                    role: report.template.map(|position| roles[position].clone()),
                    field: report.field.clone(),
                })
            })
            .collect();
        consequences.sort();
        consequences.dedup();
        consequences
    }
}

/// The side on which a Cluster does not exist. It keeps the other side's builtin variables, so that
/// a policy can read the Cluster's name and labels from either, and its exceptions apply.
fn without_templates<'a>(other: Option<&Request<'a>>) -> Request<'a> {
    other.map_or_else(Request::default, |other| Request {
        settings: other.settings.clone(),
        variables: other.variables.clone(),
        deadline: other.deadline,
        ..Request::default()
    })
}
