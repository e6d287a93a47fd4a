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
        let old = |name: &str| old.get(&role)?.get(name).copied();
        let mut values: Vec<_> = list
            .items()
            .filter_map(|item| settle_one(&item, definitions, old(item.text("name")), report))
            .collect();
        if role == Role::Cluster {
            let given: BTreeSet<_> = pairs(list.value).map(|(name, _)| name).collect();
            for variable in definitions
                .iter()
                .filter(|variable| !given.contains(variable.name()))
            {
                let name = variable.name();
                if let Some(value) = variable.default_value() {
                    // The class's admission has checked the default, but not against an old value.
                    if let Some(old) = old(name) {
                        validate(variable, &value, Some(old), &list, report);
                    }
                    values.push(json!({"name": name, "value": value}));
                } else if variable.required() {
                    report.add(list.error(format_args!("required variable {name:?} must be set")));
                }
            }
        }
        settled.set_variables(&list.path, values);
    }
    settled
}

fn settle_one(
    item: &Field,
    definitions: &Definitions,
    old: Option<&Value>,
    report: &mut Report,
) -> Option<Value> {
    let name = item.text("name");
    let Some(variable) = definitions.get(name) else {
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
