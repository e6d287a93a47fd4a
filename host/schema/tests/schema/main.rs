//! The crate against tables computed with Kubernetes itself, and where it has limits or differs.

mod differences;
mod emptied;
mod limits;
mod tables;

use capiwasm_schema::{Variable, Violation};
use serde_json::{Value, json};

fn compile(schema: Value) -> Result<Variable, Vec<Violation>> {
    Variable::compile(&json!({"name": "v", "schema": {"openAPIV3Schema": schema}}))
}

/// A rule below the top of a variable's schema, where its length is not limited.
fn compile_rule(mut schema: Value, rule: &str) -> Result<Variable, Vec<Violation>> {
    schema["x-kubernetes-validations"] = json!([{"rule": rule, "message": "no"}]);
    compile(json!({"type": "object", "properties": {"a": schema}}))
}

/// What is said of a rule that needs no input, at compile time or else at run time.
fn verdict(rule: &str) -> Vec<Violation> {
    compile_rule(json!({"type": "integer"}), rule).map_or_else(
        |refusal| refusal,
        |variable| variable.validate(&json!({"a": 1}), None),
    )
}

#[track_caller]
fn assert_says(found: &[Violation], words: &str) {
    assert!(
        matches!(found, [only] if only.to_string().contains(words)),
        "wanted {words:?} in {found:#?}"
    );
}
