//! The virtual network of the AzureManaged kinds.

use std::net::IpAddr;

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::Resource;
use crate::syntax;

pub const SUBNET_INSIDE: Rule = Rule::error(
    "AKS11",
    "The subnet's CIDR lies wholly in the VNet's. They default to 10.240.0.0/16 and 10.0.0.0/8.",
);
pub const ENDPOINT_NAME: Rule = Rule::error(
    "AKS15a",
    "A private endpoint has a name of letters, digits, `_`, `.` and `-`.",
);
pub const ENDPOINT_CONNECTION: Rule = Rule::error(
    "AKS15b",
    "A private endpoint has at least one connection, and each has the ID of an Azure resource.",
);
pub const ENDPOINT_ADDRESS: Rule = Rule::error(
    "AKS15c",
    "The addresses of a private endpoint lie in its subnet.",
);

const DEFAULT_CIDR: &str = "10.0.0.0/8";
const DEFAULT_SUBNET_CIDR: &str = "10.240.0.0/16";

/// The virtual network of the nodes, which is created unless it exists. It cannot change later.
/// Only for the AzureManaged kinds.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Vnet {
    /// The VNet's name. If it is left out, the Cluster's name is used, not the template's value.
    #[schemars(length(min = 1))]
    name: Option<String>,
    /// The VNet's resource group, if that is not the cluster's.
    #[schemars(length(min = 1))]
    resource_group: Option<String>,
    /// The VNet's range, such as `10.20.0.0/16`.
    #[schemars(length(min = 1))]
    cidr_block: Option<String>,
    /// The subnet's name. If it is left out, the Cluster's name is used, not the template's value.
    #[schemars(length(min = 1))]
    subnet_name: Option<String>,
    /// The subnet's range, which lies in the VNet's.
    #[serde(rename = "subnetCIDR")]
    #[schemars(length(min = 1))]
    subnet_cidr: Option<String>,
}

impl Vnet {
    pub fn apply(&self, cluster: &str, editor: &mut Editor) -> Result {
        editor.only_managed("aks.network.vnet", "give the pools a vnetSubnetReference")?;
        let vnet = json!({
            "name": self.name.as_deref().unwrap_or(cluster),
            "resourceGroup": self.resource_group,
            "cidrBlock": self.cidr_block,
            "subnet": {
                "name": self.subnet_name.as_deref().unwrap_or(cluster),
                "cidrBlock": self.subnet_cidr,
            },
        });
        editor.merge("virtualNetwork", vnet)
    }
}

pub fn validate(control_plane: &Resource) -> Result {
    let vnet = control_plane.at("virtualNetwork")?;
    let subnet = vnet.at("subnet")?;
    let inner = range_or(&subnet, DEFAULT_SUBNET_CIDR)?;
    if let Some((outer, inner)) = range_or(&vnet, DEFAULT_CIDR)?.zip(inner)
        && !outer.contains(inner)
    {
        let why = format_args!("the subnet {inner} must lie wholly in the VNet {outer}");
        subnet.report(SUBNET_INSIDE, "cidrBlock", why);
    }
    for endpoint in subnet.items("privateEndpoints")? {
        validate_endpoint(&endpoint, inner)?;
    }
    Ok(())
}

/// The provider's default counts too, since a range that is set may not fit one that is left out.
/// A range that does not parse is reported, and gives `None`.
fn range_or(parent: &Field, default: &str) -> Result<Option<Cidr>> {
    match parent.text("cidrBlock")? {
        None => default.parse().map(Some),
        Some(_) => parent.parse(SUBNET_INSIDE, "cidrBlock"),
    }
}

fn validate_endpoint(endpoint: &Field, subnet: Option<Cidr>) -> Result {
    let name = endpoint.get("name")?.unwrap_or_default();
    if !syntax::is_word(name, "_.-") {
        let why = format_args!("{name:?} must have one or more letters, digits, _, . or -");
        endpoint.report(ENDPOINT_NAME, "name", why);
    }
    let connections = endpoint.items("privateLinkServiceConnections")?;
    if connections.is_empty() {
        let why = format_args!("the endpoint {name:?} needs at least one");
        endpoint.report(ENDPOINT_CONNECTION, "privateLinkServiceConnections", why);
    }
    for connection in connections {
        let id = connection.get("privateLinkServiceID")?.unwrap_or_default();
        if !syntax::is_resource_id(id) {
            let why = format_args!(
                "{id:?} must be /subscriptions/ID/resourceGroups/GROUP/providers/PROVIDER/TYPE/NAME"
            );
            connection.report(ENDPOINT_CONNECTION, "privateLinkServiceID", why);
        }
    }
    for address in endpoint.items("privateIPAddresses")? {
        let text: &str = address.get("")?.unwrap_or_default();
        if let Some(subnet) = subnet
            && !text.parse().is_ok_and(|ip: IpAddr| subnet.contains(ip))
        {
            let why = format_args!("{text:?} must be an address in the subnet {subnet}");
            address.report(ENDPOINT_ADDRESS, "", why);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn names_default_to_the_cluster_s_and_other_fields_stay() -> Result {
        let endpoints = json!([{"service": "Microsoft.Sql", "locations": ["*"]}]);
        let subnet = |name| json!({"name": name, "serviceEndpoints": endpoints});
        let variable = json!({"network": {"vnet": {}}});
        let template = json!({"virtualNetwork": {"subnet": subnet("shared")}});
        let spec = Managed.patched(template, variable.clone())?;
        let expected = json!({"name": "test", "subnet": subnet("test")});
        assert_eq!(spec["virtualNetwork"], expected);
        let aso = Aso.cluster().variable("aks", variable);
        assert_refused(&aso, "aks.network.vnet has no matching field");
        Ok(())
    }

    #[test]
    fn the_subnet_lies_wholly_in_the_vnet() {
        let with = |vnet, subnet| json!({"virtualNetwork": {"cidrBlock": vnet, "subnet": {"cidrBlock": subnet}}});
        for (vnet, subnet) in [
            ("10.0.0.0/16", "10.0.0.0/15"),
            ("10.0.0.0/16", ""),
            ("", "172.16.0.0/24"),
            ("10.0.0.0", "10.0.0.0/16"),
            ("10.0.0.0/16", "10.0.0.0/33"),
        ] {
            let near_miss = with("10.0.0.0/16", "10.0.0.0/16");
            Managed.assert_rule(SUBNET_INSIDE, with(vnet, subnet), near_miss);
        }
    }

    #[test]
    fn private_endpoints() {
        let id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/db";
        let with = |field: &str, value: Value| {
            let mut endpoint = json!({
                "name": "db",
                "privateLinkServiceConnections": [{"privateLinkServiceID": id}],
                "privateIPAddresses": ["10.240.255.4"],
            });
            endpoint[field] = value;
            json!({"virtualNetwork": {"subnet": {"privateEndpoints": [endpoint]}}})
        };
        let unnamed_server = json!([{"privateLinkServiceID": id.strip_suffix("db")}]);
        for (rule, field, value) in [
            (ENDPOINT_NAME, "name", json!("")),
            (ENDPOINT_NAME, "name", json!("my db")),
            (
                ENDPOINT_CONNECTION,
                "privateLinkServiceConnections",
                json!([]),
            ),
            (
                ENDPOINT_CONNECTION,
                "privateLinkServiceConnections",
                unnamed_server,
            ),
            (
                ENDPOINT_ADDRESS,
                "privateIPAddresses",
                json!(["10.241.0.4"]),
            ),
        ] {
            Managed.assert_rule(rule, with(field, value), with("name", json!("my_db.1")));
        }
    }
}
