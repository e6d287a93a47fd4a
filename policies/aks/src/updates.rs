//! The fields of embedded resources that Azure does not let change once a cluster or pool exists.
//!
//! For the AzureManaged kinds the provider's webhook refuses such updates, so the profile `azure`
//! checks them, under the same ids. It also has all of AKS31d and AKS33, and the VM size of AKS32.
//! Every id is declared here, so that the plugin's entry in a config sets its level and exceptions.

use capiwasm_sdk::prelude::*;

use crate::resource::Resource;

pub const CONTROL_PLANE: Rule = Rule::error(
    "AKS30a",
    "An update keeps the control plane's name, location, resource groups, `dnsPrefix`, `dnsServiceIP` and private DNS zone. In the AzureManaged kinds it also keeps the subscription, cloud, SSH key, VNet, subnet and all that AKS30b lists.",
);
pub const LEFT_TO_AZURE: Rule = Rule::warning(
    "AKS30b",
    "An update keeps a ManagedCluster's network plugin, policy and dataplane, outbound type, load balancer SKU, HTTP proxy, private access and, once set, `disableLocalAccounts`. Azure accepts only some such changes, and may reimage the nodes.",
);
pub const POOL: Rule = Rule::error(
    "AKS32",
    "An update keeps a pool's name, VM size, OS, disks, zones, `maxPods`, priority, public IPs and kubelet and Linux settings, and, once set, its subnet, FIPS mode and encryption at host. To change them, add a new pool and remove the old one.",
);
pub const DISRUPTION: Rule = Rule::warning(
    "AKS33",
    "An update that is accepted does not reimage or replace nodes, as a move to overlay mode, turning on FIPS, a renamed pool resource or a raw ASO patch can.",
);

/// Fields, each with the value that Azure gives it when it is unset.
type Fixed<'a> = &'a [(&'a str, Option<&'a str>)];

const CLUSTER_FIELDS: Fixed = &[
    ("location", None),
    ("apiServerAccessProfile.privateDNSZone", None),
    ("owner", None),
    ("nodeResourceGroup", None),
    ("dnsPrefix", None),
    ("networkProfile.dnsServiceIP", None),
];

const NETWORK_FIELDS: Fixed = &[
    ("apiServerAccessProfile.enablePrivateCluster", None),
    (
        "apiServerAccessProfile.enablePrivateClusterPublicFQDN",
        None,
    ),
    ("httpProxyConfig", None),
    ("networkProfile.networkPlugin", None),
    ("networkProfile.networkPolicy", Some("none")),
    ("networkProfile.networkDataplane", Some("azure")),
    ("networkProfile.outboundType", Some("loadBalancer")),
    ("networkProfile.loadBalancerSku", Some("standard")),
];

const POOL_FIELDS: Fixed = &[
    ("osType", Some("Linux")),
    ("osDiskSizeGB", None),
    ("osDiskType", None),
    ("maxPods", None),
    ("enableUltraSSD", None),
    ("enableNodePublicIP", None),
    ("nodePublicIPPrefixReference", None),
    ("kubeletConfig", None),
    ("kubeletDiskType", None),
    ("linuxOSConfig", None),
    ("scaleSetPriority", Some("Regular")),
];

pub fn compare_control_planes(before: &Resource, after: &Resource) -> Result {
    let update = Update { before, after };
    let (old, new) = (&before.object, &after.object);
    new.unchanged_since(old, CONTROL_PLANE, "metadata.name", None)?;
    update.keeps_azure_name(CONTROL_PLANE)?;
    update.keeps(CONTROL_PLANE, CLUSTER_FIELDS)?;
    update.keeps_once_set(LEFT_TO_AZURE, "disableLocalAccounts")?;
    update.keeps(LEFT_TO_AZURE, NETWORK_FIELDS)
}

pub fn compare_pools(before: &Resource, after: &Resource) -> Result {
    // A resource with another name is another pool, which may differ in anything.
    if before.object.text("metadata.name")? != after.object.text("metadata.name")? {
        return Ok(());
    }
    let update = Update { before, after };
    update.keeps_azure_name(POOL)?;
    update.keeps(POOL, POOL_FIELDS)?;
    for path in [
        "vnetSubnetReference",
        "enableFIPS",
        "enableEncryptionAtHost",
    ] {
        update.keeps_once_set(POOL, path)?;
    }
    if sorted_zones(before)? != sorted_zones(after)? {
        update.keeps(POOL, &[("availabilityZones", None)])?;
    }
    Ok(())
}

