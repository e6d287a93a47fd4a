//! What an IPv6 cluster needs.

use capiwasm_sdk::prelude::*;

pub const ADDONS: Rule = Rule::error("EKS07a", "An IPv6 cluster lists its add-ons.");
pub const VPC_CNI_VERSION: Rule = Rule::error(
    "EKS07b",
    "In an IPv6 cluster, the `vpc-cni` add-on is v1.10.2 or later.",
);
pub const HOST_NAMES: Rule = Rule::error(
    "EKS07c",
    "In an IPv6 cluster, `privateDnsHostnameTypeOnLaunch` is `resource-name` or unset.",
);

const IPV6: &str = "network.vpc.ipv6";
const OLDEST_VPC_CNI: Version = Version::new(1, 10, 2);

pub fn validate(spec: &Field) -> Result {
    if !spec.has(IPV6)? {
        return Ok(());
    }
    let addons = spec.items("addons")?;
    if addons.is_empty() {
        spec.report(
            ADDONS,
            "addons",
            "is empty; IPv6 needs add-ons to be listed, such as vpc-cni",
        );
    }
    for addon in addons {
        if addon.text("name")? == Some("vpc-cni")
            && let Some(version) = addon.parse::<Version>(VPC_CNI_VERSION, "version")?
            && version < OLDEST_VPC_CNI
        {
            addon.report(
                VPC_CNI_VERSION,
                "version",
                format_args!("vpc-cni is {version}; IPv6 needs {OLDEST_VPC_CNI} or later"),
            );
        }
    }
    let path = "network.vpc.privateDnsHostnameTypeOnLaunch";
    if let Some(kind) = spec.get::<&str>(path)?
        && kind != "resource-name"
    {
        spec.report(
            HOST_NAMES,
            path,
            format_args!("is {kind:?}; IPv6 needs resource-name"),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn vpc(fields: Value) -> Value {
        json!({"network": {"vpc": fields}})
    }

    fn with_cni(version: &str) -> Value {
        merged(
            vpc(json!({"ipv6": {}})),
            json!({"addons": [{"name": "vpc-cni", "version": version}]}),
        )
    }

    #[test]
    fn rules() {
        let oldest = with_cni("v1.10.2-eksbuild.1");
        assert_spec_rule(ADDONS, vpc(json!({"ipv6": {}})), oldest.clone());
        assert_spec_rule(
            VPC_CNI_VERSION,
            with_cni("v1.10.1-eksbuild.1"),
            oldest.clone(),
        );
        assert_spec_rule(
            VPC_CNI_VERSION,
            with_cni("latest"),
            merged(with_cni("v1.9.0"), vpc(Value::Null)),
        );
        let names = |kind| {
            merged(
                oldest.clone(),
                vpc(json!({"privateDnsHostnameTypeOnLaunch": kind})),
            )
        };
        assert_spec_rule(HOST_NAMES, names("ip-name"), names("resource-name"));
    }
}
