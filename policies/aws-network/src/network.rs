//! A template's `network`, read as the provider reads it.

use capiwasm_sdk::prelude::*;

use crate::EKS;

pub const VPC_ID: &str = "network.vpc.id";
pub const VPC_RANGE: &str = "network.vpc.cidrBlock";
pub const SUBNETS: &str = "network.subnets";
pub const ZONE_LIMIT: &str = "network.vpc.availabilityZoneUsageLimit";

pub struct Network<'a> {
    /// The whole spec, from which the paths above start.
    pub spec: Field<'a>,
    pub is_eks: bool,
    /// The id of an existing VPC. Without one, the provider creates the VPC and its subnets.
    pub existing: Option<&'a str>,
    pub subnets: Vec<Subnet<'a>>,
}

pub struct Subnet<'a> {
    pub field: Field<'a>,
    /// Empty if it has none.
    pub id: &'a str,
    pub range: Option<&'a str>,
    pub zone: Option<&'a str>,
    /// In an existing VPC, it is unknown unless stated.
    pub is_public: Option<bool>,
}

impl<'a> Subnet<'a> {
    /// The provider creates a private subnet unless told otherwise. In an existing VPC it looks the
    /// answer up in AWS, which a plugin cannot.
    fn read(field: Field<'a>, is_in_existing_vpc: bool) -> Result<Self> {
        let by_default = (!is_in_existing_vpc).then_some(false);
        Ok(Self {
            id: field.text("id")?.unwrap_or_default(),
            range: field.text("cidrBlock")?,
            zone: field.text("availabilityZone")?,
            is_public: field.get("isPublic")?.or(by_default),
            field,
        })
    }
}

impl<'a> Network<'a> {
    pub fn of(template: &'a Template) -> Result<Self> {
        let spec = template.at("")?;
        let existing = spec.text(VPC_ID)?;
        Ok(Self {
            subnets: spec
                .items(SUBNETS)?
                .into_iter()
                .map(|field| Subnet::read(field, existing.is_some()))
                .collect::<Result<_>>()?,
            is_eks: template.is(EKS)?,
            existing,
            spec,
        })
    }

    /// The VPC's primary range, unless only AWS knows it.
    pub fn primary_range(&self) -> Result<Option<&'a str>> {
        let default = self.chooses_own_ranges()?.then_some("10.0.0.0/16");
        Ok(self.spec.text(VPC_RANGE)?.or(default))
    }

    /// Whether the template decides all of the VPC's IPv4 ranges.
    pub fn chooses_own_ranges(&self) -> Result<bool> {
        Ok(self.existing.is_none() && !self.spec.has("network.vpc.ipamPool")?)
    }

    /// In how many zones the provider lays out subnets, if none are listed.
    pub fn zone_limit(&self) -> Result<u32> {
        Ok(self.spec.get(ZONE_LIMIT)?.unwrap_or(3))
    }
}
