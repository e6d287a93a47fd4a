use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;
use sha2::{Digest, Sha256};
use wasmtime::component::{Component, InstancePre};

use crate::cache::{self, Entry};
use crate::call::State;
use crate::engine::Runtime;
use crate::exports::Exports;
use crate::target::Target;
use crate::{Compiler, Exceeded, Interface, Limits, LoadError, is_large};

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
    /// A folder that [`precompile`](Self::precompile) wrote. It is only read, and need not exist.
    pub precompiled: Option<PathBuf>,
}

/// A compiled and linked component. It holds no state of any call: each gets a fresh instance.
pub struct Plugin {
    digest: String,
    pub(crate) linked: InstancePre<State>,
    pub(crate) exports: Exports,
    pub(crate) limits: Limits,
}

/// Machine code, in the engine that will run it.
struct Code {
    component: Component,
    runtime: Arc<Runtime>,
}

impl Sandbox {
    /// Links a component, and first compiles it unless its code is on disk.
    pub fn load(&self, component: &[u8], limits: Limits) -> Result<Plugin, LoadError> {
        check(component, &limits)?;
        let digest = digest(component);
        let code = match self.stored(&digest, &limits) {
            Some(code) => code,
            None => self.compile(component, &digest, &limits)?,
        };
        code.link(digest, limits)
    }

    /// Like [`load`](Self::load), but gives `None` rather than compile a [large](is_large) component.
    pub fn load_quickly(
        &self,
        component: &[u8],
        limits: Limits,
    ) -> Result<Option<Plugin>, LoadError> {
        if !is_large(component.len()) {
            return self.load(component, limits).map(Some);
        }
        check(component, &limits)?;
        let digest = digest(component);
        let code = self.stored(&digest, &limits);
        code.map(|code| code.link(digest, limits)).transpose()
    }

    /// Writes a component's code into `folder`, for any machine of this architecture, unless it is
    /// there already. The inner error is the folder's.
    pub fn precompile(
        &self,
        component: &[u8],
        limits: &Limits,
        folder: &Path,
    ) -> Result<io::Result<()>, LoadError> {
        check(component, limits)?;
        let entry = entry(folder, &digest(component), Target::Portable)?;
        if entry.read().is_some() {
            return Ok(Ok(()));
        }
        let _task = capiwasm_progress::Task::start("Compiling a plugin");
        let code = self.compiler.compile(component, Target::Portable, limits)?;
        Ok(entry.publish(&code))
    }

    /// The cache comes first, as its code uses all of this CPU. wasmtime refuses code that does not
    /// fit this machine.
    fn stored(&self, digest: &str, limits: &Limits) -> Option<Code> {
        let places = [
            (&self.cache, Target::of_this_process()),
            (&self.precompiled, Target::Portable),
        ];
        places.into_iter().find_map(|(folder, target)| {
            let code = entry(folder.as_ref()?, digest, target).ok()?.read()?;
            Code::new(&code, limits).ok()
        })
    }

    fn compile(&self, component: &[u8], digest: &str, limits: &Limits) -> Result<Code, LoadError> {
        let _task = capiwasm_progress::Task::start("Compiling a plugin");
        let lock = self
            .cache
            .as_ref()
            .filter(|_| is_large(component.len()))
            .and_then(|folder| cache::lock(folder, digest, limits.compile_time.0));
        if lock.is_some()
            && let Some(code) = self.stored(digest, limits)
        {
            return Ok(code);
        }
        let target = Target::of_this_process();
        let code = self.compiler.compile(component, target, limits)?;
        if let Some(folder) = &self.cache {
            // A read-only home or a full disk costs the next run a compilation, and no more.
            _ = entry(folder, digest, target)?.cache(&code);
        }
        Code::new(&code, limits).map_err(unusable_here)
    }
}

/// Refuses what is plainly no plugin, before any time is spent on it.
fn check(component: &[u8], limits: &Limits) -> Result<(), LoadError> {
    if component.len() > limits.component_size.0 {
        return Err(Exceeded::ComponentSize(limits.component_size).into());
    }
    match component {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Err(LoadError::CoreModule),
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ => Err(LoadError::NotWasm),
    }
}

fn entry(folder: &Path, digest: &str, target: Target) -> Result<Entry, LoadError> {
    let engine = target.engine().map_err(unusable_here)?;
    Ok(Entry::new(folder, digest, &engine))
}

fn unusable_here(error: wasmtime::Error) -> LoadError {
    LoadError::Host(format!("{error:#}"))
}

impl Code {
    fn new(code: &[u8], limits: &Limits) -> wasmtime::Result<Self> {
        // The pool refuses a component that does not fit its slots.
        if let Some(runtime) = Runtime::pooled(limits)
            && let Ok(component) = deserialize(&runtime, code)
        {
            return Ok(Self { component, runtime });
        }
        let runtime = Runtime::unpooled(limits)?;
        let component = deserialize(&runtime, code)?;
        Ok(Self { component, runtime })
    }

    fn link(self, digest: String, limits: Limits) -> Result<Plugin, LoadError> {
        let exports = Exports::of(&self.component)?;
        let linked = self
            .runtime
            .linker
            .instantiate_pre(&self.component)
            .map_err(|error| LoadError::Mismatch(format!("{error:#}")))?;
        Ok(Plugin {
            digest,
            linked,
            exports,
            limits,
        })
    }
}

/// This copies the code. A mapped file would save that, but would crash the server when another
/// replica replaced it on a network volume.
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
