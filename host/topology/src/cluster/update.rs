//! What is left of the webhook's stored defaults when a Cluster is applied again.

use std::collections::BTreeSet;

use capiwasm_protocol::Role;
use serde_json::{Value, json};

use super::variables::{pairs, values_by_role};
use crate::{Cluster, Rendered, Report, emptied};

/// How a Cluster's file reaches the API server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Apply {
    /// Server-side apply, which leaves alone the fields that the file never had.
    #[default]
    Server,
    /// Client-side apply, which puts back the file's lists whole.
    Client,
}

impl Apply {
    /// Whether what the webhook stored in a list stays, given which of the two files have the list.
    fn keeps_stored_entries(self, had_list: bool, has_list: bool) -> bool {
        match self {
            // The API server prunes a list whose last applied entry goes, with the entries that
            // nobody owns (`prune` in structured-merge-diff).
            Self::Server => has_list || !had_list,
            Self::Client => !has_list && !had_list,
        }
    }
}

impl Cluster {
    /// This Cluster with the stored variable values that outlive its being applied.
    ///
    /// `old` is the Cluster that was applied before, and `stored` its render. Render the result with
    /// `stored` as [`previous`](crate::RenderOptions::previous).
    #[must_use]
    pub fn applied_over(&self, old: &Cluster, stored: &Rendered, apply: Apply) -> Self {
        self.merged_over(old, stored.cluster(), apply)
    }

    /// Does what a server-side apply over `old` does to values that lose their last field, and warns of
    /// each. Call it on the result of [`applied_over`](Self::applied_over).
    pub fn null_emptied_values(&mut self, old: &Cluster) -> Report {
        let mut report = Report::default();
        for path in emptied::null_in_variables(old.value(), &mut self.resource.value) {
            report.add(emptied::warning_of_variable(&path).at(self.locate(&path)));
        }
        report
    }

    pub(super) fn merged_over(&self, old: &Cluster, stored: &Cluster, apply: Apply) -> Self {
        let (old, stored_values) = (values_by_role(old), values_by_role(stored));
        let mut merged = self.clone();
        for (role, list) in self.variable_lists() {
            let (Some(old), Some(stored_values)) = (old.get(&role), stored_values.get(&role))
            else {
                continue;
            };
            if !apply.keeps_stored_entries(!old.is_empty(), !list.value.is_null()) {
                continue;
            }
            let mut variables = Vec::new();
            for (name, value) in pairs(list.value) {
                let mut value = value.clone();
                if let Some(stored) = stored_values.get(name) {
                    keep_unowned(&mut value, old.get(name).unwrap_or(&&Value::Null), stored);
                }
                variables.push(json!({"name": name, "value": value}));
            }
            // A variable that neither file has is a default that the webhook stored, and nobody owns it.
            if role == Role::Cluster {
                let given: BTreeSet<_> = pairs(list.value).map(|(name, _)| name).collect();
                let unowned = stored_values
                    .iter()
                    .filter(|(name, _)| !given.contains(*name) && !old.contains_key(*name));
                variables
                    .extend(unowned.map(|(name, value)| json!({"name": name, "value": value})));
            }
            merged.set_variables(&list.path, variables);
        }
        merged
    }
}

/// Objects merge by key; lists and scalars are replaced.
pub fn keep_unowned(new: &mut Value, old: &Value, stored: &Value) {
    let (Value::Object(new), Value::Object(stored)) = (new, stored) else {
        return;
    };
    for (key, stored) in stored {
        match new.get_mut(key) {
            Some(member) => keep_unowned(member, &old[key], stored),
            None if old.get(key).is_none() => _ = new.insert(key.clone(), stored.clone()),
            None => {}
        }
    }
}
