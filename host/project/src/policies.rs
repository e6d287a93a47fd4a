//! Loads a config's `policies`. One that cannot be loaded is an error, so that it never silently stops guarding.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Error, Loaded, Loader, read_text};
use capiwasm_plugins::{Environment, LoadedPlugin, PluginConfig, PolicyRunner, RuleLevel};
use capiwasm_policy::{AdmissionPolicy, Body, Policies, Policy, PolicyPlugin, REFUSED};
use capiwasm_protocol::{Answer, Level, Request, Rule};
use capiwasm_sandbox::{Interface, digest};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Config, PolicyConfig};

struct Sandboxed(PolicyRunner);

impl PolicyPlugin for Sandboxed {
    fn validate(&self, cluster: &Request) -> Answer<()> {
        self.0.validate(cluster)
    }

    fn review(&self, before: Option<&Request>, after: Option<&Request>, cost: &str) -> Answer<()> {
        self.0.review(before, after, cost)
    }

    fn rules(&self) -> Vec<Rule> {
        self.0.plugin.active_rules()
    }
}

/// `loader` says what messages call a file. No variable is substituted, since Kubernetes would get the file as it is.
/// A plugin that is among the `known` policies, with the same entry, is shared with that one.
pub(crate) fn load(
    config: &Config,
    loader: &Loader,
    environment: &Environment,
    known: &[Arc<Policies>],
) -> Result<Arc<Policies>, Error> {
    let loaded = config
        .policies
        .par_iter()
        .map(|policy| match policy.entry.source.path() {
            Some(file) if !policy.is_plugin() => read_file(file, &policy.entry, loader),
            _ => Ok(vec![
                plugin_policy(policy, environment, known).map_err(Error::unreadable)?,
            ]),
        });
    let mut policies = Vec::new();
    let mut errors = Vec::new();
    for result in loaded.collect::<Vec<_>>() {
        match result {
            Ok(some) => policies.extend(some),
            Err(error) => errors.push(error),
        }
    }
    errors.extend(check_names(&policies).into_iter().map(Error::unreadable));
    errors
        .into_iter()
        .reduce(Error::and)
        .map_or(Ok(Arc::new(policies)), Err)
}

fn plugin_policy(
    config: &PolicyConfig,
    environment: &Environment,
    known: &[Arc<Policies>],
) -> Result<Policy, Diagnostic> {
    let name = config.entry.name.as_str();
    let component = config.entry.read_component(environment)?;
    let mut definition = json!(config);
    definition["source"] = digest(&component).into();
    let plugin = match known_plugin(known, name, &definition) {
        Some(plugin) => plugin,
        None => load_plugin(&config.entry, &component, environment)?,
    };
    Ok(Policy {
        name: name.to_owned(),
        body: Body::Plugin {
            plugin,
            selector: config.selector.clone().unwrap_or_default(),
        },
        is_overridable: config.overridable,
        exceptions: Vec::new(),
        location: config.entry.name.location(),
        definition,
    })
}

fn known_plugin(
    known: &[Arc<Policies>],
    name: &str,
    definition: &Value,
) -> Option<Arc<dyn PolicyPlugin>> {
    let mut policies = known.iter().flat_map(|set| set.iter());
    let same = policies.find(|policy| policy.name == name && policy.definition == *definition)?;
    match &same.body {
        Body::Plugin { plugin, .. } => Some(plugin.clone()),
        Body::Admission { .. } => None,
    }
}

fn load_plugin(
    entry: &PluginConfig,
    component: &[u8],
    environment: &Environment,
) -> Result<Arc<dyn PolicyPlugin>, Diagnostic> {
    let plugin = LoadedPlugin::of_component(entry, component, &environment.sandbox)?;
    let hooks = [Interface::Validation, Interface::Changes];
    if !hooks.into_iter().any(|hook| plugin.plugin.exports(hook)) {
        let problem = format!(
            "the policy {} has neither `validate` nor `changes`, so it would check nothing",
            plugin.name
        );
        return Err(Diagnostic::error(problem)
            .at(entry.name.location())
            .help("list a plugin that only patches under `plugins`"));
    }
    Ok(Arc::new(Sandboxed(PolicyRunner::new(plugin))))
}

