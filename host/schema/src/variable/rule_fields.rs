//! The checks of an `x-kubernetes-validations` entry that need no compiler.
//!
//! See `validateSchema` in Cluster API.

use crate::path::Trail;
use crate::rules::{self, Rule};
use crate::schema::Schema;
use crate::{Reason, Violation};

const REASONS: [&str; 4] = [
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];
const MAX_MESSAGE_BYTES: usize = 2048;

/// `schema` is the one that has the rule.
pub(super) fn check(rule: &Rule, schema: &Schema, at: &Trail<'_>) -> Vec<Violation> {
    let mut found = Vec::from_iter(check_rule_and_message(rule, at));
    if is_only_blanks(&rule.message_expression) {
        let detail = "messageExpression must be non-empty if specified";
        found.push(Violation::new(
            &at.key("messageExpression"),
            Reason::Required,
            detail,
        ));
    }
    if !rule.reason.is_empty() && !REASONS.contains(&rule.reason.as_str()) {
        let reason = rule.reason.as_str().into();
        found.push(Violation::not_supported(
            &at.key("reason"),
            &reason,
            &REASONS,
        ));
    }
    let (path, at) = (rule.field_path.as_str(), at.key("fieldPath"));
    if path.contains(['\n', '\r']) {
        found.push(Violation::invalid(
            &at,
            path,
            "fieldPath must not contain line breaks",
        ));
    }
    if let Err(error) = rules::resolve_field_path(path, schema) {
        found.push(Violation::invalid(
            &at,
            path,
            format!("fieldPath must be a valid path: {error}"),
        ));
    }
    found
}

/// The first error only. A message ends up on one line of a status, and so does a rule that has none.
fn check_rule_and_message(rule: &Rule, at: &Trail<'_>) -> Option<Violation> {
    let (message, message_at) = (rule.message.as_str(), at.key("message"));
    Some(if rule.rule.trim().is_empty() {
        Violation::new(&at.key("rule"), Reason::Required, "rule is not specified")
    } else if is_only_blanks(message) {
        Violation::invalid(
            &message_at,
            message,
            "message must be non-empty if specified",
        )
    } else if message.len() > MAX_MESSAGE_BYTES {
        let detail =
            format!("message must have a maximum length of {MAX_MESSAGE_BYTES} characters");
        Violation::new(&message_at, Reason::Invalid, detail)
    } else if has_line_breaks(message) {
        Violation::invalid(&message_at, message, "message must not contain line breaks")
    } else if has_line_breaks(&rule.rule) && message.is_empty() {
        Violation::new(
            &message_at,
            Reason::Required,
            "message must be specified if rule contains line breaks",
        )
    } else {
        return None;
    })
}

/// A break at either end does not count, since YAML's block scalars leave one.
fn has_line_breaks(text: &str) -> bool {
    text.trim().contains(['\n', '\r'])
}

fn is_only_blanks(text: &str) -> bool {
    !text.is_empty() && text.trim().is_empty()
}
