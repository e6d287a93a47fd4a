//! What contract 1.1.0 adds.

use capiwasm_sdk::cost::Verdict;
use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

const BUDGET: Rule = Rule::error("B01", "At most 5 machines are at risk.");

struct Budget;

impl Plugin for Budget {
    const RULES: &[Rule] = &[BUDGET];

    fn compare(before: &Topology, after: &Topology) -> Result {
        assert_eq!(before.cost()?.is_some(), after.cost()?.is_some());
        if let Some(cost) = after.cost()?
            && cost.at_risk.may_exceed(5)
        {
            after.report(BUDGET, "", cost.at_risk);
        }
        Ok(())
    }
}

#[test]
fn a_count_without_a_bound_exceeds_any_budget() -> Result {
    let before = Fixture::new();
    assert_eq!(before.compare::<Budget>(&before)?.findings, []);
    for (at_risk, message) in [
        (json!({"min": 5, "max": 5}), None),
        (json!({"min": 6, "max": 6}), Some("6")),
        (json!({"min": 1, "max": 6}), Some("1 to 6")),
        (json!({"min": 1}), Some("1 or more")),
        (json!({"min": 0, "max": null}), Some("0 or more")),
    ] {
        let after = before.clone().cost(json!({"atRisk": at_risk}));
        let findings = before.compare::<Budget>(&after)?.findings;
        assert_eq!(findings.first().map(|found| &*found.message), message);
    }
    Ok(())
}

#[test]
fn a_cost_has_every_field_and_takes_later_ones() -> Result {
    let cost: capiwasm_sdk::Cost = serde_json::from_value(json!({
        "metadata": {"name": "eu-7", "namespace": "shop", "labels": {"tier": "production"}},
        "verdict": "replaced",
        "replaced": ["control-plane"],
        "removed": ["MachinePool/a"],
        "unknown": ["MachinePool/b"],
        "added": ["MachinePool/c"],
        "machines": {"control-plane": {"min": 3, "max": 3}},
        "upgrade": {"controlPlane": ["v1.33.0", "v1.34.0"], "workers": ["v1.34.0"]},
        "later": true,
    }))?;
    assert_eq!(cost.metadata.labels["tier"], "production");
    assert_eq!(cost.verdict, Verdict::Replaced);
    assert_eq!(cost.machines[&cost.replaced[0]].max, Some(3));
    assert_eq!(
        [cost.removed, cost.unknown, cost.added].concat(),
        ["MachinePool/a", "MachinePool/b", "MachinePool/c"]
    );
    assert_eq!(cost.upgrade.unwrap().control_plane.len(), 2);
    let later: Verdict = serde_json::from_value(json!("later"))?;
    assert_eq!(later, Verdict::Unknown);
    Ok(())
}

#[test]
fn only_a_rule_with_an_effect_declares_one() {
    assert_eq!(
        json!([BUDGET, Rule::replaces("R", ""), Rule::unknown("U", "")]),
        json!([
            {"id": "B01", "level": "error", "summary": "At most 5 machines are at risk."},
            {"id": "R", "level": "warning", "summary": "", "effect": "replaced"},
            {"id": "U", "level": "warning", "summary": "", "effect": "unknown"},
        ])
    );
}

#[test]
fn variables_are_listed_by_name() -> Result {
    struct Lister;
    impl Plugin for Lister {
        fn generate(topology: &mut Topology, variables: &Variables) -> Result {
            for template in topology.templates_mut() {
                template.set(
                    "names",
                    [variables.names(), variables.overridden_for(template)],
                )?;
            }
            Ok(())
        }
    }
    let outcome = Fixture::new()
        .kubeadm("MachineDeployment/web", "v1beta2", json!({}))
        .variable("b", json!(1))
        .variable("a", json!(1))
        .variable_for("MachineDeployment/web", "c", json!(1))
        .variable_for("MachineDeployment/other", "d", json!(1))
        .generate::<Lister>()?;
    assert_eq!(
        outcome.spec("MachineDeployment/web/bootstrap")["names"],
        json!([["a", "b"], ["c"]])
    );
    Ok(())
}
