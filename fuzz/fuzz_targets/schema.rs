//! A schema, a value and an old value, in JSON. Any other text is a CEL rule.

#![no_main]

use std::sync::LazyLock;

use capiwasm_fuzz::parts;
use capiwasm_schema::{CrdSchema, Reason, Variable, Violation};
use serde_json::{Value, json};

/// The schema and the value that rules are tried on.
static SUBJECT: LazyLock<[Value; 2]> = LazyLock::new(|| {
    let [schema, value] = parts(include_str!("../seeds/schema/every-type"));
    [schema, value].map(|json| serde_json::from_str(json).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    match parts(input).map(|json| serde_json::from_str(json).ok()) {
        [Some(schema @ Value::Object(_)), value, old] => {
            let value = value.unwrap_or_default();
            as_variable(&schema, value.clone(), old.as_ref());
            as_resource(&schema, value, old);
        }
        _ => rule_and_its_negation_disagree(input),
    }
});

fn variable(schema: &Value) -> Result<Variable, Vec<Violation>> {
    Variable::compile(&json!({"name": "v", "schema": {"openAPIV3Schema": schema}}))
}

fn as_variable(schema: &Value, mut value: Value, old: Option<&Value>) {
    let variable = match variable(schema) {
        Ok(variable) => variable,
        Err(violations) => return assert!(!violations.is_empty()),
    };
    let again = Variable::compile(variable.canonical()).unwrap();
    assert_eq!(again.canonical(), variable.canonical());
    assert!(again.ignored().is_empty());

    variable.apply_defaults(&mut value);
    let mut twice = value.clone();
    variable.apply_defaults(&mut twice);
    assert_eq!(twice, value);
    assert_eq!(variable.validate(&value, old), again.validate(&value, old));
}

fn as_resource(spec: &Value, value: Value, old: Option<Value>) {
    let Ok(schema) = CrdSchema::compile(&json!({"type": "object", "properties": {"spec": spec}}))
    else {
        return;
    };
    let stored = |spec| {
        let mut object =
            json!({"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec});
        schema.prune(&mut object);
        assert!(schema.prune(&mut object).is_empty());
        schema.apply_defaults(&mut object);
        object
    };
    let object = stored(value);
    for violation in schema.validate(&object, old.map(stored).as_ref()) {
        assert!(!violation.to_string().is_empty());
    }
}

fn rule_and_its_negation_disagree(rule: &str) {
    let [schema, value] = &*SUBJECT;
    let verdict = |rule: &str| {
        let mut schema = schema.clone();
        schema["x-kubernetes-validations"] = json!([{"rule": rule, "message": "it is false"}]);
        match &variable(&schema).ok()?.validate(value, Some(value))[..] {
            [] => Some(true),
            [only] if only.reason == Reason::Invalid && only.detail == "it is false" => Some(false),
            _ => None,
        }
    };
    if let Some(holds) = verdict(rule) {
        assert_ne!(verdict(&format!("!({rule}\n)")), Some(holds));
    }
}
