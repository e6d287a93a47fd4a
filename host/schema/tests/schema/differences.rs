//! What the tables cannot show: what we add to Kubernetes' answers, and where we differ from it.

use capiwasm_manifest::FieldPath;
use capiwasm_schema::{CrdSchema, Reason, Variable, as_printed};
use serde_json::{Value, json};

use super::{assert_says, compile, compile_rule, verdict};

fn check_resource(spec_schema: Value, spec: Value) -> Vec<capiwasm_schema::Violation> {
    let schema =
        CrdSchema::compile(&json!({"type": "object", "properties": {"spec": spec_schema}}))
            .unwrap();
    schema.validate(
        &json!({"apiVersion": "v1", "kind": "A", "spec": spec}),
        None,
    )
}

#[test]
fn a_violation_has_the_path_and_the_value_of_the_part_at_fault() {
    let item = json!({"type": "string", "enum": ["north", "south"], "not": {"enum": ["south"]}});
    assert_says(
        &compile(item).unwrap_err(),
        "schema.openAPIV3Schema.enum[1]: Invalid value",
    );
    let list = json!({"type": "array", "items": {"type": "string", "enum": ["north"]}});
    let variable = compile(json!({"type": "object", "additionalProperties": list})).unwrap();
    let found = variable.validate(&json!({"a.b": ["nroth"], "secret": []}), None);
    assert_eq!(found[0].path, FieldPath::keys(["a.b"]).index(0));
    assert_eq!(
        found[0].message(),
        r#"Unsupported value: "nroth": supported values: "north""#
    );
    assert_eq!(found[0].suggestion.as_deref(), Some("north"));
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    let pool = json!({"type": "object", "properties": {"max": {"type": "integer"}}});
    let unknown = compile(pool.clone())
        .unwrap()
        .validate(&json!({"mxa": 1}), None);
    assert_says(&unknown, "mxa: Invalid value: failed validation");
    let in_rule = compile_rule(pool, "self.maxx > 0").unwrap_err();
    let suggestions = [unknown, in_rule, verdict("'a'.startswith('a')")]
        .map(|found| found[0].suggestion.clone().unwrap());
    assert_eq!(suggestions, ["max", "max", "startsWith"]);
}

#[test]
fn definitions_are_compared_without_unknown_keys_and_empty_values() {
    let plain = json!({"name": "v", "deprecatedV1Beta1Metadata": {"labels": {"a": "b"}}, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let schema = json!({"type": "object", "nullable": true, "uniqueItems": false, "properties": {}, "default": null});
    let noisy = json!({"name": "v", "required": false, "metadata": {"labels": {"a": "b"}}, "schema": {"openAPIV3Schema": schema}});
    let variable = Variable::compile(&noisy).unwrap();
    assert_eq!(variable.canonical(), &plain);
    assert_eq!(
        variable
            .ignored()
            .iter()
            .map(as_printed)
            .collect::<Vec<_>>(),
        ["schema.openAPIV3Schema.nullable"]
    );

    for kept in [
        json!({"type": "boolean", "default": false}),
        json!({"type": "integer", "minimum": 0, "description": "a"}),
    ] {
        assert_eq!(
            compile(kept.clone()).unwrap().canonical()["schema"]["openAPIV3Schema"],
            kept
        );
    }
}

#[test]
fn only_a_class_gives_a_top_level_rule_a_default_reason() {
    let agree = |rule: Value| {
        let definition = json!({"name": "v", "schema": {"openAPIV3Schema": {"type": "string", "x-kubernetes-validations": [rule]}}});
        Variable::compile(&definition).unwrap().canonical()
            == Variable::compile_discovered(&definition)
                .unwrap()
                .canonical()
    };
    assert!(!agree(json!({"rule": "true"})));
    assert!(agree(
        json!({"rule": "true", "reason": "FieldValueInvalid"})
    ));
}

#[test]
fn what_cel_lacks_here_is_named_and_never_passes() {
    let lacking = [
        (
            "timestamp(0).getHours('Europe/Paris') == 1",
            "the time zone \"Europe/Paris\"",
        ),
        ("'%e'.format([1.0]) != ''", "%e of this double in format()"),
        (
            "'%f'.format([1234.5]) != ''",
            "%f of this double in format()",
        ),
        ("'%x'.format(['a']) != ''", "%x of this string in format()"),
        ("'%b'.format([true]) != ''", "%b of this bool in format()"),
        (
            "'%.256f'.format([1.0]) != ''",
            "a precision above 255 in format()",
        ),
        (
            "sign(quantity('0.1111111111111111111111111111111111111111')) == 1",
            "a quantity above 1e29, or with more than 38 digits",
        ),
        (
            "'%s'.format([[b'a']]) != ''",
            "%s of a list or map of bytes in format()",
        ),
        ("sign(quantity('1e30')) == 1", "a quantity above 1e29"),
        (
            "double('0x1' + 'p2') == 4.0",
            "double() of a hexadecimal number",
        ),
        ("'a'.find('(a*)*') == 'a'", "this use of a pattern"),
        ("{1.5: 1}.size() == 1", "a map key of type double"),
    ];
    for (rule, name) in lacking {
        let found = verdict(&format!("{rule} || true"));
        assert_says(
            &found,
            &format!("Cannot be checked: capiwasm does not support {name}"),
        );
    }
    let item = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let list = json!({
        "type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        "x-kubernetes-validations": [{"rule": "self + self == self"}],
    });
    assert_says(
        &check_resource(list, json!([])),
        "does not support `+` on a list",
    );
}

#[test]
fn a_message_expression_without_an_answer_here_yields_to_the_message() {
    for expression in ["'%e'.format([1.0])", "string(size(lists.range(2000000)))"] {
        let rule = json!({"rule": "false", "message": "plain", "messageExpression": expression});
        let variable =
            compile(json!({"type": "integer", "x-kubernetes-validations": [rule]})).unwrap();
        assert_says(
            &variable.validate(&json!(1), None),
            "Invalid value: 1: plain",
        );
    }
}

#[test]
fn only_the_first_mistake_in_a_rule_is_reported() {
    assert_says(&verdict("first && second"), "'first'");
}

#[test]
fn a_map_is_walked_in_key_order() {
    assert_eq!(verdict("{'b': 1, 'a': 2}.map(key, key) == ['a', 'b']"), []);
}

#[test]
fn a_crds_faulty_pattern_or_rule_is_met_only_by_a_value_and_then_never_passes() {
    let faulty = [
        json!({"type": "string", "not": {"pattern": "("}}),
        json!({"type": "string", "x-kubernetes-validations": [{"rule": "self."}]}),
    ];
    for schema in faulty {
        let spec = json!({"type": "object", "properties": {"a": schema}});
        assert_eq!(check_resource(spec.clone(), json!({})), []);
        assert_eq!(
            check_resource(spec, json!({"a": "x"}))[0].reason,
            Reason::Unchecked
        );
    }
}

#[test]
fn of_metadata_only_unknown_fields_labels_and_annotations_are_checked() {
    let schema = CrdSchema::compile(&json!({"type": "object"})).unwrap();
    let mut object = json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "No Name", "label": {}, "labels": {"a": 1}}});
    assert_eq!(
        schema
            .prune(&mut object)
            .iter()
            .map(as_printed)
            .collect::<Vec<_>>(),
        ["metadata.label"]
    );
    assert_says(
        &schema.validate(&object, None),
        "metadata.labels.a: Invalid value: 1: must be a string",
    );
}
