//! Calls another Runtime Extension over HTTPS, as Cluster API does.
//!
//! One thing differs on purpose: a call that fails is a failure even if its handler advertises
//! `failurePolicy: Ignore`, since a result without its patches would be wrong in silence.

mod client;
mod discovery;
mod skipped;
mod trust;
mod upgrade;

pub use client::{Remote, SetupError};
pub use skipped::Skipped;
