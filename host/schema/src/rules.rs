//! Runs a schema's `x-kubernetes-validations` over a value.

mod field_path;

use std::sync::OnceLock;

use capiwasm_cel::{self as cel, Budget, CompileError, Failure, RuleField, RuleProgram};
use serde::Deserialize;
use serde_json::Value;

use crate::correlate::{OldItems, unchanged};
use crate::path::Trail;
use crate::schema::Schema;
use crate::{Reason, Violation};

pub(crate) use field_path::resolve as resolve_field_path;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rule {
    pub rule: String,
    pub message: String,
    pub message_expression: String,
    pub reason: String,
    pub field_path: String,
    optional_old_self: bool,
    #[serde(skip)]
    program: OnceLock<Result<RuleProgram, CompileError>>,
    #[serde(skip)]
    message_program: OnceLock<Result<RuleProgram, CompileError>>,
}

impl Rule {
    /// The rule, compiled for `owner`, which is the schema that holds it.
    pub(crate) fn program(&self, owner: &Schema) -> &Result<RuleProgram, CompileError> {
        self.program.get_or_init(|| {
            RuleProgram::compile(&self.rule, owner, self.optional_old_self, RuleField::Rule)
        })
    }

    pub(crate) fn message_program(
        &self,
        owner: &Schema,
    ) -> Option<&Result<RuleProgram, CompileError>> {
        if self.message_expression.is_empty() {
            return None;
        }
        Some(self.message_program.get_or_init(|| {
            let field = RuleField::MessageExpression;
            RuleProgram::compile(
                &self.message_expression,
                owner,
                self.optional_old_self,
                field,
            )
        }))
    }

    /// How errors refer to the rule.
    fn label(&self) -> &str {
        if self.message.is_empty() {
            self.rule.trim()
        } else {
            self.message.trim()
        }
    }
}

/// Whether a rule without `oldSelf` is forgiven for a value that has not changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ratchet {
    On,
    Off,
}

pub(crate) fn validate(
    schema: &Schema,
    value: &Value,
    old: Option<&Value>,
    ratchet: Ratchet,
) -> Vec<Violation> {
    let mut run = Run {
        found: Vec::new(),
        budget: Budget::default(),
        ratchet,
        stopped: false,
    };
    run.walk(Place { schema, value, old }, None, &Trail::Root);
    run.found
}

#[derive(Clone, Copy)]
struct Place<'a> {
    schema: &'a Schema,
    value: &'a Value,
    old: Option<&'a Value>,
}

/// The nearest place with an old value. Its being unchanged forgives all below it.
struct Anchor<'a> {
    place: Place<'a>,
    is_unchanged: std::cell::OnceCell<bool>,
}

impl Anchor<'_> {
    fn forgives(&self) -> bool {
        let Place { schema, value, old } = self.place;
        *self
            .is_unchanged
            .get_or_init(|| old.is_some_and(|old| unchanged(schema, value, old)))
    }
}

struct Run {
    found: Vec<Violation>,
    budget: Budget,
    ratchet: Ratchet,
    stopped: bool,
}

impl Run {
    fn walk(&mut self, place: Place<'_>, anchor: Option<&Anchor<'_>>, at: &Trail<'_>) {
        let Place { schema, value, old } = place;
        if self.stopped || value.is_null() || !schema.has_rules() {
            return;
        }
        let here = Anchor {
            place,
            is_unchanged: Default::default(),
        };
        let anchor = if old.is_some() && self.ratchet == Ratchet::On {
            Some(&here)
        } else {
            anchor
        };
        if !schema.rules.is_empty() {
            self.run_rules(place, anchor, at);
        }
        match (value, &schema.items) {
            (Value::Object(members), _) => {
                for (key, value) in members {
                    // The API server skips all rules within a property that CEL has no type for.

                    if let Some(member) = schema.member(key)
                        && schema
                            .properties
                            .get(key)
                            .is_none_or(|property| cel::has_type(property))
                    {
                        let old = old.and_then(|old| old.get(key));
                        self.walk(
                            Place {
                                schema: member,
                                value,
                                old,
                            },
                            anchor,
                            &at.key(key),
                        );
                    }
                }
            }
            (Value::Array(items), Some(item_schema)) => {
                let old = OldItems::new(schema, old);
                for (index, value) in items.iter().enumerate() {
                    self.walk(
                        Place {
                            schema: item_schema,
                            value,
                            old: old.get(value),
                        },
                        anchor,
                        &at.index(index),
                    );
                }
            }
            _ => {}
        }
    }

