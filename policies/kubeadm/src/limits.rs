//! The shapes of check that the kubeadm CRDs repeat.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use capiwasm_sdk::prelude::*;

pub const EMPTY_LIST: Rule = Rule::error(
    "KUB03",
    "In v1beta2, `files`, `users`, `certSANs`, `extraVolumes` and `preKubeadmCommands` are left out rather than empty.",
);

const NEVER_EMPTY: [&str; 7] = [
    "files",
    "users",
    "preKubeadmCommands",
    "clusterConfiguration.apiServer.certSANs",
    "clusterConfiguration.apiServer.extraVolumes",
    "clusterConfiguration.controllerManager.extraVolumes",
    "clusterConfiguration.scheduler.extraVolumes",
];

/// For `v1beta2` only.
pub fn validate(config: &Field) -> Result {
    for path in NEVER_EMPTY {
        if config
            .get::<Vec<serde::de::IgnoredAny>>(path)?
            .is_some_and(|list| list.is_empty())
        {
            config.report(
                EMPTY_LIST,
                path,
                "is empty, which v1beta2 refuses; leave it out",
            );
        }
    }
    Ok(())
}

/// The entries of the list at `path`, after reporting `rule` if there are more than `most`.
pub fn at_most<'a>(
    rule: Rule,
    parent: &Field<'a>,
    path: &str,
    most: usize,
) -> Result<Vec<Field<'a>>> {
    let items = parent.items(path)?;
    if items.len() > most {
        parent.report(
            rule,
            path,
            format_args!("has {} entries; the limit is {most}", items.len()),
        );
    }
    Ok(items)
}

/// Reports `rule` unless `path` holds a string of an `allowed` number of characters.
pub fn length(rule: Rule, parent: &Field, path: &str, allowed: RangeInclusive<usize>) -> Result {
    let (least, most) = (allowed.start(), allowed.end());
    match parent.get::<&str>(path)?.map(|text| text.chars().count()) {
        Some(length) if allowed.contains(&length) => {}
        Some(length) => parent.report(
            rule,
            path,
            format_args!("has {length} characters; it must have {least} to {most}"),
        ),
        None => parent.report(rule, path, "is missing"),
    }
    Ok(())
}

/// Reports `rule` for each entry whose `key` an earlier one has too.
pub fn unique(rule: Rule, entries: &[Field], key: &str) -> Result {
    let mut seen = BTreeSet::new();
    for entry in entries {
        if let Some(value) = entry.get::<&str>(key)?
            && !seen.insert(value)
        {
            entry.report(
                rule,
                key,
                format_args!("{value:?} is in the list more than once"),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn only_v1beta2_refuses_empty_lists() {
        for config in [
            json!({"files": []}),
            json!({"preKubeadmCommands": []}),
            api_server(json!({"certSANs": []})),
        ] {
            assert_eq!(broken("v1beta2", config.clone()), [EMPTY_LIST.id()]);
            assert!(broken("v1beta1", config).is_empty());
        }
        assert!(broken("v1beta2", json!({"preKubeadmCommands": ["true"]})).is_empty());
    }
}
