//! The rules of the subnets' security groups, which only templates configure.

use capiwasm_sdk::prelude::*;

use crate::layout::Layout;

pub const PRIORITY: Rule = Rule::error("AZN08a", "A security rule has a priority of 100 to 4096.");
pub const ONE_SOURCE: Rule = Rule::error(
    "AZN08b",
    "A security rule does not have both `source` and `sources`.",
);

pub fn validate(layout: &Layout) -> Result {
    for subnet in layout.listed() {
        for rule in subnet.field.items("securityGroup.securityRules")? {
            let name: &str = rule.get("name")?.unwrap_or_default();
            let report = |broken, path, why: &str| {
                let subnet = subnet.name.unwrap_or_default();
                rule.report(
                    broken,
                    path,
                    format_args!("the rule {name:?} of the subnet {subnet:?} {why}"),
                );
            };
            let priority: i64 = rule.get("priority")?.unwrap_or(0);
            if !(100..=4096).contains(&priority) {
                report(
                    PRIORITY,
                    "priority",
                    &format!("has the priority {priority}; it must be 100 to 4096"),
                );
            }
            if rule.has("source")? && rule.has("sources")? {
                report(
                    ONE_SOURCE,
                    "source",
                    "has both source and sources; keep one",
                );
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let with = |rule| {
            subnets(
                json!([{"name": "a", "role": "node", "securityGroup": {"securityRules": [rule]}}]),
            )
        };
        for (bad, good) in [(Some(99), 100), (Some(4097), 4096), (None, 100)] {
            assert_trips(
                PRIORITY,
                &with(json!({"priority": bad})),
                &with(json!({"priority": good})),
            );
        }
        let from = |source: Option<&str>| {
            with(json!({"priority": 100, "source": source, "sources": ["*"]}))
        };
        assert_trips(ONE_SOURCE, &from(Some("*")), &from(None));
    }
}
