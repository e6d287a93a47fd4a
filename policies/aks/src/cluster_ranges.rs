//! The Cluster's pod and service CIDRs, and the address of its DNS service.

use std::net::IpAddr;

use capiwasm_sdk::prelude::*;

use crate::network;
use crate::resource::Resource;

pub const ONE_RANGE: Rule = Rule::error(
    "AKS10a",
    "A Cluster with an AzureManaged control plane has at most one pod CIDR and one service CIDR.",
);
pub const DNS_IN_SERVICES: Rule = Rule::error(
    "AKS10b",
    "`dnsServiceIP` is an address in the Cluster's service CIDR, which an AzureManaged control plane then needs.",
);
pub const DNS_SUFFIX: Rule = Rule::error(
    "AKS10c",
    "In the AzureManaged kinds, `dnsServiceIP` ends in `.10`.",
);

pub fn validate(topology: &Topology, control_plane: &Resource) -> Result {
    let (managed, profile) = (control_plane.is_managed(), network::profile(control_plane)?);
    let network = &topology.cluster()?.network;
    for (name, ranges) in [("pods", &network.pods), ("services", &network.services)] {
        if managed && ranges.len() > 1 {
            let why = format_args!("has the CIDRs {}; AKS takes one", ranges.join(", "));
            topology.report(ONE_RANGE, &format!("builtin.cluster.network.{name}"), why);
        }
    }

    let Some(text) = profile.get::<&str>("dnsServiceIP")? else {
        return Ok(());
    };
    let refuse = |rule, why: &str| profile.report(rule, "dnsServiceIP", format!("{text:?} {why}"));
    let Ok(address) = text.parse::<IpAddr>() else {
        refuse(DNS_IN_SERVICES, "is not an IP address");
        return Ok(());
    };
    let from_cluster = network.services.first().map(String::as_str);
    match from_cluster.or(profile.get("serviceCidr")?) {
        Some(range)
            if !range
                .parse()
                .is_ok_and(|range: Cidr| range.contains(address)) =>
        {
            refuse(
                DNS_IN_SERVICES,
                &format!("must lie in the service CIDR {range}"),
            );
        }
        None if managed => refuse(
            DNS_IN_SERVICES,
            "needs a service CIDR in the Cluster's spec.clusterNetwork",
        ),
        _ => {}
    }
    if managed && !text.ends_with(".10") {
        refuse(DNS_SUFFIX, "must end in .10");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::Api;
    use crate::tests::*;

    #[test]
    fn rules() {
        for name in ["pods", "services"] {
            let dual = json!({"network": {name: ["10.0.0.0/16", "fd00::/108"]}});
            let with = |api: Api| api.cluster().cluster(dual.clone());
            assert_trips(ONE_RANGE, &with(Managed), &with(Aso));
        }
        let dns = |api: Api, address: &str, services: &[&str]| {
            api.control_plane(api.network(json!({"dnsServiceIP": address})))
                .cluster(json!({"network": {"services": services}}))
        };
        let range = &["10.0.0.0/24"];
        for api in [Managed, Aso] {
            for bad in ["10.0.1.10", "dns.10"] {
                let (bad, good) = (dns(api, bad, range), dns(api, "10.0.0.10", range));
                assert_trips(DNS_IN_SERVICES, &bad, &good);
            }
        }
        for (rule, address, services) in [
            (DNS_IN_SERVICES, "10.0.0.10", &[][..]),
            (DNS_SUFFIX, "10.0.0.110", range),
        ] {
            assert_trips(
                rule,
                &dns(Managed, address, services),
                &dns(Aso, address, services),
            );
        }
    }
}
