//! Writes a new plugin, with its own copy of the SDK.
//!
//! Templates end in `.tmpl`, so that no tool takes them for a project of this workspace.

mod error;
mod project;
mod sdk;

mod embedded {
    /// Paths and their text.
    pub(crate) type Files = &'static [(&'static str, &'static str)];

    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

pub use error::ScaffoldError;
pub use project::create;
pub use sdk::update_sdk;
