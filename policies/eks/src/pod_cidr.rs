//! The VPC's second range, for pods.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const SIZE: Rule = Rule::error("EKS04a", "The pod range is a CIDR of /16 to /28.");
pub const RANGE: Rule = Rule::error(
    "EKS04b",
    "The pod range lies inside 100.64.0.0/10 or 198.19.0.0/16.",
);
pub const NOT_PRIMARY: Rule =
    Rule::error("EKS04c", "The pod range is not the VPC's primary range.");
pub const LISTED: Rule = Rule::error(
    "EKS04d",
    "If the VPC lists `secondaryCidrBlocks`, the pod range is among them.",
);

const PATH: &str = "secondaryCidrBlock";

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.set(PATH, &config.pod_cidr)
}

pub fn validate(spec: &Field) -> Result {
    let Some(range) = spec.parse::<Cidr>(SIZE, PATH)? else {
        return Ok(());
    };
    let report = |rule, why| spec.report(rule, PATH, format_args!("{range} {why}"));
    if !(16..=28).contains(&range.prefix_len()) {
        report(SIZE, "must be /16 to /28");
    }
    let allowed: [Cidr; 2] = ["100.64.0.0/10".parse()?, "198.19.0.0/16".parse()?];
    if !allowed.iter().any(|allowed| allowed.contains(range)) {
        report(RANGE, "must lie inside 100.64.0.0/10 or 198.19.0.0/16");
    }

    // The provider compares these as text.
    let text = spec.text(PATH)?;
    if spec.text("network.vpc.cidrBlock")? == text {
        report(NOT_PRIMARY, "is the VPC's primary range; pods need another");
    }
    let mut listed = Vec::new();
    for block in spec.items("network.vpc.secondaryCidrBlocks")? {
        listed.push(block.text("ipv4CidrBlock")?);
    }
    if !listed.is_empty() && !listed.contains(&text) {
        report(
            LISTED,
            "must also be in network.vpc.secondaryCidrBlocks, as that list is used",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let pods = |range| json!({PATH: range});
        assert_spec_rule(SIZE, pods("100.64.0.0/15"), pods("100.64.0.0/16"));
        assert_spec_rule(SIZE, pods("100.64.0.0/29"), pods("100.64.0.0/28"));
        assert_spec_rule(SIZE, pods(""), json!({}));
        assert_spec_rule(RANGE, pods("100.128.0.0/16"), pods("100.127.0.0/16"));
        assert_spec_rule(RANGE, pods("198.18.0.0/16"), pods("198.19.0.0/16"));

        let in_vpc = |vpc| json!({PATH: "100.64.0.0/16", "network": {"vpc": vpc}});
        let primary = |range| in_vpc(json!({"cidrBlock": range}));
        assert_spec_rule(
            NOT_PRIMARY,
            primary("100.64.0.0/16"),
            primary("100.65.0.0/16"),
        );
        let listing = |range| in_vpc(json!({"secondaryCidrBlocks": [{"ipv4CidrBlock": range}]}));
        assert_spec_rule(LISTED, listing("100.65.0.0/16"), listing("100.64.0.0/16"));
    }
}