fn sorted_zones<'a>(pool: &Resource<'a>) -> Result<Vec<&'a str>> {
    let mut zones: Vec<&str> = pool.get("availabilityZones")?.unwrap_or_default();
    zones.sort_unstable();
    Ok(zones)
}

struct Update<'a> {
    before: &'a Resource<'a>,
    after: &'a Resource<'a>,
}

impl Update<'_> {
    fn keeps(&self, rule: Rule, fields: Fixed) -> Result {
        fields.iter().try_for_each(|&(path, default)| {
            self.after.unchanged_since(self.before, rule, path, default)
        })
    }

    fn keeps_once_set(&self, rule: Rule, path: &str) -> Result {
        if self.before.has(path)? {
            self.keeps(rule, &[(path, None)])?;
        }
        Ok(())
    }

    /// That name defaults to the resource's own.
    fn keeps_azure_name(&self, rule: Rule) -> Result {
        let path = "azureName";
        let (old, new) = (self.before.name_at(path)?, self.after.name_at(path)?);
        if old != new {
            let why = format_args!("cannot change from {old:?} to {new:?}");
            self.after.report(rule, path, why);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;

    /// An object with `value` at the dotted `path`.
    fn nested(path: &str, value: &Value) -> Value {
        path.rsplit('.')
            .fold(value.clone(), |value, key| json!({key: value}))
    }

    #[test]
    fn every_listed_field_is_fixed_but_its_default_may_be_spelled_out() {
        for (rule, fields) in [
            (CONTROL_PLANE, CLUSTER_FIELDS),
            (LEFT_TO_AZURE, NETWORK_FIELDS),
            (POOL, POOL_FIELDS),
        ] {
            for (path, default) in fields {
                let update = |value: Value| match rule {
                    POOL => Aso.update_pool(json!({}), nested(path, &value)),
                    _ => Aso.update(json!({}), nested(path, &value)),
                };
                assert_eq!(update(json!("other")), [rule.id()], "{path}");
                if let Some(default) = default {
                    assert_eq!(update(json!(default)), NONE, "{path}");
                }
            }
        }
    }

    #[test]
    fn some_fields_may_be_set_once() {
        let off = json!({"disableLocalAccounts": false});
        assert_eq!(Aso.update(json!({}), off.clone()), NONE);
        assert_eq!(Aso.update(off, json!({})), [LEFT_TO_AZURE.id()]);
        let host = |on| json!({"enableEncryptionAtHost": on});
        assert_eq!(Aso.update_pool(json!({}), host(true)), NONE);
        assert_eq!(Aso.update_pool(host(true), host(false)), [POOL.id()]);
    }

    #[test]
    fn a_pool_keeps_its_name_and_zones_in_any_order_but_not_its_labels() {
        let zones = |zones: &[&str]| json!({"availabilityZones": zones});
        let from_two = |after| Aso.update_pool(zones(&["1", "2"]), after);
        assert_eq!(from_two(zones(&["2", "1"])), NONE);
        assert_eq!(from_two(zones(&["1", "3"])), [POOL.id()]);
        let to = |after| Aso.update_pool(json!({}), after);
        assert_eq!(to(json!({"azureName": "other"})), [POOL.id()]);
        assert_eq!(
            to(json!({"nodeLabels": {"a": "b"}, "mode": "System"})),
            NONE
        );
    }

    #[test]
    fn a_pool_s_resource_may_be_renamed_but_not_the_cluster_s() -> Result {
        for (before, role, rules) in [
            (Aso.pool(json!({})), USER, &[][..]),
            (Aso.cluster(), CP, &[CONTROL_PLANE.id()]),
        ] {
            let mut object = before.validate::<Aks>()?.object(role).clone();
            object["spec"]["template"]["spec"]["resources"][0]["metadata"]["name"] =
                json!("renamed");
            let outcome = before.compare::<Aks>(&before.clone().object(role, object))?;
            assert_eq!(outcome.rules(), rules);
        }
        Ok(())
    }
}
