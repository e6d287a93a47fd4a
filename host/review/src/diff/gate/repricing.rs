//! An update must not slip under the old side's limits by changing what works out its cost.

use std::sync::PoisonError;

use capiwasm_fields::Sides;
use capiwasm_protocol::PluginInfo;
use capiwasm_topology::{Fleet, Rendered};

use super::Gate;
use crate::diff::{ClusterDiff, Finding, Verdict, plugins};

impl Gate<'_> {
    /// Takes the bound off the machines at risk, if the update may have lowered it itself.
    pub(super) fn weigh_repricing(
        &self,
        diff: &mut ClusterDiff,
        renders: Sides<Option<&Rendered>>,
    ) {
        let has_limits = self.policies.old.iter().any(|set| !set.is_empty());
        let Sides {
            old: Some(old),
            new: Some(new),
        } = renders
        else {
            return;
        };
        if !has_limits || matches!(diff.verdict, Verdict::Unchanged | Verdict::Refused) {
            return;
        }
        let key = self.policies.repricing.key.map(|key| format!("`{key}`"));
        let Some(what) = key.or_else(|| self.repriced_plugin(Sides { old, new })) else {
            return;
        };
        diff.is_repriced = true;
        let why = format!(
            "this change edits {what}, which decides what it costs, so policies see no bound on the machines at risk"
        );
        diff.findings.push(
            Finding::warning(why)
                .help("merge that edit first, or approve the change with an override"),
        );
    }

    /// A plugin of the Cluster's class that has a say in the cost, and that the sides have differently.
    fn repriced_plugin(&self, renders: Sides<&Rendered>) -> Option<String> {
        let handlers = renders
            .both()
            .into_iter()
            .flat_map(|side| plugins::plugins_of(side.class()));
        let mut names = handlers.filter_map(|(_, handler)| handler.plugin.as_ref());
        let mut known = self.repriced.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.find(|name| {
            *known
                .entry((*name).clone())
                .or_insert_with(|| self.is_repriced(name))
        })?;
        Some(format!("the plugin {name}"))
    }

    fn is_repriced(&self, plugin: &str) -> bool {
        let old = self.old.and_then(|fleet| info_of(fleet, plugin));
        let new = info_of(self.new, plugin);
        old.iter().chain(&new).any(has_a_say)
            && (old != new
                || self
                    .policies
                    .repricing
                    .plugins
                    .iter()
                    .any(|name| name == plugin))
    }
}

fn info_of(fleet: &Fleet, plugin: &str) -> Option<PluginInfo> {
    fleet
        .environment()
        .extensions
        .plugins
        .as_ref()?
        .plugin(plugin)
}

/// A profile that it carries is no reason, since the old side's are used where there are policies.
fn has_a_say(plugin: &PluginInfo) -> bool {
    !plugin.updated_in_place.is_empty() || plugin.has_effects
}
