//! Scaffolds and builds plugins.

mod component;
mod rust_toolchain;

pub use component::{ComponentError, wrap_module};
pub use rust_toolchain::{MissingWasmTarget, RUST_TARGET, RustToolchain};
