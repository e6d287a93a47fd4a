//! What an update does to each Cluster, and which machines it replaces.
//!
//! The old side is rendered and taken as the live state. The new side is then applied to it as
//! `kubectl apply` would: templates, classes, and last the Cluster.

mod admission;
mod causes;
mod effects;
mod fields;
mod finding;
mod json;
mod kubeadm;
mod machines;
mod outcome;
mod path;
mod plan;
mod plugins;
mod secrets;
mod update;

pub use causes::Cause;
pub use finding::{Finding, Severity};
pub use machines::Machines;
pub use outcome::{Change, ClassDiff, ClusterDiff, Effect, OtherApply, Verdict};
pub use path::Path;
pub use secrets::Secrets;
pub use update::Update;
