//! The lists that `v1beta2` refuses when they are empty.

use capiwasm_sdk::prelude::*;

pub const LEFT_OUT: Rule = Rule::error(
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
                LEFT_OUT,
                path,
                "is empty, which v1beta2 refuses; leave it out",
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
            assert_eq!(broken("v1beta2", config.clone()), [LEFT_OUT.id()]);
            assert!(broken("v1beta1", config).is_empty());
        }
        assert!(broken("v1beta2", json!({"preKubeadmCommands": ["true"]})).is_empty());
    }
}
