//! A team's own rules, as `policies` in the config lists them.
//!
//! A [`Policy`] is an [`AdmissionPolicy`], which judges one [`Write`] as the API server would, or a
//! [`PolicyPlugin`]. This crate knows nothing of fleets or of wasm: what is written, and what a
//! violation then does, is for its caller to say.

mod admission;
mod overrides;
mod policy;
mod selector;
mod write;

pub use admission::{AdmissionPolicy, Breach};
pub use overrides::{OVERRIDABLE, OVERRIDE, OVERRIDE_DELETE, Override, REFUSED};
pub use policy::{Body, InForce, Policies, Policy, PolicyPlugin, Repricing};
pub use selector::Selector;
pub use write::{Object, Operation, REVIEW_GROUP, Write, resource_of};