fn read_file(file: &Path, entry: &PluginConfig, loader: &Loader) -> Result<Policies, Error> {
    let name = loader.name(file);
    let text = read_text(file).map_err(|mut error| {
        let diagnostics = error.diagnostics.into_iter();
        error.diagnostics = diagnostics
            .map(|problem| problem.at(entry.name.location()))
            .collect();
        error
    })?;
    let loaded = Loaded::of_text(&name, text)?;
    let policies = AdmissionPolicy::read_all(&loaded.documents)?;
    if policies.is_empty() || !loaded.foreign.is_empty() {
        let problem = Diagnostic::error(format!(
            "{name} must contain ValidatingAdmissionPolicies, their Bindings, and nothing else"
        ));
        return Err(Error::unreadable(problem.at(entry.name.location())));
    }
    check_ids(entry, &policies, &name).map_err(Error::unreadable)?;
    Ok(policies
        .into_iter()
        .filter_map(|policy| configured(policy, entry))
        .collect())
}

/// A mistyped id is an error, since it would otherwise silently change nothing.
fn check_ids(
    entry: &PluginConfig,
    policies: &[AdmissionPolicy],
    file: &str,
) -> Result<(), Diagnostic> {
    let names: Vec<_> = policies.iter().map(|policy| policy.name.as_str()).collect();
    let levels = entry
        .rules
        .iter()
        .map(|(id, level)| (id.as_str(), level.location()));
    let exceptions = entry
        .exceptions
        .iter()
        .map(|exception| (exception.rule.as_str(), exception.rule.location()));
    match levels.chain(exceptions).find(|(id, _)| !names.contains(id)) {
        Some((id, location)) => Err(Diagnostic::error(format!("{file} has no policy {id}"))
            .at(location)
            .help(format!("it has {}", names.join(", ")))
            .suggest(id, names)),
        None => Ok(()),
    }
}

/// `None` if the config turns it off.
fn configured(policy: AdmissionPolicy, entry: &PluginConfig) -> Option<Policy> {
    let level = match entry.rules.get(&policy.name).map(|level| **level) {
        None => None,
        Some(RuleLevel::Error) => Some(Level::Error),
        Some(RuleLevel::Warning) => Some(Level::Warning),
        Some(RuleLevel::Off) => return None,
    };
    let own = entry
        .exceptions
        .iter()
        .filter(|exception| *exception.rule == policy.name);
    let exceptions: Vec<_> = own
        .flat_map(|exception| &exception.clusters)
        .map(|cluster| cluster.to_string())
        .collect();
    Some(Policy {
        name: policy.name.clone(),
        is_overridable: policy.is_overridable,
        location: Some(policy.location.clone()),
        definition: json!([policy.specs, policy.is_overridable, level, exceptions]),
        exceptions,
        body: Body::Admission {
            policy: Box::new(policy),
            level,
        },
    })
}

/// Overrides, suites and reports know a policy only by its name.
fn check_names(policies: &Policies) -> Vec<Diagnostic> {
    let mut seen = HashMap::new();
    let mut problems = Vec::new();
    for policy in policies {
        let name = policy.name.as_str();
        if name == REFUSED {
            let problem = Diagnostic::error(format!("a policy cannot be named {REFUSED}"));
            problems.push(
                problem
                    .at(policy.location.clone())
                    .help("in an override, that id stands for capiwasm's own refusals"),
            );
        }
        if let Some(first) = seen.insert(name, policy) {
            let problem = Diagnostic::error(format!("two policies are named {name}"));
            problems.push(
                problem
                    .at(policy.location.clone())
                    .at(first.location.clone()),
            );
        }
    }
    problems
}
