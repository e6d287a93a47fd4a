//! How many machines a control plane or pool has.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use capiwasm_manifest::json;
use capiwasm_protocol::{Part, Role, WorkerKind};
use capiwasm_topology::{AUTOSCALER_MAX, AUTOSCALER_MIN, Rendered};
use serde::Serialize;
use serde_json::Value;

pub const SCALED_ELSEWHERE: &str = "cluster.x-k8s.io/replicas-managed-by";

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

    /// Any number.
    pub const UNKNOWN: Self = Self { min: 0, max: None };

    const fn exactly(number: u64) -> Self {
        Self {
            min: number,
            max: Some(number),
        }
    }

    pub(super) fn of(owner: &Role, side: &Rendered) -> Self {
        Size::observed(owner, side).machines()
    }

    /// Each of them, several times.
    pub(super) fn times(self, times: u64) -> Self {
        Self {
            min: self.min.saturating_mul(times),
            max: self.max.map(|max| max.saturating_mul(times)),
        }
    }

    /// Those that go when the size becomes `size`.
    pub(super) fn above(self, size: u64) -> Self {
        Self {
            min: self.min.saturating_sub(size),
            max: self.max.map(|max| max.saturating_sub(size)),
        }
    }

    /// Those that stay when the size becomes `size`.
    pub(super) fn up_to(self, size: u64) -> Self {
        Self {
            min: self.min.min(size),
            max: Some(self.max.map_or(size, |max| max.min(size))),
        }
    }
}

/// What decides the number of machines of a control plane or pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A control plane that has no machines. Its replicas are Pods, if anything.
    Hosted,
    /// `replicas` is written.
    Written(u64),
    /// `replicas` is left out, and the cluster autoscaler keeps it between two annotations.
    Autoscaled { min: u64, max: u64 },
    /// The provider scales a MachinePool, and writes the result over `replicas`.
    External(Machines),
    /// `replicas` is left out. It starts at 1, and whoever scales it later owns it.
    Defaulted,
}

impl Size {
    /// See `calculateMachineDeploymentReplicas` and `ReplicasManagedByExternalAutoscaler` in Cluster API.
    pub fn of(owner: &Role, objects: &BTreeMap<Role, Value>) -> Self {
        let object = &objects[owner];
        let replicas = json::at(object, "spec.replicas").as_u64();
        let Role::Worker(kind, ..) = owner else {
            if !objects.contains_key(&Role::ControlPlane(Some(Part::Machine))) {
                return Self::Hosted;
            }
            return replicas.map_or(Self::Defaulted, Self::Written);
        };
        let min = autoscaler_bound(object, AUTOSCALER_MIN);
        let max = autoscaler_bound(object, AUTOSCALER_MAX);
        let manager = json::annotation(object, SCALED_ELSEWHERE);
        if *kind == WorkerKind::MachinePool && manager.is_some_and(|name| name != "false") {
            let min = min.unwrap_or(0);
            return Self::External(Machines { min, max });
        }
        match (replicas, min, max) {
            (Some(replicas), ..) => Self::Written(replicas),
            (None, Some(min), Some(max)) => Self::Autoscaled { min, max },
            (None, ..) => Self::Defaulted,
        }
    }

    /// The real number of machines if it was read, and otherwise [what the objects say](Self::of).
    pub fn observed(owner: &Role, side: &Rendered) -> Self {
        match (
            Self::of(owner, &side.objects),
            side.observed.machines.get(owner),
        ) {
            (Self::Hosted, _) => Self::Hosted,
            (_, Some(real)) => Self::Written(*real),
            (size, None) => size,
        }
    }

    pub fn machines(self) -> Machines {
        match self {
            Self::Hosted => Machines::NONE,
            Self::Written(replicas) => Machines::exactly(replicas),
            Self::Autoscaled { min, max } => Machines {
                min,
                max: Some(max.max(min)),
            },
            Self::External(machines) => machines,
            Self::Defaulted => Machines { min: 1, max: None },
        }
    }
}

fn autoscaler_bound(pool: &Value, annotation: &str) -> Option<u64> {
    let bound: i32 = json::annotation(pool, annotation)?.parse().ok()?;
    Some(bound.try_into().unwrap_or(0))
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
