//! AWS tags, on the control plane and on machines.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const COUNT: Rule = Rule::error("EKS08a", "A template has at most 50 tags.");
pub const KEY_LENGTH: Rule = Rule::error("EKS08b", "A tag's key has 1 to 128 characters.");
pub const RESERVED_KEY: Rule = Rule::error("EKS08c", "A tag's key does not start with `aws:`.");
pub const VALUE_LENGTH: Rule = Rule::error("EKS08d", "A tag's value has at most 256 characters.");
pub const CHARACTERS: Rule = Rule::error(
    "EKS08e",
    "A tag has only ASCII letters, digits, white space and `_.:=+-@/`.",
);

const PATH: &str = "additionalTags";

type Tags<'a> = BTreeMap<&'a str, &'a str>;

/// `MachineScope.AdditionalTags` starts from the control plane's tags, and `ensureTags` keeps each
/// running instance up to date with the result.
pub fn apply_cluster_tags(config: &Config, control_plane: &mut Template) -> Result {
    control_plane.merge(PATH, &config.cluster_tags)
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.merge(PATH, &config.tags)
}

pub fn validate(control_plane: &Template, machines: &[&Template]) -> Result {
    // `eks.tags` reaches every pool, and one finding for each bad tag is enough.
    let shared = check(control_plane, &Tags::new())?;
    machines
        .iter()
        .try_for_each(|machine| check(machine, &shared).map(drop))
}

/// The template's tags, after checking those that are not in `checked`.
fn check<'a>(template: &'a Template, checked: &Tags) -> Result<Tags<'a>> {
    let tags: Tags = template.get(PATH)?.unwrap_or_default();
    if tags == *checked {
        return Ok(tags);
    }
    if tags.len() > 50 {
        template.report(
            COUNT,
            PATH,
            format_args!("has {} tags; the limit is 50", tags.len()),
        );
    }
    for (key, value) in tags
        .iter()
        .filter(|&(key, value)| checked.get(key) != Some(value))
    {
        let report =
            |rule, why| template.report(rule, PATH, format_args!("{key:?}={value:?}: {why}"));
        if !(1..=128).contains(&key.len()) {
            report(KEY_LENGTH, "a key must have 1 to 128 characters");
        }
        if key.starts_with("aws:") {
            report(RESERVED_KEY, "only AWS may use a key that starts with aws:");
        }
        if value.len() > 256 {
            report(VALUE_LENGTH, "a value must have at most 256 characters");
        }
        if !key.bytes().chain(value.bytes()).all(is_allowed) {
            report(
                CHARACTERS,
                "only ASCII letters, digits, white space and _.:=+-@/ are allowed",
            );
        }
    }
    Ok(tags)
}

fn is_allowed(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() || b"_.:=+-@/".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn tags_join_the_templates_own_and_follow_overrides() -> Result {
        let fixture = cluster(json!({PATH: {"team": "class", "tier": "1"}}))
            .variable("eks", json!({"tags": {"team": "shop"}}));
        let outcome = settle(&fixture)?;
        assert_eq!(
            outcome.spec("control-plane")[PATH],
            json!({"team": "shop", "tier": "1"})
        );
        assert_eq!(outcome.spec(MACHINE_ROLE)[PATH], json!({"team": "shop"}));

        let outcome = settle(&fixture.variable_for(POOL, "eks", json!({"region": "a"})))?;
        assert_eq!(Vec::from_iter(outcome.patches.keys()), ["control-plane"]);
        Ok(())
    }

    #[test]
    fn cluster_tags_leave_machine_templates_alone_and_yield_to_tags() -> Result {
        let tags = json!({"team": "shop", "tier": "2"});
        let outcome = run(json!({PATH: {"tier": "1"}}), json!({"clusterTags": tags}))?;
        assert_eq!(outcome.spec("control-plane")[PATH], tags);
        assert_eq!(Vec::from_iter(outcome.patches.keys()), ["control-plane"]);

        let outcome = run(
            json!({}),
            json!({"clusterTags": tags, "tags": {"tier": "3"}}),
        )?;
        assert_eq!(outcome.spec("control-plane")[PATH]["tier"], "3");
        Ok(())
    }

    #[test]
    fn a_shared_tag_is_reported_once() -> Result {
        let outcome = run(
            json!({PATH: {"a": "b"}}),
            json!({"tags": {"aws:team": "shop"}}),
        )?;
        assert_eq!(outcome.findings.len(), 1);
        Ok(())
    }

    #[test]
    fn rules() {
        let tag = |key: &str, value: &str| json!({PATH: {key: value}});
        let many =
            |count| json!({PATH: Value::from_iter((0..count).map(|n| (format!("k{n}"), "")))});
        let long = |length| "x".repeat(length);
        for (rule, trips, near_miss) in [
            (COUNT, many(51), many(50)),
            (KEY_LENGTH, tag(&long(129), ""), tag(&long(128), "")),
            (KEY_LENGTH, tag("", ""), tag("k", "")),
            (RESERVED_KEY, tag("aws:k", ""), tag("aws-k", "aws:")),
            (VALUE_LENGTH, tag("k", &long(257)), tag("k", &long(256))),
            (CHARACTERS, tag("k", "a,b"), tag("k", "a b\t_.:=+-@/")),
            (CHARACTERS, tag("é", ""), tag("e", "")),
        ] {
            assert_spec_rule(rule, trips.clone(), near_miss.clone());
            assert_rule(rule, with_machine(trips), with_machine(near_miss));
        }
    }
}
