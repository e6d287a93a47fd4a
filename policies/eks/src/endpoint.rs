//! From where the API server can be reached.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const CIDR: Rule = Rule::error("EKS09a", "Each of the endpoint's `publicCIDRs` is a CIDR.");
pub const CLOSED: Rule = Rule::warning("EKS12a", "The public or the private endpoint is on.");
pub const OPEN: Rule = Rule::warning(
    "EKS12b",
    "The public endpoint is not open to every address, as it is by default.",
);

/// From where the API server can be reached. The management cluster must be able to reach it.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// Whether from the internet. In EKS this is on by default.
    public: Option<bool>,
    /// Whether from inside the VPC without leaving it. In EKS this is off by default.
    private: Option<bool>,
    /// The ranges that may use the public endpoint, in place of the template's.
    #[serde(default, rename = "publicCIDRs", skip_serializing_if = "Vec::is_empty")]
    public_cidrs: Vec<String>,
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.merge("endpointAccess", &config.endpoint)
}

pub fn validate(spec: &Field) -> Result {
    let access = spec.at("endpointAccess")?;
    let ranges = access.items("publicCIDRs")?;
    let mut is_open = ranges.is_empty();
    for range in ranges {
        is_open |= range
            .parse::<Cidr>(CIDR, "")?
            .is_some_and(|range| range.prefix_len() == 0);
    }
    let is_public = access.get("public")?.unwrap_or(true);
    if is_public && is_open {
        access.report(
            OPEN,
            "publicCIDRs",
            "every address may reach the API server; list the ranges that need to, or set public to false",
        );
    }
    if !is_public && access.get("private")? != Some(true) {
        access.report(
            CLOSED,
            "",
            "nothing can reach the API server; set public or private to true",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn access(fields: Value) -> Value {
        json!({"endpointAccess": fields})
    }

    #[test]
    fn rules() {
        let from = |range| access(json!({"publicCIDRs": [range]}));
        assert_spec_rule(CIDR, from("192.0.2.1"), from("192.0.2.1/32"));
        assert_spec_rule(OPEN, from("0.0.0.0/0"), from("0.0.0.0/1"));
        let private = access(json!({"public": false, "private": true, "publicCIDRs": null}));
        assert_spec_rule(OPEN, access(Value::Null), private.clone());
        assert_spec_rule(CLOSED, access(json!({"public": false})), private);
    }
}
