//! The config's `admission`.

use capiwasm_manifest::{Diagnostic, Placed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How `capiwasm admit` answers. With this key, `manifests` prints the webhook too.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AdmissionConfig {
    /// Whether a refusal or a policy's error denies the write.
    pub mode: AdmissionMode,
    /// The resources of the templates to review and read, each as PLURAL.GROUP. `manifests` adds
    /// those of the classes in `inputs`.
    pub templates: Vec<Placed<String>>,
    /// The users whose writes are never reviewed. A list replaces the default one.
    pub exempt_users: Vec<String>,
}

/// What an error does to a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AdmissionMode {
    /// It gets a warning, and passes while the webhook is down.
    Warn,
    /// It is denied, and so is an edit while the webhook is down.
    Enforce,
}

impl Default for AdmissionConfig {
    fn default() -> Self {
        Self {
            mode: AdmissionMode::Warn,
            templates: Vec::new(),
            exempt_users: vec![
                "system:serviceaccount:capi-system:capi-manager".into(),
                "system:serviceaccount:kube-system:namespace-controller".into(),
            ],
        }
    }
}

impl AdmissionConfig {
    /// What is wrong with `templates`. Each entry becomes a rule of RBAC, so none may be a wildcard or anything but a template.
    pub fn problems(&self) -> impl Iterator<Item = Diagnostic> {
        let wrong = self.templates.iter().filter(|name| !is_of_templates(name));
        wrong.map(|name| {
            Diagnostic::error(format!("{:?} is not a resource of templates", **name))
                .help("write the name of its CRD, such as awsmachinetemplates.infrastructure.cluster.x-k8s.io")
                .at(name.location())
        })
    }
}

fn is_of_templates(resource: &str) -> bool {
    let plural = resource.split_once('.').map(|(plural, _)| plural);
    plural.is_some_and(|plural| plural.ends_with("templates"))
        && capiwasm_gostd::names::dns1123_subdomain(resource).is_empty()
}

/// `admission:` with no value asks for the defaults, as `admission: {}` does.
pub(super) fn even_if_empty<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<AdmissionConfig>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}
