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
mod class;
mod cluster;
mod crds;
mod desired;
mod explain;
mod extensions;
mod fleet;
mod json;
mod patching;
mod render;
mod report;

pub use api::duration::{format_seconds, parse_seconds};
pub use api::version::parse_version;
pub use class::{Class, ClassName, Contract, ExternalPatch, Patch};
pub use cluster::{Apply, Cluster};
pub use crds::Crds;
pub use explain::{Effect, Outcome, PatchReport, Provenance, Source};
pub use extensions::{Extensions, Handler};
pub use fleet::{Environment, Fleet, Skipped};
pub use render::{RenderOptions, Rendered};
pub use report::{Call, Doubt, Refusal, Report};
