//! Cluster API's checks on a structural schema: its defaults, examples, enums and rules.

use capiwasm_cel::{CompileError, RuleProgram};
use serde_json::Value;

use super::rule_fields;
use crate::path::Trail;
use crate::rules::{self, Ratchet, Rule};
use crate::schema::{Part, Schema};
use crate::shape::max_occurrences;
use crate::violation::stop_at;
use crate::{Reason, Violation, openapi, prune};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];

const MAX_RULE_ESTIMATE: u64 = 10_000_000;
const MAX_TOTAL_ESTIMATE: u64 = 100_000_000;

pub(super) fn check(schema: &Schema, at: &Trail<'_>) -> Result<(), Vec<Violation>> {
    let mut admission = Admission::default();
    admission.check_node(
        schema,
        Scope {
            occurrences: Some(1),
            is_in_list: false,
        },
        at,
    );
    if admission.total_estimate > MAX_TOTAL_ESTIMATE {
        let what = "x-kubernetes-validations estimated rule & messageExpression cost total for entire OpenAPIv3 schema";
        admission
            .found
            .push(over_budget(what, MAX_TOTAL_ESTIMATE, at));
    }
    // Unlike Cluster API, defaults come last, so that a faulty rule is reported where it is written.
    stop_at(admission.found)?;
    let mut found = Vec::new();
    check_defaults(schema, at, &mut found);
    stop_at(found)
}

fn check_defaults(schema: &Schema, at: &Trail<'_>, found: &mut Vec<Violation>) {
    if let Some(default) = &schema.default {
        let at = at.key("default");
        if !prune::unknown_fields(schema, default).is_empty() {
            found.push(Violation::invalid(
                &at,
                default.clone(),
                "must not have unknown fields",
            ));
        }
        let mut faults = openapi::validate(schema, default, None);
        if faults.is_empty() {
            faults = rules::validate(schema, default, Some(default), Ratchet::Off);
        }
        found.extend(faults.into_iter().map(|fault| fault.below(&at)));
    }
    schema.each_part(at, |part, schema, at| {
        // Kubernetes never looks at the defaults within a map's values.
        if part != Part::Values {
            check_defaults(schema, at, found);
        }
    });
}

#[derive(Clone, Copy)]
struct Scope {
    /// How often the node can occur in one value, if the schema bounds that.
    occurrences: Option<u64>,
    is_in_list: bool,
}

#[derive(Default)]
struct Admission {
    found: Vec<Violation>,
    total_estimate: u64,
}

impl Admission {
    fn check_node(&mut self, schema: &Schema, scope: Scope, at: &Trail<'_>) {
        if !schema.r#type.is_empty() && !TYPES.contains(&schema.r#type.as_str()) {
            return self.found.push(Violation::not_supported(
                &at.key("type"),
                &schema.r#type.as_str().into(),
                &TYPES,
            ));
        }
        let before = self.found.len();
        self.check_samples(schema, at, |sample| openapi::validate(schema, sample, None));
        if schema.additional_properties.is_some() && !schema.properties.is_empty() {
            let detail = "additionalProperties and properties are mutually exclusive";
            self.found
                .push(Violation::new(at, Reason::Forbidden, detail));
        }
        schema.each_part(at, |part, child, at| {
            let count = match part {
                Part::Items => schema.max_items,
                Part::Values => schema.max_properties,
                Part::Property => Some(1),
            };
            let occurrences = scope
                .occurrences
                .zip(count)
                .map(|(outer, count)| outer.saturating_mul(count.max(0) as u64));
            self.check_node(
                child,
                Scope {
                    occurrences,
                    is_in_list: scope.is_in_list || part == Part::Items,
                },
                at,
            );
        });
        schema.each_branch(at, |branch, at| self.check_node(branch, scope, at));

        let rules_at = at.key("x-kubernetes-validations");
        for (index, rule) in schema.rules.iter().enumerate() {
            let at = rules_at.index(index);
            let faults = rule_fields::check(rule, schema, &at);
            if faults.is_empty() {
                self.check_programs(rule, schema, scope, &at);
            }
            self.found.extend(faults);
        }
        if !schema.rules.is_empty() && self.found.len() == before {
            self.check_samples(schema, at, |sample| {
                rules::validate(schema, sample, None, Ratchet::Off)
            });
        }
    }

    /// Holds the `example` and the `enum` to `check`.
    fn check_samples(
        &mut self,
        schema: &Schema,
        at: &Trail<'_>,
        check: impl Fn(&Value) -> Vec<Violation>,
    ) {
        let options_at = at.key("enum");
        let options = schema
            .r#enum
            .iter()
            .enumerate()
            .map(|(index, option)| (option, options_at.index(index)));
        let example = schema
            .example
            .iter()
            .map(|example| (example, at.key("example")));
        for (sample, at) in example.chain(options) {
            self.found
                .extend(check(sample).into_iter().map(|fault| fault.below(&at)));
            // What met a limit once would meet it for every option.
            if self
                .found
                .last()
                .is_some_and(|last| last.reason == Reason::Unchecked)
            {
                break;
            }
        }
    }

    fn check_programs(&mut self, rule: &Rule, schema: &Schema, scope: Scope, at: &Trail<'_>) {
        let occurrences = scope.occurrences.unwrap_or_else(|| max_occurrences(schema));
        let program = rule.program(schema);
        self.check_program(program, "rule", occurrences, at);
        let Ok(program) = program else { return };
        if scope.is_in_list && program.uses_old_self() {
            let detail = "oldSelf cannot be used on the uncorrelatable portion of the schema";
            self.found.push(Violation::invalid(
                &at.key("rule"),
                rule.rule.as_str(),
                format!("{detail} within a list's items"),
            ));
        }
        if let Some(program) = rule.message_program(schema) {
            self.check_program(program, "messageExpression", 1, at);
        }
    }

    fn check_program(
        &mut self,
        program: &Result<RuleProgram, CompileError>,
        field: &str,
        occurrences: u64,
        at: &Trail<'_>,
    ) {
        let at = at.key(field);
        match program {
            Err(error) => {
                let is_in_message = field == "messageExpression" && error.position.is_some();
                let prefix = if is_in_message {
                    "messageExpression "
                } else {
                    ""
                };
                self.found.push(Violation {
                    suggestion: error.suggestion.clone(),
                    ..Violation::new(&at, Reason::Invalid, format!("{prefix}{error}"))
                });
            }
            Ok(program) => {
                let estimate = program.estimated_cost().saturating_mul(occurrences);
                self.total_estimate = self.total_estimate.saturating_add(estimate);
                if estimate > MAX_RULE_ESTIMATE {
                    self.found.push(over_budget(
                        &format!("estimated {field} cost"),
                        MAX_RULE_ESTIMATE,
                        &at,
                    ));
                }
            }
        }
    }
}

fn over_budget(what: &str, budget: u64, at: &Trail<'_>) -> Violation {
    let advice = "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
    Violation::new(
        at,
        Reason::Forbidden,
        format!("{what} exceeds budget of {budget} ({advice})"),
    )
}
