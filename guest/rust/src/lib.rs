//! Write capiwasm plugins in Rust.
//!
//! A plugin implements [`Plugin`] and names itself in [`export!`]. It declares its variables as
//! Rust types, edits [`Template`]s and reports [`Rule`]s; schemas and patches are derived.
//!
//! ```
//! use capiwasm_sdk::prelude::*;
//!
//! /// The AWS region of the Cluster.
//! #[derive(Deserialize, JsonSchema)]
//! struct Region(String);
//!
//! const AWS_CLUSTER: Kind =
//!     Kind::new("infrastructure.cluster.x-k8s.io", "AWSClusterTemplate", &["v1beta2"]);
//!
//! struct Regions;
//! export!(Regions);
//!
//! impl Plugin for Regions {
//!     const VARIABLES: &[Variable] = &[Variable::optional::<Region>("region")];
//!
//!     fn generate(topology: &mut Topology, variables: &Variables) -> Result {
//!         for template in topology.select_mut(&[AWS_CLUSTER])? {
//!             if let Some(region) = variables.for_template::<Region>(template)? {
//!                 template.set("region", &region.0)?;
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//! ```

// Maps are filled with `insert` or `extend`: each `collect` into one adds a sort to every plugin.

#[cfg(any(test, all(target_arch = "wasm32", not(target_feature = "atomics"))))]
mod allocator;
mod body;
pub mod builtin;
#[cfg(any(test, target_arch = "wasm32"))]
mod bytes;
mod change;
mod check;
mod cidr;
#[doc(hidden)]
pub mod component;
pub mod cost;
mod edit;
mod error;
mod field;
mod host;
mod json;
mod kind;
pub mod kubeadm;
pub mod log;
mod patch;
mod path;
mod plugin;
mod reuse;
mod rule;
mod schema;
mod template;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod topology;
mod variable;
mod version;

pub use change::Change;
pub use cidr::Cidr;
pub use cost::Cost;
pub use error::{Error, Result};
pub use field::Field;
pub use kind::Kind;
pub use plugin::Plugin;
pub use rule::Rule;
pub use template::Template;
pub use topology::Topology;
pub use variable::{Variable, Variables};
pub use version::Version;

/// All that most plugins need. With it, a plugin depends only on this crate and `serde`.
pub mod prelude {
    pub use schemars::{self, JsonSchema};
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{self, Value, json};

    pub use crate::{
        Change, Cidr, Error, Field, Kind, Plugin, Result, Rule, Template, Topology, Variable,
        Variables, Version, export, kubeadm,
    };
}
