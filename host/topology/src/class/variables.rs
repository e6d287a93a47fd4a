//! The variables that a class and its external patches define.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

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
    /// For each variable that the class itself does not define, the first patch that does.
    discovered_by: BTreeMap<String, String>,
}

/// An external patch that has answered with its variables.
struct Definer<'a> {
    patch: &'a str,
    handler: &'a str,
    /// Its entry in the class.
    field: &'a Field<'a>,
}

impl Definer<'_> {
    /// `how` ends the sentence "it defines the variable".
    fn error(&self, variable: &str, how: impl Display) -> Diagnostic {
        let Self {
            patch,
            handler,
            field,
        } = self;
        Diagnostic::error(format!(
            "patch {patch:?}: {handler} defines the variable {variable:?} {how}"
        ))
        .at(field.get("external.discoverVariablesExtension").location())
    }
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

    /// Asks each external patch for its variables. See `reconcileVariables` in the class's controller.
    pub fn discover(&mut self, spec: &Field, patches: &mut [Patch], report: &mut Report) {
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
            let definer = Definer {
                patch: &patch.name,
                handler: &handler.full_name,
                field: &field,
            };
            for definition in &discovered {
                let name = json::text(definition, "name");
                if !external.variables.insert(name.into()) {
                    report.add(definer.error(name, "twice"));
                }
                self.add_discovered(definition, &definer, report);
            }
        }
    }

    /// Several patches and the class may define one variable, but only if they agree in every field.
    fn add_discovered(&mut self, definition: &Value, definer: &Definer, report: &mut Report) {
        let name = json::text(definition, "name");
        match (
            Variable::compile_discovered(definition),
            self.by_name.get(name),
        ) {
            (Err(violations), _) => {
                for violation in violations {
                    report.add(definer.error(
                        name,
                        format_args!("in a way that is not valid: {violation}"),
                    ));
                }
            }
            (Ok(variable), Some(first)) if variable.canonical() != first.canonical() => {
                let other = self
                    .discovered_by
                    .get(name)
                    .map_or("the class".into(), |patch| format!("patch {patch:?}"));
                let difference = first_difference(variable.canonical(), first.canonical());
                report.add(
                    definer
                        .error(name, format_args!("in a way that conflicts with {other}"))
                        .note(format!("the two differ at {difference}"))
                        .help("definitions of one name must be equal, descriptions included"),
                );
            }
            (Ok(_), Some(_)) => {}
            (Ok(variable), None) => {
                self.discovered_by.insert(name.into(), definer.patch.into());
                self.by_name.insert(name.into(), variable);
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

/// The keys, joined with dots, that lead to a field in which two values differ.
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
