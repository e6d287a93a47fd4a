//! The things that can set a field, and what reports call them.

use std::fmt;

use serde::Serialize;

/// What set a field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase", tag = "type")]
pub enum Source {
    /// One of the class's templates.
    Template {
        /// Its kind.
        kind: String,
        /// Its name.
        name: String,
    },
    /// A field of the class, such as a timeout or a label.
    Class,
    /// A field of the Cluster, such as its version or a pool's replicas.
    Cluster,
    /// The default in a variable's definition.
    Default {
        /// The variable's name.
        variable: String,
    },
    /// The controller itself: names, references and its own labels.
    Controller,
    /// An operation of an inline patch.
    Patch {
        /// The patch's name.
        patch: String,
        /// The index in its `definitions`.
        definition: usize,
        /// The index in that definition's `jsonPatches`.
        operation: usize,
        /// The variables that the value may depend on, as keys joined with dots. `""` stands for any.
        variables: Vec<String>,
    },
    /// A plugin or another extension.
    Extension {
        /// The name of the class's patch.
        patch: String,
        /// The handler, as the class names it.
        handler: String,
        /// The plugin's name in the config, unless it is another extension.
        #[serde(skip_serializing_if = "Option::is_none")]
        plugin: Option<String>,
    },
}

impl Source {
    /// The name of the class's patch, inline or external.
    pub fn patch(&self) -> Option<&str> {
        match self {
            Self::Patch { patch, .. } | Self::Extension { patch, .. } => Some(patch),
            _ => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template { kind, name } => write!(f, "template {kind}/{name}"),
            Self::Class => f.write_str("class"),
            Self::Cluster => f.write_str("Cluster"),
            Self::Default { variable } => write!(f, "default of {variable}"),
            Self::Controller => f.write_str("controller"),
            Self::Patch {
                patch, variables, ..
            } if variables.is_empty() => write!(f, "patch {patch}"),
            Self::Patch {
                patch, variables, ..
            } => {
                let names: Vec<_> = variables
                    .iter()
                    .map(|name| {
                        if name.is_empty() {
                            "any variable"
                        } else {
                            name
                        }
                    })
                    .collect();
                write!(f, "patch {patch}, from {}", names.join(", "))
            }
            Self::Extension {
                patch,
                plugin: Some(plugin),
                ..
            } => write!(f, "patch {patch}, by plugin {plugin}"),
            Self::Extension { patch, handler, .. } => write!(f, "patch {patch}, by {handler}"),
        }
    }
}
