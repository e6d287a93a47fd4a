//! How many machines a control plane or pool has, as far as its manifests tell.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use capiwasm_protocol::{Part, Role};
use serde::Serialize;
use serde_json::Value;

use super::json;

const AUTOSCALER: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";
const SCALED_ELSEWHERE: &str = "cluster.x-k8s.io/replicas-managed-by";

/// A number of machines. It is a range, because pools autoscale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Machines {
    /// The fewest.
    pub min: u64,
    /// The most, unless the manifests set no bound.
    pub max: Option<u64>,
}

impl Machines {
    /// Not one.
    pub const NONE: Self = Self::exactly(0);

    const fn exactly(number: u64) -> Self {
        Self {
            min: number,
            max: Some(number),
        }
    }

    pub(super) fn of(owner: &Role, objects: &BTreeMap<Role, Value>) -> Self {
        let object = &objects[owner];
        let annotations = json::at(object, "/metadata/annotations");
        let bound = |name| {
            let size = annotations[format!("{AUTOSCALER}-{name}-size")].as_str()?;
            size.parse::<u32>().ok().map(u64::from)
        };
        let is_hosted = matches!(owner, Role::ControlPlane(_))
            && !objects.contains_key(&Role::ControlPlane(Some(Part::Machine)));
        match json::at(object, "/spec/replicas").as_u64() {
            _ if is_hosted => Self::NONE,
            Some(replicas) if annotations[SCALED_ELSEWHERE].is_null() => Self::exactly(replicas),
            _ => Self {
                min: bound("min").unwrap_or(0),
                max: bound("max"),
            },
        }
    }
}

impl Add for Machines {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            min: self.min.saturating_add(other.min),
            max: self.max.zip(other.max).map(|(a, b)| a.saturating_add(b)),
        }
    }
}

impl Sum for Machines {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::NONE, Add::add)
    }
}

impl fmt::Display for Machines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (1, Some(1)) => f.write_str("1 machine"),
            (min, Some(max)) if min == max => write!(f, "{min} machines"),
            (min, Some(max)) => write!(f, "{min} to {max} machines"),
            (0, None) => f.write_str("an unknown number of machines"),
            (min, None) => write!(f, "{min} or more machines"),
        }
    }
}
