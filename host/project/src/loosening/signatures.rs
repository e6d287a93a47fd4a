//! The signatures that a change stops requiring, and the keys that it starts to trust.
//!
//! The new side is verified with its own keys, so whoever writes it can make any plugin pass.
//! That may be a rotation, so it is reported and not refused.

use capiwasm_plugins::{PluginConfig, PublicKey, Source};

use crate::Config;

/// Each edit, in words that follow "this change".
pub(super) fn edits(old: &Config, new: &Config) -> Vec<String> {
    let old_plugins: Vec<_> = old.plugins.iter().collect();
    let old_policies: Vec<_> = policy_plugins(old).collect();
    let old_keys: Vec<_> = old.sources().flat_map(keys).collect();
    let mut edits = Vec::new();
    for plugin in &new.plugins {
        edits.extend(of_entry("plugin", plugin, &old_plugins, &old_keys));
    }
    for policy in policy_plugins(new) {
        edits.extend(of_entry("policy", policy, &old_policies, &old_keys));
    }
    edits
}

/// An entry with a new name is held to all the old side's keys, or renaming it would hide the edit.
fn of_entry(
    kind: &str,
    entry: &PluginConfig,
    old_entries: &[&PluginConfig],
    all_old_keys: &[&PublicKey],
) -> Vec<String> {
    let before = old_entries.iter().find(|old| *old.name == *entry.name);
    let trusted = match before {
        Some(before) => keys(before).iter().collect(),
        None => all_old_keys.to_vec(),
    };
    let subject = format!("the {kind} {}", *entry.name);
    if trusted.is_empty() {
        return Vec::new();
    }
    match (&entry.signed_by, before, &entry.source) {
        (Some(keys), _, _) => keys
            .iter()
            .filter(|key| !trusted.contains(key))
            .map(|key| format!("lets a new key sign {subject}: {}", key.fingerprint()))
            .collect(),
        (None, Some(_), _) => vec![format!("no longer requires a signature of {subject}")],
        // Its code comes with capiwasm itself.
        (None, None, Source::Builtin { .. }) => Vec::new(),
        (None, None, _) => vec![format!(
            "adds {subject} without `signedBy`, although the old side requires signatures"
        )],
    }
}

fn policy_plugins(config: &Config) -> impl Iterator<Item = &PluginConfig> {
    let plugins = config.policies.iter().filter(|policy| policy.is_plugin());
    plugins.map(|policy| &policy.entry)
}

fn keys(entry: &PluginConfig) -> &[PublicKey] {
    entry.signed_by.as_deref().unwrap_or_default()
}
