//! The kinds of Cluster API's own kubeadm providers, whose rules are known.

pub mod coredns;
pub mod flags;
mod form;
pub mod machines;
mod rollout;
mod webhooks;

pub use capiwasm_topology::kubeadm::{Kind, template_is_edited};
pub use form::comparable;
pub use rollout::Rollout;
pub use webhooks::check;
