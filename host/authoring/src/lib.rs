//! Compiles plugins to components.

mod compile;
mod component;
mod error;
mod go;
mod python;
mod rust;
mod rust_toolchain;

pub use compile::{Built, Code, Language, Sources, build};
pub use component::{ComponentError, wrap_module};
pub use error::BuildError;
pub use go::{DroppedMarker, GoModule};
pub use rust_toolchain::{MissingRust, RUST_TARGET, RustToolchain};
