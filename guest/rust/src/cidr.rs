use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::IpNet;

use crate::{Error, Result};

/// An IPv4 or IPv6 range. Ranges sort by family, then address, then size (largest first).
///
/// ```
/// # use capiwasm_sdk::Cidr;
/// let vpc: Cidr = "10.0.0.0/16".parse()?;
/// let second_quarter = vpc.subnet(18, 1).unwrap();
/// assert_eq!(second_quarter.to_string(), "10.0.64.0/18");
/// assert!(vpc.contains(second_quarter));
/// # Ok::<(), capiwasm_sdk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cidr(IpNet);

impl Cidr {
    /// The address before the slash, as it was written.
    pub fn address(self) -> IpAddr {
        self.0.addr()
    }

    /// The number after the slash.
    pub fn prefix_len(self) -> u8 {
        self.0.prefix_len()
    }

    /// The range with its host bits cleared: `10.0.0.0/8` for `10.1.2.3/8`.
    pub fn network(self) -> Cidr {
        Self(self.0.trunc())
    }

    /// Whether `other`, a range or an [`IpAddr`], lies wholly in this range.
    pub fn contains(self, other: impl Into<Cidr>) -> bool {
        self.0.contains(&other.into().0)
    }

    /// Whether the ranges share an address.
    pub fn overlaps(self, other: Cidr) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// The indices of each of `ranges` that lies in another, and of the largest such other. There
    /// are none if no two overlap. The cost is that of a sort.
    pub fn overlapping(ranges: impl IntoIterator<Item = Cidr>) -> Vec<(usize, usize)> {
        let mut sorted = BTreeSet::new();
        sorted.extend(ranges.into_iter().map(Cidr::network).zip(0..));
        let mut pairs = Vec::new();
        let mut outer: Option<(Cidr, usize)> = None;
        for (range, index) in sorted {
            match outer {
                Some((large, other)) if large.contains(range) => pairs.push((index, other)),
                _ => outer = Some((range, index)),
            }
        }
        pairs
    }

    /// Part `index`, from 0, of this range cut into parts of `prefix_len`, if it has such a part.
    pub fn subnet(self, prefix_len: u8, index: u32) -> Option<Cidr> {
        let new_bits = prefix_len.checked_sub(self.prefix_len())?;
        let host_bits = self.0.max_prefix_len().checked_sub(prefix_len)?;
        if index.unbounded_shr(new_bits.into()) != 0 {
            return None;
        }
        let address = match self.0.network() {
            IpAddr::V4(base) => {
                Ipv4Addr::from(base.to_bits() | index.unbounded_shl(host_bits.into())).into()
            }
            IpAddr::V6(base) => {
                Ipv6Addr::from(base.to_bits() | u128::from(index).unbounded_shl(host_bits.into()))
                    .into()
            }
        };
        IpNet::new(address, prefix_len).ok().map(Self)
    }
}

impl From<IpAddr> for Cidr {
    fn from(address: IpAddr) -> Self {
        Self(address.into())
    }
}

impl FromStr for Cidr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The standard parser refuses leading zeros in an address, as Go's does.
        let parse = || {
            let (address, length) = text
                .split_once('/')
                .filter(|(_, length)| !length.starts_with('+'))?;
            IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()
        };
        parse()
            .map(Self)
            .ok_or_else(|| Error::new(format_args!("{text:?} is not a CIDR such as 10.0.0.0/16")))
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Cidr {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
