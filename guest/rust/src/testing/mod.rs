//! Runs a plugin's hooks under plain `cargo test`, with no WebAssembly.
//!
//! Variables are not checked against their schemas here, as Cluster API and `capiwasm test` check
//! them.
//!
//! ```
//! # use capiwasm_sdk::prelude::*;
//! use capiwasm_sdk::testing::Fixture;
//!
//! struct Region;
//!
//! impl Plugin for Region {
//!     fn generate(topology: &mut Topology, _: &Variables) -> Result {
//!         topology.templates_mut().try_for_each(|template| template.set("region", "eu-west-1"))
//!     }
//! }
//!
//! let api_version = "infrastructure.cluster.x-k8s.io/v1beta2";
//! let outcome = Fixture::new()
//!     .template("infrastructure", api_version, "AWSClusterTemplate", json!({}))
//!     .generate::<Region>()?;
//! assert_eq!(outcome.spec("infrastructure")["region"], "eu-west-1");
//! assert!(outcome.patched.generate::<Region>()?.patches.is_empty());
//! # Ok::<(), Error>(())
//! ```

mod fixture;
mod recorder;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

pub use self::fixture::Fixture;
pub(crate) use self::recorder::Recorder;
use crate::{Plugin, Result, variable};

/// What a hook did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The RFC 6902 patch of each role that changed.
    pub patches: BTreeMap<String, Value>,
    /// What was reported, sorted.
    pub findings: Vec<Finding>,
    /// The fixture with the patches applied, on which to run the next hook.
    pub patched: Fixture,
}

impl Outcome {
    /// The patched template of `role`.
    ///
    /// # Panics
    ///
    /// If no template has that role.
    #[track_caller]
    pub fn object(&self, role: &str) -> &Value {
        self.patched
            .objects
            .get(role)
            .unwrap_or_else(|| panic!("no template has the role {role}"))
    }

    /// The `spec.template.spec` of [`object`](Self::object).
    #[track_caller]
    pub fn spec(&self, role: &str) -> &Value {
        &self.object(role)["spec"]["template"]["spec"]
    }

    /// The ids of the rules that were reported, sorted, each once.
    pub fn rules(&self) -> Vec<&str> {
        let mut rules: Vec<_> = self
            .findings
            .iter()
            .map(|finding| finding.rule.as_str())
            .collect();
        rules.dedup();
        rules
    }
}

/// One report of a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// The role of the template that it is about, if any.
    pub role: Option<String>,
    /// A path from the root of that template, or else in the variables.
    pub field: String,
    /// What is wrong.
    pub message: String,
}

/// The plugin's variables and their schemas, as Cluster API discovers them.
pub fn discover<P: Plugin>() -> Result<Value> {
    variable::definitions(P::VARIABLES)
}

/// Asserts that `actual` equals the JSON in the file at `path`, which `cargo test` resolves from
/// the plugin's folder. With `UPDATE_GOLDEN=1` in the environment, writes the file instead.
///
/// # Panics
///
/// If they differ, or the file cannot be read or written.
#[track_caller]
pub fn assert_golden(path: impl AsRef<Path>, actual: impl serde::Serialize) {
    let path = path.as_ref();
    let compare = || -> Result<json_patch::Patch> {
        let actual = serde_json::to_value(actual)?;
        if env::var_os("UPDATE_GOLDEN").is_some_and(|value| value == "1") {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, format!("{actual:#}\n"))?;
        }
        Ok(json_patch::diff(
            &serde_json::from_slice(&fs::read(path)?)?,
            &actual,
        ))
    };
    let path = path.display();
    match compare() {
        Ok(difference) => assert!(
            difference.is_empty(),
            "the output differs from {path}, and released output must never change \
             (before a release, UPDATE_GOLDEN=1 rewrites the file):\n{difference:#}"
        ),
        Err(error) => panic!("{path}: {error} (UPDATE_GOLDEN=1 writes the file)"),
    }
}
