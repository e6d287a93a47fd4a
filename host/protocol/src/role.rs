use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names an object within its Cluster. Unlike a uid or a generated name, it never changes.
///
/// The order is the one in which plugins see templates, so it is part of the plugin contract.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// `cluster`
    Cluster,
    /// `infrastructure`
    Infrastructure,
    /// `control-plane`, or a part of it.
    ControlPlane(Option<Part>),
    /// `MachineDeployment/NAME` or `MachinePool/NAME`, or a part of it. NAME is the topology's.
    Worker(WorkerKind, String, Option<Part>),
}

/// The two kinds of worker pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WorkerKind {
    /// Machines made from templates, and replaced when a template changes.
    MachineDeployment,
    /// Machines that the provider manages as a group.
    MachinePool,
}

/// An object that belongs to the control plane or to a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The bootstrap configuration.
    Bootstrap,
    /// The machines' infrastructure.
    Machine,
    /// The MachineHealthCheck.
    Health,
}

/// Text that is no role.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a role; the roles are cluster, infrastructure, control-plane[/machine|/health], \
     and MachineDeployment/NAME or MachinePool/NAME with [/bootstrap|/machine|/health]"
)]
pub struct UnknownRole(String);

impl Role {
    /// The control plane or pool that a part belongs to. Any other role is its own owner.
    pub fn owner(&self) -> Self {
        match self {
            Self::ControlPlane(_) => Self::ControlPlane(None),
            Self::Worker(kind, name, _) => Self::Worker(*kind, name.clone(), None),
            other => other.clone(),
        }
    }

    /// Which part of its owner this is, if it is one.
    pub fn part(&self) -> Option<Part> {
        match self {
            Self::ControlPlane(part) | Self::Worker(_, _, part) => *part,
            Self::Cluster | Self::Infrastructure => None,
        }
    }

    /// Whether the Cluster gets a copy of the class's template, rather than an object made from it.
    pub fn stays_a_template(&self) -> bool {
        matches!(
            self,
            Self::ControlPlane(Some(Part::Machine))
                | Self::Worker(
                    WorkerKind::MachineDeployment,
                    _,
                    Some(Part::Bootstrap | Part::Machine)
                )
        )
    }
}

impl WorkerKind {
    /// The Kubernetes kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::MachineDeployment => "MachineDeployment",
            Self::MachinePool => "MachinePool",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::MachineDeployment, Self::MachinePool]
            .into_iter()
            .find(|kind| kind.name() == name)
    }
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap",
            Self::Machine => "machine",
            Self::Health => "health",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("cluster")?,
            Self::Infrastructure => f.write_str("infrastructure")?,
            Self::ControlPlane(_) => f.write_str("control-plane")?,
            Self::Worker(kind, name, _) => write!(f, "{}/{name}", kind.name())?,
        }
        self.part()
            .map_or(Ok(()), |part| write!(f, "/{}", part.name()))
    }
}

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let part = |rest: &[&str]| match rest {
            [] => Some(None),
            [name] => [Part::Bootstrap, Part::Machine, Part::Health]
                .into_iter()
                .find(|part| part.name() == *name)
                .map(Some),
            _ => None,
        };
        match text.split('/').collect::<Vec<_>>().as_slice() {
            ["cluster"] => Some(Self::Cluster),
            ["infrastructure"] => Some(Self::Infrastructure),
            ["control-plane", "bootstrap"] | [_, "", ..] => None,
            ["control-plane", rest @ ..] => part(rest).map(Self::ControlPlane),
            [kind, name, rest @ ..] => WorkerKind::named(kind)
                .zip(part(rest))
                .map(|(kind, part)| Self::Worker(kind, (*name).to_owned(), part)),
            _ => None,
        }
        .ok_or_else(|| UnknownRole(text.to_owned()))
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Role {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_read_back_and_keep_their_order() {
        let names = [
            "cluster",
            "infrastructure",
            "control-plane",
            "control-plane/machine",
            "control-plane/health",
            "MachineDeployment/md",
            "MachineDeployment/md/bootstrap",
            "MachineDeployment/md/machine",
            "MachineDeployment/md-0/bootstrap",
            "MachinePool/a/machine",
        ];
        let roles = names.map(|name| name.parse::<Role>().unwrap());
        assert!(roles.is_sorted());
        assert_eq!(roles.map(|role| role.to_string()), names);
    }

    #[test]
    fn near_misses_are_refused() {
        for text in [
            "",
            "control-plane/bootstrap",
            "MachineDeployment",
            "MachinePool/",
            "MachinePool/a/b",
            "Pool/a",
        ] {
            assert!(text.parse::<Role>().is_err(), "{text}");
        }
    }
}
