//! A plugin that uses all that 0.2.0 added to the SDK.

use capiwasm_sdk::Cost;
use capiwasm_sdk::cost::{MachineCount, Subject, Upgrade, Verdict};
use capiwasm_sdk::prelude::*;

const CLUSTER: Kind = Kind::new("example.com", "SampleClusterTemplate", &["v1"]);
const REPLACES: Rule = Rule::replaces("NEW01", "The update replaces machines.");
const UNKNOWN: Rule = Rule::unknown("NEW02", "Nobody knows what the update does.");

struct Additions;
export!(Additions);

impl Plugin for Additions {
    const RULES: &[Rule] = &[REPLACES, UNKNOWN];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        for template in topology.select_mut(&[CLUSTER])? {
            let names: [Vec<String>; 2] = [variables.names(), variables.overridden_for(template)];
            template.set("names", names)?;
        }
        Ok(())
    }

    fn compare(_: &Topology, after: &Topology) -> Result {
        match after.cost()? {
            Some(cost) => after.report(REPLACES, "", described(&cost)),
            None => after.report(UNKNOWN, "", "there is no cost"),
        }
        Ok(())
    }
}

fn described(cost: &Cost) -> Value {
    let Subject {
        name,
        namespace,
        labels,
        ..
    } = &cost.metadata;
    let verdicts = [
        Verdict::Unchanged,
        Verdict::Changed,
        Verdict::Added,
        Verdict::Removed,
        Verdict::Replaced,
        Verdict::Refused,
        Verdict::Unknown,
    ];
    let at_risk: MachineCount = cost.at_risk;
    let upgrade: Option<&Upgrade> = cost.upgrade.as_ref();
    json!([
        [name, namespace, &labels["tier"]],
        verdicts.iter().position(|verdict| *verdict == cost.verdict),
        [&cost.replaced, &cost.removed, &cost.unknown, &cost.added],
        [
            Some(at_risk.min),
            at_risk.max,
            cost.machines["control-plane"].max
        ],
        [at_risk.may_exceed(4), at_risk.may_exceed(5)],
        at_risk.to_string(),
        upgrade.map(|upgrade| [&upgrade.control_plane, &upgrade.workers]),
    ])
}

#[cfg(test)]
mod tests {
    use capiwasm_sdk::testing::Fixture;

    use super::*;

    const ROLE: &str = "MachineDeployment/web/machine";

    fn fixture() -> Fixture {
        Fixture::new().template(ROLE, "example.com/v1", "SampleClusterTemplate", json!({}))
    }

    #[test]
    fn it_sees_the_names_of_variables() -> Result {
        let outcome = fixture()
            .variable("b", json!(1))
            .variable("a", json!(1))
            .variable_for("MachineDeployment/web", "b", json!(2))
            .generate::<Additions>()?;
        assert_eq!(outcome.spec(ROLE)["names"], json!([["a", "b"], ["b"]]));
        Ok(())
    }

    #[test]
    fn it_sees_the_cost() -> Result {
        assert_eq!(
            fixture().compare::<Additions>(&fixture())?.rules(),
            ["NEW02"]
        );
        let after = fixture().cost(json!({
            "metadata": {"name": "shop", "namespace": "prod", "labels": {"tier": "gold"}},
            "verdict": "replaced",
            "replaced": ["a"], "removed": ["b"], "unknown": ["c"], "added": ["d"],
            "machines": {"control-plane": {"min": 3, "max": 3}},
            "upgrade": {"controlPlane": ["v1.34.0"], "workers": []},
            "atRisk": {"min": 3, "max": 5},
        }));
        let outcome = fixture().compare::<Additions>(&after)?;
        let expected = json!([
            ["shop", "prod", "gold"],
            4,
            [["a"], ["b"], ["c"], ["d"]],
            [3, 5, 3],
            [true, false],
            "3 to 5",
            [["v1.34.0"], []],
        ]);
        assert_eq!(outcome.findings[0].message, expected.to_string());
        Ok(())
    }
}
