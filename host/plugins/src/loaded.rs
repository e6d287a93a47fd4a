use std::mem;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{Answer, CapiVersion, Failure, Patch, Request, Role, Rule};
use capiwasm_sandbox::{Call, Interface, Plugin, Sandbox};
use serde_json::{Map, Value};

use crate::input::Items;
use crate::policy::Policy;
use crate::{Bundled, Description, PluginConfig, patches};

/// What loading a plugin needs from the program around it.
#[derive(Clone, Debug)]
pub struct Environment {
    /// Compiles components.
    pub sandbox: Sandbox,
    /// What `builtin:` sources mean.
    pub bundled: Vec<Bundled>,
    /// Fetches `oci://` sources.
    pub registries: capiwasm_oci::Client,
}

/// A compiled plugin with its config, ready to answer hooks.
pub struct LoadedPlugin {
    /// Its name in the config.
    pub name: String,
    /// `sha256:` and the hash of its component.
    pub digest: String,
    /// See [`PluginConfig::patch_digest`].
    pub patch_digest: String,
    /// The bytes of its component.
    pub size: usize,
    /// What it says of itself.
    pub description: Description,
    /// Its code.
    pub plugin: Plugin,
    pub(crate) policy: Policy,
    pub(crate) settings: Map<String, Value>,
}

impl LoadedPlugin {
    /// Reads, compiles and describes a plugin.
    pub fn load(config: &PluginConfig, environment: &Environment) -> Result<Self, Diagnostic> {
        Self::of_component(
            config,
            &config.read_component(environment)?,
            &environment.sandbox,
        )
    }

    /// Like [`load`](Self::load), for bytes that are already read.
    pub fn of_component(
        config: &PluginConfig,
        component: &[u8],
        sandbox: &Sandbox,
    ) -> Result<Self, Diagnostic> {
        let plugin = sandbox
            .load(component, config.limits.clone())
            .map_err(|error| config.problem(error))?;
        Self::described(config, plugin, component.len())
    }

    /// Like [`of_component`](Self::of_component), but gives `None` rather than compile for long.
    pub(crate) fn quickly(
        config: &PluginConfig,
        component: &[u8],
        sandbox: &Sandbox,
    ) -> Result<Option<Self>, Diagnostic> {
        sandbox
            .load_quickly(component, config.limits.clone())
            .map_err(|error| config.problem(error))?
            .map(|plugin| Self::described(config, plugin, component.len()))
            .transpose()
    }

    fn described(config: &PluginConfig, plugin: Plugin, size: usize) -> Result<Self, Diagnostic> {
        let json = plugin
            .describe()
            .result
            .map_err(|error| config.problem(error))?;
        let description = Description::parse(&json).map_err(|problem| {
            config.problem(format_args!("gives a bad description: {problem}"))
        })?;
        Ok(Self {
            name: (*config.name).clone(),
            digest: plugin.digest().to_owned(),
            patch_digest: config.patch_digest(plugin.digest()),
            size,
            policy: Policy::new(config, &description.rules)?,
            settings: config.settings.clone(),
            description,
            plugin,
        })
    }

    /// Its variable definitions, each with `required`, which Cluster API's CRD demands.
    pub fn discover_variables(&self, request: &Request) -> Answer<Vec<Value>> {
        let outcome = self.plugin.discover(self.call(request));
        self.answer(outcome, &[], || None, |json, _| self.definitions(&json))
    }

    fn definitions(&self, json: &str) -> Result<Vec<Value>, String> {
        if !self.plugin.exports(Interface::Variables) {
            return Ok(Vec::new());
        }
        let definitions: Vec<Map<String, Value>> = serde_json::from_str(json)
            .map_err(|error| format!("gave variables that are no list of definitions: {error}"))?;
        definitions.into_iter().map(complete_definition).collect()
    }

    pub(crate) fn generate_patches(
        &self,
        version: CapiVersion,
        request: &Request,
    ) -> Result<Answer<Vec<Patch>>, Failure> {
        let items = Items::of(request)?;
        items.check_uids()?;
        let mut outcome = self
            .plugin
            .generate(self.call(request), items.topology_with_variables(request));
        let patches = mem::take(&mut outcome.output.patches);
        Ok(self.answer(
            outcome,
            &roles(&[&items]),
            || request.cluster(),
            |(), reports| patches::checked(version, &items, patches, reports),
        ))
    }

    pub(crate) fn validate_topology(&self, request: &Request) -> Result<Answer<()>, Failure> {
        let items = Items::of(request)?;
        let outcome = self
            .plugin
            .validate(self.call(request), items.topology(request));
        Ok(self.answer(
            outcome,
            &roles(&[&items]),
            || request.cluster(),
            |(), _| Ok(()),
        ))
    }

    /// The declared rules that the config leaves on, at their configured levels.
    pub fn active_rules(&self) -> Vec<Rule> {
        let rules = self.description.rules.iter();
        rules.filter_map(|rule| self.as_configured(rule)).collect()
    }

    /// Exceptions are for single Clusters, so they do not count here.
    fn as_configured(&self, rule: &Rule) -> Option<Rule> {
        Some(Rule {
            level: self.policy.treatment(&rule.id)?.level(None)?,
            ..rule.clone()
        })
    }

    pub(crate) fn call(&self, request: &Request) -> Call {
        let sent = request
            .plugin_settings()
            .map(|(key, value)| (key.clone(), value.as_str().into()));
        let settings = Value::Object(sent.chain(self.settings.clone()).collect());
        Call {
            settings: settings.to_string(),
            cost: None,
            deadline: request.deadline,
        }
    }
}

pub(crate) fn roles<'a>(topologies: &[&'a Items]) -> Vec<&'a Role> {
    topologies
        .iter()
        .flat_map(|items| &items.0)
        .map(|(role, _)| role)
        .collect()
}

fn complete_definition(mut definition: Map<String, Value>) -> Result<Value, String> {
    definition.entry("required").or_insert(false.into());
    let definition = Value::Object(definition);
    if definition["name"].is_string()
        && definition["required"].is_boolean()
        && definition["schema"]["openAPIV3Schema"].is_object()
    {
        return Ok(definition);
    }
    Err(format!(
        "gave a variable, {}, that is not {{name, required, schema: {{openAPIV3Schema}}}}",
        definition["name"]
    ))
}
