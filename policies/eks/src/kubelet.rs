//! The kubelet's flags whose value is a list with commas, in either kind of bootstrap template.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::{EKS_CONFIG, NODEADM, unsupported};

const FLAGS: &str = "kubelet.flags";

/// A flag such as `--node-labels=a=1,b=2`.
pub struct ListFlag {
    pub name: &'static str,
    /// Whether the kubelet adds up a repeated flag. Otherwise only the last counts.
    pub adds_up: bool,
    /// What makes two entries the same one. Entries are sorted by it.
    pub identity: fn(&str) -> (&str, &str),
}

impl ListFlag {
    /// Adds `entries` to those that the template has, each in place of the same one.
    pub fn extend(&self, template: &mut Template, entries: &[String]) -> Result {
        if entries.is_empty() {
            Ok(())
        } else if template.is(NODEADM)? {
            self.extend_nodeadm(template, entries)
        } else if template.is(EKS_CONFIG)? {
            let path = format!("kubeletExtraArgs.{}", self.name);
            let value = self.join(template.get(&path)?.as_slice(), entries);
            template.set(&path, value)
        } else {
            Err(unsupported(
                template,
                self.name,
                "a NodeadmConfigTemplate or an EKSConfigTemplate",
            ))
        }
    }

    /// The flag stays where the template first has it, or else comes last.
    fn extend_nodeadm(&self, template: &mut Template, entries: &[String]) -> Result {
        let dashed = format!("--{}", self.name);
        let (mut flags, mut values, mut position) = (Vec::new(), Vec::new(), None);
        for flag in template.get::<Vec<&str>>(FLAGS)?.unwrap_or_default() {
            match flag.split_once('=') {
                Some((name, value)) if name == dashed && !value.contains(" -") => {
                    position.get_or_insert(flags.len());
                    if !self.adds_up {
                        values.clear();
                    }
                    values.push(value);
                }
                // nodeadm joins the entries with spaces, so one may hold several flags, or half.
                _ if flag.split([' ', '=']).any(|word| word == dashed) => {
                    return Err(template.error(
                        FLAGS,
                        format_args!(
                            "cannot add to {flag:?}; write {dashed}=VALUE as an entry of its own"
                        ),
                    ));
                }
                _ => flags.push(flag.to_owned()),
            }
        }
        let flag = format!("{dashed}={}", self.join(&values, entries));
        flags.insert(position.unwrap_or(flags.len()), flag);
        template.set(FLAGS, flags)
    }

    fn join(&self, values: &[&str], entries: &[String]) -> String {
        let old = values
            .iter()
            .flat_map(|value| value.split(','))
            .map(str::trim);
        let mut all = BTreeMap::new();
        for entry in old.chain(entries.iter().map(String::as_str)) {
            if !entry.is_empty() {
                all.insert((self.identity)(entry), entry);
            }
        }
        Vec::from_iter(all.into_values()).join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn bootstrapped(kind: &str, spec: Value) -> Result<Value> {
        let node = json!({"labels": {"b": "new"}, "taints": [{"key": "t", "value": "new", "effect": "NoSchedule"}]});
        let fixture = with_bootstrap(cluster(json!({})), kind, spec).variable("eksNode", node);
        Ok(settle(&fixture)?.spec(BOOTSTRAP_ROLE).clone())
    }

    fn flags(flags: &[&str]) -> Result<Value> {
        let spec = bootstrapped(
            "NodeadmConfigTemplate",
            json!({"kubelet": {"flags": flags}}),
        )?;
        Ok(spec["kubelet"]["flags"].clone())
    }

    #[test]
    fn nodeadm_keeps_what_the_kubelet_would_have_used() -> Result {
        assert_eq!(
            flags(&[
                "--register-with-taints=unused:NoSchedule",
                "--node-labels=c=1,b=old",
                "--v=2",
                "--node-labels=a=1",
                "--register-with-taints=t=old:NoSchedule,t=old:NoExecute",
            ])?,
            json!([
                "--register-with-taints=t=old:NoExecute,t=new:NoSchedule",
                "--node-labels=a=1,b=new,c=1",
                "--v=2",
            ])
        );
        Ok(())
    }

    #[test]
    fn eks_config_keeps_its_entries() -> Result {
        let args = json!({"node-labels": "c=1,b=old", "register-with-taints": "", "v": "2"});
        assert_eq!(
            bootstrapped("EKSConfigTemplate", json!({"kubeletExtraArgs": args}))?["kubeletExtraArgs"],
            json!({"node-labels": "b=new,c=1", "register-with-taints": "t=new:NoSchedule", "v": "2"})
        );
        Ok(())
    }

    #[test]
    fn refuses_where_it_cannot_merge() {
        for flag in [
            "--node-labels",
            "--node-labels a=1",
            "--v=2 --node-labels=a=1",
            "--node-labels=a=1 --v=2",
        ] {
            assert_fails(flags(&[flag]), "write --node-labels=VALUE");
        }
        assert_fails(
            bootstrapped("KubeadmConfigTemplate", json!({})),
            "not KubeadmConfigTemplate",
        );
    }
}
