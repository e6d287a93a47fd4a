//! Finds values that do not survive the way from a bootstrap template to a machine, for the bundled
//! `kubeadm` and `eks` plugins.
//!
//! Bootstrap providers paste values into user data with little escaping, and no webhook checks
//! them. A check here reports only what is certain to go wrong, and passes what it cannot decide.
//! `tests/interop/userdata` holds the checks to the real providers and readers.
//!
//! No message quotes a value, which may be a secret.

mod cloud_config;
mod jinja;
pub mod kubelet;
mod select;
mod yaml;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ptr;

use capiwasm_sdk::prelude::*;

pub use cloud_config::{CloudConfig, Form, Text};
pub use jinja::sample as sample_jinja;
pub use select::select;
pub use yaml::go_encoder::Depth;
pub use yaml::{Expected, LINE_BREAKS};

/// A broken rule, at a path below whatever was checked.
pub struct Finding {
    rule: Rule,
    path: String,
    message: String,
}

impl Finding {
    /// A finding whose `message` says what is wrong and what to do.
    pub fn new(rule: Rule, path: impl Into<String>, message: impl Display) -> Self {
        Self {
            rule,
            path: path.into(),
            message: message.to_string(),
        }
    }

    /// Reports a finding about the Cluster's value of a variable, or about the override of `owner`.
    pub fn report_variable(&self, variables: &Variables, owner: Option<&str>) {
        let place = owner.map_or(String::new(), |owner| {
            format!("in the override of {owner}, ")
        });
        variables.report(self.rule, &self.path, place + &self.message);
    }
}

/// Checks each distinct spec once. The pools of a class share one parsed copy, known by its address.
#[derive(Default)]
pub struct Specs<'a>(BTreeMap<(*const Value, &'a str), Vec<Finding>>);

impl<'a> Specs<'a> {
    /// Reports what `check` finds in `spec`, which is a field of `template`.
    pub fn report(
        &mut self,
        template: &'a Template,
        spec: &Field<'a>,
        check: impl FnOnce(&Value) -> Vec<Finding>,
    ) {
        let Some(value) = spec.value() else { return };
        let key = (ptr::from_ref(value), template.kind());
        for finding in self.0.entry(key).or_insert_with(|| check(value)) {
            spec.report(finding.rule, &finding.path, &finding.message);
        }
    }
}
