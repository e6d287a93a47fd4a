//! What each patch did.

use std::fmt;

use capiwasm_protocol::Role;
use serde::Serialize;
use serde_json::Value;

/// What one of a class's patches did to one Cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PatchReport {
    /// The patch's name.
    pub name: String,
    /// At least one for each definition, or for an external patch, unless the render failed first.
    pub effects: Vec<Effect>,
}

/// What one definition of a patch, or an external patch, did to one template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Effect {
    /// The index in the patch's `definitions`, unless it is external.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<usize>,
    /// The template's role, unless the patch reached none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// What came of it.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// Whether a patch changed a template, and if not, why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "outcome")]
pub enum Outcome {
    /// A change reached the Cluster's objects.
    Changed,
    /// The selector matches none of this Cluster's templates.
    NoMatch,
    /// `enabledIf` did not give `true`.
    Disabled {
        /// What it gave.
        gave: Value,
    },
    /// The extension returned no patch.
    NoPatches,
    /// The config says to skip the extension.
    Skipped,
    /// It set only values that were already there.
    Unchanged,
    /// The controller discards every field that it changed.
    Dropped,
    /// Later patches replaced all that it changed.
    Overwritten {
        /// The name of one of them.
        by: String,
    },
}

impl Outcome {
    /// Whether the patch's operations ran, whatever came of them.
    pub fn fired(&self) -> bool {
        matches!(
            self,
            Self::Changed | Self::Unchanged | Self::Dropped | Self::Overwritten { .. }
        )
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed => f.write_str("changed"),
            Self::NoMatch => f.write_str("its selector matches no template of this Cluster"),
            Self::Disabled { gave: Value::Null } => f.write_str("enabledIf gave nothing"),
            Self::Disabled { gave } => write!(f, "enabledIf gave {gave}"),
            Self::NoPatches => f.write_str("it returned no patches"),
            Self::Skipped => f.write_str("its extension is skipped"),
            Self::Unchanged => f.write_str("the values were already there"),
            Self::Dropped => f.write_str("the controller discards changes to these fields"),
            Self::Overwritten { by } => write!(f, "overwritten by patch {by}"),
        }
    }
}
