//! Who can reach the API server.

use std::net::IpAddr;

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::Resource;
use crate::syntax;

pub const RANGES: Rule = Rule::error(
    "AKS12a",
    "The API server's authorized ranges are CIDRs. The AzureASOManaged kinds also allow single addresses.",
);
pub const ZONE_NEEDS_PRIVATE: Rule = Rule::error(
    "AKS12b",
    "A `privateDNSZone` other than System or None needs a private cluster.",
);
pub const ZONE_NAME: Rule = Rule::error(
    "AKS12c",
    "A `privateDNSZone` is System, None, or the ID of a zone named `[SUB.]private[link].LOCATION.azmk8s.io`, where SUB has at most 32 characters. The AzureASOManaged kinds also allow the domains of Azure's other clouds.",
);

/// Who can reach the API server. Plan for only `authorizedIPRanges` to change later.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiServer {
    /// Whether the API server has only a private address.
    private: Option<bool>,
    /// Whether a private cluster also gets a public DNS name.
    #[serde(rename = "publicFQDN")]
    public_fqdn: Option<bool>,
    /// The DNS zone of a private cluster: `System`, `None`, or the resource ID of your own.
    #[serde(rename = "privateDNSZone")]
    #[schemars(length(min = 1))]
    private_dns_zone: Option<String>,
    /// The only CIDRs that may reach a public API server, in place of the template's.
    #[serde(default, rename = "authorizedIPRanges")]
    #[schemars(inner(length(min = 1)))]
    authorized_ip_ranges: Vec<String>,
}

impl ApiServer {
    pub fn apply(&self, editor: &mut Editor) -> Result {
        let profile = json!({
            "enablePrivateCluster": self.private,
            "enablePrivateClusterPublicFQDN": self.public_fqdn,
            "privateDNSZone": self.private_dns_zone,
        });
        editor.merge("apiServerAccessProfile", profile)?;
        let ranges = "apiServerAccessProfile.authorizedIPRanges";
        editor.set_list(ranges, &self.authorized_ip_ranges)
    }
}

pub fn validate(control_plane: &Resource) -> Result {
    let managed = control_plane.is_managed();
    let profile = control_plane.at("apiServerAccessProfile")?;
    for range in profile.items("authorizedIPRanges")? {
        let text: &str = range.get("")?.unwrap_or_default();
        if managed || text.parse::<IpAddr>().is_err() {
            range.parse::<Cidr>(RANGES, "")?;
        }
    }

    let zone = profile.get("privateDNSZone")?.unwrap_or("System");
    let lowercase = zone.to_ascii_lowercase();
    if lowercase == "system" || lowercase == "none" {
        return Ok(());
    }
    if profile.get("enablePrivateCluster")? != Some(true) {
        let why = format_args!("{zone:?} needs enablePrivateCluster to be true");
        profile.report(ZONE_NEEDS_PRIVATE, "privateDNSZone", why);
    }
    if !is_zone_id(&lowercase, managed) {
        let why = format_args!(
            "{zone:?} must be System, None, or an ID that ends in \
             privateDnsZones/[SUB.]private[link].LOCATION.azmk8s.io, with at most 32 characters in SUB"
        );
        profile.report(ZONE_NAME, "privateDNSZone", why);
    }
    Ok(())
}

fn is_zone_id(id: &str, only_public_cloud: bool) -> bool {
    id.split_once("privatednszones/").is_some_and(|(_, name)| {
        is_zone(name, only_public_cloud) || is_subzone(name, only_public_cloud)
    })
}

/// AKS writes its record only into `private.LOCATION.DOMAIN` or `privatelink.LOCATION.DOMAIN`.
/// Azure's other clouds have domains of their own.
fn is_zone(name: &str, only_public_cloud: bool) -> bool {
    matches!(
        name.splitn(3, '.').collect::<Vec<_>>()[..],
        ["private" | "privatelink", location, domain]
            if syntax::is_word(location, "") && (domain == "azmk8s.io" || !only_public_cloud)
    )
}

/// AKS also allows one short label in front of such a zone.
fn is_subzone(name: &str, only_public_cloud: bool) -> bool {
    name.split_once('.').is_some_and(|(label, zone)| {
        label.len() <= 32 && syntax::is_word(label, "-") && is_zone(zone, only_public_cloud)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::Api;
    use crate::tests::*;
    use capiwasm_sdk::testing::Fixture;

    fn with(api: Api, api_server: Value) -> Fixture {
        api.cluster()
            .variable("aks", json!({"apiServer": api_server}))
    }

    #[test]
    fn ranges() {
        let range = |api, range| with(api, json!({"authorizedIPRanges": [range]}));
        for api in [Managed, Aso] {
            assert_trips(
                RANGES,
                &range(api, "192.0.2.0/33"),
                &range(api, "192.0.2.1/32"),
            );
        }
        assert_trips(
            RANGES,
            &range(Managed, "192.0.2.1"),
            &range(Aso, "192.0.2.1"),
        );
    }

    #[test]
    fn zones() {
        let zone = |api, private, name: &str| {
            let id = format!("/subscriptions/s/providers/Microsoft.Network/privateDnsZones/{name}");
            with(api, json!({"private": private, "privateDNSZone": id}))
        };
        let good = "privatelink.westus2.azmk8s.io";
        let sub = |length| format!("{}.{good}", "a".repeat(length));
        for api in [Managed, Aso] {
            let system = with(api, json!({"privateDNSZone": "system"}));
            assert_trips(ZONE_NEEDS_PRIVATE, &zone(api, false, good), &system);
            for (bad, good) in [
                (&*sub(33), &*sub(32)),
                ("public.westus2.azmk8s.io", "private.westus2.azmk8s.io"),
                (&format!("a.{}", sub(1)), &format!("private.{good}")),
            ] {
                assert_trips(ZONE_NAME, &zone(api, true, bad), &zone(api, true, good));
            }
            let bare = with(api, json!({"private": true, "privateDNSZone": good}));
            assert_trips(ZONE_NAME, &bare, &zone(api, true, good));
        }
        let china = "privatelink.chinaeast2.cx.prod.service.azk8s.cn";
        assert_trips(
            ZONE_NAME,
            &zone(Managed, true, china),
            &zone(Aso, true, china),
        );
    }
}
