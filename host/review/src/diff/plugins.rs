//! What a class's plugins know of their providers' updates.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::{Cause, ClusterName, Consequence, Level, PluginInfo, RuleSetting};
use capiwasm_topology::{Class, ExternalPatch, Fleet, Handler, Patch, Rendered};

use super::{Finding, Severity};

pub fn info(handler: &Handler) -> Option<PluginInfo> {
    handler.extension.plugin(handler.plugin.as_ref()?)
}

/// Each plugin of a class once, with the first patch that names it.
pub fn plugins_of(class: &Class) -> impl Iterator<Item = (&ExternalPatch, &Handler)> {
    let mut seen = BTreeSet::new();
    let patches = class.patches().iter().filter_map(Patch::external);
    patches
        .flat_map(|patch| {
            let handlers = [&patch.generate].into_iter().chain(&patch.validate);
            handlers.map(move |handler| (patch, handler))
        })
        .filter(move |(_, handler)| {
            handler
                .plugin
                .as_ref()
                .is_some_and(|name| seen.insert(name))
        })
}

/// The template kinds whose update replaces no machine, if [`check`] finds no error.
pub fn updated_in_place(class: &Class) -> BTreeSet<String> {
    let infos = plugins_of(class).filter_map(|(_, handler)| info(handler));
    infos.flat_map(|info| info.updated_in_place).collect()
}

/// Whether a rule of the class's plugins can say what an update does to machines.
pub fn have_effects(class: &Class) -> bool {
    plugins_of(class).any(|(_, handler)| info(handler).is_some_and(|info| info.has_effects))
}

/// What the `changes` rules of a class's plugins say of an update.
#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub consequences: Vec<Consequence>,
}

/// Runs the `changes` rules of the new side's plugins.
pub fn check(live: &Rendered, after: &Rendered) -> Checked {
    let mut checked = Checked::default();
    for (patch, handler) in plugins_of(after.class()) {
        let (before, after) = (live.request(patch), after.request(patch));
        let Some(answer) = handler.extension.compare(&handler.name, &before, &after) else {
            continue;
        };
        let findings = answer.findings.iter().map(Finding::of_rule);
        checked.findings.extend(findings);
        match answer.result {
            Ok(consequences) => checked.consequences.extend(consequences),
            Err(failure) if failure.cause == Cause::Refused && !answer.findings.is_empty() => {}
            Err(failure) => {
                let subject = format!("{} failed to check the update", handler.full_name);
                checked
                    .findings
                    .push(Finding::error(subject).relaying(failure));
            }
        }
    }
    checked
}

/// A profile's rule whose id a plugin of the class declares counts as that plugin's, so the levels
/// and exceptions of the plugin's entry apply to it. False if they silence the finding.
pub fn adopt(finding: &mut Finding, class: &Class, cluster: &ClusterName) -> bool {
    if finding.plugin.is_some() || finding.own_rule().is_some() {
        return true;
    }
    let declared = finding.rule.as_ref().and_then(|rule| {
        plugins_of(class).find_map(|(_, handler)| {
            let plugin = handler.plugin.as_ref()?;
            Some((
                plugin,
                handler.extension.rule_setting(plugin, rule, cluster)?,
            ))
        })
    });
    let Some((plugin, setting)) = declared else {
        return true;
    };
    finding.plugin = Some(plugin.clone());
    finding.level = match (setting, finding.level) {
        (RuleSetting::At(Level::Error), _) => Severity::Error,
        // It says why the verdict is `unknown`, which no setting changes.
        (_, Severity::Unknown) => Severity::Unknown,
        (RuleSetting::At(Level::Warning), _) => Severity::Warning,
        (RuleSetting::Silenced, _) => return false,
    };
    true
}

/// The digest of what decides the patches of each `wanted` plugin, by its name.
pub fn digests(fleet: &Fleet, wanted: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
    let Some(plugins) = &fleet.environment().extensions.plugins else {
        return BTreeMap::new();
    };
    let names = plugins.plugin_names().into_iter();
    let infos = names
        .filter(|name| wanted(name))
        .filter_map(|name| plugins.plugin(name));
    infos.map(|info| (info.name, info.patch_digest)).collect()
}
