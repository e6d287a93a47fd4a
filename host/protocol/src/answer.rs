use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Role;

/// What a hook gave, with all that the wire response has no field for.
#[derive(Clone, Debug)]
pub struct Answer<T> {
    /// What Cluster API is told.
    pub result: Result<T, Failure>,
    /// The findings that no setting silenced, sorted. If any is an error, the result is a failure.
    pub findings: Vec<Finding>,
    /// What the call used, if a plugin ran.
    pub usage: Option<Usage>,
    /// What the plugin logged.
    pub logs: Vec<LogLine>,
}

impl<T> Answer<T> {
    /// An answer that is only a failure.
    pub fn failed(cause: Cause, message: impl Into<String>) -> Self {
        Err(Failure {
            cause,
            message: message.into(),
        })
        .into()
    }

    /// Turns a success into another, and keeps all else.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        Answer {
            result: self.result.map(convert),
            findings: self.findings,
            usage: self.usage,
            logs: self.logs,
        }
    }
}

impl<T> From<Result<T, Failure>> for Answer<T> {
    fn from(result: Result<T, Failure>) -> Self {
        Self {
            result,
            findings: Vec::new(),
            usage: None,
            logs: Vec::new(),
        }
    }
}

/// Why a hook failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The kind of failure.
    pub cause: Cause,
    /// The same for the same request: it becomes a condition, and a changed condition causes
    /// another reconcile.
    pub message: String,
}

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request is malformed, too deep or too large.
    BadRequest,
    /// Nothing answers to the handler's name.
    UnknownHandler,
    /// The plugin could not be loaded.
    NotLoaded,
    /// The replica has other code or settings for the plugin than the ExtensionConfig asks for.
    DigestMismatch,
    /// The plugin reported a rule whose level is `error`.
    Refused,
    /// The plugin, or another extension, returned an error.
    Error,
    /// The plugin trapped or panicked.
    Trap,
    /// The plugin passed a limit.
    Limit,
    /// The plugin's answer breaks the contract, as a patch that does not apply does.
    BadOutput,
    /// The caller's timeout or the plugin's deadline passed.
    Timeout,
    /// The server has too many calls waiting.
    Overloaded,
    /// Another extension could not be called.
    Unreachable,
    /// The config says to skip this extension, so its answer is unknown.
    Skipped,
}

impl Cause {
    /// The name in metrics and logs.
    pub fn label(self) -> &'static str {
        match self {
            Self::BadRequest => "bad_request",
            Self::UnknownHandler => "unknown_handler",
            Self::NotLoaded => "not_loaded",
            Self::DigestMismatch => "digest_mismatch",
            Self::Refused => "refused",
            Self::Error => "error",
            Self::Trap => "trap",
            Self::Limit => "limit",
            Self::BadOutput => "bad_output",
            Self::Timeout => "timeout",
            Self::Overloaded => "overloaded",
            Self::Unreachable => "unreachable",
            Self::Skipped => "skipped",
        }
    }
}

/// What a finding does to its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Fails the hook.
    Error,
    /// Is only reported.
    Warning,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One breach of a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Finding {
    /// Its level, after the config's changes.
    pub level: Level,
    /// The plugin's name in the config.
    pub plugin: String,
    /// A rule that the plugin declares, or the host's own `dropped-change`.
    pub rule: String,
    /// The template that it is about, or none for the variables.
    pub role: Option<Role>,
    /// A path in the template or in the variables. It may be empty.
    pub field: String,
    /// The plugin's words, which may quote a value.
    pub message: String,
}

/// Shows rule, place and message, but not plugin or level.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rule)?;
        if let Some(role) = &self.role {
            write!(f, " {role}")?;
        }
        if !self.field.is_empty() {
            write!(f, " {}", self.field)?;
        }
        write!(f, ": {}", self.message)
    }
}

/// What one call used, beside its budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Fuel burnt.
    pub fuel: u64,
    /// Fuel allowed.
    pub fuel_limit: u64,
    /// Bytes of linear memory at the end of the call, which is also the peak.
    pub memory: u64,
    /// Bytes allowed.
    pub memory_limit: u64,
}

/// How much a plugin's log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    /// Also what the plugin wrote to stdout and stderr.
    Debug,
    /// Worth knowing.
    Info,
    /// Worth acting on.
    Warn,
}

/// A line that a plugin logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// Its level.
    pub level: LogLevel,
    /// Its text, which may hold control characters.
    pub message: String,
}
