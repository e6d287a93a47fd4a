//! Cluster-wide defaults of Pod Security Admission.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::api_server::{self, Setup, Volume};
use crate::syntax;

pub const FLAG: &str = "admission-control-config-file";
const PATH: &str = "/etc/kubernetes/admission.yaml";

/// The Pod Security Standards of namespaces that have no labels of their own. A template that has
/// its own admission configuration is refused. For the control plane.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PodSecurity {
    /// Pods below this level are refused.
    #[serde(default = "Level::baseline")]
    enforce: Level,
    /// Pods below this level are marked in the audit log.
    #[serde(default = "Level::restricted")]
    audit: Level,
    /// Pods below this level give their author a warning.
    #[serde(default = "Level::restricted")]
    warn: Level,
    /// Namespaces in which nothing is checked. A list given here replaces the default, so keep
    /// `kube-system` in it.
    #[serde(default = "kube_system")]
    #[schemars(length(max = 100), inner(length(min = 1, max = 63)))]
    exempt_namespaces: BTreeSet<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Privileged,
    Baseline,
    Restricted,
}

impl Level {
    fn baseline() -> Self {
        Self::Baseline
    }

    fn restricted() -> Self {
        Self::Restricted
    }
}

fn kube_system() -> BTreeSet<String> {
    ["kube-system".into()].into()
}

impl PodSecurity {
    pub fn setup(&self, template: &Template) -> Result<Setup> {
        let content = self.render()?;
        refuse_other_configuration(template, &content)?;
        Ok(Setup {
            variable: "kubeadm.podSecurity",
            file: kubeadm::File::new(PATH, content),
            args: vec![(FLAG, PATH.into())],
            volumes: vec![Volume::read_only_file("admission-config", PATH)],
        })
    }

    fn render(&self) -> Result<String> {
        if let Some(name) = self
            .exempt_namespaces
            .iter()
            .find(|name| !syntax::is_label(name))
        {
            let why = format_args!("{name:?} is not the name of a namespace");
            return Err(syntax::refuse("kubeadm.podSecurity.exemptNamespaces", why));
        }
        // As JSON, a namespace such as `no` or `123` stays a string.
        let (enforce, audit, warn) = (json!(self.enforce), json!(self.audit), json!(self.warn));
        let namespaces = json!(self.exempt_namespaces);
        Ok(format!(
            r#"apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults:
        enforce: {enforce}
        enforce-version: "latest"
        audit: {audit}
        audit-version: "latest"
        warn: {warn}
        warn-version: "latest"
      exemptions:
        namespaces: {namespaces}
"#
        ))
    }
}

/// The API server reads one admission configuration, so ours would turn the template's off.
fn refuse_other_configuration(template: &Template, content: &str) -> Result {
    let config = kubeadm::config(template)?;
    let file = config.at(&format!("files[path={PATH}]"))?;
    let is_ours = file.get("content")? == Some(content);
    let conflict = match kubeadm::args(template, api_server::ARGS)?.get(FLAG) {
        Some(&path) if path != PATH || !is_ours => config.at(api_server::ARGS)?,
        None if file.value().is_some() && !is_ours => file,
        _ => return Ok(()),
    };
    Err(conflict.error(
        "",
        "KUB06: the template has its own admission configuration; remove it, or unset kubeadm.podSecurity",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn the_defaults_can_be_changed() -> Result {
        let outcome = run(
            json!({}),
            json!({"podSecurity": {"warn": "privileged", "exemptNamespaces": ["no", "1"]}}),
        )?;
        let content = file(control_plane(&outcome), PATH)["content"]
            .as_str()
            .unwrap();
        for line in [
            r#" enforce: "baseline""#,
            r#" audit: "restricted""#,
            r#" warn: "privileged""#,
            r#" ["1","no"]"#,
        ] {
            assert!(content.contains(line), "{line} is not in {content}");
        }
        Ok(())
    }

    #[test]
    fn refuses_bad_levels_and_namespaces() {
        assert_refused(
            json!({"podSecurity": {"enforce": "strict"}}),
            "one of `privileged`, `baseline`, `restricted`",
        );
        assert_refused(
            json!({"podSecurity": {"exemptNamespaces": ["Team"]}}),
            "\"Team\" is not the name of a namespace",
        );
    }

    #[test]
    fn never_overwrites_the_configuration_of_the_template() {
        let flag = |name: &str, path: &str| {
            api_server(json!({"extraArgs": [{"name": name, "value": path}]}))
        };
        let file = |path: &str| json!({"files": [{"path": path, "content": "theirs"}]});
        for config in [flag(FLAG, "/etc/theirs.yaml"), flag(FLAG, PATH), file(PATH)] {
            let error = run(config, json!({"podSecurity": {}}))
                .unwrap_err()
                .to_string();
            assert!(error.contains("KUB06: the template has its own"), "{error}");
        }
        for config in [
            flag("enable-admission-plugins", "NodeRestriction"),
            file("/etc/theirs.yaml"),
        ] {
            assert!(run(config, json!({"podSecurity": {}})).is_ok());
        }
    }
}
