//! The API server behind an internal load balancer.

use std::net::IpAddr;

use capiwasm_sdk::prelude::*;

use crate::layout::{CLUSTER, CONTROL_PLANE, Layout};
use crate::variable::Config;

pub const ONE_ADDRESS: Rule = Rule::error(
    "AZN06a",
    "An internal API server has exactly one private IP, and no public one.",
);
pub const IN_SUBNET: Rule = Rule::error(
    "AZN06b",
    "The private IP of an internal API server lies in the control-plane subnet, or else in the cluster subnet. It defaults to 10.0.0.100.",
);

const LOAD_BALANCER: &str = "networkSpec.apiServerLB";

pub fn apply(config: &Config, cluster: &str, template: &mut Template) -> Result {
    let Some(address) = &config.internal_api_server_ip else {
        return Ok(());
    };
    let frontend = json!({"name": format!("{cluster}-internal-frontend"), "privateIP": address});
    template.merge(
        LOAD_BALANCER,
        json!({"type": "Internal", "frontendIPs": [frontend]}),
    )
}

fn is_internal(balancer: &Field) -> Result<bool> {
    Ok(balancer.get("type")? == Some("Internal"))
}

/// The load balancer's private IPs, with the provider's default.
fn private_addresses<'a>(balancer: &Field<'a>) -> Result<Vec<&'a str>> {
    let frontends = balancer.items("frontendIPs")?;
    if frontends.is_empty() && is_internal(balancer)? {
        return Ok(vec!["10.0.0.100"]);
    }
    let mut addresses = Vec::new();
    for frontend in frontends {
        addresses.extend(frontend.text("privateIP")?);
    }
    Ok(addresses)
}

pub fn validate(spec: &Field, layout: &Layout) -> Result {
    let balancer = spec.at(LOAD_BALANCER)?;
    if !layout.has_control_plane || !is_internal(&balancer)? {
        return Ok(());
    }
    let frontends = balancer.items("frontendIPs")?;
    for frontend in &frontends {
        if frontend.has("publicIP")? {
            let why = "an internal load balancer cannot have one";
            frontend.report(ONE_ADDRESS, "publicIP", why);
        }
    }
    let addresses = private_addresses(&balancer)?;
    let [address] = addresses[..] else {
        let why = format_args!("has the private IPs {addresses:?}; it must have exactly one");
        balancer.report(ONE_ADDRESS, "frontendIPs", why);
        return Ok(());
    };

    let mut candidates = layout
        .with_role(CONTROL_PLANE)
        .chain(layout.with_role(CLUSTER));
    if let Some(subnet) = candidates.next()
        && !subnet
            .ranges
            .iter()
            .any(|range| is_in_range(address, range))
    {
        let default = if frontends.is_empty() { "default " } else { "" };
        let why = format_args!(
            "the {default}private IP {address:?} must be an address in {}; \
             set azureNetwork.internalAPIServerIP to one",
            subnet.describe(subnet.ranges.join(" or "))
        );
        balancer.report(IN_SUBNET, "frontendIPs", why);
    }
    Ok(())
}

/// Text that does not parse is in no range, since Azure could not assign it either.
fn is_in_range(address: &str, range: &str) -> bool {
    match (range.parse::<Cidr>(), address.parse::<IpAddr>()) {
        (Ok(range), Ok(address)) => range.contains(address),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn the_address_replaces_the_frontends_and_keeps_the_rest() {
        let public = json!([{"name": "a", "publicIP": {"name": "a"}}]);
        let fixture = balancer(json!({"type": "Public", "sku": "Standard", "frontendIPs": public}))
            .variable("azureNetwork", json!({"internalAPIServerIP": "10.0.0.7"}));
        let frontend = json!({"name": "test-internal-frontend", "privateIP": "10.0.0.7"});
        assert_eq!(
            settle(&fixture).spec(INFRASTRUCTURE)["networkSpec"]["apiServerLB"],
            json!({"type": "Internal", "sku": "Standard", "frontendIPs": [frontend]})
        );
    }

    #[test]
    fn one_private_address() {
        let with = |frontends| balancer(json!({"type": "Internal", "frontendIPs": frontends}));
        let one = json!({"privateIP": "10.0.0.7"});
        for bad in [
            json!([{"name": "a"}]),
            json!([one, one]),
            json!([one, {"publicIP": {}}]),
        ] {
            assert_trips(ONE_ADDRESS, &with(bad), &with(json!([one])));
        }
    }

    #[test]
    fn the_control_plane_subnet_comes_before_the_cluster_subnet() {
        let shared = subnet("a", "cluster", "10.8.0.0/24");
        let with =
            |subnets: &Value, ip| variable(json!({"subnets": subnets, "internalAPIServerIP": ip}));
        let (alone, both) = (
            json!([shared]),
            json!([shared, subnet("b", "control-plane", "10.9.0.0/24")]),
        );
        assert_trips(
            IN_SUBNET,
            &with(&alone, "10.8.1.0"),
            &with(&alone, "10.8.0.255"),
        );
        assert_trips(IN_SUBNET, &with(&alone, "api"), &with(&alone, "10.8.0.7"));
        assert_trips(
            IN_SUBNET,
            &with(&both, "10.8.0.7"),
            &with(&both, "10.9.0.7"),
        );

        let default = balancer(json!({"type": "Internal"}));
        let custom = default
            .clone()
            .variable("azureNetwork", json!({"subnets": alone}));
        assert_trips(IN_SUBNET, &custom, &default);
    }
}
