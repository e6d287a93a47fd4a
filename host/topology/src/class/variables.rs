//! The variables that a class and its external patches define.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::{Diagnostic, nearby};
use capiwasm_protocol::Request;
use capiwasm_schema::{Variable, Violation};
use serde_json::Value;

use super::patch::{Body, Patch};
use crate::api::Field;
use crate::{Report, json};

#[derive(Debug, Default)]
pub struct Definitions {
    by_name: BTreeMap<String, Variable>,
    /// Those of the class's `spec.variables`, which are the only ones that inline patches see.
    pub inline: BTreeSet<String>,
    /// Whether a skipped extension may define more.
    pub incomplete: bool,
}

impl Definitions {
    pub fn inline(spec: &Field, report: &mut Report) -> Self {
        let mut definitions = Self::default();
        for field in spec.get("variables").items() {
            let name = field.text("name");
            if !definitions.inline.insert(name.into()) {
                report.add(
                    field
                        .get("name")
                        .error(format_args!("there is already a variable named {name:?}")),
                );
            }
            match Variable::compile(field.value) {
                Ok(variable) => {
                    for keyword in variable.ignored() {
                        let keyword = field.below(keyword);
                        report.add(
                            keyword
                                .warning("Cluster API does not know this keyword, and ignores it"),
                        );
                    }
                    definitions.by_name.insert(name.into(), variable);
                }
                Err(violations) => report
                    .diagnostics
                    .extend(violations.iter().map(|violation| {
                        let problem = field.below(&violation.path).error(violation.message());
                        with_suggestion(
                            problem.note(format!("in the definition of the variable {name:?}")),
                            violation,
                        )
                    })),
            }
        }
        definitions
    }

    /// Asks each external patch for its variables.
    pub fn discover(&mut self, spec: &Field, patches: &mut [Patch], report: &mut Report) {
        let mut first_defined_by = BTreeMap::new();
        for (patch, field) in patches.iter_mut().zip(spec.get("patches").items()) {
            let Body::External(external) = &mut patch.body else {
                continue;
            };
            let Some(handler) = &external.discover else {
                continue;
            };
            let request = Request {
                settings: external.settings.clone(),
                ..Request::default()
            };
            let answer = handler
                .extension
                .discover_variables(&handler.name, &request);
            let Some(discovered) = handler.take_answer(answer, &field, |_| None, report) else {
                self.incomplete = true;
                continue;
            };
            for definition in &discovered {
                let name = json::text(definition, "name");
                let problem = |fault: String| {
                    let message = format!(
                        "patch {:?}: {} defines the variable {name:?} {fault}",
                        patch.name, handler.full_name
                    );
                    Diagnostic::error(message)
                        .at(field.get("external.discoverVariablesExtension").location())
                };
                if !external.variables.insert(name.into()) {
                    report.add(problem("twice".into()));
                }
                match (
                    Variable::compile_discovered(definition),
                    self.by_name.get(name),
                ) {
                    (Err(violations), _) => {
                        report.diagnostics.extend(
                            violations
                                .iter()
                                .map(|violation| problem(format!("wrongly: {violation}"))),
                        );
                    }
                    (Ok(variable), Some(first)) if variable.canonical() != first.canonical() => {
                        let other = first_defined_by
                            .get(name)
                            .map_or("the class".into(), |patch| format!("patch {patch:?}"));
                        let difference = first_difference(variable.canonical(), first.canonical());
                        report.add(
                            problem(format!("in a way that conflicts with {other}"))
                                .note(format!("the two differ at {difference}"))
                                .help(
                                    "definitions of one name must be equal, descriptions included",
                                ),
                        );
                    }
                    (Ok(_), Some(_)) => {}
                    (Ok(variable), None) => {
                        first_defined_by.insert(name.to_owned(), patch.name.clone());
                        self.by_name.insert(name.into(), variable);
                    }
                }
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name)
    }

    /// The names that an unknown one may be a typo of.
    pub fn near(&self, unknown: &str) -> impl Iterator<Item = &String> {
        nearby(&self.by_name, &unknown.to_owned())
    }

    /// Sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = &Variable> {
        self.by_name.values()
    }
}

pub fn with_suggestion(problem: Diagnostic, violation: &Violation) -> Diagnostic {
    match &violation.suggestion {
        Some(meant) => problem.help(format!("did you mean `{meant}`?")),
        None => problem,
    }
}

fn first_difference(mut a: &Value, mut b: &Value) -> String {
    let mut keys = Vec::new();
    while let (Value::Object(left), Value::Object(right)) = (a, b)
        && let Some(key) = left
            .keys()
            .chain(right.keys())
            .find(|key| left.get(*key) != right.get(*key))
    {
        keys.push(key.as_str());
        (a, b) = (&a[key], &b[key]);
    }
    keys.join(".")
}
