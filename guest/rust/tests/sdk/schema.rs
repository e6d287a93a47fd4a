#![expect(dead_code, reason = "only the schemas of these types are used")]

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::discover;
use serde::de::DeserializeOwned;

struct Declaring<T>(PhantomData<T>);

impl<T: DeserializeOwned + JsonSchema + 'static> Plugin for Declaring<T> {
    const VARIABLES: &[Variable] = &[Variable::optional::<T>("v")];
}

/// How much is promised.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
enum Tier {
    /// No promise.
    #[default]
    Free,
    Standard,
}

#[derive(Deserialize, JsonSchema)]
enum Mode {
    System,
    User,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Surge {
    Count(i64),
    Percent(String),
}

/// A pool, described
/// on two lines.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Pool {
    #[schemars(length(max = 12), pattern("^[a-z]+$"), example = &"web")]
    name: String,
    #[schemars(range(min = 10, max = 250))]
    max_pods: Option<u32>,
    count: Option<u32>,
    #[schemars(extend("exclusiveMinimum" = 0))]
    price: Option<f64>,
    #[serde(default)]
    tier: Tier,
    /// The next tier.
    upgrade: Option<Tier>,
    mode: Option<Mode>,
    surge: Option<Surge>,
    #[serde(default)]
    zones: BTreeSet<String>,
    #[serde(default)]
    tags: BTreeMap<String, String>,
    address: Option<std::net::IpAddr>,
    anything: Option<Value>,
    object: Option<serde_json::Map<String, Value>>,
}

#[test]
fn a_type_becomes_a_structural_schema() -> Result {
    let schema = json!({
        "description": "A pool, described on two lines.",
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": {"type": "string", "maxLength": 12, "pattern": "^[a-z]+$", "example": "web"},
            "maxPods": {"type": "integer", "minimum": 10, "maximum": 250},
            "count": {"type": "integer", "minimum": 0, "maximum": 4294967295u32},
            "price": {"type": "number", "minimum": 0, "exclusiveMinimum": true},
            "tier": {
                "description": "How much is promised.\n\n- `Free`: No promise.",
                "type": "string", "enum": ["Standard", "Free"], "default": "Free",
            },
            "upgrade": {
                "description": "The next tier.\n\n- `Free`: No promise.",
                "type": "string", "enum": ["Standard", "Free"],
            },
            "mode": {"type": "string", "enum": ["System", "User"]},
            "surge": {"x-kubernetes-int-or-string": true},
            "zones": {"type": "array", "uniqueItems": true, "items": {"type": "string"}},
            "tags": {"type": "object", "additionalProperties": {"type": "string"}},
            "address": {"type": "string"},
            "anything": {"x-kubernetes-preserve-unknown-fields": true},
            "object": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        },
    });
    let expected = json!([{"name": "v", "required": false, "schema": {"openAPIV3Schema": schema}}]);
    assert_eq!(discover::<Declaring<Pool>>()?, expected);
    Ok(())
}

#[test]
fn an_unrepresentable_type_is_an_error_that_names_its_field() {
    #[derive(Deserialize, JsonSchema)]
    struct Holder<T> {
        field: T,
    }
    #[derive(Deserialize, JsonSchema)]
    enum Source {
        Inline(String),
        Secret { name: String },
    }
    #[derive(Deserialize, JsonSchema)]
    struct Tree(Vec<Tree>);
    #[derive(Deserialize, JsonSchema)]
    struct Share(#[schemars(range(max = 0.5))] f64);
    #[derive(Deserialize, JsonSchema)]
    struct Open {
        name: String,
        #[serde(flatten)]
        rest: BTreeMap<String, String>,
    }
    for (result, why) in [
        (
            discover::<Declaring<Holder<Source>>>(),
            "variants hold data",
        ),
        (discover::<Declaring<Holder<Tree>>>(), "contains itself"),
        (discover::<Declaring<Holder<(u8, u8)>>>(), "tuple"),
        (
            discover::<Declaring<Holder<BTreeMap<u8, u8>>>>(),
            "keys must be plain strings",
        ),
        (discover::<Declaring<Holder<Share>>>(), "whole number"),
        (discover::<Declaring<Holder<Open>>>(), "flattened map"),
        (discover::<Declaring<Holder<()>>>(), "exactly one type"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(
            error.starts_with("variable v.field") && error.contains(why),
            "{error}"
        );
    }
}

#[test]
fn two_variables_cannot_share_a_type() {
    struct Twins;
    impl Plugin for Twins {
        const VARIABLES: &[Variable] = &[
            Variable::required::<String>("a"),
            Variable::optional::<String>("b"),
        ];
    }
    let error = discover::<Twins>().unwrap_err().to_string();
    assert!(
        error.starts_with("variable \"b\": has the type of another"),
        "{error}"
    );
}
