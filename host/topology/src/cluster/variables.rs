//! Defaults and checks the values of a Cluster's variables.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::Role;
use capiwasm_schema::Variable;
use serde_json::{Value, json};

use crate::api::Field;
use crate::class::variables::{Definitions, with_suggestion};
use crate::{Cluster, Report};

/// Values by the name of their variable.
pub type Values<'a> = BTreeMap<&'a str, &'a Value>;

/// Each of a Cluster's lists of variables.
pub fn values_by_role(cluster: &Cluster) -> BTreeMap<Role, Values<'_>> {
    cluster
        .variable_lists()
        .map(|(role, list)| (role, pairs(list.value).collect()))
        .collect()
}

/// The value that one of those lists gives a variable.
pub fn value_in<'a>(
    values: &BTreeMap<Role, Values<'a>>,
    role: &Role,
    name: &str,
) -> Option<&'a Value> {
    values.get(role)?.get(name).copied()
}

/// The names and values of a list of variables.
pub fn pairs(list: &Value) -> impl Iterator<Item = (&str, &Value)> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| (crate::json::text(item, "name"), &item["value"]))
}

/// The Cluster as the webhook stores it. `previous` is the stored one that it replaces.
pub fn settle(
    cluster: &Cluster,
    definitions: &Definitions,
    previous: Option<&Cluster>,
    report: &mut Report,
) -> Cluster {
    let old = previous.map(values_by_role).unwrap_or_default();
    let mut settled = cluster.clone();
    for (role, list) in cluster.variable_lists() {
        let mut values = Vec::new();
        for item in list.items() {
            let old = value_in(&old, &role, item.text("name"));
            values.extend(settle_one(&item, definitions, old, report));
        }
        // Only the Cluster's own list gains variables: a pool that overrides nothing inherits it.
        if role == Role::Cluster {
            let given: BTreeSet<_> = pairs(list.value).map(|(name, _)| name).collect();
            for variable in definitions
                .iter()
                .filter(|variable| !given.contains(variable.name()))
            {
                let old = value_in(&old, &role, variable.name());
                values.extend(settle_unset(variable, old, &list, report));
            }
        }
        settled.set_variables(&list.path, values);
    }
    settled
}

/// The entry that a variable gets in `list` though the Cluster does not set it, if it has a default.
fn settle_unset(
    variable: &Variable,
    old: Option<&Value>,
    list: &Field,
    report: &mut Report,
) -> Option<Value> {
    let name = variable.name();
    let Some(value) = variable.default_value() else {
        if variable.required() {
            report.add(list.error(format_args!("required variable {name:?} must be set")));
        }
        return None;
    };
    // The class's admission has checked the default, but not against an old value.
    if old.is_some() {
        validate(variable, &value, old, list, report);
    }
    Some(json!({"name": name, "value": value}))
}

fn settle_one(
    item: &Field,
    definitions: &Definitions,
    old: Option<&Value>,
    report: &mut Report,
) -> Option<Value> {
    let name = item.text("name");
    let Some(variable) = definitions.get(name) else {
        // A skipped extension may be the one that defines it.
        if definitions.incomplete {
            return Some(item.value.clone());
        }
        let problem = Diagnostic::error(format!(
            "variable {name:?} is not defined by the class or by its patches"
        ));
        report.add(
            problem
                .at(item.get("name").location())
                .suggest(name, definitions.near(name)),
        );
        return None;
    };
    let mut value = item.value["value"].clone();
    variable.apply_defaults(&mut value);
    if value.is_null() {
        report.add(
            Diagnostic::error(format!("variable {name:?} has no value and no default"))
                .at(item.get("name").location()),
        );
    } else {
        validate(variable, &value, old, &item.get("value"), report);
    }
    Some(Value::Object(
        [("name".into(), name.into()), ("value".into(), value)]
            .into_iter()
            .collect(),
    ))
}

fn validate(
    variable: &Variable,
    value: &Value,
    old: Option<&Value>,
    written: &Field,
    report: &mut Report,
) {
    for violation in variable.validate(value, old) {
        let path = &violation.path;
        let message = format!(
            "variable {}: {}",
            FieldPath::keys([variable.name()]).join(path),
            violation.message()
        );
        report.add(with_suggestion(
            Diagnostic::error(message).at(written.below(path).location()),
            &violation,
        ));
    }
}
