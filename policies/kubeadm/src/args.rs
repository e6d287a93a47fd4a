//! Command-line flags: the `kubeletArgs` variable, and rules for every list of arguments.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::{limits, syntax};

pub const COUNT: Rule = Rule::error(
    "KUB02a",
    "In v1beta2, a list of arguments has 1 to 100 entries.",
);
pub const UNIQUE_NAME: Rule = Rule::error(
    "KUB02b",
    "In v1beta2, a list of arguments has each name once.",
);
pub const NAME_LENGTH: Rule = Rule::error(
    "KUB02c",
    "In v1beta2, an argument's name has 1 to 256 characters.",
);
pub const VALUE_LENGTH: Rule = Rule::error(
    "KUB02d",
    "In v1beta2, an argument has a value, which may be empty, of at most 1,024 characters.",
);

const LISTS: [&str; 6] = [
    crate::api_server::ARGS,
    "clusterConfiguration.controllerManager.extraArgs",
    "clusterConfiguration.scheduler.extraArgs",
    "clusterConfiguration.etcd.local.extraArgs",
    "initConfiguration.nodeRegistration.kubeletExtraArgs",
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
];

/// Flags of the kubelet, named without dashes in front, such as `max-pods: "60"`. They win over
/// the template's. An override for a pool or the control plane replaces the whole map.
#[derive(Deserialize, JsonSchema)]
pub struct KubeletArgs(pub BTreeMap<String, String>);

impl KubeletArgs {
    pub fn apply(&self, template: &mut Template) -> Result {
        check("kubeletArgs", &self.0)
            .map_err(|error| Error::new(format_args!("{}: {error}", template.owner())))?;
        kubeadm::set_kubelet_args(template, &self.0)
    }
}

/// kubeadm writes each as `--name=value`, the kubelet's on one line of an environment file.
pub fn check(field: &str, args: &BTreeMap<String, String>) -> Result {
    for (name, value) in args {
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !syntax::only(name, "-_.") {
            return Err(syntax::refuse(
                field,
                format_args!("{name:?} is not the name of a flag; write max-pods for --max-pods"),
            ));
        }
        if value.contains(char::is_control) {
            return Err(syntax::refuse(
                field,
                format_args!("the value of {name} holds a line break or other control character"),
            ));
        }
    }
    Ok(())
}

/// For `v1beta2` only: the maps of `v1beta1` have no limits.
pub fn validate(config: &Field) -> Result {
    for path in LISTS {
        if !config.has(path)? {
            continue;
        }
        let args = limits::at_most(COUNT, config, path, 100)?;
        if args.is_empty() {
            config.report(COUNT, path, "is empty, which v1beta2 refuses; leave it out");
        }
        limits::unique(UNIQUE_NAME, &args, "name")?;
        for arg in args {
            limits::length(NAME_LENGTH, &arg, "name", 1..=256)?;
            limits::length(VALUE_LENGTH, &arg, "value", 0..=1024)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kubeadm;
    use crate::tests::*;

    #[test]
    fn an_override_reaches_only_its_pool() -> Result {
        let outcome = cluster("v1beta1", json!({}))
            .variable_for(POOL, "kubeletArgs", json!({"max-pods": "60"}))
            .generate::<Kubeadm>()?;
        assert_eq!(Vec::from_iter(outcome.patches.keys()), [WORKER]);
        let args =
            &outcome.spec(WORKER)["joinConfiguration"]["nodeRegistration"]["kubeletExtraArgs"];
        assert_eq!(args, &json!({"max-pods": "60"}));
        Ok(())
    }

    #[test]
    fn refuses_what_is_no_flag() {
        assert_refused(
            json!({"apiServerArgs": {"--v": "2"}}),
            "kubeadm.apiServerArgs: \"--v\" is not the name of a flag",
        );
        let fixture =
            cluster("v1beta2", json!({})).variable_for(POOL, "kubeletArgs", json!({"v": "2\nX=1"}));
        let error = fixture.generate::<Kubeadm>().unwrap_err().to_string();
        assert!(
            error.starts_with("MachineDeployment/md-0: KUB07: kubeletArgs: the value of v"),
            "{error}"
        );
    }

    #[test]
    fn rules() {
        let list = |args: Value| json!({"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}});
        let arg = |name: &str, value: &str| json!({"name": name, "value": value});
        assert_limit(COUNT, 100, |n| list(numbered(n, |name| arg(name, ""))));
        assert_rule(COUNT, list(json!([])), list(Value::Null));
        assert_rule(
            UNIQUE_NAME,
            list(json!([arg("a", "1"), arg("a", "2")])),
            list(json!([arg("a", "1"), arg("b", "1")])),
        );
        assert_limit(NAME_LENGTH, 256, |n| list(json!([arg(&"x".repeat(n), "")])));
        assert_limit(VALUE_LENGTH, 1024, |n| {
            list(json!([arg("a", &"x".repeat(n))]))
        });
        assert_rule(
            VALUE_LENGTH,
            list(json!([{"name": "a"}])),
            list(json!([arg("a", "")])),
        );
        assert!(broken("v1beta1", list(json!({"a": "x".repeat(1025)}))).is_empty());
    }
}
