//! The config's `rules` and `exceptions`, which are about capiwasm's own rules.

use capiwasm_manifest::{Diagnostic, Level, Location};
use capiwasm_plugins::{RuleLevel, check_exceptions};
use capiwasm_topology::{Rule, Rules};

use super::Config;

impl Config {
    /// A mistyped id is an error, since it would otherwise silently change nothing.
    pub(super) fn check_rules(&self) -> Vec<Diagnostic> {
        let mut problems = check_exceptions(&self.exceptions);
        for (id, level) in &self.rules {
            problems.extend(unknown_rule(id, level.location()));
        }
        for exception in &self.exceptions {
            problems.extend(unknown_rule(&exception.rule, exception.rule.location()));
        }
        problems
    }

    pub(crate) fn own_rules(&self) -> Rules {
        let mut rules = Rules::default();
        for (id, level) in &self.rules {
            let level = match **level {
                RuleLevel::Error => Some(Level::Error),
                RuleLevel::Warning => Some(Level::Warning),
                RuleLevel::Off => None,
            };
            rules.levels.extend(Rule::with_id(id).zip(Some(level)));
        }
        for exception in &self.exceptions {
            if let Some(rule) = Rule::with_id(&exception.rule) {
                let clusters = exception.clusters.iter().map(|cluster| cluster.to_string());
                rules.exceptions.entry(rule).or_default().extend(clusters);
            }
        }
        rules
    }
}

fn unknown_rule(id: &str, location: Option<Location>) -> Option<Diagnostic> {
    let ids = Rule::ALL.map(Rule::id);
    (!ids.contains(&id)).then(|| {
        Diagnostic::error(format!("capiwasm has no rule {id}"))
            .at(location)
            .help(format!(
                "use one of {}; a plugin's or a policy's rule belongs under its entry",
                ids.join(", ")
            ))
            .suggest(id, ids)
    })
}
