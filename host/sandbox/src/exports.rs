//! Finds a plugin's interfaces by name, so that it need export only those that it has.

use semver::Version;
use wasmtime::component::{Component, ComponentExportIndex};

use crate::LoadError;

/// The version of `wit/plugin.wit`.
pub const CONTRACT_VERSION: Version = Version::new(1, 1, 0);

const PACKAGE: &str = "capiwasm:plugin/";

/// An interface that a plugin may export. Each has one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    /// Name, version and rules. Every plugin has it.
    Description,
    /// Serves DiscoverVariables.
    Variables,
    /// Serves GeneratePatches.
    Patches,
    /// Serves ValidateTopology.
    Validation,
    /// Checks an update, offline.
    Changes,
}

impl Interface {
    const ALL: [Self; 5] = [
        Self::Description,
        Self::Variables,
        Self::Patches,
        Self::Validation,
        Self::Changes,
    ];

    /// Its name in the WIT.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Description => ("description", "describe"),
            Self::Variables => ("variables", "discover"),
            Self::Patches => ("patches", "generate"),
            Self::Validation => ("validation", "validate"),
            Self::Changes => ("changes", "compare"),
        }
    }
}

pub(crate) struct Exports {
    /// The latest version among the interfaces that it imports and exports.
    pub version: Version,
    pub functions: Vec<(Interface, ComponentExportIndex)>,
}

impl Exports {
    pub fn of(component: &Component) -> Result<Self, LoadError> {
        let (shape, engine) = (component.component_type(), component.engine());
        let mut exports = Self {
            version: Version::new(CONTRACT_VERSION.major, 0, 0),
            functions: Vec::new(),
        };
        for (name, _) in shape.imports(engine) {
            if let Some((_, version)) = contract_interface(name)? {
                exports.version = exports.version.max(version);
            }
        }
        for (name, _) in shape.exports(engine) {
            let Some((short_name, version)) = contract_interface(name)? else {
                continue;
            };
            // An export that was passed over could be a check that never runs.
            let unknown = || {
                LoadError::Mismatch(format!(
                    "it exports {name}, which is not as the contract has it"
                ))
            };
            let interface = Interface::ALL
                .into_iter()
                .find(|known| known.name() == short_name)
                .ok_or_else(unknown)?;
            let instance = component.get_export_index(None, name);
            let function = component
                .get_export_index(instance.as_ref(), interface.names().1)
                .ok_or_else(unknown)?;
            exports.functions.push((interface, function));
            exports.version = exports.version.max(version);
        }
        if exports.function(Interface::Description).is_none() {
            return Err(LoadError::OtherWorld);
        }
        Ok(exports)
    }

    pub fn function(&self, interface: Interface) -> Option<&ComponentExportIndex> {
        self.functions
            .iter()
            .find(|(known, _)| *known == interface)
            .map(|(_, function)| function)
    }
}

/// Splits `capiwasm:plugin/patches@1.0.0`. A name of another package gives `None`.
fn contract_interface(name: &str) -> Result<Option<(&str, Version)>, LoadError> {
    let Some(rest) = name.strip_prefix(PACKAGE) else {
        return Ok(None);
    };
    match rest
        .split_once('@')
        .and_then(|(interface, version)| Some((interface, Version::parse(version).ok()?)))
    {
        Some((_, version)) if version > CONTRACT_VERSION => {
            Err(LoadError::NewerContract(name.to_owned()))
        }
        Some((interface, version)) if version.major == CONTRACT_VERSION.major => {
            Ok(Some((interface, version)))
        }
        _ => Err(LoadError::Mismatch(format!(
            "{name} is of no released version"
        ))),
    }
}
