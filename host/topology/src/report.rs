//! What happened during a render, whether or not it gave objects.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use capiwasm_manifest::{Diagnostic, FieldPath, Level};
use capiwasm_protocol::{Cause, Finding, Hook, LogLevel, LogLine, Role, Usage};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::PatchReport;

/// Everything about a render but its objects. It includes what was said about the Cluster's class.
///
/// Diagnostics do not name the Cluster, so that those with one cause are equal across a fleet.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Errors and warnings, in the order in which they were found.
    pub diagnostics: Vec<Diagnostic>,
    /// Why the result may not be the controller's. Each also has a warning.
    pub doubts: BTreeSet<Doubt>,
    /// The fields of each object for which there is a [`Doubt::AssumedDefault`].
    pub assumed: BTreeSet<(Role, FieldPath)>,
    /// Every call to a plugin or another extension.
    pub calls: Vec<Call>,
    /// What each patch did, in the class's order, if an explanation was asked for.
    pub patches: Vec<PatchReport>,
}

/// A reason why a result may differ from the controller's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase", tag = "type")]
pub enum Doubt {
    /// The config says to skip an extension that the class needs.
    SkippedExtension {
        /// The handler, as the class names it.
        handler: String,
    },
    /// A field was taken to be one that a provider's webhook fills in.
    AssumedDefault,
    /// A profile's default for a template could not be computed.
    FailedDefault,
    /// A template is written in another API version than the class refers to.
    UnconvertedTemplate,
    /// The control plane has machine settings, and nothing says which contract decides their paths.
    GuessedContract,
    /// The controller itself does not give the same result every time.
    Unstable,
}

/// One call to a plugin or another extension.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// The class's patch that names the handler.
    pub patch: String,
    /// The hook.
    pub hook: Hook,
    /// The handler, as the class names it.
    pub handler: String,
    /// The plugin's name in the config, unless another extension answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// What the call used, if a plugin ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The rules that fired.
    pub findings: Vec<Finding>,
    /// Why it failed, if it did.
    #[serde(skip)]
    pub failure: Option<Cause>,
    /// What the plugin logged.
    #[serde(serialize_with = "serialize_logs")]
    pub logs: Vec<LogLine>,
}

fn serialize_logs<S: Serializer>(logs: &[LogLine], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(logs.iter().map(|line| {
        let level = match line.level {
            LogLevel::Debug => "debug",
            LogLevel::Info => "info",
            LogLevel::Warn => "warn",
        };
        json!({"level": level, "message": line.message})
    }))
}

impl Report {
    /// The errors. A [`Refusal`] has at least one. A [`Rendered`](crate::Rendered) has only those of
    /// [rules](crate::Rule) that the config raises, which do not stop the controller.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.level == Level::Error)
    }

    /// The warnings.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.level == Level::Warning)
    }

    /// The findings of every call.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.calls.iter().flat_map(|call| &call.findings)
    }

    pub(crate) fn add(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub(crate) fn doubt(&mut self, doubt: Doubt, warning: Diagnostic) {
        self.doubts.insert(doubt);
        self.add(warning);
    }

    pub(crate) fn drop_repeats(&mut self) {
        if self.diagnostics.len() > 1 {
            let mut seen = HashSet::new();
            self.diagnostics
                .retain(|diagnostic| seen.insert(diagnostic.clone()));
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// Looks only at the diagnostics after the first `known`.
    pub(crate) fn has_errors_after(&self, known: usize) -> bool {
        let added = &self.diagnostics[known..];
        added.iter().any(|added| added.level == Level::Error)
    }

    /// `None` once there is an error, so that `?` ends the render.
    pub(crate) fn proceed(&self) -> Option<()> {
        (!self.has_errors()).then_some(())
    }
}

/// Why Cluster API would not reconcile a Cluster. It displays as one line for each error.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The errors, and all else that was seen up to them.
    pub report: Report,
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Self {
        Self {
            report: Report {
                diagnostics: vec![error],
                ..Report::default()
            },
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.report.errors().map(ToString::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Refusal {}
