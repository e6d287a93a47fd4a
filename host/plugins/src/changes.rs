//! Runs a plugin's `changes` for a class that names the plugin.

use std::collections::HashMap;

use capiwasm_protocol::{Answer, Consequence, Failure, Request, Role};
use capiwasm_sandbox::Report;

use crate::LoadedPlugin;
use crate::input::Items;
use crate::loaded::roles;

impl LoadedPlugin {
    pub(crate) fn compare(
        &self,
        before: &Request,
        after: &Request,
    ) -> Result<Answer<Vec<Consequence>>, Failure> {
        let (old, new) = (Items::of(before)?, Items::of(after)?);
        let outcome =
            self.plugin
                .compare(self.call(after), old.topology(before), new.topology(after));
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
