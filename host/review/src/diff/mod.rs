//! What an update does to each Cluster, and which machines it replaces.
//!
//! The old side is rendered, and `live` corrects that render with the real objects if it has them.
//! The new side is then applied to it as `kubectl apply` would: templates, classes, and last the
//! Cluster. `update` pairs the Clusters, `plan` applies one, `comparison` finds the fields that
//! differ, and `rules` judges each of them.
//! Last, the `gate` runs the policies over the result.

mod admission;
mod causes;
mod censor;
mod changes;
mod comparison;
mod doubts;
mod emptied;
mod finding;
mod gate;
mod kubeadm;
mod live;
mod machines;
mod outcome;
mod plan;
mod plugins;
mod profiles;
mod rotation;
mod rules;
mod stored;
mod stored_defaults;
mod unbuilt;
mod unknown_past;
mod unreviewed;
mod update;
mod upgrade;

pub use capiwasm_fields::Path;
pub(crate) use capiwasm_fields::Sides;
pub use causes::Cause;
pub(crate) use censor::Censor;
pub use finding::{Finding, Severity};
pub(crate) use gate::Share;
pub use gate::{Compared, FleetUpdate, Gate, fleet_findings, idle_policies};
pub use live::{Activity, LiveReport, Stage};
pub use machines::Machines;
pub use outcome::{Change, ClassDiff, ClusterDiff, Effect, OtherApply, Totals, Verdict};
pub use profiles::UsedProfile;
pub use update::Update;
