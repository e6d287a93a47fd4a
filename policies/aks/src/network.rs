//! How pods get their addresses and reach the outside.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::Resource;
use crate::vnet::Vnet;

pub const OVERLAY_KUBENET: Rule =
    Rule::error("AKS07", "Overlay mode is not combined with kubenet.");
pub const CILIUM_OVERLAY: Rule = Rule::error(
    "AKS08a",
    "In the AzureManaged kinds, the cilium dataplane needs overlay mode.",
);
pub const CILIUM_POLICY: Rule = Rule::error(
    "AKS08b",
    "The cilium dataplane needs the cilium network policy. The AzureASOManaged kinds also allow no policy.",
);
pub const CILIUM_DATAPLANE: Rule = Rule::error(
    "AKS08c",
    "The cilium network policy is not combined with the azure dataplane.",
);
pub const PLUGIN: Rule = Rule::error("AKS09a", "The network plugin is azure, kubenet or none.");
pub const POLICY: Rule = Rule::error(
    "AKS09b",
    "The network policy is azure, calico or cilium. The AzureASOManaged kinds also allow none.",
);
pub const OUTBOUND: Rule = Rule::error(
    "AKS09c",
    "The outbound type is loadBalancer, managedNATGateway, userAssignedNATGateway or userDefinedRouting. The AzureASOManaged kinds also allow none and block.",
);
pub const MOVE_TO_OVERLAY: Rule = Rule::error(
    "AKS31c",
    "An update does not move a cluster that has a network policy to overlay mode.",
);

/// The cluster's networking. Plan for none of it to change later.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Network {
    mode: Option<Mode>,
    /// What enforces NetworkPolicies: `azure`, `calico` or `cilium`.
    #[schemars(length(min = 1))]
    policy: Option<String>,
    /// The address of the cluster's DNS service: one in the Cluster's service CIDR that ends in
    /// `.10`.
    #[serde(rename = "dnsServiceIP")]
    #[schemars(length(min = 1))]
    dns_service_ip: Option<String>,
    /// How traffic leaves the cluster: `loadBalancer`, `managedNATGateway`,
    /// `userAssignedNATGateway` or `userDefinedRouting`.
    #[schemars(length(min = 1))]
    outbound_type: Option<String>,
    vnet: Option<Vnet>,
}

/// How pods are networked.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    /// Azure CNI, with pod addresses from the VNet.
    Azure,
    /// Azure CNI, with pod addresses from the Cluster's pod CIDR.
    Overlay,
    /// As `overlay`, with Cilium as the dataplane and for network policy.
    Cilium,
    /// Kubenet.
    Kubenet,
    /// No CNI plugin: you install your own.
    None,
}

impl Network {
    pub fn apply(&self, cluster: &str, editor: &mut Editor) -> Result {
        let profile = editor.api.pick("", "networkProfile.");
        let path = |field| [profile, field].concat();
        if let Some(mode) = self.mode {
            let plugin = match mode {
                Mode::Azure | Mode::Overlay | Mode::Cilium => "azure",
                Mode::Kubenet => "kubenet",
                Mode::None => "none",
            };
            editor.set(&path("networkPlugin"), plugin)?;
            match mode {
                Mode::Overlay | Mode::Cilium => {
                    editor.set(&path("networkPluginMode"), "overlay")?
                }
                // Left in, the template's overlay would silently outvote the variable.
                _ => editor.remove(&path("networkPluginMode"))?,
            }
            if mode == Mode::Cilium {
                editor.set(&path("networkDataplane"), "cilium")?;
                editor.set(&path("networkPolicy"), "cilium")?;
            }
        }
        editor.set(&path("networkPolicy"), &self.policy)?;
        editor.set(&path("dnsServiceIP"), &self.dns_service_ip)?;
        editor.set(&path("outboundType"), &self.outbound_type)?;
        match &self.vnet {
            Some(vnet) => vnet.apply(cluster, editor),
            None => Ok(()),
        }
    }
}

/// What holds the network's fields.
pub fn profile<'a>(control_plane: &Resource<'a>) -> Result<Field<'a>> {
    control_plane.at(control_plane.api.pick("", "networkProfile"))
}

fn is_overlay(profile: &Field) -> Result<bool> {
    Ok(profile.get("networkPluginMode")? == Some("overlay"))
}

pub fn validate(control_plane: &Resource) -> Result {
    const POLICIES: [&str; 4] = ["azure", "calico", "cilium", "none"];
    const OUTBOUND_TYPES: [&str; 6] = [
        "loadBalancer",
        "managedNATGateway",
        "userAssignedNATGateway",
        "userDefinedRouting",
        "none",
        "block",
    ];
    let (api, profile) = (control_plane.api, profile(control_plane)?);
    profile.one_of(PLUGIN, "networkPlugin", &["azure", "kubenet", "none"])?;
    profile.one_of(POLICY, "networkPolicy", &POLICIES[..api.pick(3, 4)])?;
    profile.one_of(OUTBOUND, "outboundType", &OUTBOUND_TYPES[..api.pick(4, 6)])?;
    validate_combination(control_plane.is_managed(), &profile)
}

