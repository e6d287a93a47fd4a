//! What the server knows of admission: who decides, and what it counts of each decision.

use std::sync::Arc;
use std::time::Instant;

use capiwasm_protocol::Extension;

/// Decides on writes, under one config.
pub trait Reviewer: Send + Sync {
    /// The plugins that it renders with. The server loads them before the first review.
    fn plugins(&self) -> Arc<dyn Extension>;

    /// The names of its policies.
    fn policies(&self) -> Vec<String>;

    /// Calls `reply` by `deadline`, unless `request` is no AdmissionReview. It may return later.
    fn review(&self, request: &[u8], deadline: Instant, reply: &mut dyn FnMut(Decision));

    /// The decision on a request that was not reviewed. `None` if it is no AdmissionReview.
    fn give_up(&self, request: &[u8], cause: Unreviewed) -> Option<Decision>;
}

/// A path of the server. Each has its own share of the workers, so that a class's many Clusters
/// cannot hold up the write of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Webhook {
    /// For Clusters.
    Clusters,
    /// For ClusterClasses.
    Classes,
    /// For the templates of classes.
    Templates,
}

impl Webhook {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Clusters, Self::Classes, Self::Templates];

    /// Its label in the metrics, and its path after the `/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clusters => "clusters",
            Self::Classes => "clusterclasses",
            Self::Templates => "templates",
        }
    }
}

/// The answer to one write.
#[derive(Debug)]
pub struct Decision {
    /// The AdmissionReview to send back.
    pub response: Vec<u8>,
    /// What it says.
    pub ruling: Ruling,
    /// The most serious verdict of any Cluster. `None` for a write that was let through unread.
    pub verdict: Option<String>,
    /// Whether the write is only a preview.
    pub is_dry_run: bool,
    /// Why there was no review, if there should have been one.
    pub failure: Option<Unreviewed>,
    /// How many Clusters the deadline left unreviewed.
    pub late_clusters: usize,
    /// The policies that the write violates, each once for each way in which it does.
    pub violations: Vec<(String, Violation)>,
}

/// What the API server is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    /// The write passes in silence.
    Allowed,
    /// It passes with warnings.
    Warned,
    /// It is refused.
    Denied,
}

/// What came of a policy's violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    /// It denies the write, or would if the server enforced.
    Error,
    /// It is only a warning.
    Warning,
    /// An annotation approved it.
    Overridden,
}

/// Why a write was not reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unreviewed {
    /// The request is too large, or is no AdmissionReview.
    BadRequest,
    /// An object could not be read from the API server.
    Read,
    /// The class needs a plugin that cannot load.
    NotLoaded,
    /// It waited for a worker, or its review did not stop in time.
    Timeout,
    /// Too many requests were waiting.
    Overloaded,
    /// capiwasm has a bug.
    Panic,
}

impl Ruling {
    pub(crate) const ALL: [Self; 3] = [Self::Allowed, Self::Warned, Self::Denied];

    /// Its word in the metrics and the log.
    pub fn label(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Warned => "warned",
            Self::Denied => "denied",
        }
    }
}

impl Violation {
    pub(crate) const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Overridden];

    /// Its word in the metrics and the log.
    pub fn label(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Overridden => "overridden",
        }
    }
}

impl Unreviewed {
    pub(crate) const ALL: [Self; 6] = [
        Self::BadRequest,
        Self::Read,
        Self::NotLoaded,
        Self::Timeout,
        Self::Overloaded,
        Self::Panic,
    ];

    /// Its word in the metrics and the log.
    pub fn label(self) -> &'static str {
        match self {
            Self::BadRequest => "bad_request",
            Self::Read => "read",
            Self::NotLoaded => "not_loaded",
            Self::Timeout => "timeout",
            Self::Overloaded => "overloaded",
            Self::Panic => "panic",
        }
    }
}
