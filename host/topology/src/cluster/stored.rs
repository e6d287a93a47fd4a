//! The defaults that a Cluster collects as it is applied again and again.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::ClusterName;
use serde_json::{Value, json};

use super::variables::{pairs, settle, value_in, values_by_role};
use crate::class::variables::Definitions;
use crate::{Apply, Class, Cluster, Rendered, Report};

/// A Cluster after an apply.
#[derive(Clone, Debug)]
pub struct Stored {
    /// What the file said, and so which fields the next apply may remove.
    written: Cluster,
    /// What the API server holds.
    cluster: Cluster,
}

/// What is known of the defaults that a fleet's Clusters stored before its files were as they are.
#[derive(Debug, Default)]
pub struct StoredDefaults {
    /// The Clusters that hold other values than their files and classes would give them now.
    pub earlier: BTreeMap<ClusterName, Cluster>,
    /// The Clusters whose past is not known, each with the reason and its help.
    pub unknown: BTreeMap<ClusterName, Diagnostic>,
}

impl Stored {
    /// Applies `written` over `before`. `None` if the webhook refuses its variables.
    pub fn new(
        written: &Cluster,
        class: &Class,
        before: Option<&Self>,
        apply: Apply,
    ) -> Option<Self> {
        let definitions = &class.variables;
        let cluster = match before {
            None => admitted(written, definitions),
            Some(before) => {
                let merged = written.merged_over(&before.written, &before.cluster, apply);
                admitted(&merged, definitions)
                    .or_else(|| admitted(&repaired(merged, written, definitions), definitions))
            }
        };
        Some(Self {
            written: written.clone(),
            cluster: cluster?,
        })
    }

    /// The Cluster that the API server holds, unless a new one would get the same values.
    pub fn unlike_new(self, class: &Class) -> Option<Cluster> {
        let new = admitted(&self.written, &class.variables)?;
        (values_by_role(&new) != values_by_role(&self.cluster)).then_some(self.cluster)
    }

    /// The variables in which `live` differs from a Cluster that is made from `written` now.
    pub fn earlier_variables(written: &Cluster, live: &Rendered) -> BTreeSet<String> {
        let new = settle(
            written,
            &live.class().variables,
            None,
            &mut Report::default(),
        );
        let new = values_by_role(&new);
        let mut names = BTreeSet::new();
        for (role, values) in values_by_role(live.cluster()) {
            let earlier = values
                .into_iter()
                .filter(|(name, value)| value_in(&new, &role, name) != Some(value));
            names.extend(earlier.map(|(name, _)| name.to_owned()));
        }
        names
    }
}

fn admitted(cluster: &Cluster, definitions: &Definitions) -> Option<Cluster> {
    let mut report = Report::default();
    let settled = settle(cluster, definitions, None, &mut report);
    (!report.has_errors()).then_some(settled)
}

/// A stored value that the class no longer takes stops the Cluster until someone removes it by
/// hand. This takes that to have happened.
fn repaired(merged: Cluster, written: &Cluster, definitions: &Definitions) -> Cluster {
    let written_values = values_by_role(written);
    let mut repaired = written.clone();
    for (role, list) in merged.variable_lists() {
        let mut variables = Vec::new();
        for (name, value) in pairs(list.value) {
            let kept = if is_valid(name, value, definitions) {
                Some(value)
            } else {
                value_in(&written_values, &role, name)
            };
            variables.extend(kept.map(|value| json!({"name": name, "value": value})));
        }
        repaired.set_variables(&list.path, variables);
    }
    repaired
}

fn is_valid(name: &str, value: &Value, definitions: &Definitions) -> bool {
    definitions.get(name).is_some_and(|variable| {
        let mut value = value.clone();
        variable.apply_defaults(&mut value);
        variable.validate(&value, None).is_empty()
    })
}
