//! The subnets that an AzureCluster has once the provider's webhook has filled in its defaults.

use std::fmt;

use capiwasm_sdk::prelude::*;

pub const SUBNETS: &str = "networkSpec.subnets";

pub const NODE: &str = "node";
pub const CONTROL_PLANE: &str = "control-plane";
pub const CLUSTER: &str = "cluster";
pub const BASTION: &str = "bastion";

pub struct Layout<'a> {
    /// Those of the list, and then those that the provider adds to it.
    pub subnets: Vec<Subnet<'a>>,
    /// The subnet of Azure Bastion, unless that is off or its subnet is in the list.
    pub bastion: Option<Subnet<'a>>,
    pub has_control_plane: bool,
}

pub struct Subnet<'a> {
    /// Its entry, or the list if the provider adds it.
    pub field: Field<'a>,
    /// One that the provider adds is named after the AzureCluster, whose name no hook is told.
    pub name: Option<&'a str>,
    pub role: &'a str,
    pub ranges: Vec<String>,
    pub has_default_range: bool,
}

impl<'a> Layout<'a> {
    pub fn of(spec: &Field<'a>) -> Result<Self> {
        let has_control_plane = spec.get("controlPlaneEnabled")? != Some(false);
        let mut subnets = Vec::new();
        for entry in spec.items(SUBNETS)? {
            subnets.push(Subnet::read(entry, "", "")?);
        }
        for (role, needed) in [(CONTROL_PLANE, has_control_plane), (NODE, true)] {
            if needed && !is_served(role, &subnets) {
                subnets.push(Subnet {
                    field: spec.at(SUBNETS)?,
                    name: None,
                    role,
                    ranges: Vec::new(),
                    has_default_range: false,
                });
            }
        }

        let mut nodes = 0;
        for subnet in &mut subnets {
            match subnet.role {
                NODE => {
                    nodes += 1;
                    subnet.default_to(format!("10.{nodes}.0.0/16"));
                }
                CLUSTER => subnet.default_to("10.0.0.0/16".into()),
                CONTROL_PLANE if has_control_plane => subnet.default_to("10.0.0.0/16".into()),
                _ => {}
            }
        }

        let mut bastion = None;
        if spec.has("bastionSpec.azureBastion")? {
            let entry = spec.at("bastionSpec.azureBastion.subnet")?;
            let mut subnet = Subnet::read(entry, "AzureBastionSubnet", BASTION)?;
            subnet.default_to("10.255.255.224/27".into());
            bastion = Some(subnet).filter(|own| subnets.iter().all(|other| other.name != own.name));
        }
        Ok(Self {
            subnets,
            bastion,
            has_control_plane,
        })
    }

    pub fn with_role(&self, role: &str) -> impl Iterator<Item = &Subnet<'a>> {
        self.subnets
            .iter()
            .filter(move |subnet| subnet.role == role)
    }

    pub fn named(&self, name: &str) -> Option<&Subnet<'a>> {
        self.subnets.iter().find(|subnet| subnet.name == Some(name))
    }

    /// The entries of the list.
    pub fn listed(&self) -> impl Iterator<Item = &Subnet<'a>> {
        self.subnets.iter().filter(|subnet| subnet.name.is_some())
    }
}

/// The provider adds a subnet for a role that has none. One with the role `cluster` serves both.
fn is_served(role: &str, subnets: &[Subnet]) -> bool {
    subnets
        .iter()
        .any(|subnet| subnet.role == role || subnet.role == CLUSTER)
}

impl<'a> Subnet<'a> {
    fn read(field: Field<'a>, default_name: &'a str, default_role: &'a str) -> Result<Self> {
        let name = field.text("name")?;
        Ok(Self {
            name: name.or(Some(default_name)),
            role: field.get("role")?.unwrap_or(default_role),
            ranges: field.get("cidrBlocks")?.unwrap_or_default(),
            has_default_range: false,
            field,
        })
    }

    fn default_to(&mut self, range: String) {
        if self.ranges.is_empty() {
            self.ranges.push(range);
            self.has_default_range = true;
        }
    }

    /// Whether machines of this role are put in it.
    pub fn serves(&self, role: &str) -> bool {
        self.role == role || self.role == CLUSTER
    }

    /// AZN03 reports the others.
    pub fn parsed_ranges(&self) -> impl Iterator<Item = Cidr> {
        self.ranges.iter().filter_map(|text| text.parse().ok())
    }

    /// One of its ranges as messages name it, with where it comes from.
    pub fn describe(&self, range: impl fmt::Display) -> String {
        match self.name {
            None => format!("{range} of the {} subnet that the provider adds", self.role),
            Some(name) if self.has_default_range => {
                format!("{range} (the default range of the subnet {name:?})")
            }
            Some(name) => format!("{range} of the subnet {name:?}"),
        }
    }

    pub fn report_ranges(&self, rule: Rule, message: impl fmt::Display) {
        let path = self.name.map_or("", |_| "cidrBlocks");
        self.field.report(rule, path, message);
    }
}

#[cfg(test)]
mod tests {
    use crate::ranges::INSIDE;
    use crate::tests::*;
    use capiwasm_sdk::prelude::*;

    /// In a VNet that holds none of them, each default is named by a finding.
    fn defaults(mut spec: Value, roles: &[&str]) -> Vec<String> {
        let subnets = roles.iter().enumerate();
        let subnets = subnets.map(|(n, role)| json!({"name": format!("s{n}"), "role": role}));
        let vnet = json!({"cidrBlocks": ["172.16.0.0/12"]});
        spec["networkSpec"] = json!({"vnet": vnet, "subnets": Value::from_iter(subnets)});
        let findings = settle(&cluster(spec)).findings.into_iter();
        let outside = findings.filter(|finding| finding.rule == INSIDE.id());
        let range = |message: String| message.split(' ').next().unwrap().to_owned();
        outside.map(|finding| range(finding.message)).collect()
    }

    #[test]
    fn missing_roles_and_ranges_get_the_provider_s_defaults() {
        let (first, second, third) = ("10.0.0.0/16", "10.1.0.0/16", "10.2.0.0/16");
        assert_eq!(defaults(json!({}), &[]), [first, second]);
        assert_eq!(defaults(json!({}), &["cluster", "bastion"]), [first]);
        let roles = ["node", "control-plane", "node"];
        assert_eq!(defaults(json!({}), &roles), [second, first, third]);
        assert_eq!(
            defaults(json!({"controlPlaneEnabled": false}), &[]),
            [second]
        );
        let bastion = json!({"bastionSpec": {"azureBastion": {}}});
        assert_eq!(
            defaults(bastion, &["cluster"]),
            ["10.255.255.224/27", first]
        );
    }
}
