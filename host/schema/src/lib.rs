//! Kubernetes structural schemas: defaults, pruning, validation and CEL.
//!
//! [`Variable`] is one variable definition of a `ClusterClass`, and [`CrdSchema`] the schema of
//! one version of a CRD. Both are compiled once, are `Send + Sync`, and work on
//! [`serde_json::Value`]. What they refuse comes back as [`Violation`]s, in the API server's words.

mod correlate;
mod crd;
mod decode;
mod defaults;
mod depth;
mod emptied;
mod lists;
mod metadata;
mod numbers;
mod openapi;
mod path;
mod prune;
mod rules;
mod schema;
mod shape;
mod variable;
mod violation;

pub use crd::CrdSchema;
pub use emptied::{Emptied, emptied_objects};
pub use path::as_printed;
pub use variable::Variable;
pub use violation::{Reason, Violation};
