//! Kubernetes' ValidatingAdmissionPolicy. It follows `validator.go` and `dispatcher.go` of
//! k8s.io/apiserver's `pkg/admission/plugin/policy/validating`.

mod expression;
mod field;
mod matching;
mod read;
mod request;

use std::collections::HashSet;

use capiwasm_cel::{self as cel, Environment, Failure, Run};
use capiwasm_manifest::{FieldPath, Location};
use capiwasm_protocol::Level;
use serde_json::Value;

use crate::{Object, Write};
use expression::Expression;
use matching::{Match, Matcher};

/// `MaxEvaluatedMessageExpressionSizeBytes`.
const MAX_MESSAGE_BYTES: usize = 5 << 10;

/// A compiled ValidatingAdmissionPolicy, with the Bindings that its file has for it.
pub struct AdmissionPolicy {
    /// Its `metadata.name`.
    pub name: String,
    /// Where that is written.
    pub location: Location,
    /// Whether it is annotated as [overridable](crate::OVERRIDABLE).
    pub is_overridable: bool,
    /// Its `spec`, and then those of its Bindings.
    pub specs: Vec<Value>,
    matcher: Matcher,
    bindings: Vec<Binding>,
    ignores_errors: bool,
    environment: Environment,
    conditions: Vec<Expression>,
    validations: Vec<Validation>,
    audit_annotations: Vec<Expression>,
    reads: Reads,
}

struct Binding {
    matcher: Matcher,
    level: Level,
}

struct Validation {
    expression: Expression,
    /// Its `message`, or else Kubernetes' words for one that has none.
    message: String,
    message_expression: Option<Expression>,
}

/// The variables that any of a policy's expressions name. The others are not worth converting.
struct Reads {
    object: bool,
    old_object: bool,
    request: bool,
}

/// One reason for which Kubernetes would deny a write, or warn of it.
#[derive(Clone, Debug)]
pub struct Breach {
    /// `Error` if a Binding denies, or there is no Binding.
    pub level: Level,
    /// Kubernetes' message.
    pub message: String,
    /// If the message may quote a value, what can be said without one.
    pub without_values: Option<String>,
    /// Whether the policy could not be evaluated.
    pub is_failure: bool,
    /// The part of the policy that reported it.
    pub location: Location,
    validation: Option<usize>,
}

impl AdmissionPolicy {
    /// Whether a write is one that the policy is about, its `matchConditions` aside.
    pub fn matches(&self, write: &Write) -> bool {
        !matches!(self.matcher.matches(write), Match::No)
    }

    /// Whether a rule of it names this group and resource, whatever else the rule asks for.
    pub fn names(&self, group: &str, resource: &str) -> bool {
        self.matcher
            .rules
            .iter()
            .any(|rule| rule.names(group, resource))
    }

    /// Whether a rule of it [names](Self::names) the kind of this object. It is cheap, and rules most objects out.
    pub fn names_kind_of(&self, object: &Object) -> bool {
        self.names(object.group, &object.resource)
    }

    /// The places of its rules that name none of these groups and resources.
    pub fn idle_rules(&self, present: &[(&str, String)]) -> Vec<Location> {
        let idle = self.matcher.rules.iter().filter(|rule| {
            !present
                .iter()
                .any(|(group, resource)| rule.names(group, resource))
        });
        idle.map(|rule| rule.location.clone()).collect()
    }

    /// All that is wrong with a write. Kubernetes reports the first of these.
    pub fn check(&self, write: &Write) -> Vec<Breach> {
        let matched = self.matcher.matches(write);
        if matches!(matched, Match::No) {
            return Vec::new();
        }
        let Some(level) = self.level_for(write) else {
            return Vec::new();
        };
        if let Match::InOtherVersion(rule) = matched {
            let Object { kind, version, .. } = write.target;
            let why = format!(
                "the rule is for another API version, and capiwasm has this {kind} only in {version}"
            );
            return vec![Breach {
                without_values: None,
                ..Breach::of_failure(level, why, &rule.location)
            }];
        }
        match self.meets_conditions(write, level) {
            Ok(true) => self.validate(write, level),
            Ok(false) => Vec::new(),
            Err(failure) => vec![failure],
        }
    }

    /// The fields of `object` on which a breach turned, the last one that was read first.
    pub fn fields_behind(&self, write: &Write, breach: &Breach) -> Vec<FieldPath> {
        let Some(validation) = breach.validation.map(|index| &self.validations[index]) else {
            return Vec::new();
        };
        let mut reads = self.run(write).reads(&validation.expression.program);
        // `object` is the environment's first variable.
        reads.retain(|read| read.variable == 0);
        let parents = reads
            .iter()
            .filter_map(|read| Some(read.path.segments().split_last()?.1));
        let mut passed: HashSet<_> = parents.collect();
        let ends = reads
            .iter()
            .rev()
            .filter(|read| passed.insert(read.path.segments()));
        ends.map(|read| read.path.clone()).collect()
    }

