use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A release of Cluster API whose behaviour is imitated. No request says which one is calling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CapiVersion {
    /// Patches reach `spec.template.spec` alone.
    #[serde(rename = "v1.13")]
    V1_13,
    /// Patches reach labels and annotations too.
    #[default]
    #[serde(rename = "v1.14")]
    V1_14,
}

impl fmt::Display for CapiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V1_13 => "v1.13",
            Self::V1_14 => "v1.14",
        })
    }
}

impl FromStr for CapiVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::V1_13, Self::V1_14]
            .into_iter()
            .find(|version| version.to_string() == text)
            .ok_or("the supported versions are v1.13 and v1.14")
    }
}
