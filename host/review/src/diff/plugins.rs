//! What a class's plugins know of their providers' updates.

use std::collections::BTreeSet;

use capiwasm_protocol::{Cause, PluginInfo};
use capiwasm_topology::{Class, ExternalPatch, Handler, Patch, Rendered};

use super::Finding;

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

/// Runs the `changes` rules of the new side's plugins.
pub fn check(live: &Rendered, after: &Rendered) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (patch, handler) in plugins_of(after.class()) {
        let (before, after) = (live.request(patch), after.request(patch));
        let Some(answer) = handler.extension.compare(&handler.name, &before, &after) else {
            continue;
        };
        findings.extend(answer.findings.iter().map(Finding::of_rule));
        if let Err(failure) = answer.result
            && (failure.cause != Cause::Refused || answer.findings.is_empty())
        {
            let subject = format!("{} failed to check the update", handler.full_name);
            findings.push(Finding::error(subject).relaying(failure));
        }
    }
    findings
}
