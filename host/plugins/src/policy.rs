//! Rule levels and exceptions. They come from the config alone, never from a request's settings,
//! which whoever edits a class can change.

use std::collections::BTreeMap;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{ClusterName, Level, Rule};

use crate::survival::DROPPED_CHANGE;
use crate::{PluginConfig, RuleLevel};

/// What the config makes of each rule of one plugin.
pub(crate) struct Policy(BTreeMap<String, Treatment>);

pub(crate) struct Treatment {
    /// None if the rule is off.
    level: Option<Level>,
    excepted_clusters: Vec<String>,
}

/// Whether a config's id means a declared one: `KUB01` stands for `KUB01a` too.
fn stands_for(configured: &str, declared: &str) -> bool {
    declared
        .strip_prefix(configured)
        .is_some_and(|rest| match rest.as_bytes() {
            [] => true,
            [letter] => {
                letter.is_ascii_lowercase()
                    && configured.ends_with(|last: char| last.is_ascii_digit())
            }
            _ => false,
        })
}

impl Policy {
    /// Fails on an id that the plugin does not declare: a mistyped one would change nothing in silence.
    pub fn new(config: &PluginConfig, rules: &[Rule]) -> Result<Self, Diagnostic> {
        let declared = || {
            rules
                .iter()
                .map(|rule| (rule.id.as_str(), rule.level))
                .chain([(DROPPED_CHANGE, Level::Warning)])
        };
        let levels = config
            .rules
            .iter()
            .map(|(id, level)| (id, level.location()));
        let exceptions = config
            .exceptions
            .iter()
            .map(|exception| (&*exception.rule, exception.rule.location()));
        if let Some((id, location)) = levels
            .chain(exceptions)
            .find(|(id, _)| !declared().any(|(known, _)| stands_for(id, known)))
        {
            let unknown = Diagnostic::error(format!("plugin {} has no rule {id}", *config.name))
                .help(format!(
                    "`capiwasm inspect {}` lists its rules",
                    config.source
                ))
                .suggest(id, declared().map(|(id, _)| id));
            return Err(unknown.at(location));
        }
        let treatment = |(id, default): (&str, Level)| {
            // The rule's own id sorts after its family's, and so wins.
            let level = match config
                .rules
                .iter()
                .rfind(|(configured, _)| stands_for(configured, id))
                .map(|(_, level)| **level)
            {
                None => Some(default),
                Some(RuleLevel::Error) => Some(Level::Error),
                Some(RuleLevel::Warning) => Some(Level::Warning),
                Some(RuleLevel::Off) => None,
            };
            let exceptions = config
                .exceptions
                .iter()
                .filter(|exception| stands_for(&exception.rule, id));
            let excepted_clusters = exceptions
                .flat_map(|exception| &exception.clusters)
                .map(|cluster| (**cluster).clone())
                .collect();
            (
                id.to_owned(),
                Treatment {
                    level,
                    excepted_clusters,
                },
            )
        };
        Ok(Self(declared().map(treatment).collect()))
    }

    /// None if the rule is not declared.
    pub fn treatment(&self, rule: &str) -> Option<&Treatment> {
        self.0.get(rule)
    }
}

impl Treatment {
    /// The level of a finding about this Cluster, or none if it is silenced.
    pub fn level(&self, cluster: Option<&ClusterName>) -> Option<Level> {
        let excepted = cluster.is_some_and(|cluster| {
            let mut patterns = self.excepted_clusters.iter();
            patterns.any(|pattern| cluster.matches(pattern))
        });
        self.level.filter(|_| !excepted)
    }
}
