//! `edit_each` gives what a loop gives, in fewer runs.

use std::cell::Cell;

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

const SEEN: Rule = Rule::warning("T01", "A template was seen.");

#[derive(Deserialize, JsonSchema)]
struct Size(u8);

#[derive(Deserialize)]
struct Settings {
    /// Whether to use `edit_each`.
    shared: bool,
    /// The steps before it, in it and after it.
    steps: [Vec<String>; 3],
}

const STEPS: [&str; 12] = [
    "constant",
    "variable",
    "version",
    "class",
    "role",
    "machines",
    "label",
    "root",
    "report",
    "overrides",
    "remove",
    "nothing",
];

fn take(step: &str, template: &mut Template, variables: &Variables) -> Result {
    let value = match step {
        "constant" => json!(template.get::<u8>(step)?.unwrap_or(0) + 1),
        "variable" => json!(variables.for_template::<Size>(template)?.map(|size| size.0)),
        "version" => json!(template.version()?),
        "class" => json!(template.worker_class()?),
        "role" => json!(template.role()),
        "machines" => json!(template.machines()?.map(|machines| &machines.name)),
        "label" => json!(template.get::<String>(".metadata.labels.own")?),
        "overrides" => json!(variables.overridden_for(template)),
        "root" => return template.set(".spec.template.metadata.labels.a", "b"),
        "remove" => return template.remove("kept"),
        "report" => {
            template.report(SEEN, "kept", "seen");
            Value::Null
        }
        _ => Value::Null,
    };
    template.set(step, value)
}

thread_local!(static RUNS: Cell<usize> = const { Cell::new(0) });

struct Stepping;

impl Plugin for Stepping {
    const VARIABLES: &[Variable] = &[Variable::optional::<Size>("size")];
    const RULES: &[Rule] = &[SEEN];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let Settings { shared, steps } = topology.settings()?;
        let take_all = |steps: &[String], template: &mut Template| {
            steps
                .iter()
                .try_for_each(|step| take(step, template, variables))
        };
        for template in topology.templates_mut().step_by(3) {
            take_all(&steps[0], template)?;
        }
        let edit = |template: &mut Template| {
            RUNS.set(RUNS.get() + 1);
            take_all(&steps[1], template)
        };
        if shared {
            topology.edit_each(edit)?;
        } else {
            topology.templates_mut().try_for_each(edit)?;
        }
        for template in topology.templates_mut().step_by(2) {
            take_all(&steps[2], template)?;
        }
        Ok(())
    }
}

fn with_pool(fixture: Fixture, owner: &str, spec: Value) -> Fixture {
    let metadata = json!({"name": "shared", "labels": {"own": owner}});
    let spec = json!({"template": {"spec": spec}});
    let object = json!({"apiVersion": "a/v1", "kind": "A", "metadata": metadata, "spec": spec});
    fixture.object(&format!("{owner}/machine"), object)
}

#[test]
fn any_edit_gives_the_patches_and_findings_of_a_loop() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut fixture = Fixture::new().variable("size", json!(0));
        for pool in 0..12 {
            let kind = ["MachineDeployment", "MachinePool"][random.usize(..2)];
            let owner = format!("{kind}/p{pool}");
            let builtin = json!({
                "version": format!("v1.{}.0", random.u8(..2)),
                "class": random.u8(..2).to_string(),
            });
            fixture = with_pool(fixture, &owner, json!({"kept": random.u8(..2)}));
            fixture = fixture.machines(&owner, builtin);
            if random.bool() {
                fixture = fixture.variable_for(&owner, "size", json!(random.u8(..4)));
            }
        }
        let steps = [2, 4, 2].map(|most| -> Vec<_> {
            let count = random.usize(..most);
            (0..count)
                .map(|_| STEPS[random.usize(..STEPS.len())])
                .collect()
        });
        let [looped, shared] = [false, true].map(|shared| {
            let settings = json!({"shared": shared, "steps": steps});
            fixture.clone().settings(settings).generate::<Stepping>()
        });
        let (looped, shared) = (looped?, shared?);
        assert_eq!(shared.patches, looped.patches, "{steps:?}");
        assert_eq!(shared.findings, looped.findings, "{steps:?}");
    }
    Ok(())
}

#[test]
fn an_edit_runs_once_for_each_set_of_answers() -> Result {
    let mut fixture = Fixture::new();
    for pool in 0..10 {
        fixture = with_pool(fixture, &format!("MachinePool/p{pool}"), json!({}));
    }
    let fixture = fixture
        .variable_for("MachinePool/p3", "size", json!(1))
        .variable_for("MachinePool/p4", "size", json!(1))
        .machines("MachinePool/p5", json!({"version": "v1.30.0"}));
    for (steps, runs) in [
        (vec!["constant"], 1),
        (vec!["variable"], 2),
        (vec!["variable", "version"], 3),
        (vec!["role"], 10),
    ] {
        RUNS.set(0);
        let settings = json!({"shared": true, "steps": [[], steps, []]});
        fixture.clone().settings(settings).generate::<Stepping>()?;
        assert_eq!(RUNS.get(), runs, "{steps:?}");
    }
    Ok(())
}
