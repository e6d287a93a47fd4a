//! The webhook's config, beside that of the hooks. An edit of a policy then leaves the hooks alone.

use capiwasm_manifest::{Error, read_text, to_yaml};
use capiwasm_plugins::{Environment, Source};
use capiwasm_project::{AdmissionConfig, Config, ExtensionConfig, PolicyConfig};
use capiwasm_sandbox::digest;
use serde_json::{Value, json};

use super::{Files, read_certificates, without_default_limits};

pub(crate) const ADMISSION_CONFIG_FILE: &str = "admit.yaml";

impl Files {
    /// `served` is the hooks' config. It gains all else that a verdict depends on.
    pub(super) fn add_admission(
        &mut self,
        mut served: Value,
        config: &Config,
        admission: &AdmissionConfig,
        environment: &Environment,
    ) -> Result<(), Error> {
        let mut policies = Vec::new();
        for (index, policy) in config.policies.iter().enumerate() {
            policies.push(self.add_policy(index, policy, environment)?);
        }
        let mut extensions = Vec::new();
        for (index, extension) in config.extensions.iter().enumerate() {
            extensions.push(self.add_extension(index, extension)?);
        }
        let mut profiles = Vec::new();
        for (index, path) in config.profiles.iter().enumerate() {
            let file = format!("profile.{index}.yaml");
            profiles.push(format!("./{file}"));
            self.text.insert(file, read_text(path)?);
        }
        served["profiles"] = profiles.into();
        served["providers"] = json!(config.providers);
        served["admission"] = json!(admission);
        served["policies"] = policies.into();
        served["extensions"] = extensions.into();
        served["rules"] = json!(config.rules);
        served["exceptions"] = json!(config.exceptions);
        served["assumeDefaults"] = config.assume_defaults.into();
        served["asWritten"] = config.as_written.into();
        self.text
            .insert(ADMISSION_CONFIG_FILE.into(), to_yaml(&served));
        Ok(())
    }

    /// Its file is named by its position, since a ConfigMap's keys allow few characters.
    fn add_policy(
        &mut self,
        index: usize,
        policy: &PolicyConfig,
        environment: &Environment,
    ) -> Result<Value, Error> {
        let mut entry = without_default_limits(json!(policy));
        let Source::File(path) = &policy.entry.source else {
            return Ok(entry);
        };
        let file;
        if policy.is_plugin() {
            let component = policy.entry.read_component(environment);
            let component = component.map_err(Error::unreadable)?.into_owned();
            file = format!("policy.{index}.wasm");
            entry["name"] = json!(policy.entry.name);
            entry["sha256"] = digest(&component).trim_start_matches("sha256:").into();
            self.components.insert(file.clone(), component);
        } else {
            file = format!("policy.{index}.yaml");
            self.text.insert(file.clone(), read_text(path)?);
        }
        entry["source"] = format!("./{file}").into();
        Ok(entry)
    }

    /// An address for offline commands, such as a forwarded port, leads nowhere from a Pod.
    fn add_extension(&mut self, index: usize, extension: &ExtensionConfig) -> Result<Value, Error> {
        let Some(url) = extension.url.as_ref().filter(|url| is_of_a_service(url)) else {
            return Ok(json!({"name": extension.name, "skip": true}));
        };
        let mut entry = json!({"name": extension.name, "url": url, "settings": extension.settings});
        if let Some(path) = &extension.ca {
            let file = format!("extension.{index}.crt");
            entry["ca"] = format!("./{file}").into();
            self.text.insert(file, read_certificates(path)?);
        }
        Ok(entry)
    }
}

fn is_of_a_service(url: &str) -> bool {
    let host = url.trim_start_matches("https://").split([':', '/']).next();
    host.is_some_and(|host| host.ends_with(".svc") || host.contains(".svc."))
}
