//! The fields that cannot change once a control plane or pool exists.

use capiwasm_sdk::prelude::*;

use crate::resource::Resource;
use crate::{pool_name, vnet};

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

/// Fields, each with the value that CAPZ or Azure gives it when it is unset.
type Fixed<'a> = &'a [(&'a str, Option<&'a str>)];

const ALWAYS: Fixed = &[
    ("location", None),
    ("apiServerAccessProfile.privateDNSZone", None),
];

const PRIVATE_ACCESS_AND_PROXY: Fixed = &[
    ("apiServerAccessProfile.enablePrivateCluster", None),
    (
        "apiServerAccessProfile.enablePrivateClusterPublicFQDN",
        None,
    ),
    ("httpProxyConfig", None),
];

const MANAGED_CONTROL_PLANE: Fixed = &[
    ("subscriptionID", None),
    ("azureEnvironment", None),
    ("sshPublicKey", None),
    ("dnsServiceIP", None),
    ("networkPlugin", Some("azure")),
    ("networkPolicy", None),
    ("networkDataplane", None),
    ("outboundType", None),
    ("loadBalancerSKU", Some("Standard")),
    ("virtualNetwork.cidrBlock", Some(vnet::DEFAULT_CIDR)),
    (
        "virtualNetwork.subnet.cidrBlock",
        Some(vnet::DEFAULT_SUBNET_CIDR),
    ),
];

const ASO_CONTROL_PLANE: Fixed = &[
    ("owner", None),
    ("nodeResourceGroup", None),
    ("dnsPrefix", None),
    ("networkProfile.dnsServiceIP", None),
];

const ASO_NETWORK: Fixed = &[
    ("networkProfile.networkPlugin", None),
    ("networkProfile.networkPolicy", Some("none")),
    ("networkProfile.networkDataplane", Some("azure")),
    ("networkProfile.outboundType", Some("loadBalancer")),
    ("networkProfile.loadBalancerSku", Some("standard")),
];

const ANY_POOL: Fixed = &[
    ("osType", Some("Linux")),
    ("osDiskSizeGB", None),
    ("maxPods", None),
    ("enableUltraSSD", None),
    ("enableNodePublicIP", None),
    ("kubeletConfig", None),
    ("kubeletDiskType", None),
    ("linuxOSConfig", None),
];

const MANAGED_POOL: Fixed = &[
    ("sku", None),
    ("osDiskType", Some("Managed")),
    ("scaleSetPriority", None),
    ("nodePublicIPPrefixID", None),
];

const ASO_POOL: Fixed = &[
    ("vmSize", None),
    ("osDiskType", None),
    ("scaleSetPriority", Some("Regular")),
    ("nodePublicIPPrefixReference", None),
];

pub fn compare_control_planes(cluster: &str, before: &Resource, after: &Resource) -> Result {
    let update = Update { before, after };
    update.keeps(CONTROL_PLANE, ALWAYS)?;
    let strict_if_managed = after.api.pick(CONTROL_PLANE, LEFT_TO_AZURE);
    update.keeps(strict_if_managed, PRIVATE_ACCESS_AND_PROXY)?;
    update.keeps_once_set(strict_if_managed, "disableLocalAccounts")?;
    if !after.is_managed() {
        let (old, new) = (&before.object, &after.object);
        new.unchanged_since(old, CONTROL_PLANE, "metadata.name", None)?;
        update.keeps_name(CONTROL_PLANE, "azureName")?;
        update.keeps(CONTROL_PLANE, ASO_CONTROL_PLANE)?;
        return update.keeps(LEFT_TO_AZURE, ASO_NETWORK);
    }

    let name = &*before.generated_name(cluster)?;
    let group = before.text("resourceGroupName")?.unwrap_or(cluster);
    let location: &str = before.get("location")?.unwrap_or_default();
    let node_group = format!("MC_{group}_{name}_{location}");
    let derived: Fixed = &[
        ("resourceGroupName", Some(cluster)),
        ("nodeResourceGroupName", Some(&node_group)),
        ("dnsPrefix", Some(name)),
        ("virtualNetwork.name", Some(name)),
        ("virtualNetwork.resourceGroup", Some(group)),
    ];
    update.keeps(CONTROL_PLANE, derived)?;
    update.keeps(CONTROL_PLANE, MANAGED_CONTROL_PLANE)?;
    update.keeps_name(CONTROL_PLANE, "virtualNetwork.subnet.name")?;
    update.warn_of_raw_patches("asoManagedClusterPatches")
}

