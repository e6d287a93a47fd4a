//! The Runtime SDK's wire types, and the trait that an extension implements.
//!
//! The server and the offline commands both reach plugins through [`Extension`], which is why an
//! offline result predicts the live one.

mod answer;
mod bounded;
pub mod carried;
mod class;
mod extension;
mod go_json;
mod hook;
mod json;
mod owned;
mod patch;
mod patch_digest;
mod request;
mod role;
mod upgrade;
mod value_at;
mod version;
pub mod wire;

pub use answer::{Answer, Cause, Failure, Finding, Level, LogLevel, LogLine, Usage};
pub use class::template_refs;
pub use extension::{Consequence, Extension, PluginInfo, Rule, RuleEffect, RuleSetting};
pub use hook::{API_VERSION, Hook};
pub use json::{Json, MAX_DEPTH};
pub use patch::{MAX_TEMPLATE_DEPTH, Operation, Patch, PatchError, PatchType, Patcher};
pub use patch_digest::patch_digest_key;
pub use request::{ClusterName, HolderReference, Item, Metadata, Object, Request, Variable};
pub use role::{Part, Role, UnknownRole, WorkerKind};
pub use upgrade::{UpgradePlan, UpgradeRequest};
pub use value_at::value_at;
pub use version::CapiVersion;
