//! The WebAssembly side: `wit/plugin.wit`, implemented for any [`Plugin`].

use std::any::Any;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use serde_json::json;

use crate::host::Host;
use crate::{Plugin, Result, Topology, log, plugin, variable};

#[allow(missing_docs, clippy::all, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "plugin", pub_export_macro: true, generate_all });
}

pub(crate) use bindings::capiwasm::plugin1_0_0::host as imports;
use bindings::capiwasm::plugin1_1_0::{patcher, review, templates};
use bindings::exports::capiwasm::plugin1_0_0 as exports;

/// Makes a [`Plugin`] the one that this crate's WebAssembly component exports.
///
/// Its name, version and summary are the package's `name` (without a leading `capiwasm-`),
/// `version` and `description` in `Cargo.toml`.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        const _: () = {
            impl $crate::component::Package for $plugin {
                const NAME: &str = env!("CARGO_PKG_NAME");
                const VERSION: &str = env!("CARGO_PKG_VERSION");
                const DESCRIPTION: &str = env!("CARGO_PKG_DESCRIPTION");
            }
            type CapiwasmComponent = $crate::component::Component<$plugin>;

            #[cfg(target_arch = "wasm32")]
            $crate::component::bindings::export!(CapiwasmComponent with_types_in $crate::component::bindings);

            // Elsewhere nothing is exported, and the plugin must not look like dead code.
            let _ = CapiwasmComponent::PLUGIN;
        };
    };
}

/// What `Cargo.toml` says of a plugin.
pub trait Package: Plugin {
    /// `package.name`.
    const NAME: &str;
    /// `package.version`.
    const VERSION: &str;
    /// `package.description`.
    const DESCRIPTION: &str;
}

/// Implements the exports for `P`.
pub struct Component<P>(PhantomData<P>);

impl<P> Component<P> {
    /// Mentioned by `export!`, so that `P` counts as used.
    pub const PLUGIN: PhantomData<P> = PhantomData;
}

impl<P: Package> exports::description::Guest for Component<P> {
    fn describe() -> String {
        let name = P::NAME.strip_prefix("capiwasm-").unwrap_or(P::NAME);
        let in_place: Vec<_> = P::UPDATED_IN_PLACE.iter().map(|kind| kind.name).collect();
        json!({
            "name": name,
            "version": P::VERSION,
            "summary": P::DESCRIPTION,
            "rules": P::RULES,
            "updatedInPlace": in_place,
        })
        .to_string()
    }
}

impl<P: Plugin> exports::variables::Guest for Component<P> {
    fn discover() -> Result<String, String> {
        run(|| Ok(variable::definitions(P::VARIABLES)?.to_string()))
    }
}

impl<P: Plugin> exports::patches::Guest for Component<P> {
    fn generate(cluster: &imports::Topology, out: &imports::Patcher) -> Result<(), String> {
        run(|| {
            let host = Imported::host(cluster, Some(out));
            plugin::generate::<P>(Rc::clone(&host), &mut topology(host))
        })
    }
}

impl<P: Plugin> exports::validation::Guest for Component<P> {
    fn validate(cluster: &imports::Topology) -> Result<(), String> {
        run(|| P::validate(&topology(Imported::host(cluster, None))))
    }
}

impl<P: Plugin> exports::changes::Guest for Component<P> {
    fn compare(before: &imports::Topology, after: &imports::Topology) -> Result<(), String> {
        run(|| {
            P::compare(
                &topology(Imported::host(before, None)),
                &topology(Imported::host(after, None)),
            )
        })
    }
}

fn run<T>(hook: impl FnOnce() -> Result<T>) -> Result<T, String> {
    // A panic is a bare trap. The host quotes this line, which starts with "panicked at".
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        log::warn(format_args!(
            "panicked at {place}: {}",
            panic.payload_as_str().unwrap_or_default()
        ));
    }));
    hook().map_err(|error| error.to_string())
}

/// The instance ends with the call, so freeing each template would be wasted work.
fn topology(host: Rc<dyn Host>) -> ManuallyDrop<Topology> {
    ManuallyDrop::new(Topology::new(host))
}