pub fn compare_pools(before: &Resource, after: &Resource) -> Result {
    let update = Update { before, after };
    let old_resource = before.object.get::<&str>("metadata.name")?;
    if !after.is_managed() && old_resource != after.object.get("metadata.name")? {
        let old = old_resource.unwrap_or_default();
        let why = format_args!("renaming the resource {old:?} deletes its pool and all its nodes");
        after.object.report(DISRUPTION, "metadata.name", why);
        return Ok(());
    }

    update.keeps_name(POOL, pool_name::path(after.api))?;
    update.keeps(POOL, ANY_POOL)?;
    update.keeps(POOL, after.api.pick(MANAGED_POOL, ASO_POOL))?;
    let subnet = after.api.pick("subnetName", "vnetSubnetReference");
    for path in [subnet, "enableFIPS", "enableEncryptionAtHost"] {
        update.keeps_once_set(POOL, path)?;
    }
    if sorted_zones(before)? != sorted_zones(after)? {
        update.keeps(POOL, &[("availabilityZones", None)])?;
    }
    if !before.has("enableFIPS")? && after.is_on("enableFIPS")? {
        let why = "turning it on makes AKS reimage the pool's nodes";
        after.report(DISRUPTION, "enableFIPS", why);
    }
    update.warn_of_raw_patches("asoManagedClustersAgentPoolPatches")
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

    /// For a name that defaults to the object's, so that renaming a template can change it.
    fn keeps_name(&self, rule: Rule, path: &str) -> Result {
        let (old, new) = (self.before.name_at(path)?, self.after.name_at(path)?);
        if old != new {
            let why = format_args!("cannot change from {old:?} to {new:?}");
            self.after.report(rule, path, why);
        }
        Ok(())
    }

    fn warn_of_raw_patches(&self, path: &str) -> Result {
        if self.before.at(path)?.value() != self.after.at(path)?.value() {
            let why = "changed; Azure alone decides what that does to the nodes";
            self.after.report(DISRUPTION, path, why);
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
        let private = PRIVATE_ACCESS_AND_PROXY;
        for (api, rule, tables) in [
            (
                Managed,
                CONTROL_PLANE,
                &[ALWAYS, private, MANAGED_CONTROL_PLANE][..],
            ),
            (Aso, CONTROL_PLANE, &[ALWAYS, ASO_CONTROL_PLANE]),
            (Aso, LEFT_TO_AZURE, &[private, ASO_NETWORK]),
            (Managed, POOL, &[ANY_POOL, MANAGED_POOL]),
            (Aso, POOL, &[ANY_POOL, ASO_POOL]),
        ] {
            for (path, default) in tables.concat() {
                let update = |value: Value| match rule {
                    POOL => api.update_pool(json!({}), nested(path, &value)),
                    _ => api.update(json!({}), nested(path, &value)),
                };
                assert_eq!(update(json!("other")), [rule.id()], "{path}");
                if let Some(default) = default {
                    assert_eq!(update(json!(default)), NONE, "{path}");
                }
            }
        }
    }

    #[test]
    fn defaults_made_from_names_may_be_spelled_out() {
        for (path, default) in [
            ("resourceGroupName", "test"),
            ("nodeResourceGroupName", "MC_test_test-x7k2p_westeurope"),
            ("dnsPrefix", "test-x7k2p"),
            ("virtualNetwork.name", "test-x7k2p"),
            ("virtualNetwork.resourceGroup", "test"),
            ("virtualNetwork.subnet.name", "test"),
        ] {
            let to = |value: &str| Managed.update(json!({}), nested(path, &json!(value)));
            assert_eq!(to("other"), [CONTROL_PLANE.id()], "{path}");
            assert_eq!(to(default), NONE, "{path}");
        }
    }

    #[test]
    fn some_fields_may_be_set_once() {
        let off = json!({"disableLocalAccounts": false});
        assert_eq!(Managed.update(json!({}), off.clone()), NONE);
        assert_eq!(Managed.update(off, json!({})), [CONTROL_PLANE.id()]);
        for api in [Managed, Aso] {
            let host = |on| json!({"enableEncryptionAtHost": on});
            assert_eq!(api.update_pool(json!({}), host(true)), NONE);
            assert_eq!(api.update_pool(host(true), host(false)), [POOL.id()]);
            let fips = |on| json!({"enableFIPS": on});
            assert_eq!(api.update_pool(json!({}), fips(true)), [DISRUPTION.id()]);
            assert_eq!(api.update_pool(json!({}), fips(false)), NONE);
        }
    }

    #[test]
    fn a_pool_keeps_its_name_and_zones_in_any_order_but_not_its_labels() {
        for api in [Managed, Aso] {
            let zones = |zones: &[&str]| json!({"availabilityZones": zones});
            let from_two = |after| api.update_pool(zones(&["1", "2"]), after);
            assert_eq!(from_two(zones(&["2", "1"])), NONE);
            assert_eq!(from_two(zones(&["1", "3"])), [POOL.id()]);
            let to = |after| api.update_pool(json!({}), after);
            assert_eq!(to(json!({pool_name::path(api): "other"})), [POOL.id()]);
            assert_eq!(
                to(json!({"nodeLabels": {"a": "b"}, "mode": "System"})),
                NONE
            );
        }
        let raw = json!({"asoManagedClustersAgentPoolPatches": ["{}"]});
        assert_eq!(Managed.update_pool(json!({}), raw), [DISRUPTION.id()]);
    }

    #[test]
    fn renaming_an_object_changes_what_is_named_after_it() -> Result {
        let embedded = "/spec/template/spec/resources/0/metadata/name";
        for (before, role, pointer, rule) in [
            (
                Managed.pool(json!({"name": null})),
                USER,
                "/metadata/name",
                Some(POOL),
            ),
            (Managed.pool(json!({})), USER, "/metadata/name", None),
            (Managed.cluster(), CP, "/metadata/name", Some(CONTROL_PLANE)),
            (Aso.pool(json!({})), USER, embedded, Some(DISRUPTION)),
            (Aso.cluster(), CP, embedded, Some(CONTROL_PLANE)),
        ] {
            let mut object = before.validate::<Aks>()?.object(role).clone();
            *object.pointer_mut(pointer).unwrap() = json!("renamed");
            let outcome = before.compare::<Aks>(&before.clone().object(role, object))?;
            assert_eq!(outcome.rules(), Vec::from_iter(rule.map(|rule| rule.id())));
        }
        Ok(())
    }
}
