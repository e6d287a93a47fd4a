//! Manifests in, the topology controller's desired objects out.
//!
//! A [`Fleet`] indexes the documents of one management cluster. It [reads](Fleet::cluster) a
//! [`Cluster`], prepares its [`Class`] once, and [renders](Fleet::render) it: admission, variables,
//! unpatched objects, patches, and the API server's checks of the result. Plugins and other
//! extensions are reached only through [`capiwasm_protocol::Extension`].
//!
//! ```ignore
//! let fleet = Fleet::new(documents, Environment::default());
//! let old = fleet.cluster(&name)?;
//! let live = fleet.render(&old, RenderOptions::default())?;
//!
//! // An update, from the same or another fleet:
//! let new = next.cluster(&name)?.applied_over(&old, &live, Apply::Server);
//! let after = next.render(&new, RenderOptions { previous: Some(&live), explain: true })?;
//! ```

mod api;
mod applying;
mod as_written;
mod class;
mod cluster;
mod crds;
mod desired;
mod emptied;
mod environment;
mod extensions;
mod fleet;
mod kinds;
pub mod kubeadm;
mod live;
mod nulls;
mod outcome;
mod patching;
mod provenance;
pub mod provider;
mod render;
mod rendered;
mod report;
mod rules;
mod upgrade;

use capiwasm_manifest::json;

pub use api::version::parse_version;
pub use api::{AUTOSCALER_MAX, AUTOSCALER_MIN};
pub use class::{Class, ClassName, ExternalPatch, Patch};
pub use cluster::{Apply, Cluster, Stored, StoredDefaults};
pub use crds::Crds;
pub use emptied::refused_nulls;
pub use environment::Environment;
pub use extensions::{Extensions, Handler};
pub use fleet::{Fleet, ServerSide, Skipped};
pub use live::{
    Absence, Deliverer, LiveCluster, LiveFleet, LiveUpdate, ManualEdit, ObjectKey, Observed,
    Written,
};
pub use outcome::{Effect, Outcome, PatchReport};
pub use provenance::{Provenance, Source};
pub use render::RenderOptions;
pub use rendered::Rendered;
pub use report::{Call, Doubt, Refusal, Report};
pub use rules::{Rule, Rules};
pub use upgrade::{Move, PlanError, Step};
