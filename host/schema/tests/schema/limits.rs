//! Each limit from both sides, and input that must not panic.

use capiwasm_schema::{CrdSchema, Reason, Variable};
use serde_json::{Value, json};

use super::{assert_says, compile, compile_rule, verdict};

fn nested(levels: usize, innermost: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..levels).fold(innermost, |inner, _| wrap(inner))
}

#[test]
fn compiled_schemas_can_be_shared_between_threads() {
    let variable = compile_rule(json!({"type": "integer"}), "self < 2").unwrap();
    let schema = CrdSchema::compile(&json!({"type": "object", "required": ["spec"]})).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_says(
                &variable.validate(&json!({"a": 2}), None),
                "a: Invalid value: 2: no",
            )
        });
        scope.spawn(|| {
            assert_says(
                &schema.validate(&json!({"apiVersion": "v1", "kind": "A"}), None),
                "spec: Required",
            )
        });
    });
}

#[test]
fn values_and_schemas_nest_128_levels() {
    let open = compile(json!({"x-kubernetes-preserve-unknown-fields": true})).unwrap();
    let value = |levels| nested(levels, json!(1), |inner| json!([inner]));
    assert_eq!(open.validate(&value(128), None), []);
    assert_says(&open.validate(&value(129), None), "more than 128 levels");

    let schema = |levels| {
        nested(
            levels,
            json!({"type": "integer"}),
            |inner| json!({"type": "array", "items": inner}),
        )
    };
    assert_eq!(
        compile(schema(125)).unwrap().validate(&value(125), None),
        []
    );
    assert_says(&compile(schema(126)).unwrap_err(), "more than 128 levels");
}

#[test]
fn a_default_grows_to_100_000_values() {
    let doubling = |levels| {
        nested(
            levels,
            json!({"type": "integer", "default": 1}),
            |inner| json!({"type": "array", "default": [{}, {}], "items": {"type": "object", "properties": {"a": inner}}}),
        )
    };
    assert_eq!(
        compile(doubling(14))
            .unwrap()
            .default_value()
            .unwrap()
            .to_string()
            .matches('1')
            .count(),
        1 << 14
    );
    for levels in [15, 40] {
        assert_says(
            &compile(doubling(levels)).unwrap_err(),
            "more than 100000 values",
        );
    }
}

#[test]
fn expressions_nest_250_levels() {
    let shapes = [
        ("(", ")"),
        ("dyn(", ")"),
        ("", " + 0"),
        ("[", "][0]"),
        ("false ? 0 : ", ""),
    ];
    for (before, after) in shapes {
        let rule = |levels| format!("({}1{}) == 1", before.repeat(levels), after.repeat(levels));
        assert_eq!(verdict(&rule(120)), [], "{before}{after}");
        assert_says(&verdict(&rule(5000)), "recursion limit exceeded: 250");
    }
    assert_eq!(verdict(&["self == 1"; 5000].join(" && ")), []);
}

#[test]
fn an_expression_has_100_000_characters() {
    let rule = |length: usize| format!("'{}'!=''", "é".repeat(length - 6));
    assert_eq!(verdict(&rule(100_000)), []);
    assert_says(&verdict(&rule(100_001)), "longer than 100000 characters");
}

#[test]
fn a_rule_that_runs_long_or_grows_large_is_stopped() {
    assert_eq!(
        verdict("lists.range(100).all(a, lists.range(100).all(b, a + b >= 0))"),
        []
    );
    let doubled =
        |seed: &str, step: &str| format!("[{seed}]{}", format!(".map(x, {step})").repeat(60));
    let greedy = [
        "lists.range(2000).all(a, lists.range(2000).all(b, true)) || true".to_owned(),
        "lists.range(9223372036854775807) == []".to_owned(),
        doubled("'ab'", "x + x") + " == []",
        doubled("'ab'", "x.replace('', x)") + " == []",
        doubled("[1]", "x + x") + " == []",
        doubled("dyn(1)", "dyn([x, x])") + ".all(x, x == x)",
        doubled("dyn(1)", "dyn([x, x])") + ".flatten(99) == []",
        format!("'%s'.format({}) == ''", doubled("dyn(1)", "dyn([x, x])")),
    ];
    for rule in greedy {
        let found = verdict(&rule);
        assert_says(&found, "cost limit of 1000000 for one rule");
        assert_eq!(found[0].reason, Reason::Unchecked);
    }
    assert_says(
        &verdict(&(doubled("1", "{x: x}") + " == []")),
        "more than 250 parts",
    );
    assert_says(
        &verdict(&(doubled("dyn(1)", "dyn([[[[[x]]]]])") + " == []")),
        "more than 250 levels",
    );
}

#[test]
fn the_rules_for_one_value_share_a_budget() {
    let item = json!({"type": "string", "x-kubernetes-validations": [{"rule": "lists.range(90).all(i, size(self) > i)"}]});
    let variable = compile(json!({"type": "array", "maxItems": 20, "items": item})).unwrap();
    let value = |count| json!(vec!["a".repeat(100_000); count]);
    assert_eq!(variable.validate(&value(10), None), []);
    assert_says(
        &variable.validate(&value(12), None),
        "cost limit of 10000000 for all rules",
    );
}

#[test]
fn the_top_of_a_variables_schema_has_the_sizes_of_the_cluster_class_crd() {
    let options = |count: usize| json!({"type": "integer", "enum": (0..count).collect::<Vec<_>>()});
    assert!(compile(options(100)).is_ok());
    assert_says(&compile(options(101)).unwrap_err(), "enum: Too many: 101");
    assert!(compile(json!({"type": "array", "items": options(101)})).is_ok());
    let twice = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "true"}, {"rule": "true"}]});
    assert_says(&compile(twice).unwrap_err(), "Duplicate value");
}

#[test]
fn what_is_no_definition_is_refused() {
    for definition in [
        json!(null),
        json!([]),
        json!("a"),
        json!({"name": "v"}),
        json!({"name": 1}),
        json!({"schema": {}}),
    ] {
        assert!(Variable::compile(&definition).is_err(), "{definition}");
        assert!(CrdSchema::compile(&definition).is_err(), "{definition}");
    }
}

/// Swaps random characters and pieces between the rules of the table.
#[test]
fn mangled_rules_get_a_verdict_or_a_refusal() {
    let rows: Vec<Value> = include_str!("../tables/rules.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let rules: Vec<Vec<char>> = rows[1..]
        .iter()
        .map(|row| row["rule"].as_str().unwrap().chars().collect())
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..1500 {
        let mut rule = random.choice(&rules).unwrap().clone();
        let donor = random.choice(&rules).unwrap();
        let (to, from) = (random.usize(..rule.len()), random.usize(..donor.len()));
        rule.splice(
            to..to + random.usize(..2),
            donor[from..].iter().copied().take(random.usize(..3)),
        );
        if let Ok(variable) = compile_rule(rows[0]["schema"].clone(), &String::from_iter(rule)) {
            assert!(
                variable
                    .validate(&json!({"a": rows[0]["values"][0]}), None)
                    .len()
                    <= 1
            );
            compiled += 1;
        }
    }
    assert!(compiled > 150, "only {compiled} reached the evaluator");
}
