use std::path::PathBuf;

use semver::Version;
use sha2::{Digest, Sha256};
use wasmtime::component::{Component, InstancePre};

use crate::cache::Entry;
use crate::call::State;
use crate::engine::Runtime;
use crate::exports::Exports;
use crate::{Compiler, Exceeded, Interface, Limits, LoadError};

/// `sha256:` and the hash of a component.
pub fn digest(component: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(component)))
}

/// Turns components into [`Plugin`]s.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// What compiles them.
    pub compiler: Compiler,
    /// Where compiled code is kept between runs. It need not exist or be writable.
    pub cache: Option<PathBuf>,
}

/// A compiled and linked component. It holds no state of any call: each gets a fresh instance.
pub struct Plugin {
    digest: String,
    pub(crate) linked: InstancePre<State>,
    pub(crate) exports: Exports,
    pub(crate) limits: Limits,
}

impl Sandbox {
    /// Compiles a component, or takes it from the cache, and links it.
    pub fn load(&self, component: &[u8], limits: Limits) -> Result<Plugin, LoadError> {
        match component {
            _ if component.len() > limits.component_size.0 => {
                return Err(Exceeded::ComponentSize(limits.component_size).into());
            }
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let host = |error: wasmtime::Error| LoadError::Host(format!("{error:#}"));
        let preferred = Runtime::pooled(&limits)
            .map_or_else(|| Runtime::unpooled(&limits), Ok)
            .map_err(host)?;
        let digest = digest(component);
        let code = self.code(component, &digest, &preferred, &limits)?;
        // The pool refuses a component that does not fit its slots.
        let (compiled, runtime) = match deserialize(&preferred, &code) {
            Ok(compiled) => (compiled, preferred),
            Err(_) => {
                let runtime = Runtime::unpooled(&limits).map_err(host)?;
                (deserialize(&runtime, &code).map_err(host)?, runtime)
            }
        };
        let exports = Exports::of(&compiled)?;
        let linked = runtime
            .linker
            .instantiate_pre(&compiled)
            .map_err(|error| LoadError::Mismatch(format!("{error:#}")))?;
        Ok(Plugin {
            digest,
            linked,
            exports,
            limits,
        })
    }

    fn code(
        &self,
        component: &[u8],
        digest: &str,
        runtime: &Runtime,
        limits: &Limits,
    ) -> Result<Vec<u8>, LoadError> {
        let entry = self
            .cache
            .as_ref()
            .map(|folder| Entry::new(folder, digest, runtime.engine()));
        if let Some(code) = entry.as_ref().and_then(Entry::read) {
            return Ok(code);
        }
        let _task = capiwasm_progress::Task::start("Compiling a plugin");
        let code = self.compiler.compile(component, limits)?;
        if let Some(entry) = entry {
            // A read-only home or a full disk costs the next run a compilation, and no more.
            _ = entry.write(&code);
        }
        Ok(code)
    }
}

#[allow(unsafe_code)]
fn deserialize(runtime: &Runtime, code: &[u8]) -> wasmtime::Result<Component> {
    // SAFETY: `code` is what `Engine::precompile_component` gave in our own compiler process: either
    // straight from its pipe, or from a checksummed file that only this user or root can write.
    unsafe { Component::deserialize(runtime.engine(), code) }
}

impl Plugin {
    /// The [`digest`] of its component.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// Whether it exports this interface.
    pub fn exports(&self, interface: Interface) -> bool {
        self.exports.function(interface).is_some()
    }

    /// The version of the contract that it needs.
    pub fn contract_version(&self) -> &Version {
        &self.exports.version
    }
}
