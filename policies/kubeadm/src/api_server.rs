//! The API server's flags, and the volumes through which it reaches its files.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::variable::Config;
use crate::{args, audit, limits, pod_security};

pub const VOLUME_COUNT: Rule = Rule::error(
    "KUB04c",
    "A control plane component has at most 100 extra volumes.",
);
pub const UNMOUNTED_FILE: Rule = Rule::warning(
    "KUB08b",
    "A volume mounts the API server's audit policy and admission configuration. Without them it does not start.",
);

pub const ARGS: &str = "clusterConfiguration.apiServer.extraArgs";
const VOLUMES: &str = "clusterConfiguration.apiServer.extraVolumes";

/// What kubeadm itself mounts into the API server's pod.
const ALWAYS_MOUNTED: [&str; 7] = [
    "/etc/kubernetes/pki",
    "/etc/ssl/certs",
    "/etc/ca-certificates",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];

/// What one feature needs of the API server.
pub struct Setup {
    pub variable: &'static str,
    pub file: kubeadm::File,
    pub args: Vec<(&'static str, String)>,
    pub volumes: Vec<Volume>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    name: &'static str,
    host_path: &'static str,
    mount_path: &'static str,
    path_type: &'static str,
    /// Left out when false, which `v1beta1` does not store.
    read_only: Option<bool>,
}

impl Volume {
    pub fn read_only_file(name: &'static str, path: &'static str) -> Self {
        Self {
            name,
            host_path: path,
            mount_path: path,
            path_type: "File",
            read_only: Some(true),
        }
    }

    pub fn writable_directory(name: &'static str, path: &'static str) -> Self {
        Self {
            name,
            host_path: path,
            mount_path: path,
            path_type: "DirectoryOrCreate",
            read_only: None,
        }
    }
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let audit = config.audit.as_ref().map(audit::Audit::setup).transpose()?;
    let pod_security = config
        .pod_security
        .as_ref()
        .map(|levels| levels.setup(template))
        .transpose()?;
    for setup in [audit, pod_security].into_iter().flatten() {
        setup.apply(&config.api_server_args, template)?;
    }
    args::check("kubeadm.apiServerArgs", &config.api_server_args)?;
    kubeadm::set_args(template, ARGS, &config.api_server_args)
}

impl Setup {
    fn apply(self, user_args: &BTreeMap<String, String>, template: &mut Template) -> Result {
        let variable = self.variable;
        if let Some((name, _)) = self
            .args
            .iter()
            .find(|(name, _)| user_args.contains_key(*name))
        {
            return Err(Error::new(format_args!(
                "kubeadm.apiServerArgs: {variable} sets {name} too; keep one of them"
            )));
        }
        // A pod with two mounts at one path is invalid, and the API server would never start.
        for existing in kubeadm::config(template)?.items(VOLUMES)? {
            let (name, path) = (existing.get("name")?, existing.get("mountPath")?);
            if let Some(ours) = self
                .volumes
                .iter()
                .find(|ours| path == Some(ours.mount_path) && name != Some(ours.name))
            {
                let (path, name) = (ours.mount_path, ours.name);
                return Err(existing.error(
                    "",
                    format_args!(
                        "{variable} mounts {path} too; remove this volume or name it {name}"
                    ),
                ));
            }
        }
        kubeadm::set_files(template, [self.file])?;
        kubeadm::set_args(template, ARGS, self.args)?;
        template.set_entries(&kubeadm::path(template, VOLUMES)?, "name", self.volumes)
    }
}

pub fn validate(template: &Template, config: &Field) -> Result {
    if !config.has("clusterConfiguration")? {
        return Ok(());
    }
    for path in [
        "clusterConfiguration.controllerManager.extraVolumes",
        "clusterConfiguration.scheduler.extraVolumes",
    ] {
        limits::at_most(VOLUME_COUNT, config, path, 100)?;
    }
    let mut mounts = Vec::from(ALWAYS_MOUNTED);
    for volume in limits::at_most(VOLUME_COUNT, config, VOLUMES, 100)? {
        mounts.extend(volume.get::<&str>("mountPath")?);
    }
    mounts.extend(config.get::<&str>("clusterConfiguration.certificatesDir")?);

    let args = kubeadm::args(template, ARGS)?;
    for flag in [audit::POLICY_FLAG, pod_security::FLAG] {
        if let Some(file) = args.get(flag).filter(|file| !file.is_empty())
            && !mounts
                .iter()
                .any(|mount| std::path::Path::new(file).starts_with(mount))
        {
            config.report(
                UNMOUNTED_FILE,
                ARGS,
                format_args!("{flag} is {file:?}, which no entry of extraVolumes mounts"),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn volume(name: &str, path: &str) -> Value {
        json!({"name": name, "hostPath": path, "mountPath": path})
    }

    #[test]
    fn volumes_merge_by_name_and_keep_their_order() -> Result {
        let volumes = json!([volume("z", "/z"), volume("audit-logs", "/old")]);
        let outcome = run(
            api_server(json!({"extraVolumes": volumes})),
            json!({"audit": {}}),
        )?;
        let volumes = control_plane(&outcome)["clusterConfiguration"]["apiServer"]["extraVolumes"]
            .as_array()
            .unwrap();
        let paths: Vec<_> = volumes.iter().map(|volume| &volume["hostPath"]).collect();
        assert_eq!(
            paths,
            [
                "/z",
                "/var/log/kubernetes/audit",
                "/etc/kubernetes/audit-policy.yaml"
            ]
        );
        Ok(())
    }

    #[test]
    fn refuses_a_second_mount_at_one_path() {
        let config =
            api_server(json!({"extraVolumes": [volume("logs", "/var/log/kubernetes/audit")]}));
        let error = run(config, json!({"audit": {}})).unwrap_err().to_string();
        assert!(
            error.ends_with("remove this volume or name it audit-logs"),
            "{error}"
        );
    }

    #[test]
    fn refuses_a_flag_that_a_feature_sets() {
        let args = json!({"admission-control-config-file": "/a"});
        assert!(run(json!({}), json!({"apiServerArgs": args, "audit": {}})).is_ok());
        assert_refused(
            json!({"apiServerArgs": args, "podSecurity": {}}),
            "kubeadm.podSecurity sets admission-control",
        );
    }

    #[test]
    fn rules() {
        assert_limit(VOLUME_COUNT, 100, |n| {
            api_server(json!({"extraVolumes": numbered(n, |name| volume(name, name))}))
        });
        for flag in ["audit-policy-file", "admission-control-config-file"] {
            let config = |file: &str, mount: &str| {
                api_server(
                    json!({"extraArgs": [{"name": flag, "value": file}], "extraVolumes": [volume("v", mount)]}),
                )
            };
            assert_rule(
                UNMOUNTED_FILE,
                config("/etc/ab/p.yaml", "/etc/a"),
                config("/etc/a/p.yaml", "/etc/a/"),
            );
            assert_rule(
                UNMOUNTED_FILE,
                config("/etc/kubernetes/p.yaml", "/a"),
                config("/etc/kubernetes/pki/p.yaml", "/a"),
            );
        }
    }
}
