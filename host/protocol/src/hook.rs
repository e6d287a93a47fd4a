use serde::{Deserialize, Serialize};

/// The `apiVersion` of every hook, in every release of Cluster API.
pub const API_VERSION: &str = "hooks.runtime.cluster.x-k8s.io/v1alpha1";

/// A topology mutation hook. Every plugin has one handler for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Hook {
    /// Patches the class's templates for one Cluster.
    GeneratePatches,
    /// Accepts or refuses the patched templates.
    ValidateTopology,
    /// Defines the variables that the patches read.
    DiscoverVariables,
}

impl Hook {
    /// Every hook, in the order of discovery.
    pub const ALL: [Self; 3] = [
        Self::GeneratePatches,
        Self::ValidateTopology,
        Self::DiscoverVariables,
    ];

    /// The name in JSON. URLs have it in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::GeneratePatches => "GeneratePatches",
            Self::ValidateTopology => "ValidateTopology",
            Self::DiscoverVariables => "DiscoverVariables",
        }
    }

    /// The name of a plugin's handler for this hook, such as `aks-generate`.
    pub fn handler(self, plugin: &str) -> String {
        format!("{plugin}{}", self.suffix())
    }

    /// The plugin and the hook that a handler's name stands for.
    pub fn of_handler(handler: &str) -> Option<(&str, Self)> {
        Self::ALL
            .into_iter()
            .find_map(|hook| Some((handler.strip_suffix(hook.suffix())?, hook)))
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::GeneratePatches => "-generate",
            Self::ValidateTopology => "-validate",
            Self::DiscoverVariables => "-variables",
        }
    }
}
