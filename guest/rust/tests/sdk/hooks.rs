use std::rc::Rc;

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

use crate::editing;

const THING: Kind = Kind::new("example.com", "Thing", &["v1", "v2"]);
const FIXED: Rule = Rule::error("T01", "The size is fixed, and so is the key once set.");

#[derive(Deserialize, JsonSchema)]
struct Size(u8);

struct Sizes;

impl Plugin for Sizes {
    const VARIABLES: &[Variable] = &[Variable::optional::<Size>("size")];
    const RULES: &[Rule] = &[FIXED];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let shared = variables.for_cluster::<Size>()?;
        for template in topology.select_mut(&[THING])? {
            let Some(size) = variables.for_template::<Size>(template)? else {
                continue;
            };
            template.set("size", size.0)?;
            template.set(
                "parsedOnce",
                shared.as_ref().map(|shared| Rc::ptr_eq(shared, &size)),
            )?;
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for change in after.changes_since(before, THING)? {
            change.immutable(FIXED, &["size"])?;
            change.immutable_once_set(FIXED, &["key"])?;
        }
        Ok(())
    }
}

fn pools(pools: &[(&str, Value)]) -> Fixture {
    pools.iter().fold(Fixture::new(), |fixture, (name, spec)| {
        fixture.template(
            &format!("MachinePool/{name}/machine"),
            "example.com/v1",
            "Thing",
            spec.clone(),
        )
    })
}

#[test]
fn an_override_wins_and_pools_that_share_a_template_stay_apart() -> Result {
    let outcome = pools(&[("a", json!({})), ("b", json!({})), ("c", json!({}))])
        .variable("size", json!(1))
        .variable_for("MachinePool/b", "size", json!(2))
        .generate::<Sizes>()?;
    assert_eq!(
        outcome.spec("MachinePool/c/machine"),
        &json!({"size": 1, "parsedOnce": true})
    );
    assert_eq!(
        outcome.spec("MachinePool/b/machine"),
        &json!({"size": 2, "parsedOnce": false})
    );
    Ok(())
}

#[test]
fn a_bad_variable_is_named_but_not_quoted() {
    let error = Fixture::new()
        .variable("size", json!("hunter2"))
        .generate::<Sizes>()
        .unwrap_err();
    assert_eq!(error.to_string(), "variable size: expected u8");
}

#[test]
fn an_unknown_version_is_an_error_but_another_group_is_another_kind() -> Result {
    let of = |api_version| {
        Fixture::new()
            .template("infrastructure", api_version, "Thing", json!({}))
            .variable("size", json!(1))
    };
    assert!(of("example.org/v3").generate::<Sizes>()?.patches.is_empty());
    let error = of("example.com/v3").generate::<Sizes>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "infrastructure: Thing v3 is not supported; this plugin knows v1, v2"
    );
    Ok(())
}

#[test]
fn changes_pair_templates_by_role() -> Result {
    let before = pools(&[
        ("a", json!({"size": 1})),
        ("b", json!({"key": "x"})),
        ("old", json!({"size": 3})),
    ]);
    let after = pools(&[
        ("0", json!({"size": 9})),
        ("a", json!({"size": 2, "key": "x"})),
        ("b", json!({})),
    ]);
    let outcome = before.compare::<Sizes>(&after)?;
    let found: Vec<_> = outcome
        .findings
        .iter()
        .map(|f| (f.role.as_deref(), &*f.field, &*f.message))
        .collect();
    assert_eq!(
        found,
        [
            (
                Some("MachinePool/a/machine"),
                "spec.template.spec.size",
                "cannot change from 1 to 2"
            ),
            (
                Some("MachinePool/b/machine"),
                "spec.template.spec.key",
                "cannot change from \"x\" to unset"
            ),
        ]
    );
    Ok(())
}

#[test]
fn a_worker_has_its_own_version() -> Result {
    let fixture = pools(&[("a", json!({}))])
        .template("infrastructure", "example.com/v1", "Thing", json!({}))
        .machines("MachinePool/a", json!({"version": "v1.32.4"}));
    let outcome = editing!(fixture, |t| {
        let seen = json!([
            t.owner(),
            t.pool(),
            t.machines()?.map(|machines| &machines.version)
        ]);
        t.set("", seen)
    })?;
    assert_eq!(
        outcome.spec("MachinePool/a/machine"),
        &json!(["MachinePool/a", "a", "v1.32.4"])
    );
    assert_eq!(
        outcome.spec("infrastructure"),
        &json!(["infrastructure", null, null])
    );
    Ok(())
}

#[test]
fn what_is_not_declared_fails_the_hook() {
    struct Forgetful;
    impl Plugin for Forgetful {
        fn generate(_: &mut Topology, variables: &Variables) -> Result {
            variables.for_cluster::<Size>().map(drop)
        }
        fn validate(topology: &Topology) -> Result {
            topology.report(FIXED, "", "wrong");
            Ok(())
        }
    }
    let error = Fixture::new().generate::<Forgetful>().unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("Size is not in Plugin::VARIABLES"),
        "{error}"
    );
    let error = Fixture::new().validate::<Forgetful>().unwrap_err();
    assert_eq!(error.to_string(), "the rule T01 is not in Plugin::RULES");
}

#[test]
fn a_fixture_orders_its_templates_as_the_host_does() -> Result {
    const ROLES: [&str; 7] = [
        "infrastructure",
        "control-plane",
        "control-plane/machine",
        "MachineDeployment/md/bootstrap",
        "MachineDeployment/md/machine",
        "MachineDeployment/md-0/bootstrap",
        "MachinePool/a/machine",
    ];
    struct InOrder;
    impl Plugin for InOrder {
        fn validate(topology: &Topology) -> Result {
            assert_eq!(
                topology.templates().map(Template::role).collect::<Vec<_>>(),
                ROLES
            );
            Ok(())
        }
    }
    let add = |fixture: Fixture, role| fixture.object(role, json!({}));
    ROLES
        .into_iter()
        .fold(Fixture::new(), add)
        .validate::<InOrder>()
        .map(drop)
}
