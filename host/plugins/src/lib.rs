//! Plugin sources and rule levels; plugins as a Runtime Extension.
//!
//! [`Plugins`] takes the traps of the protocol off a plugin's author: it orders templates by role,
//! hides what is random, checks every patch, and turns findings into one stable message.

mod answer;
mod carried;
mod changes;
mod config;
mod description;
mod input;
mod loaded;
mod patch_digest;
mod patches;
mod plugins;
mod policy;
mod policy_runner;
mod quick_check;
mod source;
mod survival;
mod tree_size;

pub use capiwasm_oci::{PublicKey, PublicKeys};
pub use carried::{CarriedProfile, PROFILE_FILE};
pub use config::{
    Exception, PluginConfig, RuleLevel, check_exceptions, check_plugins, keys_even_if_null,
};
pub use description::Description;
pub use loaded::{Environment, LoadedPlugin};
pub use plugins::Plugins;
pub use policy_runner::PolicyRunner;
pub use source::{Bundled, NamedSource, Source, config_name};