    fn run_rules(&mut self, place: Place<'_>, anchor: Option<&Anchor<'_>>, at: &Trail<'_>) {
        let Place { schema, value, old } = place;
        let this = cel::Value::from_shaped(schema, value);
        let old = old
            .filter(|old| !old.is_null())
            .map(|old| cel::Value::from_shaped(schema, old));
        for rule in schema
            .rules
            .iter()
            .filter(|rule| !rule.rule.trim().is_empty())
        {
            let program = match rule.program(schema) {
                Ok(program) => program,
                Err(error) => {
                    let detail = format!("rule compile error: {error}");
                    self.found
                        .push(Violation::new(at, Reason::Unchecked, detail));
                    continue;
                }
            };
            let old_self = if rule.optional_old_self {
                Some(cel::Value::optional(old.clone()))
            } else {
                old.clone()
            };
            // A transition rule runs only where there is an old value.
            if program.uses_old_self() && old_self.is_none() {
                continue;
            }
            match program.run(&this, old_self.as_ref(), &mut self.budget) {
                Ok(cel::Value::Bool(true)) => {}
                Ok(_) if !program.uses_old_self() && anchor.is_some_and(Anchor::forgives) => {}
                Ok(_) => {
                    let message = self.message(rule, schema, &this, old.as_ref());
                    self.found.push(broken(rule, place, message, at));
                }
                Err(failure) => {
                    self.stopped = matches!(failure, Failure::Limit(_));
                    self.found.push(failed(rule, schema, failure, at));
                    if self.stopped {
                        return;
                    }
                }
            }
        }
    }

    /// A `messageExpression` that fails, or gives no short line of text, yields to `message`.
    fn message(
        &mut self,
        rule: &Rule,
        schema: &Schema,
        this: &cel::Value,
        old: Option<&cel::Value>,
    ) -> String {
        const MAX_BYTES: usize = 5 << 10;
        if let Some(Ok(program)) = rule.message_program(schema)
            && let Ok(cel::Value::String(text)) = program.run(this, old, &mut self.budget)
            && (1..=MAX_BYTES).contains(&text.trim().len())
            && !text.trim().contains('\n')
        {
            return text.trim().to_owned();
        }
        let prefix = if rule.message.is_empty() {
            "failed rule: "
        } else {
            ""
        };
        format!("{prefix}{}", rule.label())
    }
}

/// The violation for a rule that gave `false`.
fn broken(
    rule: &Rule,
    Place { schema, value, .. }: Place<'_>,
    message: String,
    at: &Trail<'_>,
) -> Violation {
    let mut violation = match rule.reason.as_str() {
        "FieldValueRequired" => Violation::new(at, Reason::Required, message),
        "FieldValueForbidden" => Violation::new(at, Reason::Forbidden, message),
        "FieldValueDuplicate" => Violation::new(at, Reason::Duplicate, ""),
        _ => Violation::new(at, Reason::Invalid, message),
    };
    if matches!(violation.reason, Reason::Invalid | Reason::Duplicate)
        && !value.is_object()
        && !value.is_array()
    {
        violation = violation.of(value);
    }
    for segment in resolve_field_path(&rule.field_path, schema).unwrap_or_default() {
        violation.path.push(segment);
    }
    violation
}

/// The violation for a rule that gave no answer.
fn failed(rule: &Rule, schema: &Schema, failure: Failure, at: &Trail<'_>) -> Violation {
    let label = rule.label();
    match failure {
        Failure::Error(error) => {
            let detail = if error.starts_with("no such overload") {
                format!(
                    "'{error}': call arguments did not match a supported operator, function or macro signature for rule: {label}"
                )
            } else {
                format!("{error} evaluating rule: {label}")
            };
            // The API server shows the type here, in place of the value.
            Violation::invalid(at, schema.r#type.as_str(), detail)
        }
        Failure::Unsupported(what) => Violation::new(
            at,
            Reason::Unchecked,
            format!("capiwasm does not support {what}, in rule: {label}"),
        ),
        Failure::Limit(limit) => Violation::new(
            at,
            Reason::Unchecked,
            format!("{limit}, so no further rules were run, in rule: {label}"),
        ),
    }
}
