//! From the documents of one file to its policies. What the API server would refuse is refused.

use std::collections::HashSet;

use capiwasm_cel::{Environment, Output, is_reserved};
use capiwasm_gostd::{is_match, names};
use capiwasm_manifest::{Document, Error};
use capiwasm_protocol::Level;

use super::expression::{self, Expression};
use super::field::{Field, Read, needs_a_server};
use super::matching::Matcher;
use super::{AdmissionPolicy, Binding, Reads, Validation};
use crate::OVERRIDABLE;

const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";
const API_VERSIONS: [&str; 2] = [
    "admissionregistration.k8s.io/v1",
    "admissionregistration.k8s.io/v1beta1",
];
const REASONS: [&str; 4] = [
    "Unauthorized",
    "Forbidden",
    "Invalid",
    "RequestEntityTooLarge",
];

impl AdmissionPolicy {
    /// The policies among the documents of one file, each with the Bindings that name it.
    pub fn read_all(documents: &[Document]) -> Result<Vec<Self>, Error> {
        let (bindings, others): (Vec<_>, Vec<_>) = documents
            .iter()
            .partition(|document| document.kind() == BINDING);
        let mut policies = Vec::new();
        let mut problems = Vec::new();
        for document in others {
            match Self::read(&Field::root(document)) {
                Ok(policy) => policies.push(policy),
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() {
            let bound = bindings
                .into_iter()
                .map(|document| bind(&Field::root(document), &mut policies));
            problems.extend(bound.filter_map(Result::err));
        }
        let errors = problems.into_iter().map(Error::unreadable);
        errors.reduce(Error::and).map_or(Ok(policies), Err)
    }

    fn read(root: &Field) -> Read<Self> {
        check_outline(root)?;
        let name = root.get("metadata").get("name");
        let spec = root.get("spec");
        spec.allow_keys(&[
            "paramKind",
            "matchConstraints",
            "matchConditions",
            "variables",
            "validations",
            "auditAnnotations",
            "failurePolicy",
        ])?;
        refuse_parameters(&spec.get("paramKind"))?;
        let matcher = Matcher::read(&spec.get("matchConstraints"))?;
        spec.get("matchConstraints")
            .get("resourceRules")
            .required_items()?;

        let mut environment = expression::environment();
        // Conditions come before the rest of a policy, so they cannot read its variables.
        let conditions = read_conditions(&spec.get("matchConditions"), &environment)?;
        define_variables(&spec.get("variables"), &mut environment)?;
        let audit_annotations =
            read_audit_annotations(&spec.get("auditAnnotations"), &environment)?;
        let written = if audit_annotations.is_empty() {
            spec.get("validations").required_items()?
        } else {
            spec.get("validations").items()?
        };
        let validations = written
            .iter()
            .map(|item| Validation::read(item, &environment));
        let validations = validations.collect::<Read<Vec<_>>>()?;

        let of_validations = validations
            .iter()
            .flat_map(|one| [&one.expression].into_iter().chain(&one.message_expression));
        let all: Vec<_> = of_validations
            .chain(&conditions)
            .chain(&audit_annotations)
            .collect();
        let overridable = root.get("metadata").get("annotations").get(OVERRIDABLE);
        Ok(Self {
            name: name.text()?.to_owned(),
            location: name.location(),
            is_overridable: overridable.choice(&["true", "false"])? == Some("true"),
            specs: vec![spec.value.clone()],
            matcher,
            bindings: Vec::new(),
            ignores_errors: spec.get("failurePolicy").choice(&["Fail", "Ignore"])?
                == Some("Ignore"),
            reads: Reads::of(&all),
            environment,
            conditions,
            validations,
            audit_annotations,
        })
    }
}

impl Reads {
    fn of(expressions: &[&Expression]) -> Self {
        let is_read = |variable| expressions.iter().any(|one| one.program.reads(variable));
        Self {
            object: is_read("object"),
            old_object: is_read("oldObject"),
            request: is_read("request"),
        }
    }
}

impl Validation {
    fn read(field: &Field, environment: &Environment) -> Read<Self> {
        field.allow_keys(&["expression", "message", "messageExpression", "reason"])?;
        field.get("reason").choice(&REASONS)?;
        let written = field.get("expression");
        let expression = Expression::compile(&written, environment, Output::Bool)?;
        let message = match field.get("message").text()?.trim() {
            "" => format!("failed expression: {}", written.text()?.trim()),
            lines if lines.contains(['\n', '\r']) => {
                return Err(field.get("message").error("a message must be one line"));
            }
            line => line.to_owned(),
        };
        let computed = field.get("messageExpression");
        let message_expression = match computed.text()? {
            "" => None,
            _ => Some(Expression::compile(&computed, environment, Output::Text)?),
        };
        Ok(Self {
            expression,
            message,
            message_expression,
        })
    }
}

fn check_outline(root: &Field) -> Read<()> {
    root.get("kind").choice(&[POLICY, BINDING])?;
    root.get("apiVersion").choice(&API_VERSIONS)?;
    root.allow_keys(&["apiVersion", "kind", "metadata", "spec", "status"])?;
    let name = root.get("metadata").get("name");
    let faults = names::dns1123_subdomain(name.required_text()?);
    faults
        .first()
        .map_or(Ok(()), |fault| Err(name.error(fault)))
}

fn refuse_parameters(field: &Field) -> Read<()> {
    if field.is_set() {
        return Err(needs_a_server(field, "a parameter object")
            .help("write the values in the policy's `variables`"));
    }
    Ok(())
}

/// The items of a list, each with its value of `key`, which no other item may have.
fn named_items<'a>(
    list: &Field<'a>,
    key: &str,
    expression: &str,
) -> Read<Vec<(&'a str, Field<'a>)>> {
    let mut seen = HashSet::new();
    let mut named = Vec::new();
    for item in list.items()? {
        item.allow_keys(&[key, expression])?;
        let name = item.get(key).required_text()?;
        if let Some(fault) = names::qualified_name(name).first() {
            return Err(item.get(key).error(fault));
        }
        if !seen.insert(name) {
            return Err(item.get(key).error(format_args!("{name:?} is used twice")));
        }
        named.push((name, item));
    }
    Ok(named)
}

fn read_conditions(list: &Field, environment: &Environment) -> Read<Vec<Expression>> {
    let items = named_items(list, "name", "expression")?.into_iter();
    items
        .map(|(_, item)| Expression::compile(&item.get("expression"), environment, Output::Bool))
        .collect()
}

fn read_audit_annotations(list: &Field, environment: &Environment) -> Read<Vec<Expression>> {
    let items = named_items(list, "key", "valueExpression")?.into_iter();
    items
        .map(|(_, item)| {
            Expression::compile(
                &item.get("valueExpression"),
                environment,
                Output::TextOrNull,
            )
        })
        .collect()
}

fn define_variables(list: &Field, environment: &mut Environment) -> Read<()> {
    for item in list.items()? {
        item.allow_keys(&["name", "expression"])?;
        let name = item.get("name").required_text()?;
        if !is_match!("^[_a-zA-Z][_a-zA-Z0-9]*$", name) || is_reserved(name) {
            return Err(item
                .get("name")
                .error("a variable's name must be a CEL identifier"));
        }
        expression::define(environment, name, &item.get("expression"))?;
    }
    Ok(())
}

fn bind(root: &Field, policies: &mut [AdmissionPolicy]) -> Read<()> {
    check_outline(root)?;
    let spec = root.get("spec");
    spec.allow_keys(&[
        "policyName",
        "paramRef",
        "matchResources",
        "validationActions",
    ])?;
    refuse_parameters(&spec.get("paramRef"))?;
    let name = spec.get("policyName").required_text()?;
    let Some(position) = policies.iter().position(|policy| policy.name == name) else {
        let problem = spec
            .get("policyName")
            .error(format_args!("this file has no policy {name:?}"));
        return Err(problem
            .help("put a Binding in the file of its policy")
            .suggest(name, policies.iter().map(|policy| &policy.name)));
    };
    let written = spec.get("validationActions");
    let mut actions = Vec::new();
    for action in written.required_items()? {
        actions.extend(action.choice(&["Deny", "Warn", "Audit"])?);
    }
    let denies = actions.contains(&"Deny");
    if denies && actions.contains(&"Warn") {
        return Err(written.error("Deny and Warn cannot be used together"));
    }
    let policy = &mut policies[position];
    policy.specs.push(spec.value.clone());
    policy.bindings.push(Binding {
        matcher: Matcher::read(&spec.get("matchResources"))?,
        level: if denies { Level::Error } else { Level::Warning },
    });
    Ok(())
}
