//! A path, an object and a value: for the paths of suites, and the `fieldPath` of a CEL rule.

#![no_main]

use capiwasm_fuzz::{fields, parts, shown};
use capiwasm_manifest::{Diagnostic, MAX_DEPTH};
use capiwasm_review::suite::{Found, Query};
use capiwasm_schema::Variable;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [path, object, value] = parts(input);
    let [object, value] =
        [object, value].map(|json| serde_json::from_str(json).unwrap_or_default());
    if let Ok(query) = Query::try_from(path.to_owned()) {
        finds_or_explains(&query, &object);
        finds_what_it_set(&query, &object, &value);
    }
    printed_paths_can_be_pasted(&json!({path: object}));
    rule_blames_its_field(path);
});

fn finds_or_explains(query: &Query, object: &Value) {
    let problem = match query.find(object) {
        Ok(Found::Value(_)) => return,
        Ok(Found::Missing(gap)) => gap.explain(gap.mistake().unwrap_or(Diagnostic::error("none"))),
        Err(problem) => problem,
    };
    shown(&problem);
}

fn finds_what_it_set(query: &Query, before: &Value, value: &Value) {
    let mut after = before.clone();
    if query.set(&mut after, value).is_err() {
        assert_eq!(after, *before);
    } else if value.is_null() {
        assert!(fields(&after).len() < fields(before).len());
    } else if !query.to_string().contains('=') {
        // With `[key=value]`, the new value may change which item is meant.
        assert!(matches!(query.find(&after), Ok(Found::Value(found)) if found == value));
    }
}

fn printed_paths_can_be_pasted(object: &Value) {
    for (path, field) in fields(object) {
        if (1..=MAX_DEPTH).contains(&path.segments().len()) {
            let query = Query::try_from(path.to_string()).unwrap();
            let found = query.find(object);
            assert!(matches!(found, Ok(Found::Value(found)) if std::ptr::eq(found, field)));
        }
    }
}

fn rule_blames_its_field(path: &str) {
    if !path.starts_with(['.', '[']) {
        return;
    }
    let map = |of| json!({"type": "object", "additionalProperties": of});
    let mut schema = map(map(json!({"type": "string"})));
    schema["x-kubernetes-validations"] = json!([{"rule": "false", "fieldPath": path}]);
    let definition = json!({"name": "v", "schema": {"openAPIV3Schema": schema}});
    if let Ok(variable) = Variable::compile(&definition) {
        let violations = variable.validate(&json!({}), None);
        assert_eq!(violations.len(), 1);
        assert!(!violations[0].path.is_root());
    }
}
