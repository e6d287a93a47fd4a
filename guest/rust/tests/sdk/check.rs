use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{Fixture, Outcome};

const RULE: Rule = Rule::error("X01", "The fields are as the provider wants them.");

struct Checks;

impl Plugin for Checks {
    const RULES: &[Rule] = &[RULE];

    /// Never settles.
    fn generate(topology: &mut Topology, _: &Variables) -> Result {
        topology.templates_mut().try_for_each(|template| {
            let runs = template.get::<i64>("runs")?.unwrap_or(0);
            template.set("runs", runs + 1)
        })
    }

    fn validate(topology: &Topology) -> Result {
        let spec = spec(topology)?;
        spec.required(RULE, "name")?;
        spec.one_of(RULE, "tier", &["Free", "Paid"])?;
        spec.in_range(RULE, "pods", 10..=250)?;
        spec.parse::<Cidr>(RULE, "range").map(drop)
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        spec(after)?.unchanged_since(&spec(before)?, RULE, "tier", Some("Free"))
    }
}

fn spec(topology: &Topology) -> Result<Field<'_>> {
    topology.template("infrastructure").unwrap().at("")
}

fn fixture(spec: Value) -> Fixture {
    Fixture::new().template("infrastructure", "example.com/v1", "ThingTemplate", spec)
}

fn messages(outcome: Outcome) -> Vec<String> {
    let findings = outcome.findings.into_iter();
    findings.map(|finding| finding.message).collect()
}

#[test]
fn a_check_names_the_value_and_what_is_allowed() -> Result {
    let bad = json!({"name": "", "tier": "free", "pods": 9, "range": "10.0.0.0"});
    assert_eq!(
        messages(fixture(bad).validate::<Checks>()?),
        [
            "is missing",
            "is 9; it must be 10 to 250",
            r#""10.0.0.0" is not a CIDR such as 10.0.0.0/16"#,
            r#""free" is not one of Free, Paid"#,
        ]
    );
    let good = json!({"name": "a", "tier": "Free", "pods": 10, "range": "10.0.0.0/8"});
    for spec in [good, json!({"name": "a"})] {
        assert_eq!(fixture(spec).validate::<Checks>()?.findings, []);
    }
    Ok(())
}

#[test]
fn spelling_out_a_default_is_no_change() -> Result {
    let to = |tier| fixture(json!({})).compare::<Checks>(&fixture(json!({"tier": tier})));
    assert_eq!(to("Free")?.findings, []);
    assert_eq!(to("")?.findings, []);
    assert_eq!(
        messages(to("Paid")?),
        [r#"cannot change from unset to "Paid""#]
    );
    Ok(())
}

#[test]
fn a_plugin_that_patches_its_own_output_does_not_settle() {
    let error = fixture(json!({})).settle::<Checks>().unwrap_err();
    assert!(error.to_string().contains("second run patches"), "{error}");
}

#[test]
fn overlapping_finds_the_ranges_that_comparing_every_pair_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let range = |_| format!("10.0.{}.0/{}", random.u8(..32), random.u8(20..=24));
        let ranges: Vec<Cidr> = (0..5).map(range).map(|r| r.parse().unwrap()).collect();
        let pairs = Cidr::overlapping(ranges.iter().copied());
        for (index, range) in ranges.iter().enumerate() {
            let overlapping = ranges.iter().filter(|other| other.overlaps(*range));
            let listed = pairs.iter().any(|&(a, b)| a == index || b == index);
            assert_eq!(listed, overlapping.count() > 1, "{ranges:?}");
        }
    }
}
