//! capiwasm's own rules, which report plain mistakes in a class, and the level that each has.

use std::collections::BTreeMap;
use std::fmt::Display;

use capiwasm_manifest::{Diagnostic, Level};
use capiwasm_protocol::ClusterName;

/// A mistake that Cluster API accepts, and that nobody means. Each is a warning by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// A template prints a value that is missing.
    NoValue,
    /// A template prints a value in a way that does not fit its type.
    BadFormat,
    /// A literal `value` has a variable in braces.
    BracesInValue,
    /// An `add` drops entries that the template has.
    AddWipesTemplate,
    /// An `add` drops what an earlier operation wrote.
    AddWipesPatch,
    /// The controller discards a patch's change.
    DiscardedPatch,
    /// A template of a built-in kind has a field that the kind does not.
    UnknownField,
    /// An object has values that its provider's profile says are refused.
    RefusedValue,
    /// The control plane's fields depend on its contract, which neither a CRD nor a profile gives.
    GuessedContract,
    /// An update changes a field that the provider never applies to what is running.
    IgnoredChange,
    /// An update restarts processes or Pods.
    RestartingChange,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 11] = [
        Self::NoValue,
        Self::BadFormat,
        Self::BracesInValue,
        Self::AddWipesTemplate,
        Self::AddWipesPatch,
        Self::DiscardedPatch,
        Self::UnknownField,
        Self::RefusedValue,
        Self::GuessedContract,
        Self::IgnoredChange,
        Self::RestartingChange,
    ];

    /// Its name in configs, suites and messages.
    pub fn id(self) -> &'static str {
        match self {
            Self::NoValue => "no-value",
            Self::BadFormat => "bad-format",
            Self::BracesInValue => "braces-in-value",
            Self::AddWipesTemplate => "add-wipes-template",
            Self::AddWipesPatch => "add-wipes-patch",
            Self::DiscardedPatch => "discarded-patch",
            Self::UnknownField => "unknown-field",
            Self::RefusedValue => "refused-value",
            Self::GuessedContract => "guessed-contract",
            Self::IgnoredChange => "ignored-change",
            Self::RestartingChange => "restarting-change",
        }
    }

    /// The rule that has this id.
    pub fn with_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.id() == id)
    }

    /// `message` must quote no variable's value, since it is shown where values are hidden.
    pub(crate) fn warning(self, message: impl Display) -> Diagnostic {
        self.reporting(Diagnostic::warning(message.to_string()))
    }

    /// Makes a warning one of this rule's. See [`warning`](Self::warning).
    pub(crate) fn reporting(self, warning: Diagnostic) -> Diagnostic {
        Diagnostic {
            rule: Some(self.id()),
            message: format!("{}: {}", self.id(), warning.message),
            ..warning
        }
    }
}

/// What a config makes of the [`Rule`]s.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The rules that the config gives a level. `None` turns a rule off.
    pub levels: BTreeMap<Rule, Option<Level>>,
    /// The Clusters for which a rule is off, each as `NAMESPACE/NAME` or `NAMESPACE/*`.
    pub exceptions: BTreeMap<Rule, Vec<String>>,
}

impl Rules {
    /// Gives each diagnostic of a rule its level for `cluster`, and drops those that are off.
    pub(crate) fn apply(&self, cluster: &ClusterName, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            let Some(rule) = diagnostic.rule.and_then(Rule::with_id) else {
                return true;
            };
            let level = self.level(rule, cluster);
            level.inspect(|level| diagnostic.level = *level).is_some()
        });
    }

    /// `None` if the rule is off for the Cluster.
    pub fn level(&self, rule: Rule, cluster: &ClusterName) -> Option<Level> {
        let mut excepted = self.exceptions.get(&rule).into_iter().flatten();
        if excepted.any(|pattern| cluster.matches(pattern)) {
            return None;
        }
        let level = self.levels.get(&rule).copied();
        level.unwrap_or(Some(Level::Warning))
    }
}
