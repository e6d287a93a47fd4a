//! The files that the server is given. They share one ConfigMap, so that they change together.

mod admission;

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::{Diagnostic, Error, parse_own_format, read_text, to_yaml};
use capiwasm_plugins::{Environment, LoadedPlugin, Source};
use capiwasm_project::{CONFIG_FILE, Config};
use capiwasm_protocol::patch_digest_key;
use capiwasm_sandbox::{Limits, digest};
use serde_json::{Value, json};

use crate::Install;
use crate::loading::Loading;
pub(crate) use admission::ADMISSION_CONFIG_FILE;

pub(crate) const CLIENT_CA_FILE: &str = "client-ca.crt";
pub(crate) const REGISTRY_CA_FILE: &str = "registry-ca.crt";

/// What the API server allows a ConfigMap's values together.
const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Files {
    text: BTreeMap<String, String>,
    components: BTreeMap<String, Vec<u8>>,
    /// Of the config and of every plugin's bytes.
    pub digest: String,
    /// The ExtensionConfig's settings, which ask for exactly these plugins.
    pub patch_digests: BTreeMap<String, String>,
    pub hooks_loading: Loading,
    /// The same plugins, and the policies that are plugins.
    pub admission_loading: Loading,
}

impl Files {
    pub fn of(
        install: &Install,
        config: &Config,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let mut files = Self::default();
        let (mut plugins, mut digests) = (Vec::new(), Vec::new());
        for plugin in &config.plugins {
            let component = plugin
                .read_component(environment)
                .map_err(Error::unreadable)?;
            let loaded = LoadedPlugin::of_component(plugin, &component, &environment.sandbox)
                .map_err(Error::refused)?;
            files.hooks_loading.add(plugin, loaded.size);
            let mut entry = without_default_limits(json!(plugin));
            if let Source::File(_) = plugin.source {
                let file = format!("{}.wasm", loaded.name);
                entry["source"] = format!("./{file}").into();
                entry["sha256"] = loaded.digest.trim_start_matches("sha256:").into();
                files.components.insert(file, component.into_owned());
            }
            plugins.push(entry);
            digests.push(loaded.digest);
        }
        let hooks = json!({"version": 1, "capiVersion": config.capi_version, "plugins": plugins});
        let served = to_yaml(&hooks);
        if let Some(admission) = &config.admission {
            files.add_admission(hooks, config, admission, environment)?;
            files.admission_loading = with_policies(&files.hooks_loading, config, environment)?;
        }
        files.digest = digest((digests.concat() + &served).as_bytes());
        files.patch_digests = patch_digests(&served, &digests)?;
        files.text.insert(CONFIG_FILE.into(), served);
        for (name, pem) in [
            (CLIENT_CA_FILE, &install.client_ca),
            (REGISTRY_CA_FILE, &install.registry_ca),
        ] {
            files.text.extend(pem.clone().map(|pem| (name.into(), pem)));
        }
        files.check_size()?;
        Ok(files)
    }

    pub fn fill(&self, config_map: &mut Value) {
        config_map["data"] = json!(self.text);
        for (name, component) in &self.components {
            config_map["binaryData"][name] = BASE64_STANDARD.encode(component).into();
        }
    }

    fn check_size(&self) -> Result<(), Error> {
        let text = self.text.values().map(String::len);
        let bytes: usize = text.chain(self.components.values().map(Vec::len)).sum();
        if bytes <= MAX_BYTES {
            return Ok(());
        }
        let problem = format!(
            "the config and its plugin files have {bytes} bytes, and a ConfigMap holds {MAX_BYTES}"
        );
        let help = "publish plugins with `capiwasm push`, and name them by an oci:// source and its sha256";
        Err(Error::refused(Diagnostic::error(problem).help(help)))
    }
}

fn with_policies(
    plugins: &Loading,
    config: &Config,
    environment: &Environment,
) -> Result<Loading, Error> {
    let mut loading = plugins.clone();
    for policy in config.policies.iter().filter(|policy| policy.is_plugin()) {
        let component = policy.entry.read_component(environment);
        loading.add(&policy.entry, component.map_err(Error::unreadable)?.len());
    }
    Ok(loading)
}

/// Taken from the text that the server will read, in which a setting such as `1.0` has become `1`.
fn patch_digests(
    served: &str,
    component_digests: &[String],
) -> Result<BTreeMap<String, String>, Error> {
    let config: Config = parse_own_format(CONFIG_FILE, served)?;
    let plugins = config.plugins.iter().zip(component_digests);
    Ok(plugins
        .map(|(plugin, component)| {
            (
                patch_digest_key(&plugin.name),
                plugin.patch_digest(component),
            )
        })
        .collect())
}

/// The CAs in a PEM file, for the ConfigMap.
pub fn read_certificates(file: &Path) -> Result<String, Error> {
    let unusable = |problem: String| Error::unreadable(Diagnostic::error(problem));
    capiwasm_server::check_authorities(file).map_err(|error| unusable(error.to_string()))?;
    let pem = read_text(file)?;
    if pem.contains("PRIVATE KEY") {
        return Err(unusable(format!(
            "{} holds a private key, which must not go into a ConfigMap",
            file.display()
        )));
    }
    Ok(pem)
}

/// Limits that a plugin's entry leaves alone go on following capiwasm's defaults.
fn without_default_limits(mut entry: Value) -> Value {
    let defaults = json!(Limits::default());
    if let Some(Value::Object(limits)) = entry.get_mut("limits") {
        limits.retain(|name, limit| *limit != defaults[name]);
    }
    entry
}
