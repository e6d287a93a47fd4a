//! The load balancer for outbound traffic, which only templates configure.

use capiwasm_sdk::prelude::*;

use crate::network;
use crate::resource::Resource;

pub const IP_COUNT: Rule = Rule::error(
    "AKS14a",
    "The load balancer has 1 to 100 managed outbound IPs.",
);
pub const PORTS: Rule = Rule::error(
    "AKS14b",
    "The load balancer allocates 0 to 64000 outbound ports to a node.",
);
pub const IDLE_TIMEOUT: Rule = Rule::error(
    "AKS14c",
    "The load balancer's idle timeout is 4 to 120 minutes.",
);
pub const ONE_SOURCE: Rule = Rule::error(
    "AKS14d",
    "The load balancer has at most one of `managedOutboundIPs`, `outboundIPPrefixes` and `outboundIPs`.",
);

pub fn validate(control_plane: &Resource) -> Result {
    let profile = network::profile(control_plane)?.at("loadBalancerProfile")?;
    let [count, prefixes, addresses] = control_plane.api.pick(
        ["managedOutboundIPs", "outboundIPPrefixes", "outboundIPs"],
        [
            "managedOutboundIPs.count",
            "outboundIPPrefixes.publicIPPrefixes",
            "outboundIPs.publicIPs",
        ],
    );
    profile.in_range(IP_COUNT, count, 1..=100)?;
    profile.in_range(PORTS, "allocatedOutboundPorts", 0..=64000)?;
    profile.in_range(IDLE_TIMEOUT, "idleTimeoutInMinutes", 4..=120)?;

    let mut sources = Vec::from_iter(profile.has(count)?.then_some(count));
    for list in [prefixes, addresses] {
        if !profile.items(list)?.is_empty() {
            sources.push(list);
        }
    }
    if sources.len() > 1 {
        let why = format_args!("has {}; keep one of them", sources.join(" and "));
        profile.report(ONE_SOURCE, "", why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn aso(profile: Value) -> Value {
        json!({"networkProfile": {"loadBalancerProfile": profile}})
    }

    #[test]
    fn limits() {
        for (rule, field, least, most) in [
            (IP_COUNT, "managedOutboundIPs", 1, 100),
            (PORTS, "allocatedOutboundPorts", 0, 64000),
            (IDLE_TIMEOUT, "idleTimeoutInMinutes", 4, 120),
        ] {
            let with = |number: i32| json!({"loadBalancerProfile": {field: number}});
            Managed.assert_rule(rule, with(least - 1), with(least));
            Managed.assert_rule(rule, with(most + 1), with(most));
        }
        let count = |count| aso(json!({"managedOutboundIPs": {"count": count}}));
        Aso.assert_rule(IP_COUNT, count(101), count(100));
    }

    #[test]
    fn one_source() {
        let with = |ips: &[&str]| json!({"loadBalancerProfile": {"managedOutboundIPs": 1, "outboundIPs": ips}});
        Managed.assert_rule(ONE_SOURCE, with(&["a"]), with(&[]));
        let with = |ips: Value| {
            aso(
                json!({"outboundIPPrefixes": {"publicIPPrefixes": [{}]}, "outboundIPs": {"publicIPs": ips}}),
            )
        };
        Aso.assert_rule(ONE_SOURCE, with(json!([{}])), with(json!([])));
    }
}
