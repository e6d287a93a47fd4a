//! Runs a plugin component in wasmtime: compiled once, a fresh instance for each call.
//!
//! A call sees only its [`Topology`] and settings. It has no files, network, environment or real
//! time, and is bounded by [`Limits`]. So the same call passes or fails the same everywhere, but
//! for the deadline and for a stack that is nearly full.

mod cache;
mod call;
mod compiler;
mod crash;
mod engine;
mod error;
mod exports;
mod host;
mod limiter;
mod limits;
mod log;
mod memo;
mod meter;
mod plugin;
mod reads;
mod snapshot;
mod target;
mod wasi;

pub use call::{Call, Outcome};
pub use compiler::{Compiler, is_large, run_compiler};
pub use engine::keep_plugins_mapped;
pub use error::{CallError, LoadError};
pub use exports::{CONTRACT_VERSION, Interface};
pub use host::{Output, Patch, Report, Template, Topology};
pub use limits::{Exceeded, Limits, Period, Size};
pub use memo::Memo;
pub use plugin::{Plugin, Sandbox, digest};
pub use snapshot::{Snapshot, snapshot};