struct Imported {
    topology: ManuallyDrop<imports::Topology>,
    patcher: Option<ManuallyDrop<imports::Patcher>>,
    templates: Vec<imports::Template>,
}

impl Imported {
    fn of(host: &dyn Host) -> Option<&Self> {
        (host as &dyn Any).downcast_ref()
    }

    /// Copies the borrowed handles, which spares every public type a lifetime.
    fn host(topology: &imports::Topology, patcher: Option<&imports::Patcher>) -> Rc<dyn Host> {
        // SAFETY: a handle is an index into a table that the host checks, and the copies are never
        // dropped, so each is released once, by its owner. They are used only during this call: a
        // hook gets mere references to what holds them.
        let (topology, patcher) = unsafe {
            (
                ManuallyDrop::new(imports::Topology::from_handle(topology.handle())),
                patcher.map(|patcher| {
                    ManuallyDrop::new(imports::Patcher::from_handle(patcher.handle()))
                }),
            )
        };
        Rc::new(Self {
            templates: topology.templates(),
            topology,
            patcher,
        })
    }
}

// The functions of contract 1.1.0 are no methods of `Host`. The linker keeps every method of a trait
// object, so each plugin would import them, and no longer load in a host that has only 1.0.0.

pub(crate) fn cost(host: &dyn Host) -> Option<String> {
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(recorder) = (host as &dyn Any).downcast_ref::<crate::testing::Recorder>() {
        return recorder.cost();
    }
    Imported::of(host).and_then(|_| review::cost())
}

pub(crate) fn variable_names(host: &dyn Host, template: Option<usize>) -> Option<Vec<String>> {
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(recorder) = (host as &dyn Any).downcast_ref::<crate::testing::Recorder>() {
        return Some(recorder.variable_names(template));
    }
    let imported = Imported::of(host)?;
    let template = template.map(|index| &imported.templates[index]);
    Some(patcher::variable_names(
        imported.patcher.as_ref()?,
        template,
    ))
}

pub(crate) fn builtin_at(host: &dyn Host, template: usize, path: &str) -> Option<String> {
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(recorder) = (host as &dyn Any).downcast_ref::<crate::testing::Recorder>() {
        return recorder.builtin_at(template, path);
    }
    templates::builtin_at(&Imported::of(host)?.templates[template], path)
}

pub(crate) fn first_alike(host: &dyn Host) -> Vec<u32> {
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(recorder) = (host as &dyn Any).downcast_ref::<crate::testing::Recorder>() {
        return recorder.first_alike();
    }
    let imported = Imported::of(host).expect("a host is imported or a fixture's");
    templates::first_alike(&imported.topology)
}

impl Host for Imported {
    fn template_count(&self) -> usize {
        self.templates.len()
    }

    fn role(&self, template: usize) -> String {
        self.templates[template].role()
    }

    fn api_version(&self, template: usize) -> String {
        self.templates[template].api_version()
    }

    fn kind(&self, template: usize) -> String {
        self.templates[template].kind()
    }

    fn object(&self, template: usize) -> String {
        self.templates[template].object()
    }

    fn spec(&self, template: usize) -> Option<String> {
        self.templates[template].spec()
    }

    fn builtin(&self, template: Option<usize>) -> String {
        template.map_or_else(
            || self.topology.builtin(),
            |index| self.templates[index].builtin(),
        )
    }

    fn variable(&self, name: &str, template: Option<usize>) -> Option<String> {
        self.patcher
            .as_ref()?
            .variable(name, template.map(|index| &self.templates[index]))
    }

    fn json_patch(&self, template: usize, patch: &str) {
        if let Some(patcher) = &self.patcher {
            patcher.json_patch(&self.templates[template], patch);
        }
    }

    fn settings(&self) -> String {
        imports::settings()
    }

    fn report(&self, rule: &str, template: Option<usize>, field: &str, message: &str) {
        imports::report(
            rule,
            template.map(|index| &self.templates[index]),
            field,
            message,
        );
    }
}