fn validate_combination(managed: bool, profile: &Field) -> Result {
    let overlay = is_overlay(profile)?;
    if overlay && profile.get("networkPlugin")? == Some("kubenet") {
        let why = "overlay needs the network plugin azure, not kubenet";
        profile.report(OVERLAY_KUBENET, "networkPluginMode", why);
    }
    let policy = profile.get("networkPolicy")?.unwrap_or("none");
    match profile.get("networkDataplane")? {
        Some("cilium") => {
            if managed && !overlay {
                let why = "cilium needs networkPluginMode to be overlay";
                profile.report(CILIUM_OVERLAY, "networkDataplane", why);
            }
            if policy != "cilium" && (managed || policy != "none") {
                let why = format_args!("cilium needs the network policy cilium, not {policy}");
                profile.report(CILIUM_POLICY, "networkDataplane", why);
            }
        }
        Some(dataplane) if policy == "cilium" => {
            let why = format_args!("cilium needs the dataplane cilium, not {dataplane}");
            profile.report(CILIUM_DATAPLANE, "networkPolicy", why);
        }
        _ => {}
    }
    Ok(())
}

pub fn compare(before: &Resource, after: &Resource) -> Result {
    let (before, after) = (profile(before)?, profile(after)?);
    let policy = before.get("networkPolicy")?.unwrap_or("none");
    if !is_overlay(&before)? && is_overlay(&after)? && policy != "none" {
        let why = format_args!("cannot become overlay under the network policy {policy}");
        after.report(MOVE_TO_OVERLAY, "networkPluginMode", why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::Api;
    use crate::tests::*;

    #[test]
    fn the_mode_decides_the_plugin_and_overlay() -> Result {
        for (mode, plugin, overlay) in [
            ("azure", "azure", None),
            ("overlay", "azure", Some("overlay")),
            ("cilium", "azure", Some("overlay")),
            ("kubenet", "kubenet", None),
            ("none", "none", None),
        ] {
            for template in [json!({}), json!({"networkPluginMode": "overlay"})] {
                let spec = Managed.patched(template, json!({"network": {"mode": mode}}))?;
                assert_eq!(spec["networkPlugin"], plugin);
                assert_eq!(spec["networkPluginMode"], json!(overlay));
                let cilium = json!((mode == "cilium").then_some(mode));
                assert_eq!(
                    [&spec["networkDataplane"], &spec["networkPolicy"]],
                    [&cilium; 2]
                );
            }
        }
        Ok(())
    }

    #[test]
    fn values() {
        for api in [Managed, Aso] {
            for (rule, field, bad, good) in [
                (PLUGIN, "networkPlugin", "flannel", "none"),
                (POLICY, "networkPolicy", "Calico", "calico"),
                (OUTBOUND, "outboundType", "natGateway", "managedNATGateway"),
            ] {
                let with = |value| api.network(json!({field: value}));
                api.assert_rule(rule, with(bad), with(good));
            }
        }
        for (rule, field) in [(POLICY, "networkPolicy"), (OUTBOUND, "outboundType")] {
            let with_none = |api: Api| api.control_plane(api.network(json!({field: "none"})));
            assert_trips(rule, &with_none(Managed), &with_none(Aso));
        }
    }

    #[test]
    fn combinations() {
        let cilium = |api: Api, field: &str, value: Option<&str>| {
            let mut fields = json!({
                "networkPluginMode": "overlay", "networkDataplane": "cilium", "networkPolicy": "cilium",
            });
            fields[field] = json!(value);
            api.control_plane(api.network(fields))
        };
        for api in [Managed, Aso] {
            for (rule, field, bad, good) in [
                (OVERLAY_KUBENET, "networkPlugin", "kubenet", Some("azure")),
                (CILIUM_POLICY, "networkPolicy", "calico", Some("cilium")),
                (CILIUM_DATAPLANE, "networkDataplane", "azure", None),
            ] {
                assert_trips(
                    rule,
                    &cilium(api, field, Some(bad)),
                    &cilium(api, field, good),
                );
            }
        }
        for (rule, field) in [
            (CILIUM_OVERLAY, "networkPluginMode"),
            (CILIUM_POLICY, "networkPolicy"),
        ] {
            assert_trips(
                rule,
                &cilium(Managed, field, None),
                &cilium(Aso, field, None),
            );
        }
    }

    #[test]
    fn the_move_to_overlay() {
        let update = |from: Option<&str>, policy: Option<&str>| {
            let with =
                |mode| Aso.network(json!({"networkPluginMode": mode, "networkPolicy": policy}));
            Aso.update(with(from), with(Some("overlay")))
        };
        assert_eq!(update(None, Some("calico")), [MOVE_TO_OVERLAY.id()]);
        assert_eq!(update(None, None), NONE);
        assert_eq!(update(Some("overlay"), Some("calico")), NONE);
    }
}