    /// Whether the `messageExpression` of a breach gives the same words for another write.
    pub fn says_the_same(&self, breach: &Breach, other: &Write) -> bool {
        let validation = breach.validation.filter(|_| !breach.is_failure);
        let message = validation
            .and_then(|index| self.validations[index].computed_message(&mut self.run(other)));
        message.is_some_and(|message| message == breach.message)
    }

    /// The most serious action of the Bindings that match, or `None` if none does.
    fn level_for(&self, write: &Write) -> Option<Level> {
        if self.bindings.is_empty() {
            return Some(Level::Error);
        }
        let bindings = self.bindings.iter();
        let matching =
            bindings.filter(|binding| !matches!(binding.matcher.matches(write), Match::No));
        matching.map(|binding| binding.level).min()
    }

    fn run(&self, write: &Write) -> Run<'_> {
        let object = write.new.filter(|_| self.reads.object);
        let old_object = write.old.filter(|_| self.reads.old_object);
        let values = [
            object.map(Object::for_cel),
            old_object.map(Object::for_cel),
            self.reads.request.then(|| request::value_of(write)),
        ];
        self.environment
            .run(values.map(|value| value.unwrap_or(cel::Value::Null)))
    }

    /// `Ignore` covers the errors that Kubernetes has too. It may have an answer where we have none.
    fn ignores(&self, failure: &Failure) -> bool {
        self.ignores_errors && matches!(failure, Failure::Error(_))
    }

    /// A condition that is false wins over one that fails.
    fn meets_conditions(&self, write: &Write, level: Level) -> Result<bool, Breach> {
        if self.conditions.is_empty() {
            return Ok(true);
        }
        let mut run = self.run(write);
        let mut failures = Vec::new();
        for condition in &self.conditions {
            match run.eval(&condition.program) {
                Ok(cel::Value::Bool(false)) => return Ok(false),
                Ok(_) => {}
                Err(failure) => failures.push((condition, failure)),
            }
        }
        if failures.iter().all(|(_, failure)| self.ignores(failure)) {
            return Ok(failures.is_empty());
        }
        let mut texts: Vec<_> = failures
            .iter()
            .map(|(condition, failure)| condition.explain(failure))
            .collect();
        let mut seen = HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
        let message = match &texts[..] {
            [only] => only.clone(),
            several => format!("[{}]", several.join(", ")),
        };
        Err(Breach::of_failure(level, message, &failures[0].0.location))
    }

    fn validate(&self, write: &Write, level: Level) -> Vec<Breach> {
        let mut run = self.run(write);
        let mut breaches = Vec::new();
        for (index, validation) in self.validations.iter().enumerate() {
            let expression = &validation.expression;
            let breach = match run.eval(&expression.program) {
                Ok(cel::Value::Bool(true)) => continue,
                Ok(_) => validation.breach(level, &mut run),
                Err(failure) if self.ignores(&failure) => continue,
                Err(failure) => {
                    Breach::of_failure(level, expression.explain(&failure), &expression.location)
                }
            };
            breaches.push(Breach {
                validation: Some(index),
                ..breach
            });
        }
        for annotation in &self.audit_annotations {
            // Its value goes only to the audit log, but its error denies the write.
            if let Err(failure) = self.run(write).eval(&annotation.program)
                && !self.ignores(&failure)
            {
                let message = annotation.explain(&failure);
                breaches.push(Breach::of_failure(
                    Level::Error,
                    message,
                    &annotation.location,
                ));
            }
        }
        breaches
    }
}

impl Validation {
    fn breach(&self, level: Level, run: &mut Run) -> Breach {
        let computed = self.computed_message(run);
        Breach {
            level,
            without_values: computed.is_some().then(|| self.message.clone()),
            message: computed.unwrap_or_else(|| self.message.clone()),
            is_failure: false,
            location: self.expression.location.clone(),
            validation: None,
        }
    }

    /// A `messageExpression` that fails, or gives no short line of text, yields to `message`.
    fn computed_message(&self, run: &mut Run) -> Option<String> {
        let cel::Value::String(text) = run.eval(&self.message_expression.as_ref()?.program).ok()?
        else {
            return None;
        };
        let text = text.trim();
        ((1..=MAX_MESSAGE_BYTES).contains(&text.len()) && !text.contains('\n'))
            .then(|| text.to_owned())
    }
}

impl Breach {
    fn of_failure(level: Level, message: String, location: &Location) -> Self {
        Self {
            level,
            message,
            without_values: Some("an expression resulted in an error".to_owned()),
            is_failure: true,
            location: location.clone(),
            validation: None,
        }
    }
}
